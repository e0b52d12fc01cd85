// What each caller was told, against what the replay says happened between its `start` and its `end`.
import { isDeepStrictEqual } from 'node:util'
import { spell, TABLES } from '../workload/tables.js'
import { INJECTED } from '../world/faults.js'
import { hasCommonExcuse, isExcused } from './excuses.js'
import { invariant } from './invariant.js'
import { applyWrite, isIn, isWrite } from './model.js'

/** What each kind of read should give at a moment. */
const ANSWERS = {
  scan: (op, { contents }) => spell(contents[op.table].rows.filter(isIn(op.range))),
  view: (_op, { contents }) => TABLES.map((table) => spell(contents[table].rows)),
  travel: (op, _moment, replay) => spell(replay.contents.get(op.snapshotId).rows),
  travelInTime(op, moment, { moments, contents }) {
    const past = moments.slice(0, moments.indexOf(moment) + 1)
    // Near a wrong clock's commit the product has to guess. `checkQuietMoments` holds it to what is beyond doubt.
    if (op.followsWrongClock)
      return [...contents.values()].map(({ rows }) => spell(rows)).find((rows) => rows === op.result)
    const then = past.findLast(({ versions }) => versions[op.table].updatedMs <= op.asOf)
    return then && spell(then.contents[op.table].rows)
  },
  history(op, { versions }) {
    const { snapshots, formatVersion } = versions[op.table]
    const entries = [...snapshots.values()].map(({ id, timestampMs }) => ({ snapshotId: id, timestampMs }))
    // Version 1 has no sequence numbers, so times give the order, unless they put a child before its parent.
    const defiesTime = ({ parentId, timestampMs }) => snapshots.get(parentId)?.timestampMs > timestampMs
    const isByTime = formatVersion === 1 && ![...snapshots.values()].some(defiesTime)
    return isByTime ? entries.sort((a, b) => a.timestampMs - b.timestampMs) : entries
  },
  // A file that it could not read is rightly a problem, and nothing else is.
  verify: (op) => op.result.filter((problem) => problem.includes(INJECTED)),
}

export function checkOutcome(op, replay, operations) {
  // Its process died. The replay has shown that it landed whole and once, or not at all.
  if (op.end === undefined) return
  const landing = replay.landings.get(op.id)
  const during = replay.moments.slice(op.start, op.end + 1)
  invariant(!landing || landing.moment <= op.end, 'nothing lands after its call has returned', op)

  if (op.error) {
    invariant(!landing || op.error.code === 'COMMIT_STATE_UNKNOWN', 'a commit that failed is absent', op)
    invariant(
      hasCommonExcuse(op, operations) || isExcused(op, during),
      'a call fails only for a good reason',
      op,
    )
  } else if (op.kind in ANSWERS) {
    const answers = during.map((moment) => ANSWERS[op.kind](op, moment, replay))
    const isRight = answers.some((answer) => isDeepStrictEqual(answer, op.result))
    invariant(isRight, 'a read sees the serial replay, at one moment during the call', { ...op, answers })
  } else if (op.result?.committed) {
    const { snapshotId = op.snapshotId } = op.result
    invariant(landing?.snapshotIds.includes(snapshotId), 'an acknowledged commit is present', op)
  } else if (op.result) {
    const hadNothingToDo = during.some((moment) => changesNothing(op, moment))
    invariant(!landing && hadNothingToDo, 'a call that commits nothing had nothing to change', op)
  }
}

function changesNothing(op, { contents, versions }) {
  if (isWrite(op)) return isDeepStrictEqual(applyWrite(op, contents), contents)
  return op.kind !== 'tag' && versions[op.table].head === op.snapshotId
}
