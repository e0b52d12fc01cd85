import { sql } from '@firnlake/firnlake'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { EVOLVING_FORMATS, FORMATS } from '../fixtures/formats.js'
import { counts, MODES, tableWith } from '../fixtures/row-changes.js'
import { idsOf, times, tuplesOf } from '../fixtures/rows.js'
import { openTestCatalog } from '../fixtures/warehouse.js'
import { sampled } from '../sweep.js'

const schema = { id: 'int not null', n: 'int' }
const START = times(4, (index) => ({ id: index + 1, n: (index + 1) * 10 }))
const on = ['id']

sampled(describe, ['copy-on-write', 'deletion vectors on Delta']).each(MODES)('with %s', (_, properties) => {
  test('of each kind of clause, the first whose condition holds applies', async () => {
    const { table } = await tableWith({ schema, properties }, START, [
      { id: 5, n: 50 },
      { id: 6, n: null },
    ])
    const source = [1, 2, 3, 7, 8, 9].map((id, index) => ({ id, n: [0, 25, 5][index % 3] }))
    const result = await table.merge(source, {
      on,
      whenMatched: [
        { where: 'source.n = 0', delete: true },
        { where: 'source.n > target.n OR source.n = 0', update: { n: sql`target.n + source.n` } },
      ],
      whenNotMatched: [
        { where: 'n > 10', insert: '*' },
        { where: 'n > 0', insert: { id: sql`id * 10` } },
      ],
      whenNotMatchedBySource: [
        { where: 'n >= 50', delete: true },
        { where: 'n >= 0', update: { n: sql`-n` } },
      ],
    })
    expect(result).toMatchObject(counts({ inserted: 2, updated: 2, deleted: 2 }))
    expect(await tuplesOf(table)).toEqual([
      [2, 45],
      [3, 30],
      [4, -40],
      [6, null],
      [8, 25],
      [90, null],
    ])
  })

  test('a matched row that no clause takes is neither unmatched nor inserted again', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    await table.merge(
      [
        { id: 2, n: 0 },
        { id: 5, n: 0 },
      ],
      { on, whenNotMatched: { insert: '*' }, whenNotMatchedBySource: { delete: true } },
    )
    expect(await tuplesOf(table)).toEqual([
      [2, 20],
      [5, 0],
    ])
  })

  test('a row whose key is updated is not matched a second time', async () => {
    const { table } = await tableWith({ schema, properties }, START[0], START[1])
    await table.merge([{ id: 1 }, { id: 2 }], { on, whenMatched: { update: { id: sql`target.id + 1` } } })
    expect(await tuplesOf(table)).toEqual([
      [2, 10],
      [3, 20],
    ])
  })

  test('an empty source matches no row', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    await table.merge([], {
      on,
      whenNotMatchedBySource: [{ where: 'id > 2', delete: true }, { update: { n: 0 } }],
    })
    expect(await tuplesOf(table)).toEqual([
      [1, 0],
      [2, 0],
    ])
  })
})

