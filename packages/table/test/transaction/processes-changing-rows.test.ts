// The child script loads the built product, so these tests need `npm run build` first.

import { fork } from 'node:child_process'
import { once } from 'node:events'
import {
  DELTA,
  DELTA_VECTORS,
  inFormat,
  isDelta,
  positionOf,
  writesOf,
} from '@firnlake/testkit/fixtures/formats'
import { LAYOUTS, unreferencedFiles, valuesOf } from '@firnlake/testkit/fixtures/rivals'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { describe, expect, onTestFinished, test } from 'vitest'

const TELLERS = 3
const ROUNDS = 5
const sum = (numbers) => numbers.reduce((total, number) => total + Number(number), 0)
const [[, COPYING], [, POSITIONS], , [, VECTORS]] = LAYOUTS

/** Lets tellers go together once all have loaded. Resolves to the results of each one's rounds. */
async function runTellers(folder, job, count = TELLERS) {
  const tellers = range(count).map((teller) => {
    const child = fork(
      new URL('../../../testkit/fixtures/teller.mjs', import.meta.url),
      [folder, job, teller, ROUNDS].map(String),
      {
        execArgv: [],
        stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      },
    )
    const seen = { stderr: '', results: undefined }
    child.stderr.on('data', (text) => Object.assign(seen, { stderr: seen.stderr + text }))
    child.on('message', (results) => Object.assign(seen, { results }))
    const ended = once(child, 'close').then(([code]) => ({ ...seen, code }))
    onTestFinished(async () => {
      child.kill('SIGKILL')
      await ended
    })
    return { child, ended }
  })
  await Promise.all(tellers.map(({ child, ended }) => Promise.race([once(child, 'message'), ended])))
  for (const { child } of tellers) if (child.connected) child.send('go')
  const outcomes = await Promise.all(tellers.map(({ ended }) => ended))
  expect(outcomes.map(({ code, stderr }) => (code === 0 ? 'ok' : stderr))).toEqual(tellers.map(() => 'ok'))
  return outcomes.map(({ results }) => results)
}

/** Tables `db.x` and `db.y`, each with some accounts of 100, on Iceberg two to a file. */
async function bank(accounts, ...layouts) {
  const { catalog, folder } = await openTestCatalog()
  const tables = []
  for (const [index, properties] of layouts.entries()) {
    const partitionBy = isDelta(properties) ? [] : ['truncate(2, id)']
    const definition = inFormat({ schema: { id: 'int', v: 'int' }, partitionBy, properties })
    tables.push(await catalog.createTable(`db.${'xy'[index]}`, definition))
    await tables[index].append(range(accounts).map((id) => ({ id, v: 100 })))
  }
  return { catalog, folder, tables }
}

/** Every total that `read` gives until the work is over. */
async function totalsDuring(work, read) {
  let isOver = false
  const totals = new Set()
  const watch = async () => {
    while (!isOver) {
      const rows = await Promise.all((await read()).map((table) => table.scan().toArray()))
      totals.add(sum(rows.flat().map(({ v }) => v)))
      // A scan of small files need not yield to the event loop.
      await new Promise(setImmediate)
    }
  }
  await Promise.all([work.finally(() => (isOver = true)), watch()])
  return [...totals]
}

/** The balances of each table once every transfer has been made exactly once. */
function settled(tableCount) {
  const balances = range(tableCount).map(() => ({ 0: 100, 1: 100, 2: 100, 3: 100 }))
  for (const teller of range(TELLERS)) {
    for (const round of range(ROUNDS)) {
      balances[teller % tableCount][(teller + round) % 4] -= teller + 1
      balances[(teller + 1) % tableCount][(2 * teller + round + 1) % 4] += teller + 1
    }
  }
  return balances
}

test.each([
  ['copy-on-write', COPYING],
  ['deletion vectors', VECTORS],
  ['deletion vectors on Delta', DELTA_VECTORS],
])('transfers within a table, by %s, conserve the total in every scan', SWEEP, async (_, properties) => {
  const { catalog, folder, tables } = await bank(4, properties)
  expect(await totalsDuring(runTellers(folder, 'within'), () => tables)).toEqual([400])
  expect([await valuesOf(tables[0])]).toEqual(settled(1))
  // A transaction is one version of a Delta table, and a snapshot for each of its writes on Iceberg.
  expect(await writesOf(tables[0])).toHaveLength(1 + (isDelta(properties) ? 1 : 2) * TELLERS * ROUNDS)
  expect(await unreferencedFiles(catalog, folder)).toEqual([])
})

test('transfers across two tables conserve the total in every read view', SWEEP, async () => {
  const { catalog, folder, tables } = await bank(4, POSITIONS, VECTORS)
  expect(await totalsDuring(runTellers(folder, 'across'), () => catalog.readView(tables))).toEqual([800])
  expect(await Promise.all(tables.map((table) => valuesOf(table)))).toEqual(settled(2))
  const rows = await tables[1].scan({ select: ['id', '_row_id'] }).toArray()
  expect(rows.map(({ id, _row_id }) => BigInt(id) - _row_id)).toEqual([0n, 0n, 0n, 0n])
  expect(await unreferencedFiles(catalog, folder)).toEqual([])
})

sampled(describe, ['iceberg']).each([
  ['iceberg', POSITIONS],
  ['delta', DELTA],
])('%s', (_, properties) => {
  test.each([
    ['upserts of the same new key leave one row', 'upsert'],
    ['writes of the same batch land once', 'batch'],
  ])('%s', SWEEP, async (_, job) => {
    const { catalog, folder, tables } = await bank(0, properties)
    const results = await runTellers(folder, job)
    expect(range(ROUNDS).map((round) => sum(results.map((each) => each[round])))).toEqual(
      Array(ROUNDS).fill(1),
    )
    expect((await tables[0].scan().toArray()).map(({ id }) => id).sort()).toEqual(range(ROUNDS))
    expect(await unreferencedFiles(catalog, folder)).toEqual([])
  })

  test('follow yields each commit of another process, in order', async () => {
    const { folder, tables } = await bank(0, isDelta(properties) ? DELTA_VECTORS : VECTORS)
    const [commits, changes] = [[], []]
    const follow = async () => {
      for await (const commit of tables[0].follow({ pollMs: 5 })) {
        for (const { type, row } of await commit.changes.toArray()) changes.push(`${type} ${row.id} ${row.v}`)
        if (commits.push(commit) === 2 * ROUNDS) break
      }
    }
    await Promise.all([follow(), runTellers(folder, 'churn', 1)])
    expect(commits.map(positionOf)).toEqual((await writesOf(tables[0])).map(positionOf))
    expect(changes).toEqual(
      range(ROUNDS).flatMap((id) => [`insert ${id} 0`, `delete ${id} 0`, `insert ${id} 1`]),
    )
  })
})
