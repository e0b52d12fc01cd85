import { canonicalLocation, hasCode, statisticsFiles, throwIfAborted } from '@firnlake/format/internal'
import { type Expired, expireSnapshots } from '@firnlake/planner'
import { reachableFiles, requireGcEnabled } from '@firnlake/planner/internal'
import { checkOptions } from '../arguments.js'
import {
  type CleanUpResult,
  deleteFiles,
  type ExpireOptions,
  type Garbage,
  HOUR_MS,
  NOTHING_DELETED,
  safeCutoff,
  unneeded,
} from '../maintenance/clean-up.js'
import { MAINTENANCE_OPTIONS } from '../maintenance/progress.js'
import { Territory } from '../maintenance/territory.js'
import type { IcebergTable } from './iceberg-table.js'
import { neededFiles, pretend, readWholeTable, requireReadableHeads } from './needed-files.js'
import { groundsOf } from './purge.js'

const ORPHAN_GRACE_MS = 72 * HOUR_MS

/** Expires snapshots, removes orphans, or both. Files go only after the commit, and only if the latest version does not need them. */
export async function cleanUp(
  call: string,
  table: IcebergTable,
  kinds: readonly Garbage[],
  options: ExpireOptions,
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
  const territory = await Territory.of(catalog, groundsOf(start.state))
  // Listed before the metadata is read again, so that a file committed meanwhile is known to be needed.
  const listed = kinds.includes('orphans') ? await territory.list(storage) : []

  let expired: Expired = { snapshots: [], refs: [] }
  const expiry = kinds.includes('snapshots')
    ? expireSnapshots({ olderThanMs, retainLast }, nowMs, (planned) => {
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
  let deleted = NOTHING_DELETED
  if (candidates.size + expired.snapshots.length > 0) {
    const needed = await neededFiles(table, options, dryRun ? expiry : undefined)
    // A REST catalog cannot make a commit depend on a property.
    const latest = await table.load()
    requireGcEnabled(latest)
    const released = await reachableFiles(storage, latest.metadata, expired.snapshots, {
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
    deleted = await deleteFiles(
      storage,
      doomed.map((file) => candidates.get(file.location) ?? file),
      options,
    )
  }
  return {
    dryRun,
    expiredSnapshots: expired.snapshots.map(({ snapshotId }) => snapshotId),
    expiredRefs: expired.refs,
    ...deleted,
  }
}
