import fc from 'fast-check'
import { beforeAll, describe, expect, test } from 'vitest'
import { sharedDuckDb } from './support/duckdb.js'
import { randomFilter } from './support/random-filters.js'
import { randomTable, TYPES } from './support/random-tables.js'
import { range, readIds, sharedWarehouse } from './support/warehouse.js'

const SEED = Number(process.env.FIRNLAKE_SEED ?? 1)
const FILTERS_PER_TABLE = 30
/** The types with the most ways to go wrong get more tables. */
const TABLES = { int: 2, long: 2, float: 3, double: 3, string: 3 }

const warehouse = sharedWarehouse()
const duck = sharedDuckDb()
let catalog = null
beforeAll(async () => {
  catalog = await warehouse.open()
})

/** Writes each append under its own partitioning and properties, and gives DuckDB the same rows. */
async function write(name, { schema, formatVersion, appends }) {
  const table = await catalog.createTable(name, { schema, properties: { 'format-version': formatVersion } })
  const written = []
  let fieldNames = []
  for (const [number, { partitionBy, properties, rows }] of appends.entries()) {
    const numbered = rows.map((row, index) => ({ ...row, id: written.length + index }))
    await table.transaction(async (draft) => {
      for (const fieldName of fieldNames) await draft.dropPartitionField(fieldName)
      const terms = partitionBy.filter((term) => term !== null)
      fieldNames = terms.map((_, index) => `p${number}_${index}`)
      for (const [index, term] of terms.entries())
        await draft.addPartitionField(term, { name: fieldNames[index] })
      await draft.updateProperties({ set: properties })
    })
    await table.append(numbered)
    written.push(...numbered)
  }
  await duck.load(schema, written)
  return table
}

/** Puts each filter to both engines. */
async function trial(type, round) {
  const index = round * TYPES.length + TYPES.indexOf(type)
  const sample = (arbitrary, numRuns) =>
    fc.sample(arbitrary, { seed: SEED * 1000 + index, numRuns, unbiased: true })
  const [definition] = sample(randomTable(type), 1)
  const table = await write(`db.t${index}`, definition)
  const outcomes = []
  for (const { ours: where, theirs } of sample(randomFilter(definition.columns), FILTERS_PER_TABLE)) {
    const scan = table.scan({ where })
    outcomes.push({
      filter: `${where}, which for DuckDB is ${theirs}`,
      expected: await duck.idsWhere(theirs),
      ids: await readIds(table, { where }),
      count: await scan.count(),
      plan: await scan.explain(),
    })
  }
  return outcomes
}

const trials = new Map()
async function outcomesFor(type) {
  if (trials.has(type)) return trials.get(type)
  const outcomes = []
  for (const round of range(0, TABLES[type] ?? 1)) outcomes.push(...(await trial(type, round)))
  trials.set(type, outcomes)
  return outcomes
}

describe(`with FIRNLAKE_SEED=${SEED}`, () => {
  test.each(TYPES)('a pruned scan of %s gives and counts the rows that DuckDB keeps', async (type) => {
    for (const { filter, expected, ids, count } of await outcomesFor(type))
      expect({ ids, count }, filter).toEqual({ ids: expected, count: expected.length })
  })

  test('a good share of those scans skips files, at each level', async () => {
    const outcomes = []
    for (const type of TYPES) outcomes.push(...(await outcomesFor(type)))
    // A filter that matches nothing skips files too easily to count.
    const plans = outcomes.filter(({ count }) => count > 0).map(({ plan }) => plan)
    const share = (key) => plans.filter((plan) => plan[key] > 0).length / plans.length
    expect(plans.length / outcomes.length).toBeGreaterThan(0.6)
    expect(share('filesSkipped')).toBeGreaterThan(0.3)
    for (const level of ['filesInSkippedManifests', 'filesSkippedByPartition', 'filesSkippedByBounds'])
      expect(share(level), level).toBeGreaterThan(0.1)
  })
})
