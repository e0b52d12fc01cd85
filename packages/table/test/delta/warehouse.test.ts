import { cpSync, existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { backupWarehouse, rebuildCatalog, relocateWarehouse } from '@firnlake/firnlake'
import { deltaTable, filesUnder, idsIn, oneEach } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int' }

describe('names', () => {
  test('are unique across both formats, and other engines see only the Iceberg ones', async () => {
    const { catalog, folder } = await deltaTable()
    await catalog.createTable('db.i', { schema })
    for (const taken of [
      () => catalog.createTable('db.t', { schema }),
      () => catalog.createTable('db.i', { schema, format: 'delta' }),
      () => catalog.renameTable('db.i', 'db.t'),
      () => catalog.renameTable('db.t', 'db.i'),
    ])
      await expect(taken()).rejects.toMatchObject({ code: 'TABLE_EXISTS' })
    expect((await catalog.createTable('db.t', { schema, ifNotExists: true })).format).toBe('delta')
    expect(await catalog.listTables('db')).toEqual(['db.i', 'db.t'])
    const database = new (sqliteDriver())(join(folder, 'catalog.db'))
    expect(database.prepare('SELECT table_name FROM iceberg_tables').pluck().all()).toEqual(['i'])

    // Another engine cannot know that the name is taken.
    database.exec("UPDATE iceberg_tables SET table_name = 't'")
    database.close()
    await expect(catalog.loadTable('db.t')).rejects.toMatchObject(naming('TABLE_EXISTS', 'renameTable'))
    await expect(catalog.dropTable('db.t')).rejects.toMatchObject({ code: 'TABLE_EXISTS' })
    await catalog.renameTable('db.t', 'other.d')
    expect([(await catalog.loadTable('db.t')).format, (await catalog.loadTable('other.d')).format]).toEqual([
      'iceberg',
      'delta',
    ])
    await expect(catalog.dropNamespace('other')).rejects.toMatchObject({ code: 'NAMESPACE_NOT_EMPTY' })
  })

  test('a handle loses its table to a drop, and registering the folder brings that back', async () => {
    const { table, catalog, home } = await deltaTable({}, [{ id: 1 }])
    await catalog.dropTable('db.t')
    await expect(table.append([{ id: 2 }])).rejects.toMatchObject({ code: 'TABLE_NOT_FOUND' })
    await catalog.createTable('db.t', { schema, format: 'delta' })
    await expect(idsIn(table)).rejects.toMatchObject({ code: 'TABLE_REPLACED' })
    await expect(catalog.createTable('db.u', { schema, location: home })).rejects.toMatchObject(
      naming('INVALID_ARGUMENT', 'holds a table'),
    )
    expect(await idsIn(await catalog.registerTable('db.u', home))).toEqual([1])
    await catalog.registerTable('db.twin', home)
    await expect(catalog.dropTable('db.u', { purge: true })).rejects.toMatchObject({
      code: 'LOCATION_SHARED',
    })
    await catalog.dropTable('db.twin')
    await catalog.dropTable('db.u', { purge: true })
    expect(existsSync(home)).toBe(false)
  })

  test.each([
    ['a fresh folder', false],
    ['one folder', true],
  ])('racing to create a table in %s gives one table', async (_, isFixed) => {
    const folder = tempFolder()
    const location = isFixed ? join(folder, 'fixed') : undefined
    const catalogs = []
    for (const _ of [1, 2, 3, 4]) catalogs.push((await openTestCatalog(folder)).catalog)
    await Promise.all(
      catalogs.map(async (catalog, id) => {
        const table = await catalog.createTable('db.t', {
          schema,
          format: 'delta',
          ifNotExists: true,
          location,
        })
        await table.append([{ id }])
      }),
    )
    expect(await idsIn(await catalogs[0].loadTable('db.t'))).toEqual([0, 1, 2, 3])
    expect(filesUnder(folder).filter((path) => path.endsWith('00.json'))).toHaveLength(1)
  })

  test('a read view stays at its version, and a closed catalog waits for a write and then refuses', async () => {
    const { table, catalog, reopen } = await deltaTable({}, [{ id: 1 }])
    const [view] = await catalog.readView(['db.t'])
    await table.append([{ id: 2 }])
    expect([
      await idsIn(view),
      await idsIn(view, { asOf: new Date() }),
      (await view.history()).length,
    ]).toEqual([[1], [1], 2])
    await expect(idsIn(view, { version: 2 })).rejects.toMatchObject({ code: 'SNAPSHOT_NOT_FOUND' })
    await expect(view.append([{ id: 3 }])).rejects.toMatchObject({ code: 'READ_ONLY' })
    await Promise.all([table.append([{ id: 3 }]), catalog.close()])
    await expect(table.append([{ id: 4 }])).rejects.toMatchObject({ code: 'CATALOG_CLOSED' })
    expect(await idsIn(await reopen())).toEqual([1, 2, 3])
  })
})

describe('the whole warehouse', () => {
  const properties = { 'delta.checkpointInterval': '2', 'delta.enableDeletionVectors': 'true' }

  test('a backup has every version, at its time, while a writer goes on', async () => {
    const { table, folder } = await deltaTable({ properties }, [{ id: 1 }, { id: 2 }], [{ id: 3 }])
    await table.delete('id = 1')
    const history = await table.history()
    const writes = []
    const destination = join(tempFolder(), 'backup')
    const onProgress = () => writes.push(table.append([{ id: 9 }]))
    expect((await backupWarehouse(folder, destination, { onProgress })).tables).toEqual(['db.t'])
    await Promise.all(writes)
    rmSync(join(folder, 'db'), { recursive: true })

    const copy = await (await openTestCatalog(destination)).catalog.loadTable('db.t')
    expect(await copy.history()).toEqual(history)
    expect([await idsIn(copy), await idsIn(copy, { asOf: history[1].timestamp })]).toEqual([
      [2, 3],
      [1, 2],
    ])
    expect((await copy.verify({ deep: true })).ok).toBe(true)
  })

  test('a copy reads its own files, and is written once relocated, leaving the original alone', async () => {
    const { table, catalog, folder, home } = await deltaTable({}, ...oneEach(1, 2))
    const copied = join(tempFolder(), 'copy')
    await catalog.close()
    cpSync(folder, copied, { recursive: true })
    const before = filesUnder(home)
    const moved = await (await openTestCatalog(copied)).catalog.loadTable(table.name)
    expect([await idsIn(moved), (await moved.history()).length]).toEqual([[1, 2], 3])
    for (const write of [
      () => moved.append([{ id: 3 }]),
      () => moved.vacuum(),
      () => moved.addColumn('c', 'int'),
    ])
      await expect(write()).rejects.toMatchObject({ code: 'WAREHOUSE_MOVED' })
    expect((await backupWarehouse(copied, join(tempFolder(), 'backup'))).tables).toEqual(['db.t'])

    expect((await relocateWarehouse(copied)).tables).toEqual(['db.t'])
    const relocated = await (await openTestCatalog(copied)).catalog.loadTable(table.name)
    await relocated.overwrite([{ id: 3 }])
    await relocated.vacuum({ olderThan: new Date(), force: true })
    expect([await idsIn(relocated), filesUnder(home)]).toEqual([[3], before])
  })

  test('a lost catalog is rebuilt with the tables of both formats', async () => {
    const { catalog, folder } = await deltaTable({}, [{ id: 1 }])
    await (await catalog.createTable('db.i', { schema })).append([{ id: 2 }])
    await expect(rebuildCatalog(folder)).rejects.toMatchObject(naming('INVALID_ARGUMENT', 'has tables in it'))
    await catalog.close()
    rmSync(join(folder, 'catalog.db'))
    expect((await rebuildCatalog(folder)).map(({ name }) => name)).toEqual(['db.i', 'db.t'])
    expect(await idsIn(await (await openTestCatalog(folder)).catalog.loadTable('db.t'))).toEqual([1])
  })
})
