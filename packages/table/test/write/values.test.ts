import {
  casesFor,
  DELTA,
  DELTA_MAPPED,
  FORMATS,
  inFormat,
  isIcebergType,
  ONLY_ICEBERG,
} from '@firnlake/testkit/fixtures/formats'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

async function createTable(schema, properties) {
  const { catalog } = await openTestCatalog()
  return catalog.createTable('db.t', inFormat({ schema, properties }))
}

const bytes = (...values) => Uint8Array.from(values)
const V3 = { 'format-version': '3' }
const map = (...entries) => new Map(entries)

/** A type, its awkward values, and the properties that Iceberg needs for it. */
const VALUES = [
  ['boolean', [true, false]],
  ['int', [0, -(2 ** 31), 2 ** 31 - 1]],
  ['long', [0n, -(2n ** 63n), 2n ** 63n - 1n]],
  ['float', [1.5, -0, Number.NaN, -Infinity, 2 ** -149]],
  ['double', [0.1, -0, Number.NaN, Infinity, Number.MAX_VALUE, Number.MIN_VALUE]],
  ['decimal(1,0)', ['-9', '0', '9']],
  ['decimal(9,2)', ['-9999999.99', '-0.01', '0.00']],
  ['decimal(18,18)', ['0.999999999999999999', '-0.000000000000000001']],
  ['decimal(20,0)', ['18446744073709551616', '-1']],
  ['decimal(38,1)', [`${'9'.repeat(37)}.9`, `-${'9'.repeat(37)}.9`]],
  ['date', ['0001-01-01', '1969-12-31', '2024-02-29', '9999-12-31', '-000001-01-01', '+300000-01-01']],
  ['time', ['00:00:00.000000', '23:59:59.999999']],
  ['timestamp', [new Date(-1), new Date(0), new Date('9999-12-31T23:59:59.999Z')]],
  ['timestamptz', [new Date(-8.64e15), new Date(8.64e15)]],
  ['timestamptz_ns', [new Date(-1), new Date('2262-01-01T00:00:00Z')], V3],
  ['string', ['', '\ufeffbom', 'a\0b', '💰é', '\ufffd', 'x'.repeat(70_000)]],
  ['uuid', ['00000000-0000-0000-0000-000000000000', 'f79c3e09-677c-4bbd-a479-3f349cb785e7']],
  ['fixed[3]', [bytes(0, 0, 0), bytes(255, 1, 2)]],
  ['binary', [bytes(), bytes(0, 255)]],
  [{ list: 'int' }, [[], [null], [1, null, 2]]],
  [{ list: 'uuid not null' }, [[], ['f79c3e09-677c-4bbd-a479-3f349cb785e7']]],
  [{ list: { list: 'boolean' } }, [[[]], [null, [null, true]], [[false]]]],
  [{ list: { struct: { a: 'string not null' } } }, [[null, { a: '' }], []]],
  [
    { struct: { a: 'decimal(9,2)', b: { struct: { c: 'long not null' } } } },
    [
      { a: null, b: null },
      { a: '1.00', b: { c: 1n } },
    ],
  ],
  [{ struct: { a: { list: 'double', required: true } } }, [{ a: [] }, { a: [Number.NaN] }]],
  [{ map: ['string', 'int'] }, [map(), map(['__proto__', null], ['', 1])]],
  [{ map: ['long', { list: 'date' }] }, [map([1n, null], [2n, []], [3n, [null, '2024-01-01']])]],
  [{ map: [{ struct: { k: 'int' } }, { map: ['int', 'int'] }] }, [map([{ k: null }, map([1, 2])])]],
  [{ struct: { a: 'int', u: 'unknown' } }, [{ a: 1, u: null }], V3],
  ['unknown', [null], V3],
]

describe.each([...FORMATS, ['delta with mapped columns', DELTA_MAPPED]])(
  'on %s, values come back as they went in, through rows and then through Arrow',
  (_, base) => {
    sampled(test, { oneIn: 3 }).each(casesFor(base, VALUES))('%j', async (type, values, properties) => {
      const table = await createTable({ id: 'int', c: type }, properties ?? base)
      const rows = [null, ...values, null].map((c, id) => ({ id, c }))
      await table.append(rows)
      expect(await table.scan().toArray()).toEqual(rows)
      const arrow = await table.scan().toArrow()
      await table.append(arrow)
      await table.append(arrow.slice(2))
      expect(await table.scan().toArray()).toEqual([...rows, ...rows, ...rows.slice(2)])
      expect(await table.scan({ where: 'id = 1', limit: 1 }).toArray()).toEqual([rows[1]])
    })
  },
)

