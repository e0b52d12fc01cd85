import { metadataOf, sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

const stored = async (table, where) => (await table.scan({ where }).toArray()).map(({ id }) => id)
const orderIds = async (table) => (await table.inspect.files()).map(({ sortOrderId }) => sortOrderId)

sampled(test, { oneIn: 3 }).each([
  ['int', 'c', [2, null, -1], [1, 2, 0]],
  ['int', 'c desc', [-1, null, 2], [2, 0, 1]],
  ['int', 'c ASC NULLS LAST', [2, null, -1], [2, 0, 1]],
  ['int', 'c desc nulls first', [-1, null, 2], [1, 2, 0]],
  ['long', 'c', [2n ** 63n - 1n, 2n ** 63n - 2n, -1n], [2, 1, 0]],
  ['double', 'c', [Number.NaN, Infinity, 0, -0, -Infinity], [4, 3, 2, 1, 0]],
  ['decimal(20,2)', 'c', ['10.00', '9.00', '-11.00'], [2, 1, 0]],
  ['boolean', 'c', [true, false, null], [2, 1, 0]],
  ['string', 'c', ['💰', '\uffff', 'a', 'Z', ''], [4, 3, 2, 1, 0]],
  ['binary', 'c', [Uint8Array.of(255), Uint8Array.of(1, 0), Uint8Array.of(1)], [2, 1, 0]],
  ['int', 'truncate(10, c) desc', [1, 19, 9, 10, -1], [1, 3, 0, 2, 4]],
  ['timestamptz', 'day(c)', ['1970-01-01T09:00', '1970-01-01T01:00', '1969-12-31T23:00'], [2, 0, 1]],
  ['long', 'bucket(16, c)', [1n, 34n, null], [2, 1, 0]],
  [{ struct: { n: 'int' } }, 'c.n nulls last', [null, { n: 2 }, { n: null }, { n: 1 }], [3, 1, 0, 2]],
])('%j is written in the order %s', async (type, key, values, expected) => {
  const { table } = await sharedTable({ id: 'int', c: type }, { sortBy: [key] })
  await table.append(values.map((c, id) => ({ id, c })))
  expect(await stored(table)).toEqual(expected)
  expect(await orderIds(table)).toEqual([1])
})

test('later keys break ties, within each partition and across row groups', async () => {
  const { table } = await sharedTable(
    { id: 'int', side: 'int', third: 'int' },
    {
      partitionBy: ['side'],
      sortBy: ['third', 'id desc'],
      properties: { 'write.parquet.row-group-limit': '2' },
    },
  )
  await table.append(Array.from({ length: 12 }, (_, id) => ({ id, side: id % 2, third: id % 3 })))
  expect(await stored(table, 'side = 0')).toEqual([6, 0, 10, 4, 8, 2])
  expect(await stored(table, 'side = 1')).toEqual([9, 3, 7, 1, 11, 5])
})

test('files that roll over do not overlap, though the input came in several batches', async () => {
  const properties = { 'write.target-file-size-bytes': '100000' }
  const { table } = await sharedTable({ id: 'int' }, { sortBy: ['id'], properties })
  const count = 70_000
  await table.append(Array.from({ length: count }, (_, index) => ({ id: (index * 7919) % count })))
  expect((await table.scan().plan()).length).toBeGreaterThan(1)
  expect((await stored(table)).findIndex((id, index) => id !== index)).toBe(-1)
  expect(await table.scan({ where: 'id = 40000' }).plan()).toHaveLength(1)
})

test('each file records the order that it was written in, and an order keeps its id', async () => {
  const { table } = await sharedTable({ id: 'int' })
  for (const keys of [[], ['id'], ['id desc'], ['id asc nulls first'], []]) {
    await table.setSortOrder(keys)
    await table.append([{ id: 2 }, { id: 1 }, { id: 3 }])
  }
  expect((await stored(table)).join('')).toBe('213' + '123' + '321' + '123' + '213')
  expect(await orderIds(table)).toEqual([null, 1, 2, 1, null])
  expect((await metadataOf(table))['sort-orders'].map((order) => order['order-id'])).toEqual([0, 1, 2])
})

test('an order follows its column through a rename, and describe gives keys that can be set', async () => {
  const { table } = await sharedTable({ id: 'int', n: 'int' }, { sortBy: ['n desc', 'bucket(4, id)'] })
  await table.renameColumn('n', 'a desc')
  const { sortBy } = await table.describe()
  expect(sortBy).toEqual(['"a desc" desc nulls last', 'bucket(4, id) asc nulls first'])
  expect(await table.setSortOrder(sortBy)).toEqual({ committed: false })
})

test('a file that an update rewrites is sorted again', async () => {
  const { table } = await sharedTable({ id: 'int' }, { sortBy: ['id'] })
  await table.append([{ id: 1 }, { id: 2 }, { id: 3 }])
  await table.update({ set: { id: 9 }, where: 'id = 1' })
  expect([await stored(table), await orderIds(table)]).toEqual([[2, 3, 9], [1]])
})
