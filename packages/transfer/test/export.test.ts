import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { exportTable, importFiles } from '@firnlake/firnlake'
import { importing, rowsOf } from '@firnlake/testkit/fixtures/import-files'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

/** Each type with awkward values. The rows after a column's last value are null. */
const COLUMNS = {
  boolean: [true, false],
  int: [-(2 ** 31), 0],
  long: [2n ** 63n - 1n, -(2n ** 63n)],
  float: [0.1, -0, Number.NaN, 3.4028234663852886e38],
  double: [1.234, -0, Number.NaN, -Infinity, 5e-324, 1e21],
  'decimal(38,3)': ['99999999999999999999999999999999999.999', '-1.234'],
  date: ['0001-01-01', '+012345-03-04', '-000001-12-31'],
  time: ['23:59:59.999999'],
  timestamp: ['1969-12-31T23:59:59.999999'],
  timestamptz: ['2024-03-10T10:00:00.000001Z'],
  timestamp_ns: ['2024-03-10T10:00:00.000000001'],
  timestamptz_ns: ['1969-12-31T23:59:59.999999999Z'],
  string: ['', ' a\t', 'NULL', '"a",\r\nb\rc', '\ufeff😀\0\xa0', '=1'],
  uuid: ['f79c3e09-677c-4bbd-a479-3f349cb785e7'],
  'fixed[2]': [Uint8Array.of(0, 255)],
  binary: [new Uint8Array(0), Uint8Array.of(0x12, 0xe3)],
}
const NESTED = {
  list: [{ list: 'double' }, [[], [-0, null, Number.NaN]]],
  struct: [
    { struct: { s: 'string', b: 'binary', d: 'date' } },
    [{}, { s: '', b: Uint8Array.of(), d: '2024-03-04' }],
  ],
  names: [
    { map: ['string', 'long'] },
    [
      new Map(),
      new Map([
        ['__proto__', 2n ** 62n],
        ['', null],
      ]),
    ],
  ],
  pairs: [{ map: ['int', { list: 'string' }] }, [new Map(), new Map([[1, [' ', 'NA']]])]],
}
const ALL = [
  ...Object.entries(COLUMNS).map(([type, values]) => [type, [type, values]]),
  ...Object.entries(NESTED),
]
const SCHEMA = Object.fromEntries(ALL.map(([name, [type]]) => [name, type]))
const ROWS = Array.from({ length: 6 }, (_, row) =>
  Object.fromEntries(ALL.map(([name, [, values]]) => [name, values[row]])),
)

async function setUp(schema, data) {
  const { catalog, folder } = await importing()
  const definition = { schema, properties: { 'format-version': '3' } }
  const table = await catalog.createTable('db.t', { ...definition, data })
  async function roundTrip(name, options) {
    const copy = await catalog.createTable('db.copy', definition)
    const { notes } = await exportTable(table, join(folder, name))
    await importFiles(catalog, 'db.copy', [join(folder, name)], options)
    expect(await rowsOf(copy)).toEqual(await rowsOf(table))
    return notes
  }
  return { table, folder, roundTrip }
}

const NAMES = ['out.csv', 'out.jsonl.gz', 'out.parquet']

sampled(test, { oneIn: 3 }).each(NAMES)('every type survives %s', async (name) => {
  expect(await (await setUp(SCHEMA, ROWS)).roundTrip(name)).toEqual([])
})

test.each(NAMES)('a lone column of nulls, and a table without rows, survive %s', async (name) => {
  const lone = [{ a: null }, { a: '' }, { a: 'x;y' }, { a: null }]
  expect(await (await setUp({ a: 'string' }, lone)).roundTrip(name)).toEqual([])
  expect(await (await setUp(SCHEMA, [])).roundTrip(name)).toEqual([])
})

test('CSV says how to bring back rows of nothing but nulls', async () => {
  const { roundTrip } = await setUp({ a: 'int', b: 'int' }, [{}, { a: 1 }, {}])
  expect(await roundTrip('out.csv', { emptyRows: 'keep' })).toEqual([
    expect.stringContaining('--empty-rows keep'),
  ])
})

test('DuckDB reads the same values from each format', async () => {
  const schema = { id: 'long', s: 'string', x: 'double', t: 'timestamp' }
  const { table, folder } = await setUp(schema, [
    { id: 2n ** 63n - 1n, s: ' a,"b"\n', x: -0, t: '2024-03-10T10:00:00.000001' },
    { id: 1n, s: '', x: 0.1 },
    { id: 2n },
  ])
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
  const connection = await instance.connect()
  const readers = ['read_csv($1, allow_quoted_nulls = false)', 'read_json($1)', 'read_parquet($1)']
  for (const [index, name] of NAMES.entries()) {
    await exportTable(table, join(folder, name))
    const query = `SELECT id::BIGINT, s, x, epoch_us(t::TIMESTAMP) FROM ${readers[index]}`
    expect((await connection.runAndReadAll(query, [join(folder, name)])).getRowsJS()).toEqual([
      [2n ** 63n - 1n, ' a,"b"\n', -0, 1_710_064_800_000_001n],
      [1n, '', 0.1, null],
      [2n, null, null, null],
    ])
  }
  connection.closeSync()
  instance.closeSync()
})

test('formulas are escaped on request, and numbers never are', async () => {
  const rows = ['=1+1', ' @a', '-2+3', 'a;=1'].map((text) => ({ '+a': text, n: '-1.5' }))
  const { table, folder } = await setUp({ '+a': 'string', n: 'decimal(2,1)' }, rows)
  await exportTable(table, join(folder, 'a.csv'), { escapeFormulas: true })
  expect(readFileSync(join(folder, 'a.csv'), 'utf8')).toBe(
    `'+a,n\n'=1+1,-1.5\n' @a,-1.5\n'-2+3,-1.5\n"a;=1",-1.5\n`,
  )
})

test.each(NAMES)('%s is replaced only on request, and only by a whole file', async (name) => {
  const { table, folder } = await setUp({ a: 'int' }, [{ a: 1 }])
  const path = join(folder, name)
  writeFileSync(path, 'old', { mode: 0o600 })
  await expect(exportTable(table, path)).rejects.toThrow(/exists already.*--replace/)
  const controller = new AbortController()
  const options = { replace: true, signal: controller.signal, onProgress: () => controller.abort() }
  await expect(exportTable(table, path, options)).rejects.toMatchObject({ code: 'ABORTED' })
  expect([readdirSync(folder), readFileSync(path, 'utf8')]).toEqual([[name], 'old'])
  expect(await exportTable(table, path, { replace: true })).toMatchObject({ rows: 1 })
  expect([readdirSync(folder), statSync(path).mode & 0o777]).toEqual([[name], 0o600])
})
