import type { TableState } from '@firnlake/format/metadata/history'
import type { Storage } from '@firnlake/model/storage/storage'
import { diffSnapshots, snapshotsSince } from '@firnlake/planner/history/snapshot-diff'
import { requireSnapshot, resolveSnapshot } from '@firnlake/planner/history/time-travel'
import type { CommitRange, RangeCommit, RangeSelector } from '../adapter/table-adapter.js'
import { toSnapshotId } from '../arguments/versions.js'
import { versionOf } from './versions.js'

/** The snapshots from one ancestor to a descendant, each with a function that finds the files that it changed. */
export async function snapshotRange(
  storage: Storage,
  table: TableState,
  { from, to, branch }: RangeSelector,
): Promise<CommitRange> {
  const end = await resolveSnapshot(
    table,
    to === undefined ? { ref: branch } : { snapshotId: toSnapshotId(to) },
  )
  const snapshots = await snapshotsSince(table, from === null ? undefined : toSnapshotId(from), end.snapshot)
  const commits = snapshots.map((snapshot, index): RangeCommit => {
    const { snapshotId, parentId, timestampMs, summary: { operation = null } = {} } = snapshot
    const isStart = from === null && index === 0
    return {
      snapshotId,
      timestampMs,
      operation,
      keepsRows: operation === 'replace' && !isStart,
      async diff(predicate, signal) {
        const parent = parentId === undefined || isStart ? undefined : await requireSnapshot(table, parentId)
        return diffSnapshots({ storage, table, snapshot, predicate, signal }, parent)
      },
    }
  })
  return { end: versionOf(storage, table, end), commits }
}
