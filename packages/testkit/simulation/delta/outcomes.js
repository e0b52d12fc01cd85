// What each caller was told, against what the replay says happened between its `start` and its `end`.
import { isDeepStrictEqual } from 'node:util'
import { hasCommonExcuse } from '../checks/excuses.js'
import { invariant } from '../checks/invariant.js'
import { isIn } from '../checks/model.js'
import { spell } from '../workload/tables.js'
import { INJECTED } from '../world/faults.js'
import { contentsAfter } from './replay.js'

const rowsAt = (version) => version && spell(version.contents.rows)

/** What each kind of read should give at a moment. `last` is the moment when it ended. */
const ANSWERS = {
  scan: (op, { versions }) => spell(versions.at(-1).contents.rows.filter(isIn(op.range))),
  travel: (op, { versions }) => rowsAt(versions[op.snapshotId]),
  travelInTime(op, { versions }) {
    // Near a wrong clock's commit the product has to guess. `checkQuietMoments` holds it to what is beyond doubt.
    const isMeant = (version) =>
      op.followsWrongClock ? rowsAt(version) === op.result : version.timestampMs <= op.asOf
    return rowsAt(versions.findLast(isMeant))
  },
  history(op, { versions }, last) {
    // A commit that is being cleaned away may be listed or not.
    const listed = new Map(op.result.map((entry) => [entry.snapshotId, entry]))
    return versions
      .map(({ timestampMs }, version) => ({ snapshotId: String(version), timestampMs }))
      .map((entry) => (op.followsWrongClock && listed.get(entry.snapshotId)) || entry)
      .filter(({ snapshotId }, version) => version >= last.oldest || listed.has(snapshotId))
  },
  verify: (op) => op.result.filter((problem) => problem.includes(INJECTED)),
}

export function checkOutcome(op, replay, operations) {
  // Its process died. The replay has shown that it landed whole and once, or not at all.
  if (op.end === undefined) return
  const landing = replay.landings.get(op.id)
  const during = replay.moments.slice(op.start, op.end + 1)

  if (op.error) {
    invariant(!landing || op.error.code === 'COMMIT_STATE_UNKNOWN', 'a commit that failed is absent', op)
    invariant(
      hasCommonExcuse(op, operations) || isExcused(op, during),
      'a call fails only for a good reason',
      op,
    )
  } else if (op.kind in ANSWERS) {
    const answers = during.map((moment) => ANSWERS[op.kind](op, moment, during.at(-1)))
    const isRight = answers.some((answer) => isDeepStrictEqual(answer, op.result))
    invariant(isRight, 'a read sees the serial replay, at one moment during the call', { ...op, answers })
  } else if (op.result?.committed) {
    const { snapshotId = landing?.version } = op.result
    invariant(landing?.version === Number(snapshotId), 'an acknowledged commit is present', op)
  } else if (op.result) {
    const idle = during.filter(({ versions }) => changesNothing(op, versions))
    invariant(!landing && idle.length > 0, 'a call that commits nothing had nothing to change', op)
    const survivors = replay.moments.at(-1).versions
    const isDurable = idle.some(({ versions }) => survivors.includes(versions.at(-1)))
    invariant(isDurable, 'the commit that left a write nothing to do survives', op)
  }
}

function changesNothing(op, versions) {
  const outline = ({ rows, ...others }) => ({ ...others, rows: spell(rows) })
  return isDeepStrictEqual(outline(contentsAfter(op, versions)), outline(versions.at(-1).contents))
}

/** Whether an operation had a right to its error, given the moments that it lived through. */
function isExcused(op, during) {
  const { code, message } = op.error
  const { versions, oldest, oldestKept } = during.at(-1)
  const latestAtStart = during[0].versions.length - 1
  const isByThen = ({ timestampMs }) => timestampMs <= op.asOf && !op.followsWrongClock
  const aimedAt = op.asOf ? versions.findLastIndex(isByThen) : op.snapshotId
  const read = Math.min(Number(aimedAt ?? Infinity), latestAtStart)
  switch (code) {
    case 'STORAGE_FAILED':
    case 'CATALOG_FAILED':
      return message.includes(INJECTED)
    case 'COMMIT_STATE_UNKNOWN':
      // A write that outlasts the retention of the log may find no trace of what became of it.
      return message.includes(INJECTED) || latestAtStart + 1 < oldest
    case 'FILE_NOT_FOUND':
    case 'VERSION_VACUUMED':
      // A vacuum may take the version that a call is reading, but an append reads none.
      return !op.kind.startsWith('append') && read < oldestKept
    case 'SNAPSHOT_EXPIRED':
    case 'TIME_BEFORE_FIRST_SNAPSHOT':
      return aimedAt !== undefined && read < oldest
    case 'COMMIT_CONFLICT':
    case 'COMMIT_RETRIES_EXHAUSTED':
    case 'RETENTION_TOO_SHORT':
      // Deadlines and grace periods are read off the clock.
      return op.metClockJump
    default:
      return false
  }
}
