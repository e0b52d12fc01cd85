import { exactRowsOf, idsOf } from '@firnlake/testkit/fixtures/rows'
import { sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { expect, test } from 'vitest'

test.each([
  ['x != 5', [null, 5], [0, 1]],
  ['x NOT IN (5)', [null, 5], [0, 1]],
  ['x = 20', [20, null], [1]],
  ['x = 3', [3, Number.NaN, 3], [1]],
])('a delete where %s of %j keeps the rows that the bounds do not speak for', async (where, values, kept) => {
  const { table } = await sharedTable({ id: 'int', x: 'double' })
  await table.append(values.map((x, id) => ({ id, x })))
  await table.delete(where)
  expect(await idsOf(table)).toEqual(kept)
})

test('an upsert finds its key in a partition made by a transform', async () => {
  const { table } = await sharedTable({ ts: 'timestamp', n: 'int' }, { partitionBy: ['day(ts)'] })
  const ts = '2024-03-10T10:00:00.000000'
  await table.append([{ ts, n: 1 }])
  await table.upsert([{ ts, n: 2 }], { on: ['ts'] })
  expect(await exactRowsOf(table)).toEqual([{ ts, n: 2 }])
})
