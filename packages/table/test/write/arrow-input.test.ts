import { createRequire } from 'node:module'
import { DELTA_MAPPED, EVOLVING_FORMATS, inFormat, isIcebergType } from '@firnlake/testkit/fixtures/formats'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'

async function createTable(schema, partitionBy, properties) {
  const { catalog } = await openTestCatalog()
  return catalog.createTable('db.t', inFormat({ schema, partitionBy, properties }))
}
const column = async (table) => (await table.scan({ timestamps: 'string' }).toArray()).map((row) => row.c)

const vector = arrow.vectorFromArray
const raw = (type, data, length = data.length) => arrow.makeVector(arrow.makeData({ type, data, length }))
const item = (type, name = 'item') => new arrow.Field(name, type, true)
const mapType = new arrow.Map_(
  new arrow.Field(
    'entries',
    new arrow.Struct([new arrow.Field('key', new arrow.Utf8()), item(new arrow.Int32(), 'value')]),
  ),
)
const longs = (...values) => BigInt64Array.from(values, BigInt)
const TEXTS = ['a', null, '', 'longer than the twelve bytes of a view 💰', 'a']
const BYTES = [Uint8Array.of(1), null, new Uint8Array(20).fill(255)]
const LISTS = [[1, 2], null, [3, null], [5, 6]]
const FLAGS = Array.from({ length: 20 }, (_, i) => (i % 5 === 0 ? null : i % 3 === 0))
const STRUCTS = FLAGS.map((flag, i) => (i % 4 === 2 ? null : { flag, text: `${i}` }))
const MAPS = [new Map([['a', 1]]), null, new Map(), new Map(Object.entries({ b: null, c: 3 }))]

