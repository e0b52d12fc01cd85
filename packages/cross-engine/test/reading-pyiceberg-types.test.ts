import { sql } from 'firnlake'
import { beforeAll, describe, expect, test } from 'vitest'
import { unordered } from './support/peer.js'
import { pyiceberg } from './support/pyiceberg.js'
import { hex } from './support/raw-files.js'
import {
  NESTED_ROWS,
  NESTED_SCHEMA,
  OPTIONAL_ROWS,
  OPTIONAL_SCHEMA,
  PRIMITIVES,
  REQUIRED_ROWS,
  REQUIRED_SCHEMA,
  TRANSFORMS,
} from './support/samples.js'
import { readIds, readRows, sharedWarehouse } from './support/warehouse.js'

const TABLES = {
  optional: [OPTIONAL_SCHEMA, OPTIONAL_ROWS],
  required: [REQUIRED_SCHEMA, REQUIRED_ROWS],
  nested: [NESTED_SCHEMA, NESTED_ROWS],
}
const CODECS = ['snappy', 'gzip', 'brotli', 'lz4', 'uncompressed']

/** Each with values that are null, zero-like and ordinary, and a filter for the second of them. */
const PARTITIONS = [
  ['boolean', [false, true], 'v = true'],
  ['int', [0, -7], 'v = -7'],
  ['long', [0n, 2n ** 53n + 1n], 'v = 9007199254740993'],
  ['float', [0, -1.5], 'v = -1.5'],
  ['double', [0, 0.1], 'v = 0.1'],
  ['decimal(9,2)', ['0.00', '-1.28'], 'v = -1.28'],
  ['decimal(38,10)', ['0.0000000000', '-12345678901234567.0000000001'], 'v < 0'],
  ['date', ['1970-01-01', '1969-12-31'], "v = '1969-12-31'"],
  ['time', ['00:00:00.000000', '23:59:59.999999'], "v = '23:59:59.999999'"],
  ['timestamp', ['1970-01-01T00:00:00.000000', '1969-12-31T23:59:59.999999'], "v < '1970-01-01T00:00:00'"],
  [
    'timestamptz',
    ['1970-01-01T00:00:00.000000+00:00', '2024-02-29T12:00:00.000001+00:00'],
    "v > '2024-02-29T12:00:00Z'",
  ],
  ['string', ['', '🧊 a/b%2F+c'], "v = '🧊 a/b%2F+c'"],
  ['fixed[2]', [Uint8Array.of(0, 0), Uint8Array.of(255, 1)], "v = X'FF01'"],
  ['binary', [Uint8Array.of(0), Uint8Array.of(255, 1)], "v = X'FF01'"],
].map(([type, values, filter], index) => ({
  name: `db.partitioned${index}`,
  type,
  filter,
  rows: [...values, null].map((v, id) => ({ id, v })),
}))

const TRANSFORMED = Object.entries(TRANSFORMS)
  .filter(([form]) => form !== '%')
  .flatMap(([form, columns]) => columns.map((column) => ({ form, ...PRIMITIVES[column] })))
  // PyIceberg fails to write these two.
  .filter(
    ({ form, type }) => !['bucket(1000, time)', 'truncate(2, binary)'].includes(form.replace('%', type)),
  )
  .map(({ form, type, values }, index) => ({
    name: `db.transformed${index}`,
    // As metadata spells it: `bucket[1000]`, or `year`.
    transform: form.replace(/\((\d+), %\)/, '[$1]').replace('(%)', ''),
    type,
    rows: [...values, null].map((v, id) => ({ id, v })),
  }))

/** Iceberg schema JSON for the short form. PyIceberg assigns its own ids, so any distinct ones do. */
function schemaJson(members, ids = { last: 0 }) {
  function column(short) {
    const id = ++ids.last
    if (typeof short === 'string') {
      return { id, type: short.replace(' not null', ''), required: short.endsWith(' not null') }
    }
    const role = (name, inner) => {
      const { id, type, required } = column(inner)
      return { [name]: type, [`${name}-id`]: id, [`${name}-required`]: required }
    }
    const required = short.required ?? false
    if (short.struct) return { id, required, type: schemaJson(short.struct, ids) }
    if (short.list) return { id, required, type: { type: 'list', ...role('element', short.list) } }
    return {
      id,
      required,
      type: { type: 'map', ...role('key', short.map[0]), ...role('value', short.map[1]) },
    }
  }
  const fields = Object.entries(members).map(([name, short]) => ({ name, ...column(short) }))
  return { type: 'struct', fields }
}

