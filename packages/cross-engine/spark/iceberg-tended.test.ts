import { expect, onTestFinished, test } from 'vitest'
import { MINUTE_MS, rowsAfter, tendedTable, WRITES_MEMBER } from '../test/support/tended-table.js'
import { range, readRows } from '../test/support/warehouse.js'
import { lakeAt, sparkSession, sparkWarehouse } from './support/spark.js'

const { folder, server, spark } = await sparkWarehouse()

const timestamp = (ms) => `TIMESTAMP '${new Date(ms).toISOString()}'`

/** A session that goes on with the snapshots that it has loaded, as a long query does. */
async function slowSession() {
  const session = sparkSession()
  onTestFinished(session.close)
  await session.set({
    ...lakeAt(server.url),
    'spark.sql.catalog.lake.cache-enabled': 'true',
    'spark.sql.catalog.lake.cache.expiration-interval-ms': '-1',
  })
  return session
}

test('Spark reads a table, and each snapshot that it keeps, while a writer tends it', async () => {
  const { table, times, skip, writeUntil, writeDuring } = await tendedTable(folder, 'db.read')
  const slow = await slowSession()
  await slow.sql('SELECT count(*) FROM lake.db.read')
  const [loaded, inThinned] = [await table.history(), times.length - 20]
  skip(10 * MINUTE_MS)
  await writeUntil('thin')
  const kept = await table.history()
  const thinned = loaded.filter(({ snapshotId }) => !kept.some((each) => each.snapshotId === snapshotId))

  async function expectToRead(session, snapshots) {
    for (const { snapshotId, summary } of snapshots) {
      const reading = session.sql(`SELECT * FROM lake.db.read VERSION AS OF ${snapshotId} ORDER BY id`)
      expect(await writeDuring(reading)).toEqual(rowsAfter(summary[WRITES_MEMBER]))
    }
  }
  await expectToRead(slow, [thinned[0], thinned.at(-10)])
  await expectToRead(spark, kept)
  expect(kept.some(({ summary }) => summary['total-position-deletes'] > 0)).toBe(true)

  const asOf = (write) => `SELECT * FROM lake.db.read TIMESTAMP AS OF ${timestamp(times[write])} ORDER BY id`
  await expect(spark.sql(asOf(inThinned))).rejects.toThrow('Cannot find a snapshot older than')
  expect(await spark.sql(asOf(times.length - 1))).toEqual(rowsAfter(times.length - 1))
  // Even a snapshot that is kept has left the log, if a gap follows it.
  await expect(spark.sql(asOf(kept[0].summary[WRITES_MEMBER]))).rejects.toThrow(
    'Cannot find a snapshot older than',
  )
})

test('a change in Spark that outlasts the recent snapshots fails, unless the table keeps more', async () => {
  const { table, skip, write } = await tendedTable(folder, 'db.long')
  async function mergeSlowly() {
    const slow = await slowSession()
    await slow.sql('SELECT count(*) FROM lake.db.long')
    for (const _ of range(0, 60)) await write()
    skip(11 * MINUTE_MS)
    for (const _ of range(0, 150)) await write()
    await slow.sql(`MERGE INTO lake.db.long t USING (SELECT -1 AS id, 0 AS value) s ON t.id = s.id AND t.id < 0
      WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`)
  }
  await expect(mergeSlowly()).rejects.toThrow('Cannot determine history between starting snapshot')
  expect(await readRows(table, { where: 'id < 0' })).toEqual([])
  await table.updateProperties({ set: { 'history.expire.min-snapshots-to-keep': '300' } })
  await mergeSlowly()
  expect(await readRows(table, { where: 'id < 0' })).toEqual([{ id: -1, value: 0 }])
})

test('Spark writes beside a writer, and its clean-up leaves a thinned table right', async () => {
  const { table, writer, times, skip, writeDuring } = await tendedTable(folder, 'db.shared')
  const [written, startMs] = [times.length - 1, times[1]]
  skip(Infinity)
  // An append must land at the first call. A delete may meet a compaction of its file.
  async function change() {
    for (const id of [-1, -2, -3])
      await spark.sql(`INSERT INTO lake.db.shared VALUES (${id}, 0), (${id - 10}, 0)`)
    for (let tries = 1; ; tries++) {
      try {
        return await spark.sql('DELETE FROM lake.db.shared WHERE id < -10')
      } catch (error) {
        if (tries === 10 || !/ValidationException|CommitFailedException/.test(error.message)) throw error
      }
    }
  }
  await writeDuring(change())
  await writer.close()
  const expected = [...[-3, -2, -1].map((id) => ({ id, value: 0 })), ...rowsAfter(times.length - 1)]
  expect(await spark.sql('SELECT * FROM lake.db.shared ORDER BY id')).toEqual(expected)

  const before = await table.history()
  // Spark otherwise takes no orphan that is less than a day old.
  await spark.set({ 'spark.sql.legacy.setCommandRejectsSparkCoreConfs': 'false', 'spark.testing': 'true' })
  const [, [orphans]] = [
    await spark.sql(`CALL lake.system.expire_snapshots('db.shared', ${timestamp(startMs + MINUTE_MS)})`),
    await spark.sql(`CALL lake.system.remove_orphan_files('db.shared', ${timestamp(Date.now())})`),
  ]
  const after = await table.history()
  // The files of the snapshots that were thinned last are orphans to Spark.
  expect([after.length < before.length, orphans !== undefined]).toEqual([true, true])
  expect((await table.verify({ deep: true })).problems).toEqual([])
  expect(await readRows(table)).toEqual(expected)
  for (const { snapshotId, summary } of after.filter(({ summary }) => summary[WRITES_MEMBER] <= written))
    expect(await readRows(table, { snapshotId })).toEqual(rowsAfter(summary[WRITES_MEMBER]))

  const outcomes = new Set()
  for (const write of range(1, written + 1)) {
    const rows = await readRows(table, { asOf: new Date(times[write]) }).catch(({ code }) => code)
    if (Array.isArray(rows)) expect(rows).toEqual(rowsAfter(write))
    outcomes.add(Array.isArray(rows) ? 'rows' : rows)
  }
  expect(outcomes).toEqual(new Set(['TIME_BEFORE_FIRST_SNAPSHOT', 'SNAPSHOT_EXPIRED', 'rows']))

  // The oldest snapshot lies beyond every thinned stretch.
  await table.rollbackToSnapshot(after[0].snapshotId)
  expect(await spark.sql('SELECT * FROM lake.db.shared ORDER BY id')).toEqual(
    rowsAfter(after[0].summary[WRITES_MEMBER]),
  )
})