describe.each(EVOLVING_FORMATS)("a source's own columns, on %s", (_, properties) => {
  const feed = {
    on,
    whenMatched: [{ where: "op = 'delete'", delete: true }, { update: '*' }],
    whenNotMatched: { where: "source.op != 'delete'", insert: '*' },
  }
  const [id, n, op] = [
    Int32Array.of(1, 2, 5, 6),
    Int32Array.of(0, 0, 0, 0),
    ['delete', 'put', 'put', 'delete'],
  ]

  test.each([
    ['rows', () => op.map((each, index) => ({ id: id[index], n: 0, op: each }))],
    ['Arrow', () => arrow.tableFromArrays({ id, n, op })],
  ])('steer the clauses and are not stored, from %s', async (_, source) => {
    const { table } = await tableWith({ schema, properties }, START)
    expect(await table.merge(source(), feed)).toMatchObject(counts({ inserted: 1, updated: 1, deleted: 1 }))
    expect(await tuplesOf(table)).toEqual([
      [2, 0],
      [3, 30],
      [4, 40],
      [5, 0],
    ])
  })

  test('may first appear late in a stream', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    await table.merge(
      [
        { id: 1, n: 0 },
        { id: 2, op: 'delete' },
      ].values(),
      feed,
    )
    expect(await tuplesOf(table)).toEqual([
      [1, 0],
      [3, 30],
      [4, 40],
    ])
  })

  // A job must not fail on the day when its batch happens to show no type for a column.
  describe.each([
    ['is empty', () => [], []],
    ['has only nulls in it', () => [{ id: 1, x: null }], [1]],
  ])('can be named when the source %s', (_, source, matched) => {
    test('in values', async () => {
      const { table } = await tableWith(
        { schema: { ...schema, tags: { list: 'int' } }, properties },
        { id: 1, n: 1, tags: [1] },
      )
      const update = { n: sql`coalesce(source.x + 1, 5)`, tags: sql`x` }
      await table.merge(source(), { on, whenMatched: { where: 'x IS NULL', update } })
      expect(await idsOf(table, { where: 'n = 5 AND tags IS NULL' })).toEqual(matched)
    })

    sampled(test, { oneIn: 3 }).each(["x = 'delete'", 'source.x', 'x IN (1, 2)', "x LIKE 'd%'"])(
      'in the condition %s',
      async (where) => {
        const { table } = await tableWith({ schema, properties }, START)
        await table.merge(source(), { on, whenMatched: [{ where, delete: true }, { update: { n: 5 } }] })
        expect(await idsOf(table)).toEqual([1, 2, 3, 4])
        expect(await idsOf(table, { where: 'n = 5' })).toEqual(matched)
      },
    )
  })
})

describe.each(FORMATS)('%s', (format, properties) => {
  test('source rows may share a key that the table lacks, as in SQL', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    await table.merge(
      [
        { id: 5, n: 1 },
        { id: 5, n: 2 },
      ],
      { on, whenMatched: { update: '*' }, whenNotMatched: { insert: '*' } },
    )
    expect(await tuplesOf(table, { where: 'id = 5' })).toEqual([
      [5, 1],
      [5, 2],
    ])
  })

  test('a merge that only inserts skips every source row whose key the table has', async () => {
    const { table } = await tableWith({ schema, properties }, START)
    const result = await table.merge([{ id: 1 }, { id: 1 }, { id: 5 }], {
      on,
      whenNotMatched: { insert: '*' },
    })
    expect(result).toMatchObject(counts({ inserted: 1 }))
    expect((await table.history()).at(-1).operation).toBe(format === 'delta' ? 'MERGE' : 'append')
    expect(await idsOf(table)).toEqual([1, 2, 3, 4, 5])
  })

  test('columns named source and target can be reached', async () => {
    const { table } = await tableWith(
      { schema: { id: 'int', source: 'int', target: 'int' }, properties },
      { id: 1, source: 2, target: 3 },
    )
    const update = { source: sql`target.target`, target: sql`source.source` }
    await table.merge({ id: 1, source: 4 }, { on, whenMatched: { update } })
    expect(await tuplesOf(table)).toEqual([[1, 3, 4]])
  })
})

test("a long is never rounded by a source's own number, which is a double", async () => {
  const { catalog } = await openTestCatalog()
  const table = await catalog.createTable('db.t', { schema: { id: 'int', n: 'long' } })
  await table.append([{ id: 1, n: 2n ** 53n + 1n }])
  const add = (n) => table.merge([{ id: 1, d: 2 }], { on: ['id'], whenMatched: { update: { n } } })
  await expect(add(sql`target.n + d`)).rejects.toMatchObject({ code: 'VALUE_OUT_OF_RANGE' })
  await add(sql`target.n + CAST(d AS long)`)
  expect(await table.scan().toArray()).toEqual([{ id: 1, n: 2n ** 53n + 3n }])
})
