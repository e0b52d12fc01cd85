import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import {
  type KeptLogEntry,
  keptAncestors,
  keptLog,
  keptSnapshots,
} from '@firnlake/format/metadata/thinned-history'
import { AUTHOR_MEMBER, MESSAGE_MEMBER, startsLine } from '@firnlake/format/snapshot/summary'
import { ERASED_ROWS } from '@firnlake/model/erased-rows'
import { currentAncestry } from '@firnlake/planner/branching/rollback'
import type { HistoryEntry } from '../adapter/description.js'
import { type RowChanges, rowChanges, withoutUpdates } from '../adapter/row-changes.js'
import { countsOf, totalRows } from './row-changes.js'

/** Every retained snapshot, oldest first. */
export async function listHistory(
  table: TableState,
): Promise<(HistoryEntry & { readonly snapshotId: bigint })[]> {
  const ancestors = new Set((await currentAncestry(table)).map(({ snapshotId }) => snapshotId))
  const [snapshots, afterGaps] = [[...(await keptSnapshots(table)).values()], keptAncestors(table)]
  const changesOf = changeCounter(await keptLog(table), snapshots)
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
    .map((snapshot) => {
      const { snapshotId, parentId, sequenceNumber, timestampMs, summary = {} } = snapshot
      return {
        snapshotId,
        parentId: parentId ?? null,
        sequenceNumber,
        timestamp: new Date(timestampMs),
        operation: summary.operation ?? null,
        ...changesOf(snapshot, afterGaps.has(snapshotId)),
        message: summary[MESSAGE_MEMBER] ?? null,
        author: summary[AUTHOR_MEMBER] ?? null,
        summary,
        isCurrent: snapshotId === table.metadata.currentSnapshotId,
        isCurrentAncestor: ancestors.has(snapshotId),
        ...(afterGaps.has(snapshotId) && { followsThinned: true }),
      }
    })
}

/** Works out each snapshot's changes. Call it for a parent before its children, whose row counts follow from the parent's. */
function changeCounter(
  log: readonly KeptLogEntry[],
  snapshots: readonly Snapshot[],
): (snapshot: Snapshot, followsGap: boolean) => RowChanges {
  const totals = new Map<bigint | undefined, number>()
  const totalAt = (id: bigint | undefined): number => totals.get(id) ?? Number.NaN
  // An erasure takes rows out of earlier snapshots, whose counts of what they did then no longer add up.
  const erasedUpTo = snapshots.findLast(({ summary }) => summary?.[ERASED_ROWS])?.sequenceNumber ?? -1
  /** For each snapshot, the log's entry from before it first became current. */
  const previous = new Map(log.map(({ snapshotId }, at) => [snapshotId, log[at - 1]] as const).reverse())

  return (snapshot, followsGap) => {
    const { snapshotId, parentId, sequenceNumber } = snapshot
    const isRoot = startsLine(snapshot)
    const before = isRoot ? 0 : followsGap || sequenceNumber <= erasedUpTo ? Number.NaN : totalAt(parentId)
    const [changes, total] = [rowChanges(countsOf(snapshot)), totalRows(snapshot)]
    totals.set(snapshotId, Number.isNaN(total) ? before + (changes.netRows ?? Number.NaN) : total)

    // A replaced table starts a new line of snapshots, so no summary counts the rows that it lost.
    const replaced = previous.get(snapshotId)
    if (!isRoot || (!replaced && sequenceNumber <= 1)) return changes
    return rowChanges(withoutUpdates(totalAt(snapshotId), totalAt(replaced?.snapshotId)))
  }
}
