import { utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { thinnedDeltaTable } from '../test/support/thinned-delta.js'
import { filesIn, range, readIds } from '../test/support/warehouse.js'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { catalog, spark } = await sparkWarehouse()

const idsInSpark = async (from) =>
  (await spark.sql(`SELECT id FROM ${from}`)).map(({ id }) => id).sort((a, b) => a - b)

test('Spark reads what is left of a thinned log, refuses the rest, and its vacuum spares the kept versions', async () => {
  const { table, home, beforeMistake, horizon, history } = await thinnedDeltaTable(catalog, 'db.thinned')
  expect(horizon).toBeGreaterThan(beforeMistake)
  const name = await deltaName(table)
  const asOf = (wanted) =>
    `${name} TIMESTAMP AS OF '${history.find(({ version }) => version === wanted).timestamp.toISOString()}'`
  expect(await idsInSpark(name)).toEqual(range(2, 160))
  expect(await idsInSpark(asOf(horizon))).toEqual(await readIds(table, { version: horizon }))
  await expect(idsInSpark(asOf(beforeMistake))).rejects.toThrow(/earliest version/)
  await expect(idsInSpark(`${name} VERSION AS OF ${beforeMistake}`)).rejects.toThrow(/Cannot time travel/)

  // Spark's vacuum takes any old file that has no tombstone.
  const old = new Date(Date.now() - 10 * 86_400_000)
  for (const file of filesIn(home)) if (!file.includes('_delta_log')) utimesSync(file, old, old)
  await spark.sql(`VACUUM ${name}`, `INSERT INTO ${name} VALUES (1000)`)
  expect(await readIds(table)).toEqual([...range(2, 160), 1000])
  expect((await table.verify()).problems).toEqual([])
  await table.restore({ version: beforeMistake })
  expect(await idsInSpark(name)).toEqual(range(0, 10))
})
