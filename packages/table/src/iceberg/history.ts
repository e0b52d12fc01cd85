import type { TableState } from '@firnlake/format/metadata/history'
import { keptAncestors, keptSnapshots } from '@firnlake/format/metadata/thinned-history'
import { currentAncestry } from '@firnlake/planner/branching/rollback'
import type { HistoryEntry } from '../adapter/description.js'

/** Every retained snapshot, oldest first. */
export async function listHistory(
  table: TableState,
): Promise<(HistoryEntry & { readonly snapshotId: bigint })[]> {
  const ancestors = new Set((await currentAncestry(table)).map(({ snapshotId }) => snapshotId))
  const [snapshots, afterGaps] = [[...(await keptSnapshots(table)).values()], keptAncestors(table)]
  // Version 1 has no sequence numbers. If a wrong clock dated a parent after its child, the file's order is all there is.
  const times = new Map<bigint | undefined, number>(
    snapshots.map((each) => [each.snapshotId, each.timestampMs]),
  )
  const areTimesSound = snapshots.every(
    ({ parentId, timestampMs }) => (times.get(parentId) ?? 0) <= timestampMs,
  )
  return snapshots
    .toSorted(
      (a, b) => a.sequenceNumber - b.sequenceNumber || (areTimesSound ? a.timestampMs - b.timestampMs : 0),
    )
    .map(({ snapshotId, parentId, sequenceNumber, timestampMs, summary = {} }) => ({
      snapshotId,
      parentId: parentId ?? null,
      sequenceNumber,
      timestamp: new Date(timestampMs),
      operation: summary.operation ?? null,
      summary,
      isCurrent: snapshotId === table.metadata.currentSnapshotId,
      isCurrentAncestor: ancestors.has(snapshotId),
      ...(afterGaps.has(snapshotId) && { followsThinned: true }),
    }))
}
