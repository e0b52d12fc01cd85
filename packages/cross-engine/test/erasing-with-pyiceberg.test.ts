import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, readIds, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const EACH_SNAPSHOT = `
    def each_snapshot(name):
        table = catalog.load_table(name)
        return [ids(table.scan(snapshot_id=each.snapshot_id)) for each in table.snapshots()]`

test('PyIceberg reads every snapshot after an erasure, in each format version', async () => {
  const catalog = await open({ durable: false })
  for (const version of ['1', '2', '3']) {
    const table = await catalog.createTable(`db.v${version}`, {
      schema: { id: 'int', part: 'int' },
      partitionBy: ['part'],
      properties: { 'format-version': version, 'write.delete.mode': 'merge-on-read' },
    })
    await table.append(range(0, 6).map((id) => ({ id, part: id % 2 })))
    await table.delete('id IN (1, 4)')
    await table.widenColumn('id', 'long')
    await table.append([{ id: 6, part: 2 }])
    await table.erase('id IN (0, 1, 6)')
  }
  const seen = await pyiceberg(
    folder,
    `${EACH_SNAPSHOT}\n    return [each_snapshot(f"db.v{v}") for v in (1, 2, 3)]`,
  )
  const rest = [2, 3, 5]
  expect(seen.map((all) => all.map((ids) => ids.map(Number)))).toEqual(
    Array(3).fill([[2, 3, 4, 5], rest, rest, rest]),
  )
})

test("an erasure reaches the files of PyIceberg's table, also those of snapshots that it expired", async () => {
  const email = 'zelda@hyrule.example'
  await pyiceberg(
    folder,
    `
    import pyarrow as pa
    catalog.create_namespace_if_not_exists("py")
    table = catalog.create_table("py.t", pa.schema([("id", pa.int32()), ("email", pa.string())]))
    first = append(table, [{"id": id, "email": args if id == 2 else "other"} for id in (1, 2, 3, 4)])
    table.delete("id = 1")
    table.delete("id = 3")
    table.maintenance.expire_snapshots().by_id(int(first)).commit()`,
    email,
  )
  const table = await (await open({ durable: false })).loadTable('py.t')
  expect(await table.erase(`email = '${email}'`)).toMatchObject({ currentRows: 1, keptFiles: [] })
  expect(await tracesOf(email, folder)).toEqual([])
  const seen = await pyiceberg(
    folder,
    `${EACH_SNAPSHOT}\n    append(catalog.load_table("py.t"), [{"id": 5, "email": "new"}])\n    return each_snapshot("py.t")`,
  )
  expect(seen).toEqual([[3, 4], [4], [4], [4, 5]])
  expect(await readIds(table)).toEqual([4, 5])
})
