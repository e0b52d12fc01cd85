import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { canonicalLocation, FirnlakeError, realLocation, schemeOf } from '@firnlake/format'
import type { SqlSession } from '../sql/database.js'
import type { SqliteDatabase } from './sqlite-database.js'

/** The version of our own tables. A release that changes them raises it, and migrates. */
const LAYOUT_VERSION = 1

const KEY_COLUMNS =
  'catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL'
const OF_INDEX = 'index_id INTEGER NOT NULL REFERENCES firnlake_index ON DELETE CASCADE'

/** Derived from the metadata files, so it can be dropped at any time. Children come before their parent. */
const INDEX_TABLES = {
  firnlake_snapshots: `(${OF_INDEX}, position INTEGER NOT NULL, snapshot_id INTEGER NOT NULL, parent_id INTEGER,
    timestamp_ms INTEGER NOT NULL, snapshot TEXT NOT NULL, UNIQUE (index_id, snapshot_id))`,
  firnlake_snapshot_log: `(${OF_INDEX}, position INTEGER NOT NULL, timestamp_ms INTEGER NOT NULL,
    snapshot_id INTEGER NOT NULL, PRIMARY KEY (index_id, position), UNIQUE (index_id, timestamp_ms, position)) WITHOUT ROWID`,
  firnlake_refs: `(${OF_INDEX}, name TEXT NOT NULL, commit_count INTEGER NOT NULL, ref TEXT,
    PRIMARY KEY (index_id, name)) WITHOUT ROWID`,
  firnlake_index: `(index_id INTEGER PRIMARY KEY, ${KEY_COLUMNS}, commit_count INTEGER NOT NULL,
    snapshot_count INTEGER NOT NULL, log_count INTEGER NOT NULL, stamp TEXT NOT NULL, metadata TEXT NOT NULL,
    UNIQUE (catalog_name, table_namespace, table_name))`,
}

const TABLES = {
  iceberg_tables: `(${KEY_COLUMNS}, metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000),
    iceberg_type VARCHAR(5), PRIMARY KEY (catalog_name, table_namespace, table_name))`,
  iceberg_namespace_properties: `(catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
    property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000) NOT NULL,
    PRIMARY KEY (catalog_name, namespace, property_key))`,
  firnlake_delta_tables: `(${KEY_COLUMNS}, location TEXT NOT NULL,
    PRIMARY KEY (catalog_name, table_namespace, table_name))`,
  firnlake_catalog: '(layout_version INTEGER NOT NULL, home TEXT NOT NULL)',
  firnlake_receipts: '(position INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, committed INTEGER NOT NULL)',
  firnlake_turns: `(ticket INTEGER PRIMARY KEY AUTOINCREMENT, ${KEY_COLUMNS}, host TEXT NOT NULL,
    pid INTEGER NOT NULL, lease_ms INTEGER NOT NULL)`,
  firnlake_old_metadata:
    '(position INTEGER PRIMARY KEY, location TEXT NOT NULL, retired_ms INTEGER NOT NULL)',
  ...INDEX_TABLES,
}

/** What opening a catalog file finds out. */
export interface Layout {
  /** The path that the file had when its tables' paths were recorded. */
  readonly home: string
  readonly hasTypeColumn: boolean
}

/** Adds whichever tables the file lacks. Another engine's tables and journal mode stay as they are. */
export async function ensureLayout(database: SqliteDatabase, path: string): Promise<Layout> {
  const found = await database.read((sql) => inspect(sql, path))
  if (found.layout) return found.layout
  if (found.tables.size === 0) await database.useWriteAheadLog()

  return database.write(async (sql) => {
    const { tables } = await inspect(sql, path)
    const indexNames = Object.keys(INDEX_TABLES)
    if (!indexNames.every((name) => tables.has(name))) {
      // Part of an index would give wrong answers.
      for (const name of indexNames) await sql.run(`DROP TABLE IF EXISTS ${name}`)
    }
    for (const [name, columns] of Object.entries(TABLES))
      await sql.run(`CREATE TABLE IF NOT EXISTS ${name} ${columns}`)
    await sql.run(
      'INSERT INTO firnlake_catalog SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM firnlake_catalog)',
      LAYOUT_VERSION,
      await firstHome(sql, path),
    )
    return (await inspect(sql, path)).layout!
  })
}

/** Another engine's warehouse may have been copied before we ever saw it. Then a table's current file is here, but recorded elsewhere. */
async function firstHome(sql: SqlSession, path: string): Promise<string> {
  const rows = await sql.all<{ location: string }>(
    'SELECT metadata_location AS location FROM iceberg_tables WHERE metadata_location IS NOT NULL',
  )
  for (const { location } of rows.filter((row) => (schemeOf(row.location) ?? 'file') === 'file')) {
    const parts = canonicalLocation(location).split('/')
    const twinAt = (cut: number): string => join(dirname(path), ...parts.slice(cut))
    const cut = parts.findIndex((_, at) => at > 1 && at < parts.length - 2 && existsSync(twinAt(at)))
    const folder = parts.slice(0, cut).join('/')
    if (cut > 0 && realLocation(location) !== realLocation(twinAt(cut))) return join(folder, basename(path))
  }
  return path
}

async function inspect(sql: SqlSession, path: string): Promise<{ tables: Set<string>; layout?: Layout }> {
  const rows = await sql.all<{ name: string }>("SELECT name FROM sqlite_master WHERE type = 'table'")
  const tables = new Set(rows.map(({ name }) => name))
  const [record] = tables.has('firnlake_catalog')
    ? await sql.all<{ layout_version: bigint; home: string }>('SELECT * FROM firnlake_catalog')
    : []
  if (record && record.layout_version > LAYOUT_VERSION) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `The catalog ${path} has layout version ${record.layout_version}, from a newer firnlake. Upgrade firnlake to open it.`,
      { file: path },
    )
  }
  if (!record || !Object.keys(TABLES).every((name) => tables.has(name))) return { tables }
  const typeColumn = await sql.all(
    "SELECT 1 FROM pragma_table_info('iceberg_tables') WHERE name = 'iceberg_type'",
  )
  return { tables, layout: { home: record.home, hasTypeColumn: typeColumn.length > 0 } }
}
