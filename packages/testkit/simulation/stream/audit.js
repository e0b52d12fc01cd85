// Checks of table x while no call is running and no fault strikes. The writers' upkeep may be at work.
import { invariant, must } from '../checks/invariant.js'
import { UNDO } from '../checks/undo.js'
import { PERFORM } from '../workload/perform.js'
import { rowsOf, spell } from '../workload/tables.js'
import { STREAM_FORMATS } from './formats.js'
import { GONE } from './outcomes.js'

/** The refs that a table's history lists. */
export async function keptRefs(table) {
  return (await must('the history reads', PERFORM.history(table))).map(({ snapshotId }) => snapshotId)
}

/**
 * Reads every state that is promised, and those that `choose` picks of the others that the history lists. Resolves to
 * the states that have been thinned: they are not listed, though an earlier one is.
 */
export async function audit(table, timeline, { nowMs, slackMs, choose = (refs) => refs }) {
  const { line, retentionMs } = timeline
  const read = (ref) => rowsOf(table, STREAM_FORMATS[timeline.format].selector(ref))
  function compare(found, { ref, contents }) {
    const expected = spell(contents.rows)
    invariant(found === expected, 'the rows equal a serial replay', { ref, found, expected })
  }

  compare(await must('the table stays readable', rowsOf(table)), line.at(-1))
  const { undoes, tagged } = timeline.promised(nowMs, slackMs)
  for (const state of undoes) compare(await must(UNDO, read(state.ref)), state)
  for (const state of tagged) compare(await must('a tagged snapshot stays', read(state.ref)), state)

  const kept = await keptRefs(table)
  for (const ref of choose(kept)) {
    const found = await read(ref).catch(async (error) => {
      // Delta Lake lists a version for as long as its log is kept, which is longer than its files are.
      const leftMs = line[line.findLastIndex((state) => state.ref === ref) + 1]?.beganMs
      const isDue = timeline.format === 'delta' && nowMs + slackMs >= leftMs + retentionMs
      const hasGone = GONE.includes(error.code) && (isDue || !(await keptRefs(table)).includes(ref))
      invariant(hasGone, 'every retained snapshot reads whole', { ref, error: error.stack })
    })
    // Upkeep may have committed since the timeline was brought up to date, which changes no row.
    if (found !== undefined) compare(found, timeline.stateOf(ref) ?? line.at(-1))
  }
  const isKept = ({ ref }) => kept.includes(ref)
  return line.slice(line.findIndex(isKept)).filter((state) => !isKept(state))
}
