import { SqlCatalog } from '@firnlake/catalog/sql/sql-catalog'
import { openSqliteParts } from '@firnlake/catalog/sqlite/open-sqlite-catalog'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { watchedStorage } from '@firnlake/testkit/faults/watched-storage'
import { append, connect, query } from '@firnlake/testkit/fixtures/core-catalog'
import { expect, test } from 'vitest'

/** All the work of one scan, from opening the catalog to the last row. */
async function measure(folder, version) {
  const work = { bytes: 0, statements: [], rowsReturned: 0 }
  const bound = []
  const storage = watchedStorage()
  const { read } = storage
  storage.read = async (...values) => {
    const bytes = await read(...values)
    work.bytes += bytes.length
    return bytes
  }
  const counted = (sql) => {
    const count =
      (method) =>
      async (text, ...values) => {
        work.statements.push(text)
        bound.push([text, values])
        const result = await sql[method](text, ...values)
        work.rowsReturned += result.length ?? 0
        return result
      }
    return { all: count('all'), run: count('run') }
  }
  const wrapDatabase = (database) => ({
    read: (body) => database.read((sql) => body(counted(sql))),
    write: (body, options) => database.write((sql) => body(counted(sql)), options),
    close: () => database.close(),
  })

  const parts = await openSqliteParts(folder, { storage })
  const catalog = catalogOn(new SqlCatalog({ ...parts, database: wrapDatabase(parts.database) }))
  const rows = await (await catalog.loadTable('db.t')).scan(version).toArray()
  await catalog.close()
  return {
    ids: rows.map(({ id }) => id).sort(),
    work: {
      ...work,
      calls: storage.calls.map(({ method }) => method).sort(),
      read: storage.targets('read').sort(),
    },
    plans: bound.flatMap(([text, values]) => query(folder, `EXPLAIN QUERY PLAN ${text}`, ...values)),
  }
}

test('time travel does the same work at 10 snapshots as at 1,000, all of it by index searches', async () => {
  const { catalog: core, folder } = await connect()
  const table = await catalogOn(core).createTable('db.t', { schema: { id: 'int' } })
  for (let id = 0; id < 10; id++) await table.append([{ id }])
  const [{ snapshotId, timestamp }, head] = (await table.history()).slice(2)
  // The time lies between two log entries, so the search for an expired gap is counted too.
  const versions = { id: { snapshotId }, time: { asOf: timestamp.getTime() + 1 }, main: { ref: 'main' } }

  // With main on the same snapshot each time, only the length of the history differs. It is another than the one
  // travelled to, since the head comes with the table.
  const measureAll = async () => {
    await table.rollbackToSnapshot(head.snapshotId)
    const measured = {}
    for (const [by, version] of Object.entries(versions)) measured[by] = await measure(folder, version)
    return measured
  }
  const short = await measureAll()
  for (let count = 10; count < 1000; count++) await append(core, `filler${count}`)
  const long = await measureAll()
  expect(await table.history()).toHaveLength(1000)

  for (const by of Object.keys(versions)) {
    const { ids, work, plans } = long[by]
    expect(ids, by).toEqual(by === 'main' ? [0, 1, 2, 3] : [0, 1, 2])
    expect(work, by).toEqual(short[by].work)
    expect(work.bytes, by).toBeGreaterThan(0)
    expect(
      work.read.filter((file) => file.endsWith('.json')),
      by,
    ).toEqual([])
    const steps = plans.map(({ detail }) => detail).filter((step) => !/^CORRELATED|^SCALAR/.test(step))
    expect(steps, by).toContainEqual(
      expect.stringMatching(/firnlake_snapshots.* \(index_id=\? AND snapshot_id=\?\)/),
    )
    expect(
      steps.filter((step) => !/^SEARCH \w+ USING (COVERING INDEX|INDEX|(INTEGER )?PRIMARY KEY)/.test(step)),
      by,
    ).toEqual([])
  }
  // A search by the table's id alone would pass for an index search, and still visit the whole log.
  const logSteps = long.time.plans
    .map(({ detail }) => detail)
    .filter((step) => step.includes('firnlake_snapshot_log'))
  expect(logSteps).toContainEqual(expect.stringContaining('(index_id=? AND timestamp_ms<?)'))
  expect(logSteps).toContainEqual(expect.stringContaining('(index_id=? AND position=?)'))
})
