import { join } from 'node:path'
import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import { EVOLVING_FORMATS, inFormat } from '@firnlake/testkit/fixtures/formats'
import { LAYOUTS } from '@firnlake/testkit/fixtures/rivals'
import { exactRowsOf } from '@firnlake/testkit/fixtures/rows'
import { sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { sqlWarehouse } from '@firnlake/testkit/fixtures/sql'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const ALL = 'SELECT * FROM db.t ORDER BY id'

sampled(test, { oneIn: 3 }).each(LAYOUTS)('deleted rows stay deleted under %s', async (_, properties) => {
  const sql = await sqlWarehouse()
  const table = await sql.catalog.createTable(
    'db.t',
    inFormat({ schema: { id: 'int', part: 'int' }, partitionBy: ['part'], properties }),
  )
  await table.append(Array.from({ length: 30 }, (_, id) => ({ id, part: id % 3 })))
  await table.delete('id % 4 = 0')
  await table.update({ set: { part: 7 }, where: 'id IN (1, 29)' })
  expect(await sql.rows(ALL)).toEqual(await exactRowsOf(table))
  expect(await sql.column('SELECT count(*) FROM db.t')).toEqual([22n])
  expect(await sql.column('SELECT id FROM db.t WHERE id > 26 ORDER BY 1')).toEqual([27, 29])
})

test('equality deletes reach only older rows, also once their column is dropped', async () => {
  const { table, core, ...warehouse } = await sharedTable({ id: 'int', x: 'int' })
  const { column } = await sqlWarehouse(warehouse)
  await table.append([1, 2, null].map((x, id) => ({ id, x })))
  await commitForeign(core, { equality: [{ x: 1 }], data: [{ id: 3, x: 1 }] })
  expect(await column('SELECT id FROM db.t WHERE x = 1')).toEqual([3])
  await table.dropColumn('x')
  expect(await column(ALL)).toEqual([1, 2, 3])
})

describe.each(EVOLVING_FORMATS)('%s', (_, properties) => {
  test('columns go by their ids, when swapped, dropped and added again, or widened', async () => {
    const schema = {
      id: 'int',
      a: 'string',
      b: 'string',
      c: 'int',
      f: 'float',
      s: { struct: { x: 'int', y: 'int' } },
    }
    const { table, ...warehouse } = await sharedTable(schema, { properties })
    const { rows, column } = await sqlWarehouse(warehouse)
    await table.append({ id: 1, a: 'a', b: 'b', c: 3, f: 0.1, s: { x: 1, y: 2 } })
    for (const [from, to] of [
      ['a', 'z'],
      ['b', 'a'],
      ['z', 'b'],
    ])
      await table.renameColumn(from, to)
    await table.dropColumn('c')
    await table.addColumn('c', 'int')
    await table.widenColumn('f', 'double')
    const row = { id: 1, b: 'a', a: 'b', c: null, f: Math.fround(0.1) }
    expect(await rows(ALL)).toEqual([{ ...row, s: { x: 1, y: 2 } }])
    expect(await column("SELECT id FROM db.t WHERE a = 'b' AND c IS NULL AND f > 0.1")).toEqual([1])

    await table.dropColumn('s.x')
    await table.renameColumn('s.y', 'x')
    await table.addColumn('s.y', 'int')
    await table.append({ id: 2, s: { x: 1 } })
    expect(await rows(ALL)).toEqual(await exactRowsOf(table))
    expect(await column('SELECT id FROM db.t WHERE s.x = 2 AND s.y IS NULL')).toEqual([1])
  })

  test("no folder's or column's name is taken for DuckDB's own", async () => {
    for (const folder of ['id=9', "it's [a]*"]) {
      const { catalog, rows } = await sqlWarehouse(await openTestCatalog(join(tempFolder(), folder)))
      const extra = folder === 'id=9' ? 'data' : 'file_row_number'
      const table = await catalog.createTable(
        'db.t',
        inFormat({ schema: { id: 'int', [extra]: 'int' }, properties }),
      )
      await table.append({ id: 1, [extra]: 5 })
      expect(await rows(ALL)).toEqual([{ id: 1, [extra]: 5 }])
    }
  })
})

test('old rows have the default of a column that was added later', async () => {
  const { table, ...warehouse } = await sharedTable(
    { id: 'int', s: { struct: { a: 'int' } } },
    { version: 3 },
  )
  const { rows, column } = await sqlWarehouse(warehouse)
  await table.append({ id: 1, s: { a: 1 } })
  const defaults = {
    string: "it's",
    'decimal(9,2)': '1.50',
    date: '1969-12-31',
    timestamptz: '2024-01-01T00:00:00.000001Z',
    binary: new Uint8Array([0, 255]),
    timestamp_ns: '2024-01-01T00:00:00.000000001',
  }
  for (const [index, [type, value]] of Object.entries(defaults).entries())
    await table.addColumn(`c${index}`, type, { default: value })
  await table.append({ id: 2, c0: null })
  expect(await rows(ALL)).toEqual(await exactRowsOf(table))
  expect(await column('SELECT id FROM db.t WHERE c0 = ?', ["it's"])).toEqual([1])
  await table.addColumn('s.b', 'int', { default: 4 })
  expect(await column('SELECT s.b FROM db.t ORDER BY id')).toEqual([4, null])
})

test('columns that differ only in letter case are told apart', async () => {
  const { table, ...warehouse } = await sharedTable({ id: 'int', ID: 'string' })
  const { rows } = await sqlWarehouse(warehouse)
  await table.append([{ id: 1, ID: 'one' }])
  expect(await rows(ALL)).toEqual([{ id: 1, ID: 'one' }])
  expect(await rows("SELECT t.ID FROM db.t WHERE ID = 'one' AND id = 1")).toEqual([{ ID: 'one' }])
})
