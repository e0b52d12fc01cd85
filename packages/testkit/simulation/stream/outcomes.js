// What each caller in the plot `stream` was told, against the timeline.
import { isDeepStrictEqual } from 'node:util'
import { invariant } from '../checks/invariant.js'
import { applyWrite } from '../checks/model.js'
import { spell } from '../workload/tables.js'
import { INJECTED } from '../world/faults.js'
import { DAY_MS } from '../world/world.js'
import { ONCE } from './timeline.js'

export const GRACE = 'a scan that began within the grace period finishes'
export const HOLD = 'a consumer gets each commit that it has yet to read'
export const MIRROR = 'the mirror equals the source'
export const GONE = ['SNAPSHOT_NOT_FOUND', 'SNAPSHOT_EXPIRED', 'VERSION_VACUUMED']

const MAX_LAG_MS = 7 * DAY_MS
/** Commits in one millisecond are dated one after another. */
const ROUNDING_MS = 20

const rowsAt = (state) => spell(state.contents.rows)

/**
 * Checks every operation that has ended, and counts what they met. Besides its moments, an operation has its true
 * `startMs` and `endMs`, how far honest clocks were off (`skewMs`), and whether it `metClockJump` or `followsFarClock`.
 */
export function checkOutcomes(timeline, settings, count) {
  for (const op of timeline.operations) {
    if (op.end === undefined) continue
    const landing = timeline.landings.get(op.id)
    if (op.error) {
      invariant(!landing || op.error.code === 'COMMIT_STATE_UNKNOWN', 'a commit that failed is absent', op)
      checkError(op, timeline, settings)
    } else if (op.kind === 'read') checkRead(op, timeline, count)
    else if (op.kind === 'apply') checkMirror(op, timeline, settings, count)
    else if (op.write?.kind === 'bad') invariant(false, 'a bad write is refused', op)
    else if (op.result?.committed) {
      const before = timeline.stateOf(op.result.snapshotId, op.end)?.descendsFrom
      invariant(landing || !(op.write?.version <= before?.contents.version), ONCE, op)
      invariant(landing?.ref === op.result.snapshotId, 'an acknowledged commit is present', op)
    } else if (op.result?.committed === false) {
      const idle = timeline.during(op).filter((state) => changesNothing(op, state, timeline))
      const promise = op.write ? ONCE : 'a call that commits nothing had nothing to change'
      invariant(!landing && idle.length > 0, promise, op)
      const isDurable = idle.some((state) => timeline.line.includes(state))
      invariant(isDurable, 'the commit that left a write nothing to do survives', op)
      if (op.write) count('repeated versions skipped')
    }
  }
}

function changesNothing(op, { contents }, timeline) {
  // Upserts that share a commit may undo one another.
  const isAlongside = ({ writer, write, result, endMs }) =>
    writer === op.writer && write?.kind === 'upsert' && endMs === op.endMs && result?.committed === false
  const writes = op.write && isAlongside(op) ? timeline.operations.filter(isAlongside) : [op]
  const after = op.snapshotId
    ? timeline.stateOf(op.snapshotId, op.end).contents
    : writes.reduce((x, each) => applyWrite({ ...each, ...each.write }, { x }).x, contents)
  return isDeepStrictEqual(spell(after.rows), spell(contents.rows))
}

/** The states that a read may have been meant to give. */
function meantBy(op, timeline) {
  if (op.snapshotId) return [op.start, op.end].map((moment) => timeline.stateOf(op.snapshotId, moment))
  if (!op.asOf) return timeline.during(op)
  const past = timeline.heads.filter(({ moment }) => moment <= op.end).map(({ state }) => state)
  // Nothing has to say when a commit by a clock that ran far ahead was really made.
  if (op.followsFarClock) return past
  const marginMs = op.skewMs + ROUNDING_MS
  const untilMs = (at) =>
    past.find((next, later) => later > at && next.contents !== past[at].contents)?.landedMs
  // A power cut makes it as if the commits that it took had never been, so their parent lasts until the next.
  return past.filter(
    ({ beganMs }, at) => beganMs - marginMs <= op.asOf && op.asOf <= (untilMs(at) ?? Infinity) + marginMs,
  )
}

function checkRead(op, timeline, count) {
  if (op.pauseMs) count('long scans')
  const meant = meantBy(op, timeline)
  if (meant.some((state) => rowsAt(state) === op.result)) return
  const isEarlier = ({ state }) => state.beganMs <= op.asOf + op.skewMs && rowsAt(state) === op.result
  const promise = op.asOf
    ? "a read as of a moment gives that moment's rows, or with nearest an earlier one's"
    : 'a read sees the serial replay, at one moment during the call'
  invariant(op.nearest && timeline.heads.some(isEarlier), promise, { ...op, meant: meant.map(rowsAt) })
  count('reads of the nearest kept moment')
}

