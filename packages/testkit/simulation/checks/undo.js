import { invariant } from './invariant.js'

export const UNDO = 'a former state can be restored for the whole retention period'

/**
 * Checks a change that made a former state of a table unrestorable. It goes by the simulation's own record of when
 * things happened, and by none of the times that the product wrote. Real processes keep no such record.
 *
 * @param left The stamp of the commit or rollback that last took the table out of that state.
 * @param lost The stamp of the change.
 * @param periodMs The table's retention.
 */
export function checkLoss(state, left, lost, periodMs) {
  if (!lost) return
  const { by, atMs, slackMs } = lost
  if (by?.force) return
  const cutoffMs = by?.olderThan ?? atMs - periodMs
  const [leftAt, lostAt] = [new Date(left.atMs), new Date(atMs)]
  invariant(left.atMs <= cutoffMs + slackMs, UNDO, { state, leftAt, lostAt, periodMs, by })
}
