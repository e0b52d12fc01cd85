import { cpSync, utimesSync, writeFileSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { localPath } from '@firnlake/model/storage/location'
import { beforeSwap, gate } from '@firnlake/testkit/faults/watched-storage'
import {
  allFiles,
  append,
  codeOf,
  connect,
  ids,
  labels,
  NAME,
  onDisk,
  pointer,
  query,
  schema,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test } from 'vitest'

describe('names', () => {
  test('lists all tables, or those directly in a namespace', async () => {
    const { catalog } = await connect()
    for (const name of ['db.b', 'db.a', 'db.sub.c', 'bare']) await catalog.createTable(name, { schema })
    expect(await catalog.listTables()).toEqual(['db.a', 'db.b', 'db.sub.c', 'default.bare'])
    expect(await catalog.listTables('db')).toEqual(['db.a', 'db.b'])
    expect((await catalog.loadTable('bare')).name).toBe('default.bare')
  })

  test.each([
    ['db."a.b"', 'a.b'],
    ['db.`a.b`', 'a.b'],
    ['"db"."plain"', 'plain'],
    ['db."""quoted"""', '"quoted"'],
    ["db.it's; DROP TABLE x", "it's; DROP TABLE x"],
    ['db.50%_off #1?', '50%_off #1?'],
    ['db.a%20b', 'a%20b'],
    ['db."../../up"', '../../up'],
    ['db.".."', '..'],
    [`db.${'雪'.repeat(255)}`, '雪'.repeat(255)],
  ])('name %# is stored bare, loads as listed and stays in the warehouse', async (name, stored) => {
    const { catalog, folder } = await connect()
    const { metadata } = await catalog.createTable(name, { schema })
    expect(query(folder, 'SELECT table_name FROM iceberg_tables')).toEqual([{ table_name: stored }])
    const [listed] = await catalog.listTables()
    await append(catalog, 'a', listed)
    expect(await labels(folder, `db.${stored}`)).toEqual(['a'])
    expect(relative(folder, localPath(metadata.location))).toMatch(/^db\/[^/]+$/)
  })

  test.each([
    '',
    '.',
    'db.',
    '.t',
    'a..t',
    'db.""',
    '"a.b".t',
    'db.a\0b',
    'db.\ud800',
    'x'.repeat(256),
    7,
    null,
  ])('bad name %# is refused', async (name) => {
    const { catalog, folder } = await connect()
    expect(await codeOf(catalog.createTable(name, { schema }))).toBe('INVALID_ARGUMENT')
    expect(allFiles(folder)).toEqual([])
  })

  test.each(['db._', 'db.%', 'db.T'])('%s does not match db.t', async (name) => {
    const { catalog } = await withTable()
    const calls = [catalog.loadTable(name), catalog.dropTable(name), catalog.renameTable(name, 'db.u')]
    expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => 'TABLE_NOT_FOUND'))
  })
})

describe('create', () => {
  test('the loser of a race for a name gets TABLE_EXISTS and leaves no file', async () => {
    const { catalog, folder, storage } = await connect()
    const { catalog: rival } = await connect(folder)
    beforeSwap(storage, () => rival.createTable(NAME, { schema, properties: { by: 'rival' } }))
    expect(await codeOf(catalog.createTable(NAME, { schema }))).toBe('TABLE_EXISTS')
    expect(onDisk(folder).metadata.properties.by).toBe('rival')
    expect(await strayFiles(folder)).toEqual([])
  })

  test("refuses another table's folder, even once that table is dropped", async () => {
    const { catalog, folder } = await withTable()
    const { location } = onDisk(folder).metadata
    expect(await codeOf(catalog.createTable('db.u', { schema, location }))).toBe('INVALID_ARGUMENT')
    await catalog.dropTable(NAME)
    expect(await codeOf(catalog.createTable(NAME, { schema, location }))).toBe('INVALID_ARGUMENT')
  })

  test.each([
    ['drop', (catalog) => catalog.dropTable(NAME)],
    ['rename', (catalog) => catalog.renameTable(NAME, 'db.u')],
  ])('a name freed by %s gets a fresh folder and an empty history', async (_, free) => {
    const { catalog, folder } = await withTable()
    await append(catalog, 'a')
    const [old, files] = [onDisk(folder), allFiles(folder)]
    await free(catalog)
    const { metadata, history } = await catalog.createTable(NAME, { schema })
    expect(metadata.location).not.toBe(old.metadata.location)
    expect(await history.snapshots()).toEqual([])
    await append(catalog, 'b')
    expect(await labels(folder)).toEqual(['b'])
    expect(allFiles(folder)).toEqual(expect.arrayContaining(files))
  })
})

