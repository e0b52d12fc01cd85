import { fork } from 'node:child_process'
import { once } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { range, readRows, sharedWarehouse } from '../test/support/warehouse.js'
import { runServeCommand } from './support/serve-command.js'
import { lakeAt, sparkSession } from './support/spark.js'

const { folder, open } = sharedWarehouse()
const catalog = await open()
await catalog.createNamespace('db')

const url = await runServeCommand(['--catalog', folder, 'serve'])

/** Runs a statement until it lands. Spark retries a lost swap itself, but leaves a true conflict to its caller. */
async function untilItLands(spark, statement) {
  for (let tries = 1; ; tries++) {
    try {
      return await spark.sql(statement)
    } catch (error) {
      if (tries === 20 || !/ValidationException|CommitFailedException/.test(error.message)) throw error
    }
  }
}

function startWriter(location, name, firstId) {
  const child = fork(new URL('./support/racing-writer.mjs', import.meta.url), [
    location,
    name,
    String(firstId),
  ])
  const ids = []
  child.on('message', (id) => ids.push(id))
  const exit = once(child, 'exit')
  onTestFinished(() => child.kill())
  async function stop() {
    if (child.connected) child.send('stop')
    expect(await exit).toEqual([0, null])
    return ids
  }
  return { started: Promise.race([once(child, 'message'), exit]), add: () => child.send('add'), stop }
}

test.each([
  ['2', 'copy-on-write'],
  ['2', 'merge-on-read'],
  ['3', 'merge-on-read'],
])('Spark and firnlake write at once and lose nothing: version %s, %s', async (version, mode) => {
  const name = `db.v${version}_${mode.replaceAll('-', '_')}`
  const table = await catalog.createTable(name, {
    schema: { id: 'int', part: 'int', count: 'int' },
    partitionBy: ['part'],
    properties: { 'format-version': version, 'write.update.mode': mode, 'write.delete.mode': mode },
    data: [{ id: 0, part: 0, count: 0 }],
  })
  const [inserter, changer] = [sparkSession(), sparkSession()]
  for (const spark of [inserter, changer]) {
    onTestFinished(spark.close)
    await spark.set(lakeAt(url))
  }
  // One writes to the catalog's file, and one through the server.
  const writers = [startWriter(folder, name, 100_000), startWriter(url, name, 200_000)]
  await Promise.all(writers.map(({ started }) => started))

  const inserted = range(1, 13)
  const [increments, deleted] = [4, [2, 5]]
  async function insert() {
    for (const id of inserted) {
      // An append must land at the first call, however busy the table is.
      await inserter.sql(`INSERT INTO lake.${name} VALUES (${id}, ${1 + (id % 2)}, 0)`)
      if (deleted.includes(id)) await untilItLands(inserter, `DELETE FROM lake.${name} WHERE id = ${id}`)
    }
  }
  async function change() {
    for (const round of range(0, increments)) {
      for (const { add } of writers) add()
      await untilItLands(changer, `UPDATE lake.${name} SET count = count + 1 WHERE part = 0`)
      if (round % 2) await table.optimize()
      else
        await untilItLands(
          changer,
          `CALL lake.system.rewrite_data_files('${name}', where => 'part > 0', options => map('min-input-files', '2'))`,
        )
    }
  }
  await Promise.all([insert(), change()])
  const appended = (await Promise.all(writers.map(({ stop }) => stop()))).flat()

  const ids = [...inserted.filter((id) => !deleted.includes(id)), ...appended]
  const expected = [
    { id: 0, part: 0, count: 3 * increments },
    ...ids.map((id) => ({ id, part: 1 + (id % 2), count: 0 })),
  ]
  expect(await readRows(table)).toEqual(expected)
  expect(await inserter.sql(`SELECT * FROM lake.${name}`)).toEqual(expected)
  expect((await table.verify({ deep: true })).problems).toEqual([])

  // They did race: the history passes from one engine to the other many times.
  const bySpark = (await table.history()).map(({ summary }) => 'spark.app.id' in summary)
  expect(bySpark.filter((each, index) => each !== bySpark[index - 1]).length).toBeGreaterThan(8)
})