/** Rows in the spelling that `python/samples.py` parses. */
function asText(rows) {
  const spell = (_key, value) => {
    if (Object.is(value, -0)) return '-0'
    if (typeof value === 'number' || typeof value === 'bigint') return String(value)
    if (value instanceof Uint8Array) return hex(value)
    return value instanceof Map ? [...value] : value
  }
  return JSON.parse(JSON.stringify(rows, spell))
}

const { folder, open } = sharedWarehouse()
const load = async (name) => (await open()).loadTable(name)

beforeAll(async () => {
  const table = (name, [schema, rows], rest) => ({
    name,
    schema: schemaJson(schema),
    records: asText(rows),
    ...rest,
  })
  await pyiceberg(
    folder,
    `
    from samples import write
    catalog.create_namespace("db")
    for table in args:
        write(catalog, **table)`,
    [
      ...['1', '2'].flatMap((version) =>
        Object.keys(TABLES).map((name) =>
          table(`db.${name}${version}`, TABLES[name], { properties: { 'format-version': version } }),
        ),
      ),
      ...CODECS.map((codec) =>
        table(`db.${codec}`, TABLES.optional, { properties: { 'write.parquet.compression-codec': codec } }),
      ),
      ...[...PARTITIONS, ...TRANSFORMED].map(({ name, type, rows, transform = 'identity' }) =>
        table(name, [{ id: 'int', v: type }, rows], { partition_by: ['v', transform] }),
      ),
    ],
  )
})

describe.each([1, 2])("PyIceberg's tables of format version %i", (version) => {
  test.each(Object.keys(TABLES))('give back the edge values of %s columns', async (name) => {
    expect(await readRows(await load(`db.${name}${version}`))).toEqual(TABLES[name][1])
  })

  test.each(Object.keys(TABLES))('take our append to %s columns', async (name) => {
    const catalog = await open()
    const table = await catalog.loadTable(`db.${name}${version}`)
    const rows = TABLES[name][1]
    const { currentSnapshotId } = await table.describe()
    await table.append(rows)
    const doubled = await readRows(table)
    await table.rollbackToSnapshot(currentSnapshotId)
    expect(doubled).toEqual(rows.flatMap((row) => [row, row]))
  })
})

test.each(CODECS)("we read PyIceberg's files with the codec %s", async (codec) => {
  expect(await readRows(await load(`db.${codec}`))).toEqual(OPTIONAL_ROWS)
})

test.each(Object.keys(PRIMITIVES))(
  "PyIceberg's metrics for %s hide no value from our filters",
  async (column) => {
    const table = await load('db.optional2')
    const idsWhere = (keep) => OPTIONAL_ROWS.filter((row) => keep(row[column])).map(({ id }) => id)
    for (const value of PRIMITIVES[column].values.filter((each) => !Number.isNaN(each))) {
      const equals = (other) => (value instanceof Uint8Array ? hex(other) === hex(value) : other === value)
      expect(await readIds(table, { where: sql`${sql.column(column)} = ${value}` })).toEqual(idsWhere(equals))
    }
    expect(await readIds(table, { where: sql`${sql.column(column)} is null` })).toEqual(
      idsWhere((other) => other === null),
    )
  },
)

test.each(PARTITIONS)("we read and prune PyIceberg's partitions of $type", async ({ name, rows, filter }) => {
  const table = await load(name)
  expect(await readRows(table)).toEqual(rows)
  expect(await readIds(table, { where: filter })).toEqual([1])
  const planned = async (where) => (await table.scan({ where }).plan()).map(({ partition }) => partition)
  expect(await planned(filter)).toEqual([{ v: rows[1].v }])
  expect(await planned('v is null')).toEqual([{ v: null }])
})

test.each(TRANSFORMED)(
  "we read, prune and add to PyIceberg's partitions by $transform of $type",
  async ({ name, rows }) => {
    const table = await load(name)
    expect(await readRows(table)).toEqual(rows)
    for (const { id, v } of rows)
      expect(await readIds(table, { where: v === null ? 'v is null' : sql`v = ${v}` })).toEqual([id])
    const partitions = async () => unordered((await table.scan().plan()).map(({ partition }) => partition))
    const theirs = await partitions()
    await table.append(rows)
    expect(await partitions()).toEqual(theirs.flatMap((partition) => [partition, partition]))
  },
)