describe('rename', () => {
  test('keeps the files and the history, and makes the new namespace', async () => {
    const { catalog, folder } = await withTable()
    const a = await append(catalog, 'a')
    await catalog.renameTable(NAME, 'other.u')
    const b = await append(catalog, 'b', 'other.u')
    expect(await catalog.listTables()).toEqual(['other.u'])
    expect(ids(await (await catalog.loadTable('other.u')).history.snapshots())).toEqual([a, b])
    expect(await labels(folder, 'other.u')).toEqual(['a', 'b'])
  })

  test('never replaces a table', async () => {
    const { catalog, folder } = await withTable()
    await catalog.createTable('db.u', { schema })
    const before = query(folder, 'SELECT * FROM iceberg_tables')
    expect(await codeOf(catalog.renameTable(NAME, 'db.u'))).toBe('TABLE_EXISTS')
    expect(query(folder, 'SELECT * FROM iceberg_tables')).toEqual(before)
  })

  test('fails a commit that is under way, which leaves nothing behind', async () => {
    const { catalog, rival, folder, storage } = await withTable()
    const files = allFiles(folder)
    beforeSwap(storage, () => rival.renameTable(NAME, 'db.u'))
    expect(await codeOf(append(catalog, 'a'))).toBe('TABLE_NOT_FOUND')
    expect(allFiles(folder)).toEqual(files)
  })
})

describe('register', () => {
  test('brings a dropped table back with its history', async () => {
    const { catalog, folder } = await withTable()
    const a = await append(catalog, 'a')
    const location = pointer(folder)
    await catalog.dropTable(NAME)
    const { history } = await catalog.registerTable('new.t', localPath(location))
    expect(ids(await history.snapshots())).toEqual([a])
    await append(catalog, 'b', 'new.t')
    expect(await labels(folder, 'new.t')).toEqual(['a', 'b'])
  })

  test('refuses a taken name, a missing file, a damaged file and a copied table', async () => {
    const { catalog, folder } = await withTable()
    const { location, metadata } = onDisk(folder)
    const copy = tempFolder()
    cpSync(localPath(metadata.location), copy, { recursive: true })
    writeFileSync(join(copy, 'bad.json'), '{"format-version":')
    const register = (name, file) => codeOf(catalog.registerTable(name, file))
    expect(await register(NAME, location)).toBe('TABLE_EXISTS')
    expect(await register('db.u', join(copy, 'none.json'))).toBe('FILE_NOT_FOUND')
    expect(await register('db.u', join(copy, 'bad.json'))).toBe('CORRUPT_METADATA')
    await catalog.dropTable(NAME)
    const copied = join(copy, 'metadata', basename(location))
    utimesSync(copied, 1e9, 1e9)
    expect(await register('db.u', copied)).toBe('WAREHOUSE_MOVED')
    expect(await catalog.listTables()).toEqual([])
  })

  test('refuses a copy that kept the times of its files', async () => {
    const { catalog, folder } = await withTable()
    const { location, metadata } = onDisk(folder)
    const copy = tempFolder()
    cpSync(localPath(metadata.location), copy, { recursive: true })
    const copied = join(copy, 'metadata', basename(location))
    // As `cp -a` and `rsync -a` leave them.
    for (const file of [localPath(location), copied]) utimesSync(file, 1e9, 1e9)
    expect(await codeOf(catalog.registerTable('db.copy', copied))).toBe('WAREHOUSE_MOVED')
  })
})

describe('close', () => {
  test('waits for a commit in flight', async () => {
    const { catalog, folder, storage } = await withTable()
    const [reached, resume] = [gate(), gate()]
    beforeSwap(storage, () => {
      reached.open()
      return resume.opened
    })
    const commit = append(catalog, 'a')
    await reached.opened
    const closing = catalog.close()
    resume.open()
    await closing
    expect(await labels(folder)).toEqual(['a'])
    await commit
  })

  test('every later call is refused, and a refused commit deletes its files', async () => {
    const { catalog, folder } = await withTable()
    const operation = await stageAppend(catalog, 'a')
    const { history } = await catalog.loadTable(NAME)
    await catalog.close()
    const calls = [
      catalog.commit(NAME, operation),
      catalog.loadTable(NAME),
      catalog.listTables(),
      catalog.createTable('db.u', { schema }),
      catalog.registerTable('db.u', pointer(folder)),
      catalog.renameTable(NAME, 'db.u'),
      catalog.dropTable(NAME),
      catalog.listNamespaces(),
      catalog.createNamespace('other'),
      history.snapshots(),
    ]
    expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => 'CATALOG_CLOSED'))
    expect(await strayFiles(folder)).toEqual([])
  })
})
