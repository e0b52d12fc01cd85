import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { hasCode } from '@firnlake/model/errors'
import { canonicalLocation, isLocal, realLocation } from '@firnlake/model/storage/location'
import type { SqlTransaction } from '../sql/database/database.js'
import {
  dropPartialIndex,
  LAYOUT_VERSION,
  readRecordedLocation,
  tableDefinitions,
} from '../sql/database/layout.js'
import { ALL_POINTERS } from '../sql/tables/table-pointers.js'
import { readKeptWarehouse } from './kept-warehouse.js'
import type { SqliteDatabase } from './sqlite-database.js'

const TABLES = tableDefinitions({
  integer: 'INTEGER',
  longText: 'VARCHAR(1000)',
  byteText: 'TEXT',
  counter: 'INTEGER PRIMARY KEY',
  strictCounter: 'INTEGER PRIMARY KEY AUTOINCREMENT',
  clustered: 'WITHOUT ROWID',
})

/** What opening a catalog file finds out. */
export interface Layout {
  /** The path that the file had when its tables' paths were recorded. */
  readonly recordedPath: string
  /** The folder for new tables, if the catalog keeps one. */
  readonly warehouse: string | undefined
  readonly hasTypeColumn: boolean
}

/** Adds whichever tables the file lacks. Another engine's tables and journal mode stay as they are. */
export async function ensureLayout(database: SqliteDatabase, path: string): Promise<Layout> {
  const found = await database.read((sql) => inspect(sql, path))
  if (found.layout) return found.layout
  if (found.tables.size === 0) await database.useWriteAheadLog()

  const addTables = async (sql: SqlTransaction): Promise<Layout> => {
    const { tables } = await inspect(sql, path)
    await dropPartialIndex(sql, tables)
    for (const [name, columns] of Object.entries(TABLES))
      await sql.run(`CREATE TABLE IF NOT EXISTS ${name} ${columns}`)
    await sql.run(
      'INSERT INTO firnlake_catalog SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM firnlake_catalog)',
      LAYOUT_VERSION,
      await firstRecordedPath(sql, path),
    )
    return (await inspect(sql, path)).layout!
  }
  return database.write(addTables).catch((error) => {
    if (!hasCode(error, 'READ_ONLY') || !found.tables.has('iceberg_tables')) throw error
    database.readOnlyCopies(addTables, error)
    return database.read(async (sql) => (await inspect(sql, path)).layout!)
  })
}

/**
 * The recorded path for a catalog that we open for the first time. Another engine's warehouse may have been copied
 * before that. It shows in a metadata file that exists in this folder, while the catalog records it in another.
 */
async function firstRecordedPath(sql: SqlTransaction, path: string): Promise<string> {
  const rows = await sql.all<{ location: string }>(ALL_POINTERS)
  for (const { location } of rows.filter((row) => isLocal(row.location))) {
    const parts = canonicalLocation(location).split('/')
    const twinAt = (cut: number): string => join(dirname(path), ...parts.slice(cut))
    const cut = parts.findIndex((_, at) => at > 1 && at < parts.length - 2 && existsSync(twinAt(at)))
    const folder = parts.slice(0, cut).join('/')
    if (cut > 0 && realLocation(location) !== realLocation(twinAt(cut))) return join(folder, basename(path))
  }
  return path
}

async function inspect(sql: SqlTransaction, path: string): Promise<{ tables: Set<string>; layout?: Layout }> {
  const rows = await sql.all<{ name: string }>("SELECT name FROM sqlite_master WHERE type = 'table'")
  const tables = new Set(rows.map(({ name }) => name))
  const recordedPath = tables.has('firnlake_catalog') ? await readRecordedLocation(sql, path) : undefined
  if (recordedPath === undefined || !Object.keys(TABLES).every((name) => tables.has(name))) return { tables }
  const warehouse = await readKeptWarehouse(sql)
  return { tables, layout: { recordedPath, warehouse, hasTypeColumn: await hasTypeColumn(sql) } }
}

/** Whether `iceberg_tables` has the later of the two shared layouts. */
export async function hasTypeColumn(sql: SqlTransaction): Promise<boolean> {
  const query = "SELECT 1 FROM pragma_table_info('iceberg_tables') WHERE name = 'iceberg_type'"
  return (await sql.all(query)).length > 0
}
