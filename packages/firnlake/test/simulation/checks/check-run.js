import { rowsOf, spell, TABLES } from '../workload/tables.js'
import { invariant } from './invariant.js'
import { checkOutcome } from './outcomes.js'
import { Replay } from './replay.js'

/** Checks a run that is over, simulated or real, through a fresh catalog. Returns the replay. */
export async function checkRun(catalog, swaps, operations) {
  const replay = new Replay(swaps, operations)
  for (const operation of operations) checkOutcome(operation, replay)
  const { versions, contents } = replay.moments.at(-1)
  for (const name of TABLES) {
    const ids = [...versions[name].snapshots.keys()]
    const retained = ids.map((snapshotId) => [{ snapshotId }, replay.contents.get(snapshotId).rows])
    await checkTable(catalog, name, retained, contents[name].rows)
  }
  return replay
}

/** `retained` pairs the scan options for each retained snapshot with the rows that it should have. */
export async function checkTable(catalog, name, retained, latestRows) {
  const must = (promise, call) =>
    call.catch((error) => invariant(false, promise, { name, error: error.stack }))
  const table = await must('the table loads', catalog.loadTable(`db.${name}`))

  const { problems } = await must('the table verifies', table.verify())
  invariant(problems.length === 0, 'the table verifies', problems[0]?.message)

  for (const [selector, rows] of retained) {
    const found = await must('every retained snapshot reads whole', rowsOf(table, selector))
    const expected = spell(rows)
    invariant(found === expected, 'the rows equal a serial replay', { name, ...selector, found, expected })
  }

  const row = { key: 99, value: 0 }
  await must('the table stays writable', table.append([row]))
  const found = await must('the table stays readable', rowsOf(table))
  const expected = spell([...latestRows, row])
  invariant(found === expected, 'the rows equal a serial replay', { name, found, expected })
}
