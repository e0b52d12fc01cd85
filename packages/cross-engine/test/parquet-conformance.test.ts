import { DuckDBInstance } from '@duckdb/node-api'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { hex, readRawFiles } from './support/raw-files.js'
import {
  NESTED_ROWS,
  NESTED_SCHEMA,
  OPTIONAL_ROWS,
  OPTIONAL_SCHEMA,
  PRIMITIVES,
  REQUIRED_ROWS,
  REQUIRED_SCHEMA,
} from './support/samples.js'
import { sharedWarehouse } from './support/warehouse.js'

const none = { Type: 'None' }
const decimal = (precision, scale) => ({ Type: 'Decimal', precision, scale })
const micros = (Type, isAdjustedToUTC) => ({ Type, isAdjustedToUTC, timeUnit: 'microseconds' })

/** The table in the Parquet appendix of the Iceberg specification. */
const PARQUET_TYPES = {
  flag: ['BOOLEAN', none],
  i32: ['INT32', none],
  i64: ['INT64', none],
  f32: ['FLOAT', none],
  f64: ['DOUBLE', none],
  d1: ['INT32', decimal(1, 1)],
  d9: ['INT32', decimal(9, 2)],
  d18: ['INT64', decimal(18, 3)],
  d19: ['FIXED_LEN_BYTE_ARRAY[9]', decimal(19, 0)],
  d38: ['FIXED_LEN_BYTE_ARRAY[16]', decimal(38, 10)],
  day: ['INT32', { Type: 'Date' }],
  clock: ['INT64', micros('Time', false)],
  ts: ['INT64', micros('Timestamp', false)],
  tstz: ['INT64', micros('Timestamp', true)],
  text: ['BYTE_ARRAY', { Type: 'String' }],
  key: ['FIXED_LEN_BYTE_ARRAY[16]', { Type: 'UUID' }],
  code: ['FIXED_LEN_BYTE_ARRAY[3]', none],
  blob: ['BYTE_ARRAY', none],
}

const written = (size, method) => (value) => {
  const bytes = Buffer.alloc(size)
  bytes[method](value)
  return hex(bytes)
}
const int = written(4, 'writeInt32LE')
const long = written(8, 'writeBigInt64LE')
const float = written(4, 'writeFloatLE')
const double = written(8, 'writeDoubleLE')
const utf8 = (text) => hex(Buffer.from(text))
const instant = (text, extraMicros) => long(BigInt(Date.parse(text)) * 1000n + extraMicros)
const twosComplement = (size, value) =>
  BigInt.asUintN(size * 8, value)
    .toString(16)
    .padStart(size * 2, '0')
const nines = (digits, size) => [1n - 10n ** digits, 10n ** digits - 1n].map((n) => twosComplement(size, n))

/** The least and greatest of each sample column, in the specification's single-value form. */
const BOUNDS = {
  flag: ['00', '01'],
  i32: [int(-2147483648), int(2147483647)],
  i64: [long(-(2n ** 63n)), long(2n ** 63n - 1n)],
  f32: [float(-Infinity), float(Infinity)],
  f64: [double(-Infinity), double(Infinity)],
  d1: nines(1n, 1),
  d9: nines(9n, 4),
  d18: nines(18n, 8),
  d19: nines(19n, 9),
  d38: nines(38n, 16),
  day: [int(-719162), int(2932896)],
  clock: [long(0n), long(86_399_999_999n)],
  ts: [instant('1900-03-01T00:00:00Z', 1n), instant('9999-12-31T23:59:59Z', 999_999n)],
  tstz: [instant('1582-10-10T12:00:00Z', 0n), instant('2023-12-31T23:30:00Z', 654_321n)],
  text: ['', utf8('🧊🧊🧊é')],
  // These UUIDs have no bounds that also hold in Iceberg Java's signed order.
  key: [null, null],
  code: ['000000', 'fffe80'],
  blob: ['', 'ff8000'],
}
const SPECIAL_ROWS = [
  { zeros: 0, nans: NaN, text: `a${'🧊'.repeat(20)}`, blob: new Uint8Array(20).fill(1) },
  { zeros: -0, nans: NaN, text: 'b'.repeat(20), blob: Uint8Array.of(2, ...new Uint8Array(19).fill(255)) },
]

const { folder, open } = sharedWarehouse()
let tables = {}

