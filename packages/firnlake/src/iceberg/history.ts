import type { TableState } from '@firnlake/format'
import { currentAncestry } from '@firnlake/planner/internal'
import type { HistoryEntry } from '../description.js'

/** Every retained snapshot, oldest first. */
export async function listHistory(
  table: TableState,
): Promise<(HistoryEntry & { readonly snapshotId: bigint })[]> {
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