describe('other layouts, widths and units, whole and sliced', () => {
  sampled(test, { oneIn: 4 }).each([
    ['Bool', 'boolean', vector(FLAGS, new arrow.Bool()), FLAGS],
    ['Int8', 'int', vector([-128, null, 127], new arrow.Int8()), [-128, null, 127]],
    ['Uint32', 'long', vector([1, 2 ** 32 - 1], new arrow.Uint32()), [1n, 4294967295n]],
    ['Int64', 'int', vector([1n, null, -5n], new arrow.Int64()), [1, null, -5]],
    ['Int32', 'decimal(5,2)', vector([1, -5], new arrow.Int32()), ['1.00', '-5.00']],
    ['Float16', 'float', vector([1.5, -2], new arrow.Float16()), [1.5, -2]],
    ['Float32', 'double', vector([1.5, Number.NaN], new arrow.Float32()), [1.5, Number.NaN]],
    [
      'Decimal128',
      'decimal(9,3)',
      raw(new arrow.Decimal(1, 5, 128), Uint32Array.of(15, 0, 0, 0, -1, -1, -1, -1), 2),
      ['1.500', '-0.100'],
    ],
    [
      'Decimal256',
      'decimal(9,1)',
      raw(new arrow.Decimal(1, 5, 256), new Uint32Array(16).fill(-1, 8), 2),
      ['0.0', '-0.1'],
    ],
    [
      'DateMillisecond',
      'date',
      raw(new arrow.DateMillisecond(), longs(0, -86_400_000)),
      ['1970-01-01', '1969-12-31'],
    ],
    [
      'TimeSecond',
      'time',
      raw(new arrow.TimeSecond(), Int32Array.of(1, 86_399)),
      ['00:00:01.000000', '23:59:59.000000'],
    ],
    [
      'TimeNanosecond',
      'time',
      raw(new arrow.TimeNanosecond(), longs(0, 1000)),
      ['00:00:00.000000', '00:00:00.000001'],
    ],
    [
      'TimestampSecond',
      'timestamp',
      raw(new arrow.TimestampSecond(), longs(0, -1)),
      ['1970-01-01T00:00:00.000000', '1969-12-31T23:59:59.000000'],
    ],
    [
      'zoned nanoseconds',
      'timestamptz',
      raw(new arrow.TimestampNanosecond('Asia/Tokyo'), longs(0, 1000)),
      ['1970-01-01T00:00:00.000000+00:00', '1970-01-01T00:00:00.000001+00:00'],
    ],
    ['Utf8', 'string', vector(TEXTS, new arrow.Utf8()), TEXTS],
    ['Dictionary', 'string', vector(TEXTS, new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8())), TEXTS],
    ['LargeUtf8', 'string', vector(TEXTS, new arrow.LargeUtf8()), TEXTS],
    ['Utf8View', 'string', vector(TEXTS, new arrow.Utf8View()), TEXTS],
    ['LargeBinary', 'binary', vector(BYTES, new arrow.LargeBinary()), BYTES],
    ['BinaryView', 'binary', vector(BYTES, new arrow.BinaryView()), BYTES],
    ['Null', { list: 'int' }, vector([null, null], new arrow.Null()), [null, null]],
    ['List', { list: 'int' }, vector(LISTS, new arrow.List(item(new arrow.Int16()))), LISTS],
    ['LargeList', { list: 'int' }, vector(LISTS, new arrow.LargeList(item(new arrow.Int32()))), LISTS],
    [
      'FixedSizeList',
      { list: 'int' },
      vector(LISTS, new arrow.FixedSizeList(2, item(new arrow.Int32()))),
      LISTS,
    ],
    [
      'Struct',
      { struct: { text: 'string not null', flag: 'boolean' } },
      vector(STRUCTS, new arrow.Struct([item(new arrow.Bool(), 'flag'), item(new arrow.Utf8(), 'text')])),
      STRUCTS,
    ],
    ['Map', { map: ['string', 'int'] }, vector(MAPS, mapType), MAPS],
  ])('%s into %j', async (_, type, c, expected) => {
    const data = new arrow.Table({ c })
    const middle = Math.floor(expected.length / 2)
    // A partitioned write copies rows in another way than a plain one.
    const layouts = [[[]], [['p']], ...(isIcebergType(type) ? [] : [[['p'], DELTA_MAPPED]])]
    for (const [partitionBy, properties] of layouts) {
      const table = await createTable({ c: type, p: 'int' }, partitionBy, properties)
      await table.append([data, data.slice(1), data.slice(middle, middle + 1).batches[0]])
      expect(await column(table)).toEqual([...expected, ...expected.slice(1), expected[middle]])
    }
  })
})

test.each([
  ['an int that overflows', 'int', vector([1n, 2n ** 31n]), 'VALUE_OUT_OF_RANGE', 'c'],
  [
    'an unsigned long that overflows',
    'long',
    vector([1n, 2n ** 63n], new arrow.Uint64()),
    'VALUE_OUT_OF_RANGE',
    'c',
  ],
  ['a fraction', 'int', vector([1, 1.5]), 'INVALID_VALUE', 'c'],
  [
    'too many digits',
    'decimal(2,0)',
    raw(new arrow.Decimal(0, 2, 128), Uint32Array.of(1, 0, 0, 0, 100, 0, 0, 0), 2),
    'VALUE_OUT_OF_RANGE',
    'c',
  ],
  ['lost nanoseconds', 'timestamp', raw(new arrow.TimestampNanosecond(), longs(0, 1)), 'INVALID_VALUE', 'c'],
  [
    'a time past midnight',
    'time',
    raw(new arrow.TimeMicrosecond(), longs(0, 86_400e6)),
    'VALUE_OUT_OF_RANGE',
    'c',
  ],
  [
    'bytes that are not text',
    'string',
    vector([Uint8Array.of(97), Uint8Array.of(255)], new arrow.Binary()),
    'INVALID_VALUE',
    'c',
  ],
  ['a null', 'string not null', vector(['a', null]), 'NULL_IN_REQUIRED_COLUMN', 'c'],
  [
    'a null element',
    { list: 'int not null' },
    vector([[1, 2, 3], [null]], new arrow.List(item(new arrow.Int32()))),
    'NULL_IN_REQUIRED_COLUMN',
    'c.element',
  ],
  ['a number for a list', { list: 'int' }, vector([null, 1], new arrow.Int32()), 'INVALID_VALUE', 'c'],
  ['a repeated map key', { map: ['string', 'int'] }, repeatedKey(), 'INVALID_VALUE', 'c'],
])('%s is refused, with its row across batches', async (_, type, c, code, name) => {
  const table = await createTable({ c: type })
  const data = new arrow.Table({ c })
  await expect(table.append([data.slice(0, 1), data])).rejects.toMatchObject({
    code,
    details: { row: 2, column: name },
  })
  expect(await table.history()).toEqual([])
})