beforeAll(async () => {
  const catalog = await open()
  const write = async (name, schema, rows, properties = {}) =>
    (await catalog.createTable(`db.${name}`, { schema, properties })).append(rows)
  await write('optional', OPTIONAL_SCHEMA, OPTIONAL_ROWS)
  await write('grouped', OPTIONAL_SCHEMA, OPTIONAL_ROWS, { 'write.parquet.row-group-limit': '2' })
  await write('required', REQUIRED_SCHEMA, REQUIRED_ROWS)
  await write('nested', NESTED_SCHEMA, NESTED_ROWS)
  await write(
    'special',
    { zeros: 'double', nans: 'float', nulls: 'int', text: 'string', blob: 'binary' },
    SPECIAL_ROWS,
  )
  tables = await readRawFiles(folder, catalog)
})

/** The table's only data file: its manifest entry, its footer, and the field ids of the table's schema. */
function fileOf(name) {
  const { metadata, manifests, parquet } = tables[`db.${name}`]
  const entry = manifests[0].records[0].data_file
  return { entry, footer: parquet[entry.file_path], ids: idsByPath(metadata.schemas[0]) }
}

function idsByPath(type, prefix = '') {
  const children =
    type.fields ??
    ['element', 'key', 'value']
      .filter((name) => type[name])
      .map((name) => ({ name, id: type[`${name}-id`], type: type[name] }))
  return Object.assign(
    {},
    ...children.map(({ name, id, type }) => ({
      [prefix + name]: id,
      ...idsByPath(type, `${prefix}${name}.`),
    })),
  )
}

function metricsOf(name, column) {
  const { entry, ids } = fileOf(name)
  const metric = (map) => entry[map]?.find(({ key }) => key === ids[column])?.value ?? null
  return {
    values: metric('value_counts'),
    nulls: metric('null_value_counts'),
    nans: metric('nan_value_counts'),
    size: metric('column_sizes'),
    bounds: [hex(metric('lower_bounds')), hex(metric('upper_bounds'))],
  }
}

describe('the footer', () => {
  test.each(Object.keys(PRIMITIVES))('gives %s the types that the specification asks for', (column) => {
    const [physical, logical] = PARQUET_TYPES[column]
    expect(fileOf('optional').footer.leaves[column]).toMatchObject({ physical, logical, levels: [1, 0] })
    expect(fileOf('required').footer.leaves[column]).toMatchObject({ physical, logical, levels: [0, 0] })
  })

  test.each([
    ['optional', 19],
    ['nested', 20],
  ])('has the id of every field, element, key and value of the %s table', (name, count) => {
    const { footer, ids } = fileOf(name)
    expect(new Set(Object.values(footer.fieldIds)).size).toBe(count)
    expect(footer.fieldIds).toEqual(ids)
  })

  test('lays out lists and maps in three levels', () => {
    const { leaves } = fileOf('nested').footer
    expect(Object.fromEntries(Object.entries(leaves).map(([path, { levels }]) => [path, levels]))).toEqual({
      id: [0, 0],
      'geo.lat': [1, 0],
      'geo.place.name': [3, 0],
      'geo.place.key': [3, 0],
      'tags.list.element': [3, 1],
      'grid.list.element.list.element': [3, 2],
      'prices.key_value.key': [2, 1],
      'prices.key_value.value': [3, 1],
      'visits.key_value.key': [2, 1],
      'visits.key_value.value.list.element.on': [5, 2],
      'visits.key_value.value.list.element.cost': [6, 2],
    })
    expect(leaves['geo.place.key'].logical).toEqual({ Type: 'UUID' })
    expect(leaves['prices.key_value.value']).toMatchObject({ physical: 'INT32', logical: decimal(9, 2) })
  })

  test('shows zstd as the default codec', () => {
    expect(fileOf('optional').footer.codecs).toEqual(['ZSTD'])
  })
})

describe.each([
  ['optional', [9]],
  ['grouped', [2, 2, 2, 2, 1]],
])('the manifest entry of the %s table', (name, groupRows) => {
  test('has the size, row count and row group offsets of the file', () => {
    const { entry, footer } = fileOf(name)
    expect(footer.groupRows).toEqual(groupRows)
    expect(entry).toMatchObject({
      file_format: 'PARQUET',
      record_count: 9,
      file_size_in_bytes: footer.size,
      split_offsets: footer.groupOffsets,
    })
  })

  test.each(Object.keys(PRIMITIVES))('has exact metrics for %s', (column) => {
    expect(metricsOf(name, column)).toEqual({
      values: 9,
      nulls: 9 - PRIMITIVES[column].values.length,
      nans: ['f32', 'f64'].includes(column) ? 1 : null,
      size: fileOf(name).footer.leaves[column].size,
      bounds: BOUNDS[column],
    })
  })
})

