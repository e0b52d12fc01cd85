const bytes = (...values) => Uint8Array.from(values)

/** For each primitive type, a column with its edge values, spelled as a scan gives them. */
export const PRIMITIVES = {
  flag: { type: 'boolean', values: [true, false] },
  i32: { type: 'int', values: [0, -1, 34, -2147483648, 2147483647] },
  i64: { type: 'long', values: [0n, -1n, 2n ** 53n + 1n, -(2n ** 63n), 2n ** 63n - 1n] },
  f32: { type: 'float', values: [NaN, -0, 0, Infinity, -Infinity, Math.fround(0.1), 2 ** -149] },
  f64: { type: 'double', values: [NaN, -0, 0, Infinity, -Infinity, 0.1, Number.MAX_VALUE, 5e-324] },
  d1: { type: 'decimal(1,1)', values: ['0.0', '0.9', '-0.9'] },
  d9: { type: 'decimal(9,2)', values: ['14.20', '-0.01', '1.28', '9999999.99', '-9999999.99'] },
  d18: { type: 'decimal(18,3)', values: ['0.001', '999999999999999.999', '-999999999999999.999'] },
  d19: { type: 'decimal(19,0)', values: ['-1', '9999999999999999999', '-9999999999999999999'] },
  d38: {
    type: 'decimal(38,10)',
    values: ['-0.0000000001', `${'9'.repeat(28)}.9999999999`, `-${'9'.repeat(28)}.9999999999`],
  },
  day: { type: 'date', values: ['1970-01-01', '1969-12-31', '2024-02-29', '0001-01-01', '9999-12-31'] },
  clock: { type: 'time', values: ['00:00:00.000000', '22:31:08.000001', '23:59:59.999999'] },
  ts: {
    type: 'timestamp',
    values: [
      '1970-01-01T00:00:00.000000',
      '1969-12-31T23:59:59.999999',
      '1900-03-01T00:00:00.000001',
      '2017-11-16T22:31:08.123456',
      '9999-12-31T23:59:59.999999',
    ],
  },
  tstz: {
    type: 'timestamptz',
    values: [
      '1970-01-01T00:00:00.000000+00:00',
      '1969-12-31T23:59:59.999999+00:00',
      '1582-10-10T12:00:00.000000+00:00',
      '2023-12-31T23:30:00.654321+00:00',
    ],
  },
  // U+FFFD sorts after the emoji in UTF-16, but before it in UTF-8.
  text: { type: 'string', values: ['', 'iceberg', 'a\u0000b', '\uFFFD', '🧊🧊🧊é', 'é𝄞'.repeat(20)] },
  key: {
    type: 'uuid',
    values: [
      'f79c3e09-677c-4bbd-a479-3f349cb785e7',
      '00000000-0000-0000-0000-000000000000',
      'ffffffff-ffff-ffff-ffff-ffffffffffff',
    ],
  },
  code: { type: 'fixed[3]', values: [bytes(0, 0, 0), bytes(127, 1, 2), bytes(255, 254, 128)] },
  blob: { type: 'binary', values: [bytes(), bytes(0), bytes(0, 1, 2, 3), bytes(255, 128, 0)] },
}

const ALL = Object.keys(PRIMITIVES)

/** Each partition transform, with `%` for its column, and the columns of `PRIMITIVES` that it takes. */
export const TRANSFORMS = {
  '%': ALL,
  'bucket(1000, %)': ALL.filter((column) => !['flag', 'f32', 'f64'].includes(column)),
  'truncate(2, %)': ['i32', 'i64', 'text', 'blob'],
  'year(%)': ['day', 'ts', 'tstz'],
  'month(%)': ['day', 'ts', 'tstz'],
  'day(%)': ['day', 'ts', 'tstz'],
  'hour(%)': ['ts', 'tstz'],
  'void(%)': ['i32', 'd9', 'text', 'tstz'],
}

const columns = (pick) =>
  Object.fromEntries(Object.entries(PRIMITIVES).map(([name, column]) => [name, pick(column)]))

export const OPTIONAL_SCHEMA = { id: 'int not null', ...columns(({ type }) => type) }
export const REQUIRED_SCHEMA = { id: 'int not null', ...columns(({ type }) => `${type} not null`) }

/** Every edge value, and at least one null in each column. */
export const OPTIONAL_ROWS = Array.from({ length: 9 }, (_, id) => ({
  id,
  ...columns(({ values }) => values[id] ?? null),
}))
export const REQUIRED_ROWS = Array.from({ length: 9 }, (_, id) => ({
  id,
  ...columns(({ values }) => values[id % values.length]),
}))

export const NESTED_SCHEMA = {
  id: 'int not null',
  geo: { struct: { lat: 'double not null', place: { struct: { name: 'string', key: 'uuid' } } } },
  tags: { list: 'string' },
  grid: { list: { list: 'long not null' }, required: true },
  prices: { map: ['string', 'decimal(9,2)'] },
  visits: { map: ['int', { list: { struct: { on: 'date not null', cost: 'decimal(38,10)' } } }] },
}

/** Null, empty and filled at each level, which Parquet tells apart by definition levels alone. */
export const NESTED_ROWS = [
  {
    id: 0,
    geo: { lat: -0.5, place: { name: '🧊', key: 'f79c3e09-677c-4bbd-a479-3f349cb785e7' } },
    tags: ['a', null, ''],
    grid: [[1n, 2n ** 63n - 1n], [], null, [-3n]],
    prices: new Map([
      ['tea', '-1.50'],
      ['', null],
    ]),
    visits: new Map([
      [1, [{ on: '1969-12-31', cost: '-0.0000000001' }, null, { on: '2024-02-29', cost: null }]],
      [2, []],
      [3, null],
    ]),
  },
  { id: 1, geo: null, tags: null, grid: [], prices: null, visits: null },
  { id: 2, geo: { lat: NaN, place: null }, tags: [], grid: [null], prices: new Map(), visits: new Map() },
  {
    id: 3,
    geo: { lat: 64.1, place: { name: null, key: null } },
    tags: [null],
    grid: [[]],
    prices: new Map([['x', '0.00']]),
    visits: new Map([[-1, [null]]]),
  },
]

const ONLY_ICEBERG = ['clock', 'key', 'code']

/** A schema, a row or `PRIMITIVES`, without the columns of types that Delta Lake lacks. */
export const forDelta = (columns) =>
  Object.fromEntries(Object.entries(columns).filter(([name]) => !ONLY_ICEBERG.includes(name)))

/** `NESTED_SCHEMA` with text for its UUID, so that it takes `NESTED_ROWS` on Delta Lake. */
export const DELTA_NESTED_SCHEMA = {
  ...NESTED_SCHEMA,
  geo: { struct: { lat: 'double not null', place: { struct: { name: 'string', key: 'string' } } } },
}
