// Random tables leave some pairs of type and transform to chance. These have every pair, on the edge values.
import { expect, test } from 'vitest'
import { longsAsText } from '../test/support/peer.js'
import { OPTIONAL_ROWS, OPTIONAL_SCHEMA, TRANSFORMS } from '../test/support/samples.js'
import { readRows } from '../test/support/warehouse.js'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { catalog, spark } = await sparkWarehouse()

const only = (columns, row) => Object.fromEntries(['id', ...columns].map((column) => [column, row[column]]))
const twice = (rows) => rows.flatMap((row) => [row, row])

/** Has Spark write our rows again. Both engines must then read each twice, and from one partition. */
async function expectSamePartitions(table, name, rows) {
  const partitions = await table.inspect.partitions()
  await spark.sql(`INSERT INTO ${name} SELECT * FROM ${name}`)
  expect(await spark.sql(`SELECT * FROM ${name}`)).toEqual(longsAsText(twice(rows)))
  expect(await readRows(table)).toEqual(twice(rows))
  expect(await table.inspect.partitions()).toHaveLength(partitions.length)
}

test.each(Object.entries(TRANSFORMS))('both engines partition alike by %s', async (transform, sources) => {
  const columns = sources.filter((column) => column !== 'clock')
  const name = `db.by_${transform.replace(/\W.*/, '')}`
  const data = OPTIONAL_ROWS.map((row) => only(columns, row))
  const table = await catalog.createTable(name, {
    schema: only(columns, OPTIONAL_SCHEMA),
    partitionBy: columns.map((column) => transform.replace('%', column)),
    // Otherwise Spark names a folder after each value, and some are too long for that.
    properties: { 'write.object-storage.enabled': 'true', 'write.object-storage.partitioned-paths': 'false' },
    data,
  })
  await expectSamePartitions(table, `lake.${name}`, data)
})

test('both engines partition a Delta table alike by every type', async () => {
  const columns = ['flag', 'i32', 'i64', 'f32', 'f64', 'd1', 'd9', 'd38', 'day', 'ts', 'tstz', 'text', 'blob']
  // A value is stored as text, and names a folder.
  const texts = ['a b', 'a/b=c', '100%', '%41', 'é🧊', ' ', '.', 'a+b:c#d?', null]
  const data = OPTIONAL_ROWS.map((row, index) => ({
    ...only(columns, row),
    text: texts[index],
    blob: texts[index] && new TextEncoder().encode(texts[index]),
  }))
  const schema = only(columns, OPTIONAL_SCHEMA)
  const table = await catalog.createTable('db.delta', { format: 'delta', schema, partitionBy: columns, data })
  await expectSamePartitions(table, await deltaName(table), data)
})

test('Spark cannot open a table with a type that it lacks, but Iceberg Java reads it', async () => {
  const row = {
    clock: '22:31:08.000001',
    ts: '1969-12-31T23:59:59.999999999',
    tstz: '2262-04-11T23:47:16.854775807Z',
  }
  const table = await catalog.createTable('db.beyond_spark', {
    schema: { clock: 'time', ts: 'timestamp_ns', tstz: 'timestamptz_ns' },
    partitionBy: ['clock', 'hour(ts)', 'bucket(1000, tstz)'],
    properties: { 'format-version': '3' },
    data: [row],
  })
  await expect(spark.sql('SELECT * FROM lake.db.beyond_spark')).rejects.toThrow(/time/i)
  const read = await spark.python(
    `
    iceberg = jvm.org.apache.iceberg
    table = iceberg.hadoop.HadoopTables(spark._jsc.hadoopConfiguration()).load(args["location"])
    found = {}
    for column, value in args["row"].items():
        scan = iceberg.data.IcebergGenerics.read(table).where(iceberg.expressions.Expressions.equal(column, value))
        found[column] = scan.build().iterator().next().getField(column).toString()
    return found`,
    { location: (await table.describe()).metadataLocation, row },
  )
  expect(read).toEqual(row)
})
