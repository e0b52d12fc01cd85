import { rowsOf, spell } from '../workload/tables.js'
import { invariant, must } from './invariant.js'
import { UNDO } from './undo.js'

/**
 * Checks a table against its replay.
 *
 * @param expected.retained The scan options for each retained snapshot, oldest first, with its rows.
 * @param expected.timeline The last changes, back to one whose snapshot is gone: the `stamp` and `rows` of each.
 * @param expected.rows What it holds now.
 * @param options.undoes Whether to take it back to its oldest snapshot.
 * @param options.slackMs How far off honest clocks were. With it, the table is asked what it held between changes.
 */
export async function checkTable(catalog, name, { retained, timeline, rows }, { undoes, slackMs } = {}) {
  const table = await must('the table loads', catalog.loadTable(`db.${name}`))
  async function checkRows(promise, selector, rows) {
    const [found, expected] = [await must(promise, rowsOf(table, selector)), spell(rows)]
    invariant(found === expected, 'the rows equal a serial replay', { name, ...selector, found, expected })
  }

  await checkVerifies(table)
  for (const snapshot of retained) await checkRows('every retained snapshot reads whole', ...snapshot)
  if (slackMs) await checkQuietMoments(table, timeline, slackMs)

  const [selector, latestRows] = (undoes && retained[0]) || [undefined, rows]
  if (selector) {
    const { snapshotId } = selector
    await must(UNDO, snapshotId ? table.setCurrentSnapshot(snapshotId) : table.restore(selector))
  }
  const row = { key: 99, value: 0 }
  await must('the table stays writable', table.append([row]))
  await checkRows('the table stays readable', undefined, [...latestRows, row])
}

export async function checkVerifies(table) {
  const { problems } = await must('the table verifies', table.verify())
  invariant(problems.length === 0, 'the table verifies', problems[0]?.message)
}

/** In the middle of a quiet spell, no honest clock can be in doubt about what the table held. */
async function checkQuietMoments(table, timeline, slackMs) {
  const promise = 'a read as of a quiet moment sees what the table held then'
  for (const [index, { stamp, rows }] of timeline.slice(0, -1).entries()) {
    const quietMs = timeline[index + 1].stamp.atMs - stamp.atMs
    // Nothing has to say when a commit by a wrong clock was really made.
    if (stamp.isAhead || quietMs < 2 * slackMs) continue
    const asOf = new Date(stamp.atMs + quietMs / 2)
    const [found, expected] = [await must(promise, rowsOf(table, { asOf })), spell(rows)]
    invariant(found === expected, promise, { name: table.name, asOf, found, expected })
  }
}
