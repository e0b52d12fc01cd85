import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { keptLog } from '@firnlake/format/metadata/thinned-history'
import { formerHeads } from '@firnlake/format/update/former-ref-heads'

/** The times from which snapshots' retention counts. */
interface HeadTimes {
  /** When a ref last moved away from a snapshot, as far as the snapshot log and our own records say. */
  leftMs(snapshot: Snapshot): number
  /** When a snapshot was last a head: until a ref left it, or until a commit was made on top of it. */
  headUntilMs(snapshot: Snapshot): number
}

/** Works out when each of a table's `keptSnapshots` stopped being a head. One before a thinned stretch stands in for all of it. */
export async function headTimes(
  table: TableState,
  snapshots: readonly Snapshot[],
  nowMs: number,
): Promise<HeadTimes> {
  const left = formerHeads(table)
  const firstLogged = new Map<bigint, number>()
  const log = await keptLog(table)
  for (const [index, { snapshotId, timestampMs }] of log.entries()) {
    if (snapshotId === undefined) continue
    raise(left, snapshotId, Math.max(timestampMs, log[index + 1]?.timestampMs ?? 0))
    if (!firstLogged.has(snapshotId)) firstLogged.set(snapshotId, timestampMs)
  }

  const until = new Map(left)
  let nextMs = Infinity
  for (const { snapshotId, parentId, timestampMs } of snapshots.toReversed()) {
    // For a snapshot with a future timestamp, take the time at which it was first logged, or else that of the next snapshot.
    if (timestampMs <= nowMs) nextMs = timestampMs
    else nextMs = firstLogged.get(snapshotId) ?? Math.min(timestampMs, nextMs)
    raise(until, snapshotId, nextMs)
    if (parentId !== undefined) raise(until, parentId, nextMs)
  }
  return {
    leftMs: ({ snapshotId }) => left.get(snapshotId) ?? -Infinity,
    headUntilMs: ({ snapshotId }) => until.get(snapshotId)!,
  }
}

function raise(times: Map<bigint, number>, id: bigint, ms: number): void {
  times.set(id, Math.max(times.get(id) ?? ms, ms))
}
