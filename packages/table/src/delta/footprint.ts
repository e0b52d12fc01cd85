import { pathsOf, vacuumedBefore } from '@firnlake/delta/commit/retention'
import { commitTimes } from '@firnlake/delta/log/commit-times'
import { historyFolder, thinnedBefore } from '@firnlake/delta/log/kept-history'
import { readCommits } from '@firnlake/delta/log/replay'
import { logPath, oldestVersion } from '@firnlake/delta/protocol/log-files'
import { deltaSettings } from '@firnlake/delta/table/settings'
import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { getOrCreate } from '@firnlake/model/collections'
import { mapInSteps, sharingThread } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { canonicalLocation, isWithin } from '@firnlake/model/storage/location'
import type { Footprint } from '../adapter/footprint.js'
import { type FileKind, FolderListing } from '../clean-up/bytes-on-disk.js'
import type { DeltaAdapter } from './delta-adapter.js'
import { foldersOf } from './vacuum.js'

/** Lists a Delta table's folder, and reads the commits in its log. */
export async function deltaFootprint(
  { log, operations }: DeltaAdapter,
  options: MaintenanceOptions,
): Promise<Footprint> {
  const listing = await FolderListing.of(log.storage, foldersOf(log, await operations.current()))
  // Read after the listing, so that a file committed meanwhile is no orphan.
  const state = await operations.current()
  const [{ live, tombstones }, { configuration }] = [state.files(), state.metadata]
  const [kinds, missingFiles] = [new Map<string, FileKind>(), new Set<string>()]
  for (const add of live.values()) {
    for (const [index, path] of (await sharingThread(() => pathsOf(log, add))).entries()) {
      kinds.set(canonicalLocation(path), index === 0 ? 'data' : 'deletes')
      if ((await listing.sizeOf(path)) === undefined) missingFiles.add(path)
    }
  }

  // A read view may be older than the last thinning, so this goes by the latest version's record of it.
  const history = thinnedBefore(await log.latest()) > 0 ? await log.kept.history() : undefined
  const logListing = await log.refreshListing()
  const checkpoints = logListing.checkpoints.filter(({ version }) => version <= state.version)
  const logStart = Math.max(oldestVersion(logListing), history?.horizon ?? 0)
  let oldest = history?.versions[0]?.version ?? logStart
  /** Notes a file that only the versions before `until` need. */
  const noteRemoved = async (file: Parameters<typeof pathsOf>[1], until: number): Promise<void> => {
    for (const path of await sharingThread(() => pathsOf(log, file))) {
      if (getOrCreate(kinds, canonicalLocation(path), (): FileKind => 'history') !== 'history') continue
      // A restore refuses the files that a vacuum has announced, even if they are still there.
      const isLost = until <= vacuumedBefore(state) || (await listing.sizeOf(path)) === undefined
      if (isLost) oldest = Math.max(oldest, until)
    }
  }
  for (const { file, until } of history?.files ?? []) if (until !== undefined) await noteRemoved(file, until)
  const tick = ticker(options, 'reading snapshots', state.version - logStart)
  for await (const [version, commit] of readCommits(log, logStart + 1, state.version)) {
    throwIfAborted(options.signal)
    // After a gap in the log, only a checkpoint can be read.
    if (!commit) oldest = checkpoints.find((each) => each.version >= version)?.version ?? state.version
    for (const remove of commit?.removes ?? []) await noteRemoved(remove, version)
    tick()
  }

  const dueMs = log.runtime.now() - settings.thinningGraceMs(configuration)
  const due: string[] = []
  await mapInSteps([...tombstones.values()], (remove) => {
    const { deletionTimestamp = 0 } = remove
    const isThinned = deletionTimestamp >= (history?.sinceMs ?? Infinity)
    for (const location of pathsOf(log, remove).map(canonicalLocation)) {
      if (kinds.has(location)) continue
      kinds.set(location, isThinned ? 'thinned' : 'history')
      if (isThinned && deletionTimestamp <= dueMs) due.push(location)
    }
  })
  let thinnedBytesDue = 0
  for (const location of deltaSettings.cleansLog(configuration) ? due : [])
    thinnedBytesDue += (await listing.sizeOf(location)) ?? 0

  const times = await commitTimes(log)
  const keptTimes = new Map(history?.versions.map(({ version, fromMs }) => [version, fromMs]))
  const inLog = times.versions.filter((version) => version >= (history?.horizon ?? 0))
  const versions = [...keptTimes.keys(), ...inLog].filter((version) => version <= state.version)
  const timeOf = async (version: number): Promise<number> => keptTimes.get(version) ?? times.timeOf(version)
  const whole =
    missingFiles.size > 0 ? [] : versions.filter((version) => version >= Math.min(oldest, state.version))
  const [first] = whole
  const commitsSinceCheckpoint = state.version - (checkpoints.at(-1)?.version ?? 0)
  const isDue = commitsSinceCheckpoint >= deltaSettings.checkpointInterval(configuration)
  const folders = [logPath(log), historyFolder(log)]
  return {
    bytes: await listing.bytes(
      (location) =>
        kinds.get(location) ?? (folders.some((each) => isWithin(location, each)) ? 'metadata' : undefined),
      operations.pinned && versions.length > 0 ? await timeOf(versions.at(-1)!) : undefined,
    ),
    metadata: { commits: versions.length, commitsSinceCheckpoint },
    restorable:
      first === undefined
        ? null
        : {
            since: new Date(await timeOf(first)),
            snapshotId: null,
            version: first,
            isThinned: keptTimes.has(first) && whole.length <= state.version - first,
          },
    missingFiles: [...missingFiles],
    undone: { commitsToCheckpoint: isDue ? commitsSinceCheckpoint : 0, thinnedBytesDue },
  }
}