test.each(VALUES.map(([type]) => [type]).filter(isIcebergType))(
  'Delta Lake refuses a column of type %j',
  async (type) => {
    await expect(createTable({ id: 'int', c: type }, DELTA)).rejects.toMatchObject(ONLY_ICEBERG)
  },
)

sampled(test, { oneIn: 3 }).each([
  ['long', 5, 5n],
  ['int', 5n, 5],
  ['int', -0, 0],
  ['float', 0.1, 0.10000000149011612],
  ['decimal(9,2)', 9.9, '9.90'],
  ['decimal(9,2)', '1.500', '1.50'],
  ['decimal(9,8)', 1e-7, '0.00000010'],
  ['date', new Date('2024-03-10'), '2024-03-10'],
  ['time', '10:30', '10:30:00.000000'],
  ['timestamptz', '2024-03-10 10:00', new Date('2024-03-10T10:00:00Z')],
  ['timestamptz', '2024-03-10T10:00:00-05:30', new Date('2024-03-10T15:30:00Z')],
  ['timestamp', '1969-12-31T23:59:59.999999', new Date(-1)],
  ['uuid', 'F79C3E09-677C-4BBD-A479-3F349CB785E7', 'f79c3e09-677c-4bbd-a479-3f349cb785e7'],
  ['binary', Buffer.from('abc').subarray(1), bytes(98, 99)],
  ['string', undefined, null],
  [{ list: 'float' }, Float32Array.of(1, 2), [1, 2]],
  [{ map: ['string', 'int'] }, { a: 1 }, map(['a', 1])],
  [{ map: ['int', 'int'] }, [[1, 2]], map([1, 2])],
  [{ struct: { a: 'int' } }, {}, { a: null }],
])('%j also takes %s', async (type, given, expected) => {
  const table = await createTable({ c: type })
  await table.append([{ c: given }])
  expect(await table.scan().toArray()).toEqual([{ c: expected }])
})

test("timestamps: 'string' keeps every digit, at any depth", async () => {
  const table = await createTable({ a: 'timestamp', b: { list: 'timestamptz' }, c: 'timestamp_ns' }, V3)
  const row = {
    a: '1969-12-31T23:59:59.999999',
    b: ['2024-03-10T10:00:00.000001+00:00'],
    c: '2024-03-10T10:00:00.123456789',
  }
  await table.append(row)
  expect(await table.scan({ timestamps: 'string' }).toArray()).toEqual([row])
})

describe.each([...FORMATS, ['delta with mapped columns', DELTA_MAPPED]])('%s', (_, base) => {
  test('a timestamp that no Date can hold is an error, not an invalid Date', async () => {
    const table = await createTable({ c: 'timestamp' }, base)
    const row = { c: '+290000-01-01T00:00:00.000000' }
    await table.append(row)
    await expect(table.scan().toArray()).rejects.toMatchObject({ code: 'VALUE_OUT_OF_RANGE' })
    expect(await table.scan({ timestamps: 'string' }).toArray()).toEqual([row])
  })

  sampled(test, { oneIn: 3 }).each([
    '__proto__',
    'constructor',
    'toString',
    'toJSON',
    'fields',
    'length',
    'a.b',
    'a "b" 💰',
  ])('a column may be named %s', async (name) => {
    const table = await createTable({ id: 'int', [name]: 'string' }, base)
    await table.append([{ id: 1, [name]: 'x' }, { id: 2 }])
    await table.append(await table.scan({ limit: 1 }).toArrow())
    const rows = await table.scan({ select: [name] }).toArray()
    expect(rows.map(Object.entries)).toEqual([[[name, 'x']], [[name, null]], [[name, 'x']]])
    expect(rows.every((row) => Object.getPrototypeOf(row) === Object.prototype)).toBe(true)
  })
})

describe.each([
  ['an instance of a class', () => Object.assign(new (class Event {})(), { id: 1 })],
  ['an object without a prototype', () => Object.assign(Object.create(null), { id: 1 })],
])('%s', (_, row) => {
  test.each([
    ['in an array', () => [row()]],
    ['alone', row],
  ])('is a row, %s', async (_, data) => {
    const table = await createTable({ id: 'int' })
    await table.append(data())
    expect(await table.scan().toArray()).toEqual([{ id: 1 }])
  })
})

test('a map may be any iterable of pairs, as its type promises', async () => {
  const table = await createTable({ c: { map: ['string', 'int'] } })
  await table.append([{ c: map(['a', 1]).entries() }])
  expect(await table.scan().toArray()).toEqual([{ c: map(['a', 1]) }])
})
