import type { TableState } from '@firnlake/format'
import { currentAncestry } from '@firnlake/planner'

/** One snapshot of a table. */
export interface HistoryEntry {
  readonly snapshotId: bigint
  readonly parentId: bigint | null
  readonly sequenceNumber: number
  /** When it was committed. */
  readonly timestamp: Date
  /** `append`, `overwrite`, `delete` or `replace`; `null` if its writer did not say. */
  readonly operation: string | null
  readonly summary: Readonly<Record<string, string>>
  readonly isCurrent: boolean
  /** True of the current snapshot too. False of one that was rolled back, or is only on a branch. */
  readonly isCurrentAncestor: boolean
}

/** Every retained snapshot, oldest first. */
export async function listHistory(table: TableState): Promise<HistoryEntry[]> {
  const ancestors = new Set((await currentAncestry(table)).map(({ snapshotId }) => snapshotId))
  return (await table.history.snapshots())
    .toSorted((a, b) => a.sequenceNumber - b.sequenceNumber || a.timestampMs - b.timestampMs)
    .map(({ snapshotId, parentId, sequenceNumber, timestampMs, summary = {} }) => ({
      snapshotId,
      parentId: parentId ?? null,
      sequenceNumber,
      timestamp: new Date(timestampMs),
      operation: summary.operation ?? null,
      summary,
      isCurrent: snapshotId === table.metadata.currentSnapshotId,
      isCurrentAncestor: ancestors.has(snapshotId),
    }))
}
