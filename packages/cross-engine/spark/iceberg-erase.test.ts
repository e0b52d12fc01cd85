import { hostedCatalog, isCommit } from '@firnlake/testkit/fixtures/hosted-catalog'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { expect, onTestFinished, test } from 'vitest'
import { readRows } from '../test/support/warehouse.js'
import { lakeAt, sparkSession, sparkWarehouse } from './support/spark.js'

const { folder, catalog, server, spark } = await sparkWarehouse()

/** Spark's own table, in which the rows 2 and 5 have that address. */
function sparksTable(name, email, version, mode, partitioning = '') {
  return spark.sql(
    `CREATE TABLE lake.${name} (id INT, email STRING, visits INT) USING iceberg ${partitioning} TBLPROPERTIES (
      'format-version' = '${version}', 'write.delete.mode' = '${mode}', 'write.update.mode' = '${mode}',
      'write.summary.partition-limit' = '10')`,
    `INSERT INTO lake.${name} SELECT /*+ COALESCE(1) */ id, IF(id % 3 = 2, '${email}', concat('user', id % 3)), 0 FROM range(1, 8)`,
  )
}

test.each([
  [1, 'copy-on-write', 'PARTITIONED BY (email)'],
  [2, 'merge-on-read', ''],
  [3, 'merge-on-read', ''],
  [3, 'merge-on-read', 'PARTITIONED BY (email)'],
])(
  'Spark reads each snapshot of its table after an erasure, and goes on (v%i, %s, %s)',
  async (version, mode, partitioning) => {
    const name = `db.v${version}_${partitioning.length}`
    const email = `z${version}${partitioning.length}@hyrule.example`
    await sparksTable(name, email, version, mode, partitioning)
    await spark.sql(
      `DELETE FROM lake.${name} WHERE id IN (4, 5)`,
      `UPDATE lake.${name} SET visits = 1 WHERE id <= 3`,
      `ALTER TABLE lake.${name} CREATE BRANCH old`,
      `CALL lake.system.compute_table_stats('${name}')`,
      `CALL lake.system.rewrite_data_files(table => '${name}', options => map('rewrite-all', 'true'))`,
      `DELETE FROM lake.${name} WHERE id = 7`,
    )
    const table = await catalog.loadTable(name)
    const ids = (await table.history()).map(({ snapshotId }) => snapshotId)
    const columns = version === 3 ? '*, _row_id, _last_updated_sequence_number' : '*'
    const read = async (where) => {
      const all = []
      for (const id of ids)
        all.push(
          await spark.sql(
            `SELECT ${columns} FROM lake.${name} VERSION AS OF ${id} WHERE ${where} ORDER BY id`,
          ),
        )
      return all
    }
    const expected = await read(`email != '${email}'`)

    expect(await table.erase(`email = '${email}'`)).toMatchObject({ currentRows: 1, keptFiles: [] })
    expect(await tracesOf(email, folder)).toEqual([])
    expect(await read('true')).toEqual(expected)
    expect(await table.verify({ deep: true })).toMatchObject({ problems: [] })
    await spark.sql(
      `DELETE FROM lake.${name} WHERE id = 3`,
      `CALL lake.system.expire_snapshots(table => '${name}', older_than => TIMESTAMP '2100-01-01')`,
    )
    expect((await readRows(table)).map(({ id }) => id)).toEqual([1, 6])
    expect(await table.verify({ deep: true })).toMatchObject({ problems: [] })
  },
)

test('a delete that Spark planned before an erasure is never lost in silence', async () => {
  await sparksTable('db.racing', 'zr@hyrule.example', 2, 'merge-on-read')
  const table = await catalog.loadTable('db.racing')
  const host = await hostedCatalog(server.url)
  host.intercept = async (request) => {
    if (!isCommit(request)) return
    host.intercept = undefined
    await table.erase('id = 2')
  }
  const slow = sparkSession()
  onTestFinished(slow.close)
  await slow.set(lakeAt(host.url))
  await expect(slow.sql('DELETE FROM lake.db.racing WHERE id = 4')).rejects.toThrow('missing data files')
  expect((await readRows(table)).map(({ id }) => id)).toEqual([1, 3, 4, 5, 6, 7])
})

test('a column of the table that Spark put in place of another matches no row from before', async () => {
  await sparksTable('db.replaced', 'replaced@hyrule.example', 2, 'copy-on-write')
  const table = await catalog.loadTable('db.replaced')
  const [{ snapshotId }] = await table.history()
  await spark.sql(
    'REPLACE TABLE lake.db.replaced USING iceberg AS SELECT 9 AS id, CAST(NULL AS BOOLEAN) AS consent',
  )
  expect(await table.erase('consent IS NULL')).toMatchObject({ currentRows: 1, pastRows: 0 })
  expect(await table.scan({ snapshotId }).count()).toBe(7)
})
