import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH, type Snapshot } from '@firnlake/format/metadata/snapshot'
import { keepsParentsRows } from '@firnlake/format/snapshot/summary'
import { isOlder, SnapshotLines } from '../history/snapshot-lines.js'
import type { Position } from './consumer-records.js'
import { entriesAfter, type PlacedEntry } from './log-places.js'

// A consumer goes through the states that its branch has been in: its position, each later entry of the snapshot log,
// and the head. Any two snapshots have a difference, so a rollback is a step like any other, and so is a gap.

const MARK_BITS = 20n

/** From one snapshot to the next that a consumer sees. */
export interface Step {
  /** `undefined` if all rows of `snapshot` are new. */
  readonly before: Snapshot | undefined
  readonly snapshot: Snapshot
  /** When the branch came to hold it. */
  readonly timestampMs: number
  /** Whether `snapshot` is a child of `before`, lies beyond a gap, or does not descend from it at all. */
  readonly kind: 'start' | 'child' | 'gap' | 'rollback'
  /** Whether it is known to change no row. */
  readonly keepsRows: boolean
  /** Where the consumer is afterwards. */
  readonly position: Position
}

/** Versions go by the time that was first written, since a sink may have recorded one before that was corrected. */
interface Times {
  readonly timestampMs: number
  readonly writtenMs?: number
}

/** The time in a version's high bits. */
export function timeOfVersion(version: bigint): number {
  return Number(version >> MARK_BITS)
}

/** The version for a reset at a time, which is above that of every step up to then. */
export function resetVersionAt(timestampMs: number, previous = 0n): bigint {
  const [byTime, byPrevious] = [BigInt(timestampMs), previous >> MARK_BITS]
  return ((byTime > byPrevious ? byTime : byPrevious) + 1n) << MARK_BITS
}

/**
 * The least version above `previous` that has at least the step's time in its high bits, and a mark of the snapshot in
 * its low bits. A count would not do there: of three snapshots of one millisecond, the second would get the first's
 * version once the first had expired, and a sink that had applied the first would skip it.
 */
function nextVersion(previous: bigint, timestampMs: number, snapshot: Snapshot): bigint {
  const mark = BigInt.asUintN(Number(MARK_BITS), BigInt(snapshot.sequenceNumber) || snapshot.snapshotId)
  const byTime = (BigInt(timestampMs) << MARK_BITS) | mark
  if (byTime > previous) return byTime
  const sameTime = ((previous >> MARK_BITS) << MARK_BITS) | mark
  return sameTime > previous ? sameTime : sameTime + (1n << MARK_BITS)
}

/** The steps from a position, whose snapshot is `at`, to the head of a branch. They hold nothing of `table`. */
export async function stepsAfter(
  table: TableState,
  branch: string,
  start: Position,
  at: Snapshot | undefined,
): Promise<Step[]> {
  const lines = new SnapshotLines(table)
  const steps: Step[] = []
  let [position, before] = [start, start.isStart ? undefined : at]
  const take = (snapshot: Snapshot, kind: Step['kind'], time: Times, entry?: PlacedEntry): void => {
    const { timestampMs, writtenMs = timestampMs } = time
    // A snapshot without an entry goes by its own time, which stays the same whichever entries are left around it.
    const ms = entry ? writtenMs : Math.min(snapshot.timestampMs, writtenMs)
    const version = nextVersion(position.version, ms, snapshot)
    const { snapshotId } = snapshot
    const keepsRows = snapshotId === before?.snapshotId || (kind === 'child' && keepsParentsRows(snapshot))
    const delivered = keepsRows ? position.delivered : version
    position = { snapshotId, logged: entry ?? position.logged, version, delivered, isStart: false }
    steps.push({ before, snapshot, timestampMs, kind, keepsRows, position })
    before = snapshot
  }
  const goTo = async (target: Snapshot, entry?: PlacedEntry): Promise<void> => {
    const from = before
    const line = await lines.back(target, from?.snapshotId, (each) => !!from && isOlder(each, from))
    // If the line has its parent and that is not the position, it forks off earlier. Otherwise it may lead there.
    const [first] = line
    const leadsOn = first && (first.parentId === from?.snapshotId || !(await lines.snapshot(first.parentId)))
    if (!leadsOn) return take(target, 'rollback', entry ?? target, entry)
    for (const each of line) {
      const kind = each.parentId === before?.snapshotId ? 'child' : 'gap'
      take(each, kind, entry ?? each, each === target ? entry : undefined)
    }
  }

  if (start.isStart && at) take(at, 'start', { timestampMs: timeOfVersion(start.version) })
  for (const entry of branch === MAIN_BRANCH ? await entriesAfter(table, start.logged) : []) {
    const target = await lines.snapshot(entry.snapshotId)
    if (target) await goTo(target, entry)
  }
  const head = await lines.snapshot((await table.history.ref(branch))?.snapshotId)
  if (head && head.snapshotId !== position.snapshotId) await goTo(head)
  return steps
}
