import { realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { sql } from '../src/index.js'
import { openTestCatalog, tableFiles, tempFolder } from './support/warehouse.js'

async function createTable(schema, partitionBy, folder = tempFolder()) {
  const { catalog } = await openTestCatalog(folder, { durable: false })
  return catalog.createTable('db.t', { schema, partitionBy })
}

const KEY = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'
const bytes = (...values) => Uint8Array.from(values)
const identity = (type, ...values) => [type, 'c', values, values]

test.each([
  identity('boolean', false, true),
  identity('int', 0, -1),
  identity('long', 2n ** 63n - 1n, 2n ** 63n - 2n),
  identity('float', Number.NaN, 1.5),
  identity('decimal(9,2)', '-1.28', '0.00'),
  identity('date', '1969-12-31', '2024-02-29'),
  identity('time', '00:00:00.000000', '23:59:59.999999'),
  identity('timestamp', '2024-03-10T00:00:00.000001', '2024-03-10T00:00:00.000002'),
  identity('string', '', 'null'),
  identity('uuid', KEY, KEY.replace('f', '0')),
  identity('fixed[2]', bytes(0, 255), bytes(0, 254)),
  identity('binary', bytes(), bytes(0)),
  ['timestamptz', 'year(c)', ['1969-12-31T23:59:59Z', '2017-12-31T22:00Z'], [-1, 47]],
  ['date', 'months(c)', ['1969-12-31', '2017-11-16'], [-1, 574]],
  ['timestamptz', 'day(c)', ['1969-12-31T23:59:59Z', '2017-11-16T22:00Z'], ['1969-12-31', '2017-11-16']],
  ['timestamp', 'hour(c)', ['1969-12-31T23:59:59', '1970-01-01T01:00'], [-1, 1]],
  ['long', 'bucket(16, c)', [34n], [3]],
  ['uuid', 'bucket(c, 16)', [KEY], [12]],
  ['decimal(5,2)', 'bucket(16, c)', ['-1.28'], [13]],
  ['string', 'bucket(100, c)', ['a💰'], [22]],
  ['int', 'truncate(10, c)', [-1, 1], [-10, 0]],
  ['decimal(9,2)', 'truncate(50, c)', ['10.65', '-0.01'], ['10.50', '-0.50']],
  ['string', 'truncate(1, c)', ['💰a', '💱a'], ['💰', '💱']],
  ['binary', 'truncate(1, c)', [bytes(1, 2), bytes(2, 2)], [bytes(1), bytes(2)]],
])('%s by %s gives a file for each partition, and finds it again', async (type, term, values, partitions) => {
  const table = await createTable({ id: 'int', c: type }, [term])
  const all = [...values, null]
  await table.append([...all, ...all].map((c, id) => ({ id, c })))
  const plan = await table.scan().plan()
  expect(plan.map(({ partition, recordCount }) => [...Object.values(partition), recordCount])).toEqual(
    [...partitions, null].map((partition) => [partition, 2]),
  )
  for (const [id, value] of all.entries()) {
    const scan = table.scan({ where: value === null ? 'c IS NULL' : sql`c = ${value}`, select: ['id'] })
    expect(await scan.plan()).toEqual([plan[id]])
    expect(await scan.toArray()).toEqual([{ id }, { id: id + all.length }])
  }
})

test('several fields never run together, and void splits nothing', async () => {
  const table = await createTable({ a: 'string', b: 'string', n: 'int' }, ['a', 'b', 'void(n)'])
  const pairs = [
    ['x', 'yz'],
    ['xy', 'z'],
    ['-', null],
    [null, '-'],
  ]
  const { summary } = await table.append([...pairs, ...pairs].map(([a, b], n) => ({ a, b, n })))
  expect(summary).toMatchObject({ 'added-data-files': '4', 'changed-partition-count': '4' })
  expect((await table.scan().plan()).map((file) => file.partition)).toEqual(
    pairs.map(([a, b]) => ({ a, b, n_null: null })),
  )
  expect(await table.scan({ where: 'n = 5' }).toArray()).toEqual([{ a: 'xy', b: 'z', n: 5 }])
})

test.each(['plain', 'a b%20#?é'])(
  "odd values stay inside the table's folder, in a warehouse named %s",
  async (name) => {
    const root = tempFolder()
    const table = await createTable({ '../a b': 'string' }, ['../a b'], join(root, name))
    const values = [
      '..',
      '../../../../x',
      '/',
      'a\\b',
      '%2F',
      'a\0',
      '💰'.repeat(300),
      `${'💰'.repeat(300)}!`,
    ]
    await table.append(values.map((value) => ({ '../a b': value })))
    expect((await table.scan().toArray()).flatMap(Object.values)).toEqual(values)
    const data = realpathSync(join((await table.describe()).location.replace('file://', ''), 'data'))
    const files = tableFiles(root).filter((path) => path.endsWith('.parquet'))
    expect(files.map((path) => dirname(dirname(join(root, path))))).toEqual(values.map(() => data))
  },
)

test('describe gives terms that createTable takes', async () => {
  const schema = {
    'a b': 'string',
    ts: 'timestamp',
    geo: { struct: { zone: 'int' } },
    in: 'int',
    null: 'date',
  }
  const terms = ['truncate("a b", 2)', 'DAYS(ts)', 'geo.zone', 'bucket(4, "in")', 'year("null")']
  const { partitionBy } = await (await createTable(schema, terms)).describe()
  expect(partitionBy.slice(0, 3)).toEqual(['truncate(2, "a b")', 'day(ts)', 'geo.zone'])
  expect((await (await createTable(schema, partitionBy)).describe()).partitionBy).toEqual(partitionBy)
})

test('an hour that no int can hold is refused', async () => {
  const table = await createTable({ ts: 'timestamp' }, ['hour(ts)'])
  await expect(table.append([{ ts: new Date(8.64e15) }])).rejects.toMatchObject({
    code: 'VALUE_OUT_OF_RANGE',
  })
  expect(await table.history()).toEqual([])
})
