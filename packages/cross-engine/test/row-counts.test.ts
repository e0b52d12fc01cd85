import { join } from 'node:path'
import { openTable } from 'firnlake'
import { expect, test } from 'vitest'
import { CORPUS, cases, deltaCases } from './support/corpus.js'
import { deltaRs, folderOf } from './support/delta-rs.js'
import { pyiceberg } from './support/pyiceberg.js'
import { sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const catalog = await open()
const countsOf = (entry) => [entry.insertedRows, entry.updatedRows, entry.deletedRows, entry.netRows]

test("PyIceberg's commits have the counts that are certain, and it shows ours", async () => {
  const table = await catalog.createTable('db.by_pyiceberg', { schema: { id: 'int' } })
  await table.append([{ id: 100 }], { message: 'første', author: 'ada' })
  const summary = await pyiceberg(
    folder,
    `
    table = catalog.load_table("db.by_pyiceberg")
    ours = table.current_snapshot().summary.additional_properties
    append(table, [{"id": n} for n in range(10)])
    table.delete("id < 3")
    table.delete("id < 50")
    return ours`,
  )
  expect(summary).toMatchObject({ 'firnlake.message': 'første', 'firnlake.author': 'ada' })
  expect((await table.history()).map(countsOf)).toEqual([
    [1, 0, 0, 1],
    [10, 0, 0, 10],
    [null, null, null, -3],
    [0, 0, 7, -7],
  ])
})

test('a snapshot whose parent PyIceberg expired is not taken for the first', async () => {
  const table = await catalog.createTable('db.expired', { schema: { id: 'int' } })
  const [first, second] = [await table.append([{ id: 1 }, { id: 2 }]), await table.append([{ id: 3 }])]
  await pyiceberg(
    folder,
    `catalog.load_table("db.expired").maintenance.expire_snapshots().by_id(${first.snapshotId}).commit()`,
  )
  expect(await table.history()).toMatchObject([{ parentId: null, insertedRows: 1 }])
  for (const call of [
    () => table.revert(second.snapshotId),
    () => table.diff({ commit: second.snapshotId }).toArray(),
  ])
    await expect(call()).rejects.toMatchObject({ code: 'SNAPSHOT_EXPIRED' })
})

test("delta-rs's commits have their counts, and it shows our message", async () => {
  const table = await catalog.createTable('db.by_delta_rs', {
    format: 'delta',
    schema: { id: 'long', part: 'long' },
    partitionBy: ['part'],
  })
  await table.append([{ id: 100, part: 2 }], { message: 'first', author: 'ada' })
  const info = await deltaRs(
    await folderOf(table),
    `
    from deltalake import CommitProperties
    ours = DeltaTable(folder).history(1)[0]
    data = lambda ids: pa.table({"id": list(ids), "part": [n % 2 for n in ids]})
    write(folder, data(range(20)), mode="append", commit_properties=CommitProperties(custom_metadata={"userMetadata": "load", "userName": "bo"}))
    DeltaTable(folder).delete("id < 3")
    DeltaTable(folder).update({"id": "id + 1000"}, predicate="id in (4, 5)")
    DeltaTable(folder).merge(data([6, 7, 8, 50]), "s.id = t.id", "s", "t").when_matched_delete("s.id = 6").when_matched_update_all().when_not_matched_insert_all().execute()
    DeltaTable(folder).optimize.z_order(["id"])
    DeltaTable(folder).delete("part = 1")
    write(folder, data([10]), mode="overwrite", predicate="id >= 10 and id < 15")
    write(folder, data([1, 2]), mode="overwrite")
    DeltaTable(folder).restore(8)
    return ours`,
  )
  expect(info).toMatchObject({ userMetadata: 'first', userName: 'ada' })
  const history = (await table.history()).slice(2)
  expect(history[0]).toMatchObject({ message: 'load', author: 'bo' })
  expect(history.map(countsOf)).toEqual([
    [20, 0, 0, 20],
    [0, 0, 3, -3],
    [0, 2, 0, 0],
    [1, 2, 1, 0],
    [0, 0, 0, 0],
    [0, 0, 9, -9],
    [null, 0, null, -2],
    [2, 0, 7, -5],
    [7, 0, 2, 5],
  ])
})

test.each([...cases, ...deltaCases])('the counts in $format $name agree with its rows', async (each) => {
  const { path, metadata = '', recordedLocation, extraLocations = {} } = each
  const home = join(CORPUS, path)
  const extras = Object.entries(extraLocations).map(([from, to]) => [from, join(home, to)])
  const relocate = recordedLocation && { [recordedLocation]: home, ...Object.fromEntries(extras) }
  const table = await openTable(join(home, metadata), { relocate })
  for (const entry of await table.history()) {
    const { snapshotId, parentId, version, insertedRows, updatedRows, deletedRows, netRows } = entry
    const [from, to] =
      version === undefined ? [parentId, snapshotId] : [version > 0 ? version - 1 : null, version]
    // Some tables have lost the files or the log entries of their early commits.
    const changes = await table
      .changes({ from, to })
      .toArray()
      .catch(() => undefined)
    if (!changes) continue
    const inserts = changes.filter(({ type }) => type === 'insert').length
    const deletes = changes.length - inserts
    const what = `${entry.operation} ${to}: ${countsOf(entry)}`
    expect([null, inserts - deletes], what).toContain(netRows)
    // A row that was written again as it was is no change, but its writer may have counted it.
    if (updatedRows === null) continue
    expect((insertedRows ?? Infinity) + updatedRows, what).toBeGreaterThanOrEqual(inserts)
    expect((deletedRows ?? Infinity) + updatedRows, what).toBeGreaterThanOrEqual(deletes)
  }
})
