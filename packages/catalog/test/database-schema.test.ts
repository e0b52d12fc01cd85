import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeSwap } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  codeOf,
  connect,
  labels,
  NAME,
  pointer,
  query,
  schema,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test } from 'vitest'
import { openSqliteCatalog } from '../src/index.js'

const columns = (folder, table) =>
  query(folder, 'SELECT name, type, "notnull", pk FROM pragma_table_info(?)', table).map(Object.values)

/** A catalog in the first layout, without `iceberg_type`, as Iceberg Java makes it. */
function firstLayout() {
  const folder = tempFolder()
  query(
    folder,
    `CREATE TABLE iceberg_tables (catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL,
     table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000),
     PRIMARY KEY (catalog_name, table_namespace, table_name))`,
  )
  query(
    folder,
    `CREATE TABLE iceberg_namespace_properties (catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
     property_key VARCHAR(255), property_value VARCHAR(1000), PRIMARY KEY (catalog_name, namespace, property_key))`,
  )
  return folder
}

describe('a catalog that we create', () => {
  test('has the columns and keys of the other SQL catalogs', async () => {
    const { folder } = await connect()
    expect(columns(folder, 'iceberg_tables')).toEqual([
      ['catalog_name', 'VARCHAR(255)', 1, 1],
      ['table_namespace', 'VARCHAR(255)', 1, 2],
      ['table_name', 'VARCHAR(255)', 1, 3],
      ['metadata_location', 'VARCHAR(1000)', 0, 0],
      ['previous_metadata_location', 'VARCHAR(1000)', 0, 0],
      ['iceberg_type', 'VARCHAR(5)', 0, 0],
    ])
    expect(columns(folder, 'iceberg_namespace_properties')).toEqual([
      ['catalog_name', 'VARCHAR(255)', 1, 1],
      ['namespace', 'VARCHAR(255)', 1, 2],
      ['property_key', 'VARCHAR(255)', 1, 3],
      ['property_value', 'VARCHAR(1000)', 1, 0],
    ])
  })

  test('fills them as the others do', async () => {
    const { catalog, folder } = await withTable()
    const rows = (table) => query(folder, `SELECT * FROM ${table}`).map(Object.values)
    const created = pointer(folder)
    expect(rows('iceberg_tables')).toEqual([['default', 'db', 't', created, null, 'TABLE']])
    await append(catalog, 'a')
    const next = expect.stringMatching(/\/metadata\/00001-[0-9a-f-]{36}\.metadata\.json$/)
    expect(rows('iceberg_tables')).toEqual([['default', 'db', 't', next, created, 'TABLE']])
    expect(rows('iceberg_namespace_properties')).toEqual([['default', 'db', 'exists', 'true']])
  })

  test('uses WAL, and synchronous=FULL for every swap, even straight after taking a turn', async () => {
    const { catalog, rival, folder, storage, database } = await withTable({}, { durable: true })
    const levels = []
    database.beforeCommit = async (sql) => levels.push((await sql.all('PRAGMA synchronous'))[0].synchronous)
    beforeSwap(storage, () => append(rival, 'b'))
    await append(catalog, 'a')
    await catalog.renameTable(NAME, 'db.u')
    expect(levels).toEqual([2n, 2n])
    expect(query(folder, 'PRAGMA journal_mode')).toEqual([{ journal_mode: 'wal' }])
  })
})

describe("another engine's catalog", () => {
  test('works without iceberg_type, and keeps its columns and journal mode', async () => {
    const folder = firstLayout()
    const before = columns(folder, 'iceberg_tables')
    const { catalog } = await connect(folder)
    await catalog.createTable('db.old', { schema })
    await catalog.renameTable('db.old', NAME)
    await append(catalog, 'a')
    expect(await catalog.listTables()).toEqual([NAME])
    expect(await labels(folder)).toEqual(['a'])
    await catalog.dropTable(NAME)
    expect(columns(folder, 'iceberg_tables')).toEqual(before)
    expect(query(folder, 'PRAGMA journal_mode')).toEqual([{ journal_mode: 'delete' }])
  })

  test('a null type is a table', async () => {
    const { catalog, folder } = await withTable()
    query(folder, 'UPDATE iceberg_tables SET iceberg_type = NULL')
    await append(catalog, 'a')
    expect(await catalog.listTables('db')).toEqual([NAME])
    expect(await labels(folder)).toEqual(['a'])
    await catalog.dropTable(NAME)
    expect(await catalog.listTables()).toEqual([])
  })

  test('a view is no table, but keeps its name and its namespace', async () => {
    const { catalog, folder } = await withTable()
    query(folder, "INSERT INTO iceberg_tables VALUES ('default', 'views', 'v', '/v.json', NULL, 'VIEW')")
    expect(await catalog.listTables()).toEqual([NAME])
    expect(await catalog.listTables('views')).toEqual([])
    expect(await codeOf(catalog.loadTable('views.v'))).toBe('TABLE_NOT_FOUND')
    expect(await codeOf(catalog.dropTable('views.v'))).toBe('TABLE_NOT_FOUND')
    expect(await codeOf(catalog.renameTable('views.v', 'db.v'))).toBe('TABLE_NOT_FOUND')
    expect(await codeOf(catalog.createTable('views.v', { schema }))).toBe('TABLE_EXISTS')
    expect(await codeOf(catalog.renameTable(NAME, 'views.v'))).toBe('TABLE_EXISTS')
    expect(await codeOf(catalog.dropNamespace('views'))).toBe('NAMESPACE_NOT_EMPTY')
    expect(pointer(folder, 'views.v')).toBe('/v.json')
  })
})

describe('opening', () => {
  test('refuses a newer layout, and does not repair it', async () => {
    const { catalog, folder } = await connect()
    await catalog.close()
    query(folder, 'UPDATE firnlake_catalog SET layout_version = layout_version + 1')
    query(folder, 'DROP TABLE firnlake_refs')
    await expect(openSqliteCatalog(folder)).rejects.toMatchObject({
      code: 'UNSUPPORTED_FEATURE',
      message: expect.stringMatching(/layout version \d+/),
    })
    expect(columns(folder, 'firnlake_refs')).toEqual([])
  })

  test('refuses a file that is no database, and leaves it alone', async () => {
    const file = join(tempFolder(), 'notes.db')
    const text = 'Not a database. '.repeat(100)
    writeFileSync(file, text)
    await expect(openSqliteCatalog(file)).rejects.toMatchObject({
      code: 'CATALOG_FAILED',
      message: expect.stringContaining('rebuild the catalog'),
    })
    expect(readFileSync(file, 'utf8')).toBe(text)
  })

  test('makes nothing when told not to create', async () => {
    const folder = join(tempFolder(), 'absent')
    expect(await codeOf(openSqliteCatalog(folder, { create: false }))).toBe('CATALOG_NOT_FOUND')
    expect(existsSync(folder)).toBe(false)
  })
})