/** The maps { a: 1 } and { b: 2, b: 3 }. */
function repeatedKey() {
  const entries = ['a', 'b', 'b'].map((key, i) => ({ key, value: i + 1 }))
  const [child] = vector(entries, mapType.children[0].type).data
  return arrow.makeVector(
    arrow.makeData({ type: mapType, length: 2, valueOffsets: Int32Array.of(0, 1, 3), child }),
  )
}

describe.each(EVOLVING_FORMATS)('%s', (_, base) => {
  test('columns are matched by name, and unknown or missing required ones are refused', async () => {
    const table = await createTable({ a: 'int not null', b: 'int', c: 'int' }, [], base)
    const one = (value) => Int32Array.of(value)
    await table.append(arrow.tableFromArrays({ c: one(3), a: one(1) }))
    await expect(table.append(arrow.tableFromArrays({ a: one(1), z: one(1) }))).rejects.toMatchObject({
      code: 'UNKNOWN_COLUMN',
      details: { column: 'z' },
    })
    await expect(table.append(arrow.tableFromArrays({ b: one(1) }))).rejects.toMatchObject({
      code: 'NULL_IN_REQUIRED_COLUMN',
      details: { column: 'a' },
    })
    expect(await table.scan().toArray()).toEqual([{ a: 1, b: null, c: 3 }])
  })

  test('a schema and rows may come from a second copy of the library', async () => {
    const other = createRequire(import.meta.url)('apache-arrow')
    expect(other.Table).not.toBe(arrow.Table)
    const rows = [
      { n: 1n, text: 'a', list: [1.5], struct: { flag: true } },
      { n: null, text: null, list: [], struct: { flag: false } },
    ]
    const data = other.tableFromJSON(rows)
    const table = await createTable(data.schema, ['text'], base)
    await table.append(data)
    expect(await table.scan().toArray()).toEqual(rows)
  })

  test('the rows of an Arrow table can be written one by one, nested values too', async () => {
    const table = await createTable(
      { id: 'int', list: { list: 'int' }, struct: { struct: { a: 'string' } } },
      [],
      base,
    )
    const rows = [{ id: 1, list: [1, 2], struct: { a: 'x' } }]
    await table.append(arrow.tableFromJSON(rows).toArray())
    expect(await table.scan().toArray()).toEqual(rows)
  })
})

test('an Arrow schema gives the nearest Iceberg types', async () => {
  const types = [
    [new arrow.Uint16(), 'int'],
    [new arrow.Uint32(), 'long'],
    [new arrow.Float16(), 'float'],
    [new arrow.Decimal(2, 9, 128), 'decimal(9,2)'],
    [new arrow.TimestampMillisecond(), 'timestamp'],
    [new arrow.TimestampSecond('UTC'), 'timestamptz'],
    [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()), 'string'],
    [new arrow.FixedSizeBinary(16), 'fixed[16]'],
  ]
  const table = await createTable(
    new arrow.Schema(types.map(([type], i) => new arrow.Field(`c${i}`, type, i > 0))),
  )
  expect((await table.schema()).fields).toEqual(
    types.map(([, type], i) => ({ id: i + 1, name: `c${i}`, required: i === 0, type })),
  )
})
