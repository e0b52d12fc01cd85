import { deleteFileCount, EVOLVING_FORMATS, isDelta, writesOf } from '@firnlake/testkit/fixtures/formats'
import {
  counts,
  ICEBERG_MODES,
  MODES,
  modeProperties,
  tableWith,
} from '@firnlake/testkit/fixtures/row-changes'
import { idsOf, tuplesOf } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int', p: 'string' }
const rows = (byId) => Object.entries(byId).map(([id, p]) => ({ id: Number(id), p }))
const START = rows({ 1: 'a', 2: 'a', 3: 'b', 4: null })
const VERSION_1 = ['format version 1', modeProperties(1, 'copy-on-write')]
const OVERWRITE = { operation: 'WRITE', parameters: { mode: 'Overwrite' } }

describe.each([...MODES, VERSION_1])('with %s', (_, properties) => {
  test('an overwrite replaces every row, in one snapshot', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    const result = await table.overwrite(rows({ 5: 'c' }))
    expect(result).toMatchObject(counts({ inserted: 1, deleted: 4 }))
    expect(await idsOf(table)).toEqual([5])
    expect(await writesOf(table)).toMatchObject([
      {},
      isDelta(properties) ? OVERWRITE : { operation: 'overwrite' },
    ])
  })

  test("an overwrite's condition spares the rest of a file, and the new rows", async () => {
    const { table } = await tableWith({ schema, properties }, START)
    const result = await table.overwrite(rows({ 5: 'a' }).values(), { where: "p = 'a'" })
    expect(result).toMatchObject(counts({ inserted: 1, deleted: 2 }))
    expect(await idsOf(table)).toEqual([3, 4, 5])
  })

  test('an overwrite with no rows is a delete', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    expect(await table.overwrite([])).toMatchObject(counts({ deleted: 4 }))
    expect((await table.history()).at(-1)).toMatchObject(
      isDelta(properties) ? OVERWRITE : { operation: 'delete' },
    )
    expect(await table.inspect.files()).toEqual([])
  })

  test('only the partitions that get rows are replaced, the null one included', async () => {
    const { table } = await tableWith({ schema, properties, partitionBy: ['p'] }, START)
    await table.delete('id = 1')
    const result = await table.replacePartitions(rows({ 5: 'a', 6: null, 7: 'c' }))
    expect(result).toMatchObject(counts({ inserted: 3, deleted: 2 }))
    expect(await idsOf(table)).toEqual([3, 5, 6, 7])
    expect(await deleteFileCount(table)).toBe(0)
  })

  test('an unpartitioned table is one partition', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    await table.replacePartitions(rows({ 5: 'a' }))
    expect(await idsOf(table)).toEqual([5])
  })
})

describe.each(EVOLVING_FORMATS)('%s', (_, properties) => {
  sampled(test, { oneIn: 3 }).each([
    ['int', 'long', 1, 2],
    ['float', 'double', 0.5, Number.NaN],
    ['decimal(4,2)', 'decimal(30,2)', '1.00', '-1.00'],
  ])('a partition stays the same one when its column goes from %s to %s', async (from, to, one, other) => {
    const { table } = await tableWith(
      { schema: { id: 'int', p: from }, properties, partitionBy: ['p'] },
      rows({ 1: one, 2: other }),
    )
    await table.widenColumn('p', to)
    await table.replacePartitions(rows({ 3: other }))
    expect(await idsOf(table)).toEqual([1, 3])
  })

  test.each([
    ['overwrite', { where: "p = 'a'" }],
    ['replacePartitions', {}],
  ])('%s adds new columns with mergeSchema', async (method, options) => {
    const { table } = await tableWith({ schema, properties, partitionBy: ['p'] }, START)
    await table[method]({ id: 5, p: 'a', ok: true }, { ...options, mergeSchema: true })
    expect(await tuplesOf(table)).toEqual([
      [3, 'b', null],
      [4, null, null],
      [5, 'a', true],
    ])
  })
})

describe.each([...ICEBERG_MODES, VERSION_1])('with %s', (_, properties) => {
  test('a replaced partition also loses its rows in files from before the partitioning changed', async () => {
    const { table } = await tableWith({ schema, properties, partitionBy: ['truncate(2, id)'] }, START)
    await table.replacePartitionField('truncate(2, id)', 'p')
    expect(await table.replacePartitions(rows({ 5: 'a' }))).toMatchObject(counts({ inserted: 1, deleted: 2 }))
    expect(await idsOf(table)).toEqual([3, 4, 5])
  })
})
