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
