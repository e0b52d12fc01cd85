import { wasSuperseded } from '@firnlake/catalog/commit/commit-target'
import { schemaFor } from '@firnlake/format/evolution/former-definitions'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { REVERTS_MEMBER } from '@firnlake/format/snapshot/summary'
import { toSnapshotId } from '@firnlake/model/arguments/versions'
import type { Storage } from '@firnlake/model/storage/storage'
import { diffSnapshots } from '@firnlake/planner/history/snapshot-diff'
import { snapshotsSince } from '@firnlake/planner/history/snapshot-lines'
import { requireSnapshot, resolveSnapshot } from '@firnlake/planner/history/time-travel'
import type { CommitRange, RangeCommit, RangeSelector } from '../adapter/table-adapter.js'
import { versionOf } from './versions.js'

/** A range, and the snapshot that a reader is at once it has read it. */
interface SnapshotRange extends CommitRange {
  readonly last: Snapshot | undefined
}

/**
 * The kept snapshots from one ancestor to a descendant, each with a function that finds the files that it changed.
 * The one after a thinned stretch has the net changes of the whole stretch.
 *
 * @param held The snapshot `from`, for a reader that still has it from an earlier range. The table's own
 * comes first, since an erasure may have rewritten it.
 */
export async function snapshotRange(
  storage: Storage,
  table: TableState,
  { from, to, branch, limit }: RangeSelector,
  held?: Snapshot,
): Promise<SnapshotRange> {
  const end = await resolveSnapshot(
    table,
    to === undefined ? { ref: branch } : { snapshotId: toSnapshotId(to) },
  )
  const fromId = from === null ? undefined : toSnapshotId(from)
  const snapshots = (await snapshotsSince(table, fromId, end.snapshot, held)).slice(0, limit)
  const start =
    fromId === undefined
      ? undefined
      : ((await table.history.snapshot(fromId)) ?? held ?? (await requireSnapshot(table, fromId)))
  const commits = snapshots.map((snapshot, index): RangeCommit => {
    const before = snapshots[index - 1] ?? start
    const isChild = before?.snapshotId === snapshot.parentId
    const operation = isChild || !before ? (snapshot.summary?.operation ?? null) : null
    return {
      ...differenceOf(storage, table, before, snapshot),
      timestampMs: snapshot.timestampMs,
      operation,
      keepsRows: operation === 'replace' && before !== undefined,
      isUndo: snapshot.summary?.[REVERTS_MEMBER] !== undefined,
    }
  })
  const isReplaced = start && schemaFor(table.metadata, start) !== currentSchema(table.metadata)
  return { end: versionOf(storage, table, end), commits, isReplaced, last: snapshots.at(-1) ?? start }
}

/** The members of a commit that leads from one snapshot to another. They ask nothing of the table's history, whose metadata file may be gone by then. */
export function differenceOf(
  storage: Storage,
  table: TableState,
  before: Snapshot | undefined,
  snapshot: Snapshot,
): Pick<RangeCommit, 'snapshotId' | 'diff'> {
  return {
    snapshotId: snapshot.snapshotId,
    diff: (predicate, signal) => diffSnapshots({ storage, table, snapshot, predicate, signal }, before),
  }
}

/** For `withLatest`: whether an error says that the version's metadata file has been deleted. */
export function isSuperseded(error: unknown, table: TableState): boolean {
  return wasSuperseded(error, [table])
}
