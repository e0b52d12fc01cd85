import { beforeAll, describe, expect, test } from 'vitest'
import { longsAsText } from './support/peer.js'
import { pyiceberg } from './support/pyiceberg.js'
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

const VERSIONS = [1, 2, 3]
const CODECS = ['zstd', 'snappy', 'gzip', 'lz4', 'uncompressed']
const TABLES = {
  optional: [OPTIONAL_SCHEMA, OPTIONAL_ROWS],
  required: [REQUIRED_SCHEMA, REQUIRED_ROWS],
  nested: [NESTED_SCHEMA, NESTED_ROWS],
}

const { folder, open } = sharedWarehouse()
let seen = {}

beforeAll(async () => {
  const catalog = await open()
  for (const version of VERSIONS) {
    const properties = { 'format-version': String(version) }
    for (const [name, [schema, rows]] of Object.entries(TABLES)) {
      const table = await catalog.createTable(`v${version}.${name}`, { schema, properties })
      await table.append(rows.slice(0, 2))
      await table.append(rows.slice(2))
    }
    await catalog.createTable(`v${version}.empty`, { schema: OPTIONAL_SCHEMA, properties })
  }
  for (const codec of CODECS) {
    const properties = { 'write.parquet.compression-codec': codec }
    const table = await catalog.createTable(`codec.${codec}`, { schema: OPTIONAL_SCHEMA, properties })
    await table.append(OPTIONAL_ROWS)
  }
  const nanos = await catalog.createTable('v3.nanos', {
    schema: { id: 'int', ts: 'timestamp_ns', tstz: 'timestamptz_ns' },
    properties: { 'format-version': '3' },
  })
  await nanos.append([{ id: 0, ts: '1969-12-31T23:59:59.999999999', tstz: '2001-09-09T01:46:40.000000001Z' }])

  seen = await pyiceberg(
    folder,
    `
    seen = {}
    for name in args["names"]:
        table = catalog.load_table(name)
        data = table.scan().to_arrow()
        if name == "v3.nanos":
            # Python's own times stop at microseconds.
            data = pa.table({column: data[column].cast(pa.int64()) for column in ["ts", "tstz"]})
        seen[name] = {
            "version": table.format_version,
            "fields": [[f.name, str(f.field_type).replace(" ", ""), f.required] for f in table.schema().fields],
            "rows": rows(data),
        }
    return seen`,
    { names: await catalog.listTables() },
  )
})

describe.each(VERSIONS)('format version %i', (version) => {
  test.each(['optional', 'required'])('PyIceberg sees the declared types of %s columns', (name) => {
    expect(seen[`v${version}.${name}`]).toMatchObject({
      version,
      fields: [
        ['id', 'int', true],
        ...Object.entries(PRIMITIVES).map(([column, { type }]) => [column, type, name === 'required']),
      ],
    })
  })

  test.each(Object.keys(TABLES))('PyIceberg reads the edge values of %s columns', (name) => {
    expect(seen[`v${version}.${name}`].rows).toEqual(longsAsText(TABLES[name][1]))
  })

  test('PyIceberg reads a table that has no snapshot', () => {
    expect(seen[`v${version}.empty`]).toMatchObject({ version, rows: [] })
  })
})

test('PyIceberg reads nanosecond timestamps', () => {
  expect(seen['v3.nanos'].rows).toEqual([{ ts: '-1', tstz: '1000000000000000001' }])
})

test.each(CODECS)('PyIceberg reads files with the codec %s', (codec) => {
  expect(seen[`codec.${codec}`].rows).toEqual(longsAsText(OPTIONAL_ROWS))
})
