import { realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { sql } from '@firnlake/firnlake'
import { casesFor, DELTA, FORMATS, inFormat, isDelta, ONLY_ICEBERG } from '@firnlake/testkit/fixtures/formats'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog, tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

async function createTable(schema, partitionBy, { folder = tempFolder(), properties } = {}) {
  const { catalog } = await openTestCatalog(folder)
  return catalog.createTable('db.t', inFormat({ schema, partitionBy, properties }))
}

const KEY = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'
const bytes = (...values) => Uint8Array.from(values)
const identity = (type, ...values) => [type, 'c', values, values]

const IDENTITIES = [
  identity('boolean', false, true),
  identity('int', 0, -1),
  identity('long', 2n ** 63n - 1n, 2n ** 63n - 2n),
  identity('float', Number.NaN, 1.5),
  identity('decimal(9,2)', '-1.28', '0.00'),
  identity('date', '1969-12-31', '2024-02-29'),
  identity('time', '00:00:00.000000', '23:59:59.999999'),
  identity('timestamp', '2024-03-10T00:00:00.000001', '2024-03-10T00:00:00.000002'),
  identity('timestamptz', '1969-12-31T23:59:59.999999+00:00', '2024-03-10T00:00:00.000001+00:00'),
  identity('double', -Infinity, 1e-7),
  identity('string', ' ', 'null'),
  identity('binary', bytes(0), bytes(1)),
  identity('uuid', KEY.replace('f', '0'), KEY.replace('f', '7')),
  identity('fixed[2]', bytes(0, 255), bytes(0, 254)),
]
const ICEBERG_PARTITIONS = [
  identity('string', '', 'null'),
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
]

describe.each(FORMATS)('%s', (_, properties) => {
  sampled(test, { oneIn: 2 }).each(
    isDelta(properties) ? casesFor(properties, IDENTITIES) : [...IDENTITIES, ...ICEBERG_PARTITIONS],
  )(
    '%s by %s gives a file for each partition, and finds it again',
    async (type, term, values, partitions) => {
      const table = await createTable({ id: 'int', c: type }, [term], { properties })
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
    },
  )

  test.each(['plain', 'a b%20#?é'])(
    "odd values stay inside the table's folder, in a warehouse named %s",
    async (name) => {
      const root = tempFolder()
      const table = await createTable({ '../a b': 'string', n: 'int' }, ['../a b'], {
        folder: join(root, name),
        properties,
      })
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
      expect((await table.scan({ select: ['../a b'] }).toArray()).flatMap(Object.values)).toEqual(values)
      const data = realpathSync(
        join((await table.describe()).location.replace('file://', ''), isDelta(properties) ? '' : 'data'),
      )
      const files = tableFiles(root).filter((path) => path.endsWith('.parquet'))
      expect(files.map((path) => dirname(dirname(join(root, path))))).toEqual(values.map(() => data))
    },
  )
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

test('a truncated decimal with a digit too many is refused', async () => {
  const table = await createTable({ c: 'decimal(2,1)' }, ['truncate(10, c)'])
  await expect(table.append([{ c: '-9.1' }])).rejects.toMatchObject({ code: 'VALUE_OUT_OF_RANGE' })
  await table.append([{ c: '-9.0' }])
  expect(await table.scan().toArray()).toEqual([{ c: '-9.0' }])
})

test('an hour that no int can hold is refused', async () => {
  const table = await createTable({ ts: 'timestamp' }, ['hour(ts)'])
  await expect(table.append([{ ts: new Date(8.64e15) }])).rejects.toMatchObject({
    code: 'VALUE_OUT_OF_RANGE',
  })
  expect(await table.history()).toEqual([])
})

test.each(ICEBERG_PARTITIONS.filter(([, term]) => term !== 'c'))(
  'Delta Lake refuses %s by %s',
  async (type, term) => {
    await expect(createTable({ id: 'int', c: type }, [term], { properties: DELTA })).rejects.toMatchObject(
      ONLY_ICEBERG,
    )
  },
)

test.each([
  ['string', ''],
  ['binary', bytes()],
])('Delta Lake refuses an empty %s as a partition value, which it would read as null', async (type, c) => {
  const folder = tempFolder()
  const table = await createTable({ id: 'int', c: type }, ['c'], { folder, properties: DELTA })
  const before = tableFiles(folder)
  await expect(table.append([{ id: 1 }, { id: 2, c }])).rejects.toMatchObject({
    code: 'INVALID_VALUE',
    details: { column: 'c' },
  })
  expect(tableFiles(folder)).toEqual(before)
})
