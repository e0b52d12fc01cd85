import {
  canonicalLocation,
  FirnlakeError,
  type FoundFile,
  hasCode,
  mapConcurrently,
  statisticsFiles,
  throwIfAborted,
} from '@firnlake/format'
import { type Expired, expireSnapshots, reachableFiles } from '@firnlake/planner'
import { checkOptions, type Moment, toTimestampMs } from '../arguments.js'
import type { IcebergTable } from '../iceberg/iceberg-table.js'
import { neededFiles, pretend, readWholeTable, requireReadableHeads, unneeded } from './needed-files.js'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions, ticker } from './progress.js'
import { Territory } from './territory.js'

const HOUR_MS = 3_600_000
/** A scan may run for this long on a snapshot, and a write for this long before it commits its files. */
const SAFE_HOURS = { snapshots: 1, orphans: 24 } as const
const ORPHAN_GRACE_MS = 72 * HOUR_MS

/** How to remove orphan files. */
export interface CleanUpOptions extends MaintenanceOptions {
  /** Only what is older than this goes. Default: the table's retention for snapshots (5 days unless set), and 3 days for orphans. */
  readonly olderThan?: Moment
  /** Reports what would go, and changes nothing. */
  readonly dryRun?: boolean
  /** Allows an `olderThan` so recent that a running scan or write could lose its files. */
  readonly force?: boolean
}

/** How to expire snapshots. */
export interface ExpireOptions extends CleanUpOptions {
  /** Each branch keeps this many snapshots, however old. Default: the table's setting, and then 1. */
  readonly retainLast?: number
}

/** What a clean-up removed, or in a dry run would remove. */
export interface CleanUpResult {
  readonly dryRun: boolean
  readonly expiredSnapshots: readonly bigint[]
  /** Tags and branches that had outlived their `maxRefAgeMs`. */
  readonly expiredRefs: readonly string[]
  readonly deletedFiles: readonly string[]
  readonly deletedBytes: number
}

/** The two kinds of garbage. */
export type Garbage = keyof typeof SAFE_HOURS

/** Expires snapshots, removes orphans, or both. Files go only after the commit, and only if the latest version does not need them. */
export async function cleanUp(
  call: string,
  table: IcebergTable,
  kinds: readonly Garbage[],
  options: ExpireOptions,
  sparesRecentHeads = false,
): Promise<CleanUpResult> {
  const retention = kinds.includes('snapshots') ? (['retainLast'] as const) : []
  checkOptions(call, options, ['olderThan', ...retention, 'dryRun', 'force', ...MAINTENANCE_OPTIONS])
  const { retainLast, dryRun = false, signal } = options
  const catalog = table.catalog(call)
  const { storage, runtime } = catalog
  const nowMs = runtime.now()
  const olderThanMs = safeCutoff(options, kinds, nowMs)
  throwIfAborted(signal)
  const start = await readWholeTable(table)
  const territory = await Territory.of(catalog, start.state)
  // Listed before the metadata is read again, so that a file committed meanwhile is known to be needed.
  const listed = kinds.includes('orphans') ? await territory.list(storage) : []

  let expired: Expired = { snapshots: [], refs: [] }
  const headSinceMs = sparesRecentHeads ? nowMs - SAFE_HOURS.snapshots * HOUR_MS : undefined
  const expiry = kinds.includes('snapshots')
    ? expireSnapshots({ olderThanMs, retainLast, headSinceMs }, nowMs, (planned) => {
        expired = planned
      })
    : undefined
  if (expiry) {
    await requireReadableHeads(table, start, signal)
    await (dryRun ? pretend(table, start, expiry) : table.commit(expiry, signal))
  }

  const candidates = new Map(
    listed
      .filter(({ modifiedMs }) => modifiedMs < (olderThanMs ?? nowMs - ORPHAN_GRACE_MS))
      .map((file) => [canonicalLocation(file.location), file]),
  )
  const deleted: Omit<FoundFile, 'modifiedMs'>[] = []
  if (candidates.size + expired.snapshots.length > 0) {
    const needed = await neededFiles(table, options, dryRun ? expiry : undefined)
    const released = await reachableFiles(storage, (await table.load()).metadata, expired.snapshots, {
      signal,
      wantsManifest: ({ path }) => !needed.has(canonicalLocation(path)),
      // Another process may be deleting the same files. What is missed here is an orphan later.
      onError(error) {
        if (!hasCode(error, 'FILE_NOT_FOUND', 'CORRUPT_MANIFEST')) throw error
      },
    })
    for (const path of expired.snapshots.length > 0 ? statisticsFiles(start.file) : [])
      released.add(canonicalLocation(path))

    const all = [...new Set([...candidates.keys(), ...released])]
      .filter((path) => territory.owns(path))
      .map((location) => ({ location }))
    const doomed = unneeded(all, needed, new Set(listed.map(({ location }) => canonicalLocation(location))))
    const tick = ticker(options, 'deleting', doomed.length)
    await mapConcurrently(doomed, 8, async ({ location }) => {
      throwIfAborted(signal)
      const status = candidates.get(location) ?? (await storage.stat(location).catch(unlessMissing))
      if (status && !dryRun) await storage.delete(location)
      if (status) deleted.push({ location, size: status.size })
      tick()
    })
  }
  return {
    dryRun,
    expiredSnapshots: expired.snapshots.map(({ snapshotId }) => snapshotId),
    expiredRefs: expired.refs,
    deletedFiles: deleted.map(({ location }) => location).sort(),
    deletedBytes: deleted.reduce((sum, { size }) => sum + size, 0),
  }
}

/** The cutoff that the options give, if they give one. */
export function safeCutoff(
  { olderThan, force }: CleanUpOptions,
  kinds: readonly Garbage[],
  nowMs: number,
): number | undefined {
  if (olderThan === undefined) return undefined
  const cutoffMs = toTimestampMs(olderThan)
  const hours = Math.max(...kinds.map((kind) => SAFE_HOURS[kind]))
  if (force || cutoffMs <= nowMs - hours * HOUR_MS) return cutoffMs
  const danger = kinds.includes('orphans')
    ? 'files that a running write has yet to commit'
    : 'files that a running scan still needs'
  throw new FirnlakeError(
    'RETENTION_TOO_SHORT',
    `Keeping less than ${hours} hour${hours === 1 ? '' : 's'} could delete ${danger}. Choose an earlier time, or if nothing else is using the table, pass { force: true } (--force on the command line).`,
  )
}

function unlessMissing(error: unknown): undefined {
  if (!hasCode(error, 'FILE_NOT_FOUND')) throw error
  return undefined
}
