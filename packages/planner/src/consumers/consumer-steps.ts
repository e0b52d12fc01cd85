import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH, type Snapshot } from '@firnlake/format/metadata/snapshot'
import { type KeptLogEntry, keptLog } from '@firnlake/format/metadata/thinned-history'
import { isOlder, SnapshotLines } from '../history/snapshot-lines.js'
import type { Position } from './consumer-records.js'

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

/** Where in the log a consumer stands that starts at a snapshot: at the last time that the snapshot became current. */
export async function lastLogged(table: TableState, snapshot: Snapshot | undefined): Promise<KeptLogEntry> {
  const log = await keptLog(table)
  if (!snapshot) return log.at(-1) ?? { timestampMs: 0, snapshotId: undefined }
  return (
    log.findLast(({ snapshotId }) => snapshotId === snapshot.snapshotId) ?? {
      timestampMs: snapshot.timestampMs - 1,
      snapshotId: undefined,
    }
  )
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
  const take = (snapshot: Snapshot, kind: Step['kind'], timestampMs: number, entry?: KeptLogEntry): void => {
    // A snapshot without an entry goes by its own time, which stays the same whichever entries are left around it.
    const ms = entry ? timestampMs : Math.min(snapshot.timestampMs, timestampMs)
    const version = nextVersion(position.version, ms, snapshot)
    const { snapshotId } = snapshot
    const keepsRows =
      snapshotId === before?.snapshotId || (kind === 'child' && snapshot.summary?.operation === 'replace')
    const delivered = keepsRows ? position.delivered : version
    position = { snapshotId, logged: entry ?? position.logged, version, delivered, isStart: false }
    steps.push({ before, snapshot, timestampMs, kind, keepsRows, position })
    before = snapshot
  }
  const goTo = async (target: Snapshot, entry?: KeptLogEntry): Promise<void> => {
    const from = before
    const line = await lines.back(target, from?.snapshotId, (each) => !!from && isOlder(each, from))
    // If the line has its parent and that is not the position, it forks off earlier. Otherwise it may lead there.
    const [first] = line
    const leadsOn = first && (first.parentId === from?.snapshotId || !(await lines.snapshot(first.parentId)))
    if (!leadsOn) return take(target, 'rollback', entry?.timestampMs ?? target.timestampMs, entry)
    for (const each of line) {
      const kind = each.parentId === before?.snapshotId ? 'child' : 'gap'
      take(each, kind, entry?.timestampMs ?? each.timestampMs, each === target ? entry : undefined)
    }
  }

  if (start.isStart && at) take(at, 'start', Number(start.version >> MARK_BITS))
  for (const entry of branch === MAIN_BRANCH ? entriesAfter(await keptLog(table), start.logged) : []) {
    const target = await lines.snapshot(entry.snapshotId)
    if (target) await goTo(target, entry)
  }
  const head = await lines.snapshot((await table.history.ref(branch))?.snapshotId)
  if (head && head.snapshotId !== position.snapshotId) await goTo(head)
  return steps
}

/** Expiry may have cut the entry off, and a wrong clock's time may have been corrected. Its time then stands in for it. */
function entriesAfter(
  log: readonly KeptLogEntry[],
  { timestampMs, snapshotId }: KeptLogEntry,
): KeptLogEntry[] {
  const exact = log.findLastIndex(
    (each) => each.snapshotId === snapshotId && each.timestampMs === timestampMs,
  )
  return log.slice((exact >= 0 ? exact : log.findLastIndex((each) => each.timestampMs <= timestampMs)) + 1)
}
