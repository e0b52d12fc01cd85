// Where Spark misreads files that it wrote itself, and firnlake does not. The differential test steers Spark
// around each case, and docs/spark.md lists them. When one fails because Spark is mended, delete it in all three.
import { expect, test } from 'vitest'
import { readIds, readRows } from '../test/support/warehouse.js'
import { sparkWarehouse } from './support/spark.js'

const { catalog, spark } = await sparkWarehouse()

async function writtenBySpark(name, type, values, partitionBy = [], properties = {}) {
  const table = await catalog.createTable(`db.${name}`, {
    schema: { id: 'int', c: type },
    partitionBy,
    properties,
  })
  const rows = values.map((value, index) => `(${index + 1}, ${value})`)
  await spark.sql(`INSERT INTO lake.db.${name} SELECT /*+ COALESCE(1) */ * FROM VALUES ${rows}`)
  return table
}

const [LOW, HIGH] = ['0', 'f'].map((digit) => `'${digit}0000000-0000-0000-0000-000000000000'`)

test.each([
  { name: 'nan', type: 'double', values: ['1D', "double('NaN')"], where: 'c > 5', ids: [2] },
  { name: 'zero', type: 'double', values: ['-1D', "double('-0.0')"], where: 'c >= 0', ids: [2] },
  { name: 'uuid', type: 'uuid', values: [LOW, HIGH], where: `c = ${LOW}`, ids: [1] },
  { name: 'wrap', type: 'int', values: [-(2 ** 31)], by: ['truncate(10, c)'], where: 'c < 0', ids: [1] },
])('Spark skips rows of $type where $where', async ({ name, type, values, by, where, ids }) => {
  const table = await writtenBySpark(name, type, values, by)
  expect(await readIds(table, { where })).toEqual(ids)
  expect(await spark.sql(`SELECT id FROM lake.db.${name} WHERE ${where}`)).toEqual([])
})

test('Spark deletes a partition of nulls where a column is not some value', async () => {
  const table = await writtenBySpark('nulls', 'int', ['CAST(NULL AS int)'], ['bucket(2, c)'])
  expect(await table.delete('c != 1')).toMatchObject({ deletedRows: 0 })
  await spark.sql('DELETE FROM lake.db.nulls WHERE c != 1')
  expect(await readIds(table)).toEqual([])
})

test('Spark deletes a file of low UUIDs where they are above a high one', async () => {
  const table = await writtenBySpark('low', 'uuid', [LOW])
  expect(await table.delete(`c > ${HIGH}`)).toMatchObject({ deletedRows: 0 })
  await spark.sql(`DELETE FROM lake.db.low WHERE c > ${HIGH}`)
  expect(await readIds(table)).toEqual([])
})

test('Spark selects a partition of nulls by comparisons that OR joins', async () => {
  // With metrics, a file of nulls would be skipped for `<`.
  const properties = { 'write.metadata.metrics.default': 'none' }
  const table = await writtenBySpark('null_partition', 'int', ['NULL', 0], ['c'], properties)
  for (const where of ['c != 1 OR c > 5', 'c < 1 OR c > 5']) {
    expect(await readIds(table, { where })).toEqual([2])
    expect(await spark.sql(`SELECT id FROM lake.db.null_partition WHERE ${where}`)).toEqual([
      { id: 1 },
      { id: 2 },
    ])
  }
})

test('Spark needs fan-out to write to a sorted table that has buckets of a UUID', async () => {
  const table = await writtenBySpark('sorted', 'uuid', [LOW], ['bucket(4, c)'])
  await spark.sql('ALTER TABLE lake.db.sorted WRITE ORDERED BY id')
  const insert = 'INSERT INTO lake.db.sorted SELECT id, uuid(1) FROM range(100)'
  await expect(spark.sql(insert)).rejects.toThrow('records are clustered by spec and by partition')
  await table.updateProperties({ set: { 'write.spark.fanout.enabled': 'true' } })
  await spark.sql(insert)
  expect(await table.scan().count()).toBe(101)
})

test('Spark can rewrite neither the manifests nor the deletes of a table that is partitioned by a UUID', async () => {
  await writtenBySpark('by_uuid', 'uuid', [LOW, LOW], ['c'], { 'write.delete.mode': 'merge-on-read' })
  await spark.sql(
    `INSERT INTO lake.db.by_uuid VALUES (3, ${LOW})`,
    'DELETE FROM lake.db.by_uuid WHERE id = 1',
  )
  await expect(spark.sql("CALL lake.system.rewrite_manifests('db.by_uuid')")).rejects.toThrow('Wrong class')
  await expect(
    spark.sql("CALL lake.system.rewrite_position_delete_files('db.by_uuid', map('rewrite-all', 'true'))"),
  ).rejects.toThrow('Not a supported type: uuid')
})

test('in rewriting manifests, Spark moves a partition out of the days that its legacy calendar lacks', async () => {
  const table = await writtenBySpark('calendar', 'date', ["DATE '1582-10-10'"], ['c'])
  await spark.sql('INSERT INTO lake.db.calendar VALUES (2, NULL)')
  await spark.sql("CALL lake.system.rewrite_manifests('db.calendar')")
  expect(await spark.sql('SELECT c FROM lake.db.calendar WHERE id = 1')).toEqual([{ c: '1582-10-15' }])
  expect((await readRows(table))[0].c).toBe('1582-10-10')
})

test('Spark cannot filter an earlier snapshot by a column that has since been dropped', async () => {
  const table = await writtenBySpark('dropped', 'int', [7])
  const [{ snapshotId }] = await table.history()
  await spark.sql('ALTER TABLE lake.db.dropped DROP COLUMN c')
  expect(await readIds(table, { snapshotId, where: 'c = 7' })).toEqual([1])
  await expect(
    spark.sql(`SELECT id FROM lake.db.dropped VERSION AS OF ${snapshotId} WHERE c = 7`),
  ).rejects.toThrow("Cannot find field 'c'")
})

test('Spark cannot read a snapshot from before a partition column of floats was widened', async () => {
  const table = await writtenBySpark('widened', 'float', ['1.5F'], ['c'], {
    'read.parquet.vectorization.enabled': 'false',
  })
  const [{ snapshotId }] = await table.history()
  await spark.sql('ALTER TABLE lake.db.widened ALTER COLUMN c TYPE double')
  expect(await readRows(table, { snapshotId })).toEqual([{ id: 1, c: 1.5 }])
  await expect(spark.sql(`SELECT * FROM lake.db.widened VERSION AS OF ${snapshotId}`)).rejects.toThrow(
    'ClassCastException',
  )
})

test('Spark reads a null struct as present if the table is partitioned by its only member', async () => {
  const table = await writtenBySpark(
    'nested',
    { struct: { m: 'int' } },
    ['CAST(NULL AS struct<m int>)'],
    ['c.m'],
  )
  expect(await readRows(table)).toEqual([{ id: 1, c: null }])
  expect(await spark.sql('SELECT * FROM lake.db.nested')).toEqual([{ id: 1, c: { m: null } }])
})