describe('metrics', () => {
  test('put -0 before 0', () => {
    expect(metricsOf('special', 'zeros')).toMatchObject({ nans: 0, bounds: [double(-0), double(0)] })
  })

  test('have no bounds for a column of only NaN, or only null', () => {
    expect(metricsOf('special', 'nans')).toMatchObject({ values: 2, nulls: 0, nans: 2, bounds: [null, null] })
    expect(metricsOf('special', 'nulls')).toMatchObject({ values: 2, nulls: 2, bounds: [null, null] })
  })

  test('cut long bounds to 16 characters or bytes, rounding the upper one up', () => {
    expect(metricsOf('special', 'text').bounds).toEqual(
      [`a${'🧊'.repeat(15)}`, `${'b'.repeat(15)}c`].map(utf8),
    )
    expect(metricsOf('special', 'blob').bounds).toEqual(['01'.repeat(16), '03'])
  })

  test('count a null struct as a null in each of its fields', () => {
    expect(metricsOf('nested', 'geo.lat')).toMatchObject({
      values: 4,
      nulls: 1,
      nans: 1,
      bounds: [double(-0.5), double(64.1)],
    })
    expect(metricsOf('nested', 'geo.place.name')).toMatchObject({ values: 4, nulls: 3 })
  })
})

describe('DuckDB', () => {
  async function query(name, text) {
    const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' }
    const instance = await DuckDBInstance.create(':memory:', settings)
    const connection = await instance.connect()
    onTestFinished(() => {
      connection.closeSync()
      instance.closeSync()
    })
    const path = fileOf(name).entry.file_path.replace(/^file:\/\//, '')
    return (await connection.runAndReadAll(text, { path })).getColumnsObjectJS()
  }

  test.each(['optional', 'grouped'])('reads every edge value of the %s table', async (name) => {
    const found = await query(
      name,
      `SELECT * REPLACE (
         d1::VARCHAR AS d1, d9::VARCHAR AS d9, d18::VARCHAR AS d18, d19::VARCHAR AS d19, d38::VARCHAR AS d38,
         day::VARCHAR AS day, key::VARCHAR AS key, strftime(DATE '2000-01-01' + clock, '%H:%M:%S.%f') AS clock,
         strftime(ts, '%Y-%m-%dT%H:%M:%S.%f') AS ts,
         strftime(make_timestamp(epoch_us(tstz)), '%Y-%m-%dT%H:%M:%S.%f+00:00') AS tstz,
         lower(hex(code)) AS code, lower(hex(blob)) AS blob)
       FROM read_parquet($path) ORDER BY id`,
    )
    const column = (key) => OPTIONAL_ROWS.map((row) => row[key])
    expect(found).toEqual({
      ...Object.fromEntries(Object.keys(OPTIONAL_SCHEMA).map((key) => [key, column(key)])),
      // DuckDB writes no zero before the point where the type has no room for one.
      d1: column('d1').map((text) => text?.replace('0.', '.') ?? null),
      code: column('code').map(hex),
      blob: column('blob').map(hex),
    })
  })

  test('skips no row group that a filter needs', async () => {
    const matching = async (filter) =>
      (await query('grouped', `SELECT id FROM read_parquet($path) WHERE ${filter} ORDER BY id`)).id
    expect(await matching("text > '\uFFFD'")).toEqual([4])
    expect(await matching('d38 < -1')).toEqual([2])
    expect(await matching('f64 = 0')).toEqual([1, 2])
    expect(await matching("key = 'ffffffff-ffff-ffff-ffff-ffffffffffff'")).toEqual([2])
  })

  test('reads nested columns', async () => {
    const found = await query(
      'nested',
      `SELECT geo.place.name AS name, tags, grid, prices['tea']::VARCHAR AS tea, cardinality(visits) AS visits
       FROM read_parquet($path) ORDER BY id`,
    )
    expect(found).toEqual({
      name: ['🧊', null, null, null],
      tags: NESTED_ROWS.map(({ tags }) => tags),
      grid: NESTED_ROWS.map(({ grid }) => grid),
      tea: ['-1.50', null, null, null],
      visits: [3n, null, 0n, 1n],
    })
  })
})
