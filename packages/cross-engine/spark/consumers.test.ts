import { expect, test } from 'vitest'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { catalog, spark } = await sparkWarehouse()
const schema = { id: 'int', v: 'int' }

/** Applies and acknowledges the commits that the consumer has yet to read, or else its first. */
async function sync(table, mirror) {
  let left = (await table.consumers())[0]?.unreadCommits ?? 1
  for await (const commit of table.consume('mirror')) {
    await mirror.applyChanges(commit, { on: ['id'] })
    await commit.ack()
    if (--left === 0) break
  }
  const rows = (await mirror.scan().toArray()).sort((a, b) => a.id - b.id)
  return rows.map(({ id, v }) => `${id}:${v}`)
}

/** A table whose consumer has read `1:0` and `2:0`, and has yet to read commits of both engines. */
async function lagging(format, nameOf, properties = {}) {
  const table = await catalog.createTable(`db.${format}`, { format, schema, properties })
  const mirror = await catalog.createTable(`db.${format}_mirror`, { schema })
  const name = await nameOf(table)
  await table.append(
    [
      { id: 1, v: 0 },
      { id: 2, v: 0 },
    ],
    { txn: { appId: 'gone', version: 1 } },
  )
  await table.dropTxnApplication('gone')
  await sync(table, mirror)
  await table.delete('id = 1')
  await spark.sql(
    `INSERT INTO ${name} VALUES (3, 0), (4, 0)`,
    `UPDATE ${name} SET v = 1 WHERE id = 2`,
    `DELETE FROM ${name} WHERE id = 3`,
  )
  return { table, mirror, name }
}

test("Spark's expiry of everything up to now leaves a lagging consumer its net changes", async () => {
  const { table, mirror, name } = await lagging('iceberg', () => 'lake.db.iceberg', {
    'history.expire.max-ref-age-ms': '1',
  })
  const now = new Date(Date.now() + 1000).toISOString()
  await spark.sql(
    `CALL lake.system.rewrite_data_files(table => 'db.iceberg', options => map('rewrite-all', 'true'))`,
    `CALL lake.system.expire_snapshots(table => 'db.iceberg', older_than => TIMESTAMP '${now}')`,
  )
  expect(await table.history()).toHaveLength(2)
  expect(await table.consumers()).toMatchObject([{ unreadCommits: 1, isExpired: false }])
  expect(await table.txnApplications()).toEqual([])
  expect(await sync(table, mirror)).toEqual(['2:1', '4:0'])

  const [{ snapshotId }] = await table.consumers()
  await spark.sql(`DELETE FROM ${name} WHERE id = 2`)
  expect(await sync(table, mirror)).toEqual(['4:0'])
  await spark.sql(`CALL lake.system.rollback_to_snapshot('db.iceberg', ${snapshotId})`)
  expect(await sync(table, mirror)).toEqual(['2:1', '4:0'])
})

test("Spark's default VACUUM, its checkpoints and its RESTORE leave a lagging consumer its changes", async () => {
  const { mirror, name } = await lagging('delta', deltaName, {
    'delta.checkpointInterval': '2',
    'delta.setTransactionRetentionDuration': 'interval 30 days',
  })
  await spark.sql(`OPTIMIZE ${name}`, `VACUUM ${name}`)
  // A new handle loads the table from Spark's checkpoint.
  await catalog.dropTable('db.delta')
  const reloaded = await catalog.registerTable('db.again', name.slice('delta.`'.length, -1))
  expect(await reloaded.consumers()).toMatchObject([{ unreadCommits: 4, isExpired: false }])
  expect(await reloaded.txnApplications()).toEqual([])
  expect(await sync(reloaded, mirror)).toEqual(['2:1', '4:0'])

  await spark.sql(`RESTORE TABLE ${name} TO VERSION AS OF 1`)
  expect(await sync(reloaded, mirror)).toEqual(['1:0', '2:0'])
})
