import { expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, readIds, readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()

/** Runs Python on a new `table`, and gives its snapshots. PyIceberg is the first to open the catalog. */
async function written(name, code) {
  const snapshots = await pyiceberg(
    folder,
    `
    import time
    catalog.create_namespace_if_not_exists("db")
    table = catalog.create_table(args, pa.schema([("id", pa.int32()), ("side", pa.string())]))
    def add(start, end):
        time.sleep(0.005)
        return append(table, [{"id": n, "side": "odd" if n % 2 else "even"} for n in range(start, end)])
    ${code}
    return [{"id": str(each.snapshot_id), "time": each.timestamp_ms} for each in table.snapshots()]`,
    name,
  )
  return { snapshots, table: await (await open()).loadTable(name) }
}

test('we read each snapshot of copy-on-write deletes and overwrites', async () => {
  const { table, snapshots } = await written(
    'db.rewritten',
    `table.update_spec().add_identity("side").commit()
    add(0, 6)
    add(6, 10)
    table.delete("id = 3")
    table.delete("side = 'even'")
    table.overwrite(pa.Table.from_pylist([{"id": 20, "side": "even"}], schema=table.schema().as_arrow()))`,
  )
  const expected = [
    ['append', range(0, 6)],
    ['append', range(0, 10)],
    ['overwrite', [0, 1, 2, 4, 5, 6, 7, 8, 9]],
    ['delete', [1, 5, 7, 9]],
    ['delete', []],
    ['append', [20]],
  ]
  const history = await table.history()
  expect(history.map(({ snapshotId }) => String(snapshotId))).toEqual(snapshots.map(({ id }) => id))
  for (const [index, [operation, ids]] of expected.entries()) {
    const { id: snapshotId, time } = snapshots[index]
    expect(history[index]).toMatchObject({ operation, timestamp: new Date(time) })
    expect(await readIds(table, { snapshotId })).toEqual(ids)
    expect(await table.scan({ snapshotId }).count()).toBe(ids.length)
  }

  const filtered = { snapshotId: snapshots[2].id, where: "side = 'odd' and id < 6" }
  expect(await readIds(table, filtered)).toEqual([1, 5])
  expect(await table.scan(filtered).plan()).toHaveLength(1)
})

test('deleted files stay deleted when we merge the manifests', async () => {
  const { table } = await written(
    'db.merged',
    `table.transaction().set_properties({"commit.manifest.min-count-to-merge": "2"}).commit_transaction()
    add(0, 2)
    add(2, 4)
    table.delete("id < 3")`,
  )
  for (const id of [4, 5, 6]) await table.append([{ id }])
  expect(await readIds(table)).toEqual([3, 4, 5, 6])
  expect(await pyiceberg(folder, 'return ids(catalog.load_table("db.merged").scan())')).toEqual([3, 4, 5, 6])
})

test('we read old snapshots and tags in the schema that they had', async () => {
  const { table, snapshots } = await written(
    'db.evolved',
    `table.manage_snapshots().create_tag(int(add(0, 1)), "first").commit()
    from pyiceberg.types import LongType, StringType
    with table.update_schema() as update:
        update.rename_column("side", "parity").update_column("id", LongType())
    table.update_schema().add_column("side", StringType()).commit()
    append(table, [{"id": 2**40, "parity": "even", "side": "left"}])`,
  )
  expect(await readRows(table, { snapshotId: snapshots[0].id })).toEqual([{ id: 0, side: 'even' }])
  expect(await readRows(table, { ref: 'first' })).toEqual([{ id: 0, side: 'even' }])
  expect(await table.scan({ where: 'id < 5' }).toArray()).toEqual([{ id: 0n, parity: 'even', side: null }])
  expect(await table.scan({ where: "side = 'left'" }).toArray()).toEqual([
    { id: 2n ** 40n, parity: 'even', side: 'left' },
  ])
})

test('a time in the gap left by an expired snapshot is an error, not the older snapshot', async () => {
  const { table, snapshots } = await written('db.expired', 'for n in range(4): add(n, n + 1)')
  const [first, middle, third, last] = snapshots
  const asOf = (time) => readIds(table, { asOf: new Date(time) })
  // This also fills the index, which then has to notice the removal.
  expect(await asOf(middle.time + 1)).toEqual([0, 1])

  await pyiceberg(
    folder,
    'catalog.load_table("db.expired").maintenance.expire_snapshots().by_id(int(args)).commit()',
    middle.id,
  )
  for (const time of [middle.time, third.time - 1]) {
    await expect(asOf(time)).rejects.toMatchObject({ code: 'SNAPSHOT_EXPIRED' })
  }
  await expect(readIds(table, { snapshotId: middle.id })).rejects.toMatchObject({
    code: 'SNAPSHOT_NOT_FOUND',
  })
  await expect(asOf(first.time - 1)).rejects.toMatchObject({ code: 'TIME_BEFORE_FIRST_SNAPSHOT' })
  expect(await asOf(first.time)).toEqual([0])
  expect(await asOf(third.time + 1)).toEqual([0, 1, 2])
  expect((await table.history()).map(({ snapshotId }) => String(snapshotId))).toEqual(
    [first, third, last].map(({ id }) => id),
  )

  await table.append([{ id: 4 }])
  expect(await readIds(table)).toEqual(range(0, 5))
  await expect(asOf(middle.time)).rejects.toMatchObject({ code: 'SNAPSHOT_EXPIRED' })
})
