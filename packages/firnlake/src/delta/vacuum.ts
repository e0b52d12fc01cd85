import type { Catalog } from '@firnlake/catalog'
import {
  announceVacuum,
  type DeltaLog,
  type DeltaState,
  deltaSettings,
  logPath,
  pathsOf,
  requireWritable,
  retainedFiles,
  retentionOf,
} from '@firnlake/delta'
import { FirnlakeError } from '@firnlake/format'
import {
  canonicalLocation,
  inDeleteBatches,
  isWithin,
  mapConcurrently,
  throwIfAborted,
} from '@firnlake/format/internal'
import { invalidArgument, toTimestampMs } from '../arguments.js'
import {
  type CleanUpResult,
  deleteFiles,
  type ExpireOptions,
  HOUR_MS,
  SAFE_HOURS,
  unneeded,
} from '../maintenance/clean-up.js'
import { type Grounds, Territory } from '../maintenance/territory.js'
import { type DeltaHome, latestOf } from './delta-home.js'

/** Checks a vacuum's options against the table's retention, and returns the function that carries it out. */
export async function prepareVacuum(
  home: DeltaHome,
  call: string,
  options: ExpireOptions,
): Promise<() => Promise<CleanUpResult>> {
  home.requireWritable()
  if (home.journal)
    throw invalidArgument(`${call} cannot be part of a transaction. Call it on the table itself.`)
  const { log } = home
  const retentionMs = deltaSettings.fileRetentionMs(requireWritable(log, await latestOf(home)).configuration)
  const safeMs = log.runtime.now() - retentionMs
  const cutoffMs = options.olderThan === undefined ? safeMs : toTimestampMs(options.olderThan)
  if (cutoffMs > safeMs && !options.force) {
    throw new FirnlakeError(
      'RETENTION_TOO_SHORT',
      `Table ${log.name} keeps removed files for ${retentionMs / HOUR_MS} hours, and keeping less could delete files that a running scan or write needs. Choose an earlier time, lower its property delta.deletedFileRetentionDuration, or if nothing else is using the table, pass { force: true } (--force on the command line).`,
      { table: log.name },
    )
  }
  return () => vacuum(home, cutoffMs, options)
}

async function vacuum(home: DeltaHome, cutoffMs: number, options: ExpireOptions): Promise<CleanUpResult> {
  const { log } = home
  const { retainLast = 1, dryRun = false, force, signal } = options
  throwIfAborted(signal)
  const territory = await Territory.of(home.catalog, groundsOf(log, await latestOf(home)))
  // Listed before the log is read again, so that a file committed meanwhile is known to be needed.
  const listed = await territory.list(log.storage)
  const present = new Set(listed.map(({ location }) => canonicalLocation(location)))
  await log.reload()
  const latest = await latestOf(home)
  await requireWhole(log, latest, present)
  const retention = await retentionOf(log, latest, cutoffMs, retainLast)

  // A file that no version ever had may be a running write's, however short the table's retention is.
  const orphanCutoffMs = force
    ? cutoffMs
    : Math.min(cutoffMs, log.runtime.now() - SAFE_HOURS.orphans * HOUR_MS)
  const removed = new Set(
    [...latest.files().tombstones.values()].flatMap((each) => pathsOf(log, each)).map(canonicalLocation),
  )
  const old = listed.filter(
    ({ location, modifiedMs }) => removed.has(canonicalLocation(location)) || modifiedMs < orphanCutoffMs,
  )
  let doomed = unneeded(old, await retainedFiles(log, latest, retention), present)
  if (doomed.length > 0 && !dryRun) {
    const { after } = await home.commit({
      signal,
      canRunAgain: () => false,
      prepare: async () => announceVacuum(retention),
    })
    // A restore may have landed first, and brought some of them back.
    if (after.version > latest.version + 1)
      doomed = unneeded(doomed, await retainedFiles(log, after, retention), present)
  }
  return {
    dryRun,
    expiredSnapshots: [],
    expiredRefs: [],
    ...(await deleteFiles(log.storage, doomed, options)),
  }
}

/** A table that has lost a file is mended by restoring it, so the files of its earlier versions must stay. */
async function requireWhole(log: DeltaLog, latest: DeltaState, present: ReadonlySet<string>): Promise<void> {
  const paths = [...latest.files().live.values()].flatMap((add) =>
    pathsOf(log, add).map((path) => ({ add, path })),
  )
  await mapConcurrently(
    paths.filter(({ path }) => !present.has(canonicalLocation(path))),
    8,
    ({ add, path }) =>
      log.storage.stat(path).catch(async (error) => {
        if ((await log.latest()).has(add)) throw error
      }),
  )
}

/** Drops a table and deletes everything in its folder that nobody else has a claim to. */
export async function purgeDeltaTable(catalog: Catalog, log: DeltaLog): Promise<void> {
  const { storage } = catalog
  catalog.requireWritable()
  const grounds = groundsOf(log, await log.latest())
  await (await Territory.of(catalog, grounds)).list(storage)
  // Another table may have taken the name meanwhile. Its folder has not been checked, so its files stay.
  if ((await catalog.dropTable(log.name)) !== log.location) return
  const territory = await Territory.of(catalog, grounds, null)
  await territory.list(storage)
  const files = (await storage.walk(log.location))
    .map(({ location }) => location)
    .filter((path) => territory.owns(path))
  const [ofLog, ofData] = [true, false].map((inLog) =>
    files.filter((path) => isWithin(path, logPath(log)) === inLog),
  )
  // The log goes last and newest first, so that an interrupted purge can be registered and run again.
  await inDeleteBatches(storage, ofData!)
  await inDeleteBatches(storage, ofLog!.sort().reverse(), { atOnce: 1 })
  await storage.deleteEmptyFolders(log.location)
}

function groundsOf(log: DeltaLog, { metadata }: DeltaState): Grounds {
  const { name, location } = log
  return {
    name,
    location,
    dataFolder: location,
    metadataFolder: logPath(log),
    properties: metadata.configuration,
  }
}
