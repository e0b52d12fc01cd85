import { join } from 'node:path'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { readIds, sharedWarehouse } from './support/warehouse.js'

function layoutOf(folder) {
  const database = new (sqliteDriver())(join(folder, 'catalog.db'), { fileMustExist: true })
  try {
    return {
      journalMode: database.pragma('journal_mode', { simple: true }),
      tables: database
        .prepare("SELECT name, sql FROM sqlite_master WHERE tbl_name GLOB 'iceberg_*' ORDER BY name")
        .all(),
      columns: database.pragma('table_info(iceberg_tables)').map(({ name }) => name),
    }
  } finally {
    database.close()
  }
}

// PyIceberg before 0.12 made no column `iceberg_type`, and by default Iceberg Java makes none.
describe.each(['with', 'without'])('a catalog file that PyIceberg created, %s iceberg_type', (layout) => {
  const { folder, open } = sharedWarehouse()

  test('keeps its tables and journal mode through our writes', async () => {
    await pyiceberg(
      folder,
      `
      catalog.create_namespace("db")
      if args == "without":
          with catalog.engine.begin() as database:
              database.exec_driver_sql("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")`,
      layout,
    )
    const before = layoutOf(folder)
    expect(before.journalMode).toBe('delete')
    expect(before.columns.includes('iceberg_type')).toBe(layout === 'with')

    const catalog = await open()
    await (await catalog.createTable('db.ours', { schema: { id: 'int' } })).append([{ id: 1 }])
    await catalog.renameTable('db.ours', 'db.renamed')
    expect(layoutOf(folder)).toEqual(before)
    expect(await pyiceberg(folder, 'return ids(catalog.load_table("db.renamed").scan())')).toEqual([1])
  })
})

describe.each(['firnlake', 'PyIceberg'])('in a catalog file that %s created', (creator) => {
  const { folder, open } = sharedWarehouse()
  async function opened() {
    if (creator === 'PyIceberg') await pyiceberg(folder, 'pass')
    return open()
  }

  test('each engine sees the namespaces, renames and drops of the other', async () => {
    const catalog = await opened()
    await catalog.createNamespace('ours', { properties: { owner: 'zoë' } })
    await catalog.createNamespace('ours.inner')
    await catalog.createNamespace('brief')
    await catalog.dropNamespace('brief')
    for (const [id, name] of ['a', 'b', 'c', 'd', 'inner.e'].entries()) {
      await (await catalog.createTable(`ours.${name}`, { schema: { id: 'int' } })).append([{ id }])
    }
    await catalog.renameTable('ours.a', 'ours.moved')
    await catalog.dropTable('ours.b')
    const replaced = await catalog.loadTable('ours.d')

    const seen = await pyiceberg(
      folder,
      `
      names = lambda found: sorted(".".join(each) for each in found)
      seen = {
          "namespaces": names(catalog.list_namespaces()),
          "inner": names(catalog.list_namespaces("ours")),
          "owner": catalog.load_namespace_properties("ours")["owner"],
          "tables": names(catalog.list_tables("ours") + catalog.list_tables("ours.inner")),
          "moved": ids(catalog.load_table("ours.moved").scan()),
      }
      catalog.create_namespace("theirs", {"owner": "py"})
      catalog.create_namespace("theirs.inner")
      catalog.rename_table("ours.c", "theirs.c")
      catalog.drop_table("ours.inner.e")
      catalog.drop_namespace("ours.inner")
      catalog.drop_table("ours.d")
      append(catalog.create_table("ours.d", pa.schema([("id", pa.int32())])), [{"id": 99}])
      return seen`,
    )
    expect(seen).toEqual({
      namespaces: ['ours'],
      inner: ['ours.inner'],
      owner: 'zoë',
      tables: ['ours.c', 'ours.d', 'ours.inner.e', 'ours.moved'],
      moved: [0],
    })

    expect(await catalog.listNamespaces()).toEqual(['ours', 'theirs'])
    expect(await catalog.listNamespaces('ours')).toEqual([])
    expect(await catalog.listNamespaces('theirs')).toEqual(['theirs.inner'])
    expect(await catalog.namespaceProperties('theirs')).toMatchObject({ owner: 'py' })
    expect(await catalog.listTables()).toEqual(['ours.d', 'ours.moved', 'theirs.c'])
    expect(await readIds(await catalog.loadTable('theirs.c'))).toEqual([2])
    for (const name of ['ours.c', 'ours.inner.e']) {
      await expect(catalog.loadTable(name)).rejects.toMatchObject({ code: 'TABLE_NOT_FOUND' })
    }

    // The index still described the old table of that name.
    const recreated = await catalog.loadTable('ours.d')
    expect(await readIds(recreated)).toEqual([99])
    expect(await recreated.history()).toHaveLength(1)
    await expect(replaced.append([{ id: 5 }])).rejects.toMatchObject({ code: 'TABLE_REPLACED' })
  })
})
