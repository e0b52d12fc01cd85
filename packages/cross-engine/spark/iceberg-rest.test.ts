import { expect, test } from 'vitest'
import { filesIn, readIds } from '../test/support/warehouse.js'
import { sparkWarehouse } from './support/spark.js'

const { catalog, folder, spark } = await sparkWarehouse()
await spark.set({
  'spark.sql.catalog.lake.rest-page-size': '1',
  'spark.sql.catalog.lake.snapshot-loading-mode': 'refs',
})

test('Spark creates, replaces, lists page by page, renames, registers and purges', async () => {
  await spark.sql(
    'CREATE NAMESPACE lake.staging',
    "CREATE TABLE lake.staging.a TBLPROPERTIES ('uuid' = 'ignored') AS SELECT 'one' AS id, DATE'2024-03-10' AS at",
    "CREATE OR REPLACE TABLE lake.staging.a TBLPROPERTIES ('format-version' = '3') AS SELECT 1 AS id, localtimestamp() AS at",
    'CREATE TABLE lake.staging.b (id int)',
    'ALTER TABLE lake.staging.b RENAME TO staging.`b+c d`',
  )
  const listed = await spark.sql('SHOW TABLES IN lake.staging')
  expect(listed.map(({ tableName }) => tableName)).toEqual(['a', 'b+c d'])
  expect(await spark.sql('DROP VIEW IF EXISTS lake.staging.v', 'SHOW VIEWS IN lake.staging')).toEqual([])

  const { metadataLocation } = await (await catalog.loadTable('staging.a')).describe()
  await spark.sql(
    'DROP TABLE lake.staging.a',
    `CALL lake.system.register_table('staging.c', '${metadataLocation}')`,
  )
  expect(await readIds(await catalog.loadTable('staging.c'))).toEqual([1])
  await spark.sql('DROP TABLE lake.staging.c PURGE')
  expect(filesIn(folder).filter((path) => /staging.*\.parquet$/.test(path))).toEqual([])
})

test("Spark's changes to a definition, its refs and its procedures all land", async () => {
  const alter = (...changes) => changes.map((change) => `ALTER TABLE lake.db.t ${change}`)
  await spark.sql(
    'CREATE TABLE lake.db.t (id int NOT NULL, ts timestamp) PARTITIONED BY (day(ts))',
    'INSERT INTO lake.db.t VALUES (1, now())',
    ...alter(
      'ADD PARTITION FIELD hour(ts)',
      'WRITE ORDERED BY id',
      'SET IDENTIFIER FIELDS id',
      'ADD COLUMN x float',
    ),
    ...alter('CREATE BRANCH b RETAIN 7 DAYS WITH SNAPSHOT RETENTION 2 SNAPSHOTS', 'CREATE TAG g'),
    'INSERT INTO lake.db.t.branch_b VALUES (2, now(), 1)',
    "CALL lake.system.fast_forward('db.t', 'main', 'b')",
    ...alter('DROP BRANCH b', 'DROP TAG g'),
    "CALL lake.system.rewrite_data_files(table => 'db.t', options => map('rewrite-all', 'true'))",
    'INSERT INTO lake.db.t (id) VALUES (3)',
    "CALL lake.system.compute_table_stats('db.t')",
    "CALL lake.system.compute_partition_stats('db.t')",
    "CALL lake.system.expire_snapshots(table => 'db.t', older_than => TIMESTAMP'2100-01-01', clean_expired_metadata => true)",
  )
  const table = await catalog.loadTable('db.t')
  await table.append([{ id: 4 }])
  expect(await table.verify()).toMatchObject({ ok: true })
  expect(await spark.sql('SELECT id FROM lake.db.t ORDER BY id')).toEqual([1, 2, 3, 4].map((id) => ({ id })))
  const counts = await spark.python(`iceberg = jvm.org.apache.iceberg
table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, 'lake.db.t')
parts = [table.specs(), table.schemas(), table.statisticsFiles(), table.partitionStatisticsFiles()]
return [str(len(each)) for each in parts]`)
  expect(counts).toEqual(['1', '1', '1', '1'])
})
