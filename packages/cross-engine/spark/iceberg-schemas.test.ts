import { readFileSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { readIds, readRows } from '../test/support/warehouse.js'
import { sparkWarehouse } from './support/spark.js'

const { catalog, spark } = await sparkWarehouse()
const V3 = { 'format-version': '3' }
const create = (name, options = {}) =>
  catalog.createTable(`db.${name}`, { schema: { id: 'int' }, data: [{ id: 1 }], properties: V3, ...options })

/** Each column's initial and write defaults, as Java reads them. */
const defaultsInJava = (name) =>
  spark.python(
    `table = jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, args)
spell = jvm.org.apache.iceberg.SchemaParser.toJson
import json
fields = json.loads(spell(table.schema()), parse_float=str, parse_int=str)['fields'][1:]
return [[each.get('initial-default'), each.get('write-default')] for each in fields]`,
    `lake.db.${name}`,
  )

describe('defaults', () => {
  test('Java reads those of every type', async () => {
    const cases = [
      ['double', 1, '1.0'],
      ['double', -0, '-0.0'],
      ['double', 1e20, '1.0E20'],
      ['double', 1e21, '1.0E21'],
      ['double', 1e-7, '1.0E-7'],
      ['float', 0, '0.0'],
      ['float', 0.1, '0.1'],
      ['long', -(2n ** 63n), '-9223372036854775808'],
      ['boolean', false, false],
      ['decimal(9,2)', '-0.5', '-0.50'],
      ['decimal(38,0)', 7, '7'],
      ['date', '+012345-01-02', '+12345-01-02'],
      ['time', '01:02', '01:02:00'],
      ['timestamp', '1969-12-31 23:59:59.5', '1969-12-31T23:59:59.5'],
      ['timestamptz', '2024-03-10T12:00+02:00', '2024-03-10T10:00:00+00:00'],
      ['timestamptz_ns', '2024-03-10T10:00:00.000000001Z', '2024-03-10T10:00:00.000000001+00:00'],
      ['uuid', 'F79C3E09-677C-4BBD-A479-3F349CB785E7', 'f79c3e09-677c-4bbd-a479-3f349cb785e7'],
      ['fixed[2]', Uint8Array.of(0, 255), '00FF'],
      ['binary', Uint8Array.of(), ''],
    ]
    const table = await create('defaults')
    for (const [index, [type, value]] of cases.entries())
      await table.addColumn(`c${index}`, type, { default: value })
    expect(await defaultsInJava('defaults')).toEqual(cases.map(([, , text]) => [text, text]))
  })

  test('a loosely spelled one in a JSON schema is stored as Java needs it', async () => {
    const cases = [
      ['decimal(9,2)', 1.5, '1.50'],
      ['timestamptz', '2024-03-10 12:00+02', '2024-03-10T10:00:00+00:00'],
      ['timestamp', '2024-03-10', '2024-03-10T00:00:00'],
      ['date', '2024-03-10T00:00:00Z', '2024-03-10'],
    ]
    const fields = [['int'], ...cases].map(([type, value], id) => ({
      id,
      name: id === 0 ? 'id' : `c${id}`,
      required: false,
      type,
      'write-default': value,
    }))
    await create('loose', { schema: { type: 'struct', fields } })
    expect(await defaultsInJava('loose')).toEqual(cases.map(([, , text]) => [null, text]))
  })

  test("Java's own survive our commits, also in the manifests that we write", async () => {
    const table = await create('carried')
    await spark.python(
      `iceberg = jvm.org.apache.iceberg
table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, 'lake.db.carried')
table.updateSchema().addColumn('x', iceberg.types.Types.DoubleType.get(), iceberg.expressions.Literal.of(2.0)).commit()`,
    )
    await table.append([{ id: 2 }])
    await table.addColumn('y', 'float', { default: 3 })
    await table.widenColumn('y', 'double')
    expect(await spark.sql('SELECT * FROM lake.db.carried ORDER BY id')).toEqual([
      { id: 1, x: 2, y: 3 },
      { id: 2, x: 2, y: 3 },
    ])
    const [{ path }] = await table.inspect.manifests()
    expect(readFileSync(new URL(path), 'latin1')).toContain('"initial-default":2.0')
  })

  test('the next commit repairs one that an earlier release stored as 1', async () => {
    const table = await create('repaired')
    await table.addColumn('x', 'double', { default: 1 })
    const file = new URL((await table.describe()).metadataLocation)
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('default":1.0', 'default":1'))
    await expect(spark.sql('SELECT * FROM lake.db.repaired')).rejects.toThrow('Cannot parse default')
    await table.append([{ id: 2 }])
    expect(await spark.sql('SELECT sum(x) AS x FROM lake.db.repaired')).toEqual([{ x: 2 }])
  })
})

describe('widening', () => {
  test('Spark filters and deletes by widened columns that partition the table', async () => {
    const table = await create('widened', {
      schema: { id: 'int', n: 'int', x: 'float', d: 'decimal(5,2)', u: 'unknown' },
      partitionBy: ['n', 'truncate(10, n)', 'bucket(4, n)', 'x', 'd', 'bucket(4, d)', 'truncate(10, d)', 'u'],
      data: [1, 2, 3].map((id) => ({ id, n: -id, x: id / 2, d: -id })),
    })
    for (const [column, type] of Object.entries({ n: 'long', x: 'double', d: 'decimal(30,2)', u: 'string' }))
      await table.widenColumn(column, type)
    await table.append([{ id: 4, n: 2n ** 40n, x: 0.1, d: '1e20', u: 'a' }])
    expect(
      await spark.sql('SELECT id FROM lake.db.widened WHERE n = -2 AND x = 1 AND d = -2 AND u IS NULL'),
    ).toEqual([{ id: 2 }])
    await spark.sql('DELETE FROM lake.db.widened WHERE n < -2 OR d = -1')
    expect(await readIds(table)).toEqual([2, 4])
  })

  test('a date stays a date, since Java would misread it as a timestamp', async () => {
    const table = await create('dates', {
      schema: { id: 'int', d: 'date' },
      data: [{ id: 1, d: '2024-03-10' }],
    })
    await expect(table.widenColumn('d', 'timestamp')).rejects.toThrow('Add a timestamp column')
    await spark.sql("DELETE FROM lake.db.dates WHERE d < TIMESTAMP_NTZ'2000-01-01 00:00:00'")
    expect(await readRows(table)).toEqual([{ id: 1, d: '2024-03-10' }])
  })
})

test('Spark still writes and sets properties after a column with properties of its own is renamed', async () => {
  const table = await create('properties', {
    schema: { id: 'int', points: { list: { struct: { x: 'int' } } } },
    properties: {
      'write.metadata.metrics.column.points.x': 'none',
      'write.parquet.bloom-filter-enabled.column.id': 'true',
    },
  })
  await table.renameColumn('points', 'dots')
  await table.renameColumn('id', 'key')
  await spark.sql(
    "ALTER TABLE lake.db.properties SET TBLPROPERTIES ('a' = 'b')",
    'INSERT INTO lake.db.properties VALUES (2, NULL)',
  )
  expect((await table.describe()).properties).toMatchObject({
    'write.metadata.metrics.column.dots.element.x': 'none',
    'write.parquet.bloom-filter-enabled.column.key': 'true',
  })
})