function checkMirror(op, timeline, { unmerged }, count) {
  const state = timeline.stateOf(op.ref, op.start)
  invariant(!op.readsMirror || rowsAt(state) === op.result.rows, MIRROR, { ...op, expected: rowsAt(state) })
  if (op.result.isRepeat) return count('commits delivered again')
  const { line, operations } = timeline
  const previous = operations.findLast((other, at) => other.kind === 'apply' && at < operations.indexOf(op))
  if (op.isFirst) return
  const unread = unreadAfter(previous.ref, op.start, timeline)
  // What a rollback has taken back need not be delivered.
  if (unread.some(({ isRollback }) => isRollback) || !line.includes(state)) return
  const merged = unread.slice(0, unread.indexOf(state) + 1).filter(({ changesRows }) => changesRows)
  if (merged.length < 2) return
  invariant(unmerged < line.length || hasLagged(op, timeline), HOLD, { ...op, merged: merged.length })
  count('merged commits delivered')
}

/** The states up to a moment that came after the first with some ref. */
function unreadAfter(ref, moment, { line, heads }) {
  const known = new Set(heads.flatMap((head) => (head.moment <= moment ? head.state : [])))
  return line.slice(line.findIndex((state) => state.ref === ref) + 1).filter((state) => known.has(state))
}

/** Whether a commit that the consumer had yet to acknowledge was ever older than upkeep has to wait for. */
function hasLagged(op, timeline) {
  const earlier = timeline.operations.slice(0, timeline.operations.indexOf(op))
  const acknowledged = earlier.findLast(({ kind, result }) => kind === 'ack' && result)
  const unread = unreadAfter(acknowledged?.ref, op.end, timeline)
  const sinceMs = unread.find(({ changesRows }) => changesRows)?.beganMs
  return op.endMs + op.skewMs - sinceMs > MAX_LAG_MS
}

function checkError(op, timeline, { graceMs, hasFastClock }) {
  const { code, message } = op.error
  if (message.includes(INJECTED)) return
  // By the fast clock, a process that waits 120 ms for a core has held the catalog's lock for 12 seconds.
  if (hasFastClock && code === 'CATALOG_FAILED' && message.includes('has been locked for')) return
  /** Whether retention alone lets a state go. */
  const isOld = (state) => {
    const next = timeline.line[timeline.line.lastIndexOf(state) + 1]
    return next !== undefined && op.endMs + op.skewMs >= next.beganMs + timeline.retentionMs
  }
  if (
    ['deliver', 'apply', 'ack'].includes(op.kind) &&
    ['SNAPSHOT_EXPIRED', 'TXN_OUT_OF_ORDER'].includes(code)
  )
    return invariant(hasLagged(op, timeline), HOLD, op)
  if (op.kind === 'read' && ['SCAN_BROKE_OFF', 'FILE_NOT_FOUND'].includes(code)) {
    const isLate = op.metClockJump || op.endMs - op.startMs >= graceMs
    return invariant(isLate || meantBy(op, timeline).some(isOld), GRACE, op)
  }
  const promise = op.write ? 'no write fails because of upkeep' : 'a call fails only for a good reason'
  invariant(isExcused(op, timeline, isOld), promise, op)
}

function isExcused(op, timeline, isOld) {
  const { code } = op.error
  if (op.write?.kind === 'bad') return ['NULL_IN_REQUIRED_COLUMN', 'MISSING_KEY'].includes(code)
  if (code === 'TXN_OUT_OF_ORDER' && op.write) {
    const isEarlier = ({ writer, write }) => writer === op.writer && write.version < op.write.version
    return timeline.operations.some((other) => isEarlier(other) && other.error && other.endMs >= op.startMs)
  }
  if (code === 'NOT_AN_ANCESTOR') {
    const descends = (state) => state && (state.ref === op.snapshotId || descends(state.descendsFrom))
    return !timeline.during(op).every(descends)
  }
  // Deadlines are read off the clock.
  if (['COMMIT_CONFLICT', 'COMMIT_RETRIES_EXHAUSTED'].includes(code)) return op.metClockJump
  if (!op.snapshotId && !op.asOf) return false

  const meant = meantBy(op, timeline)
  const isOutside = meant.some((state) => !state.ref || state.ref === '0' || isOld(state))
  if (code === 'TIME_BEFORE_FIRST_SNAPSHOT') return Boolean(op.asOf) && isOutside
  if (!GONE.includes(code)) return false
  if (op.nearest) return isOutside
  const { undoes } = timeline.promised(op.endMs, op.skewMs)
  const isPromised = (state) => undoes.includes(state) || state === timeline.during(op).at(-1)
  return !meant.every(isPromised)
}
