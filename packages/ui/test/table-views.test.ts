import { expect, test } from 'vitest'
import { served } from './support/served.js'

test('years, months and hours are shown as times, and a column that is only named like one is not', async () => {
  const { catalog, call } = await served()
  const at = '1969-03-10T07:30:00Z'
  await catalog.createTable('db.t', {
    schema: { a: 'timestamptz', b: 'timestamptz', c: 'timestamptz', due_month: 'int' },
    partitionBy: ['year(a)', 'month(b)', 'hour(c)', 'due_month'],
    data: [{ a: at, b: at, c: at, due_month: 5 }],
  })
  for (const name of ['partitions', 'files'])
    expect((await call(name, { table: 'db.t' })).items).toMatchObject([
      { partition: 'a_year=1969, b_month=1969-03, c_hour=1969-03-10-07, due_month=5' },
    ])
})

test('the pages of a wide table are shorter, and leave out no row', async () => {
  const { catalog, call } = await served()
  const columns = Array.from({ length: 400 }, (_, index) => `n AS c${index}`)
  await catalog.sql(`CREATE TABLE db.t AS SELECT ${columns} FROM range(30) AS r(n)`)
  const first = await call('rows', { table: 'db.t' })
  const second = await call('rows', { table: 'db.t', offset: first.limit })
  expect([first.items.length, first.hasMore, second.items.length, second.hasMore]).toEqual([
    25,
    true,
    5,
    false,
  ])
})
