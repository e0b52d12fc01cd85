import { Readable } from 'node:stream'
import { selecting, writesOf } from '@firnlake/testkit/fixtures/formats'
import { counts, DELETION_VECTORS, MODES, tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { rowsOf, tuplesOf } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int not null', name: 'string', n: 'int' }
const START = [
  { id: 1, name: 'one', n: 10 },
  { id: 2, name: 'two', n: 20 },
  { id: 3, name: 'three', n: 30 },
]
const on = ['id']

sampled(describe, ['position deletes', 'deletion vectors on Delta']).each(MODES)(
  'with %s',
  (_, properties) => {
    const columns = (ids) =>
      arrow.tableFromArrays({ name: ids.map((id) => `new ${id}`), id: BigInt64Array.from(ids, BigInt) })
    const objects = (ids) => ids.map((id) => ({ id, name: `new ${id}` }))

    sampled(test, { oneIn: 3 }).each([
      ['an array', () => objects([2, 4])],
      ['an Arrow table in other types', () => columns([2, 4])],
      ['a slice of an Arrow batch', () => columns([1, 2, 4, 5]).batches[0].slice(1, 3)],
      ['an iterator', () => objects([2, 4]).values()],
      ['a stream of rows and Arrow', () => Readable.from([objects([2]), columns([4])])],
    ])('updates and inserts from %s', async (_, source) => {
      const { table } = await tableWith({ schema, properties }, START)
      expect(await table.upsert(source(), { on })).toMatchObject(counts({ inserted: 1, updated: 1 }))
      expect(await rowsOf(table)).toEqual([
        START[0],
        { id: 2, name: 'new 2', n: 20 },
        START[2],
        { id: 4, name: 'new 4', n: null },
      ])
    })

    test('takes batches that reuse one buffer', async () => {
      const { table } = await tableWith({ schema, properties }, START)
      function* batches() {
        const id = new Int32Array(1)
        for (id[0] of [1, 3]) yield arrow.makeTable({ id, n: id })
      }
      await table.upsert(batches(), { on })
      expect(await tuplesOf(table, { select: ['id', 'n'] })).toEqual([
        [1, 1],
        [2, 20],
        [3, 3],
      ])
    })

    test('takes a scan of the table itself', async () => {
      const { table } = await tableWith({ schema, properties }, START)
      const [first] = await writesOf(table)
      await table.update({ set: { n: 0 } })
      await table.delete('id = 1')
      expect(await table.upsert(table.scan(selecting(first)), { on })).toMatchObject(
        counts({ inserted: 1, updated: 2 }),
      )
      expect(await rowsOf(table)).toEqual(START)
    })

    test('a column that a row leaves out keeps its value, and a null replaces it', async () => {
      const { table } = await tableWith({ schema, properties }, START)
      await table.upsert(
        [{ id: 1, n: 11 }, { id: 2, name: null }, { id: 3, name: undefined, n: null }, { id: 4 }],
        { on },
      )
      expect(await tuplesOf(table)).toEqual([
        [1, 'one', 11],
        [2, null, 20],
        [3, 'three', null],
        [4, null, null],
      ])
    })

    test('an Arrow column of the null type clears the values', async () => {
      const { table } = await tableWith({ schema, properties }, START[0])
      const n = arrow.vectorFromArray([null], new arrow.Null())
      await table.upsert(new arrow.Table({ id: arrow.makeVector(Int32Array.of(1)), n }), { on })
      expect(await tuplesOf(table)).toEqual([[1, 'one', null]])
    })

    test('only a new row needs the required columns', async () => {
      const { table } = await tableWith(
        { schema: { ...schema, name: 'string not null' }, properties },
        START[0],
      )
      await table.upsert(
        [
          { id: 1, n: 11 },
          { id: 2, name: 'two' },
        ],
        { on },
      )
      expect(await tuplesOf(table)).toEqual([
        [1, 'one', 11],
        [2, 'two', null],
      ])
    })

    test('every row with the key is updated, and a deleted one is not', async () => {
      const { table } = await tableWith({ schema, properties }, START, START[0])
      await table.delete('id = 2')
      const result = await table.upsert(
        [
          { id: 1, n: 0 },
          { id: 2, n: 0 },
        ],
        { on },
      )
      expect(result).toMatchObject(counts({ inserted: 1, updated: 2 }))
      expect(await tuplesOf(table)).toEqual([
        [1, 'one', 0],
        [1, 'one', 0],
        [2, null, 0],
        [3, 'three', 30],
      ])
    })

    test('a composite key matches as a whole, and a null in the table matches nothing', async () => {
      const keyed = (id, a, b) => ({ id, a, b })
      const { table } = await tableWith({ schema: { id: 'int', a: 'string', b: 'string' }, properties }, [
        keyed(1, 'x', 'yz'),
        keyed(2, 'xy', 'z'),
        keyed(3, 'x', 'z'),
        keyed(4, null, 'z'),
      ])
      await table.upsert([keyed(5, 'x', 'yz'), keyed(6, 'xy', 'yz'), keyed(7, '', 'z')], { on: ['a', 'b'] })
      expect(await tuplesOf(table)).toEqual([
        [2, 'xy', 'z'],
        [3, 'x', 'z'],
        [4, null, 'z'],
        [5, 'x', 'yz'],
        [6, 'xy', 'yz'],
        [7, '', 'z'],
      ])
    })

    test.each(['float', 'double'])('as %s keys, the zeros are equal and so are all NaNs', async (type) => {
      for (const partitionBy of [[], ['x']]) {
        const start = [-0, Number.NaN, 0.1, 7].map((x, id) => [{ id, x }])
        const { table } = await tableWith(
          { schema: { id: 'int', x: type }, properties, partitionBy },
          ...start,
        )
        const x = Float64Array.of(0, 0, 0.1)
        new BigUint64Array(x.buffer)[1] = 0xfff8_0000_0000_0001n
        const source = arrow.makeTable({ id: Int32Array.of(10, 11, 12), x })
        expect(await table.upsert(source, { on: ['x'] })).toMatchObject(counts({ updated: 3 }))
        expect(await tuplesOf(table, { select: ['id'] })).toEqual([[3], [10], [11], [12]])
      }
    })

    test('a key may lie inside a struct', async () => {
      const { table } = await tableWith(
        { schema: { id: 'int', s: { struct: { k: 'int', v: 'int' } } }, properties },
        [
          { id: 1, s: { k: 0, v: 1 } },
          { id: 2, s: null },
        ],
      )
      await table.upsert({ s: { k: 0, v: 2 } }, { on: ['s.k'] })
      expect(await tuplesOf(table)).toEqual([
        [1, { k: 0, v: 2 }],
        [2, null],
      ])
    })

    test('mergeSchema adds the new columns in the same commit', async () => {
      const { table } = await tableWith({ schema: { id: 'int', s: { struct: { a: 'int' } } }, properties }, [
        { id: 1, s: { a: 1 } },
        { id: 2, s: { a: 2 } },
      ])
      await table.upsert(
        [
          { id: 2, tag: 'x' },
          { id: 3, s: { b: true } },
        ],
        { on, mergeSchema: true },
      )
      expect(await tuplesOf(table)).toEqual([
        [1, { a: 1, b: null }, null],
        [2, { a: 2, b: null }, 'x'],
        [3, { a: null, b: true }, null],
      ])
      expect(await writesOf(table)).toHaveLength(2)
    })
  },
)

test("the key defaults to the schema's identifier fields", async () => {
  const fields = [
    { id: 1, name: 'id', required: true, type: 'int' },
    { id: 2, name: 'n', required: false, type: 'int' },
  ]
  const { table } = await tableWith(
    { schema: { type: 'struct', 'identifier-field-ids': [1], fields } },
    { id: 1, n: 1 },
  )
  await table.upsert({ id: 1, n: 2 })
  expect(await tuplesOf(table)).toEqual([[1, 2]])
})

test('a default value goes to new rows, and not over the value of an existing one', async () => {
  const { table } = await tableWith({ schema: { id: 'int' }, properties: DELETION_VECTORS }, { id: 1 })
  await table.addColumn('n', 'int', { default: 7 })
  await table.append({ id: 2, n: 2 })
  await table.upsert([{ id: 1 }, { id: 2 }, { id: 3 }], { on })
  expect(await tuplesOf(table)).toEqual([
    [1, 7],
    [2, 2],
    [3, 7],
  ])
})

test('a default value does not stand in for a missing key', async () => {
  const { table, traceless } = await tableWith(
    { schema: { id: 'int' }, properties: DELETION_VECTORS },
    { id: 1 },
  )
  await table.addColumn('k', 'int', { default: 7 })
  expect(await traceless(() => table.upsert([{ id: 2, k: 1 }, { id: 3 }], { on: ['k'] }))).toMatchObject({
    code: 'MISSING_KEY',
    details: { row: 1, column: 'k' },
  })
})
