import { FirnlakeError } from '@firnlake/model/errors'
import type { SqlTransaction } from './database.js'

/** The version of our own tables. A release that changes them raises it, and migrates. */
export const LAYOUT_VERSION = 1

/** How a database spells the parts of the layout on which databases differ. */
export interface Dialect {
  /** An integer of 64 bits. */
  readonly integer: string
  /** For a location or a property's value. */
  readonly longText: string
  /** Text that is ordered by its bytes. */
  readonly byteText: string
  /** A primary key that counts up by itself. */
  readonly counter: string
  /** Like `counter`, but never giving a deleted row's number again. */
  readonly strictCounter: string
  /** Ends the definition of a table that is best stored in the order of its primary key. */
  readonly clustered: string
}

/** The tables that hold the names of tables and namespaces. */
export const NAME_TABLES = ['iceberg_tables', 'iceberg_namespace_properties', 'firnlake_delta_tables']

/** The tables that are derived from the metadata files, and so can be dropped at any time. Children come before their parent. */
export const INDEX_TABLES = ['firnlake_snapshots', 'firnlake_snapshot_log', 'firnlake_refs', 'firnlake_index']

const KEY_COLUMNS =
  'catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL'

/** What follows each table's name in its `CREATE TABLE`. */
export function tableDefinitions(dialect: Dialect): Record<string, string> {
  const { integer, longText, byteText, counter, strictCounter, clustered } = dialect
  const ofIndex = `index_id ${integer} NOT NULL REFERENCES firnlake_index ON DELETE CASCADE`
  return {
    iceberg_tables: `(${KEY_COLUMNS}, metadata_location ${longText}, previous_metadata_location ${longText},
    iceberg_type VARCHAR(5), PRIMARY KEY (catalog_name, table_namespace, table_name))`,
    iceberg_namespace_properties: `(catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
    property_key VARCHAR(255) NOT NULL, property_value ${longText} NOT NULL,
    PRIMARY KEY (catalog_name, namespace, property_key))`,
    firnlake_delta_tables: `(${KEY_COLUMNS}, location TEXT NOT NULL,
    PRIMARY KEY (catalog_name, table_namespace, table_name))`,
    firnlake_catalog: `(layout_version ${integer} NOT NULL, home TEXT NOT NULL)`,
    firnlake_receipts: `(position ${counter}, token TEXT NOT NULL UNIQUE, committed ${integer} NOT NULL)`,
    firnlake_turns: `(ticket ${strictCounter}, ${KEY_COLUMNS}, host TEXT NOT NULL,
    pid ${integer} NOT NULL, lease_ms ${integer} NOT NULL)`,
    firnlake_old_metadata: `(position ${counter}, location TEXT NOT NULL, retired_ms ${integer} NOT NULL)`,
    firnlake_index: `(index_id ${integer} PRIMARY KEY, ${KEY_COLUMNS}, commit_count ${integer} NOT NULL,
    snapshot_count ${integer} NOT NULL, log_count ${integer} NOT NULL, stamp TEXT NOT NULL, metadata TEXT NOT NULL,
    UNIQUE (catalog_name, table_namespace, table_name))`,
    firnlake_snapshots: `(${ofIndex}, position ${integer} NOT NULL, snapshot_id ${integer} NOT NULL, parent_id ${integer},
    timestamp_ms ${integer} NOT NULL, snapshot TEXT NOT NULL, UNIQUE (index_id, snapshot_id))`,
    firnlake_snapshot_log: `(${ofIndex}, position ${integer} NOT NULL, timestamp_ms ${integer} NOT NULL,
    snapshot_id ${integer} NOT NULL, PRIMARY KEY (index_id, position), UNIQUE (index_id, timestamp_ms, position)) ${clustered}`,
    firnlake_refs: `(${ofIndex}, name ${byteText} NOT NULL, commit_count ${integer} NOT NULL, ref TEXT,
    PRIMARY KEY (index_id, name)) ${clustered}`,
  }
}

/** Drops what is left of an index that lacks a table, since it would give wrong answers. */
export async function dropPartialIndex(sql: SqlTransaction, tables: Set<string>): Promise<void> {
  if (INDEX_TABLES.every((name) => tables.has(name))) return
  for (const name of INDEX_TABLES) {
    await sql.run(`DROP TABLE IF EXISTS ${name}`)
    tables.delete(name)
  }
}

/**
 * The column `home` of `firnlake_catalog`, if that table has its row: a SQLite file's recorded path, or PostgreSQL's
 * default warehouse. Refuses a layout that is newer than this release.
 */
export async function readRecordedLocation(
  sql: SqlTransaction,
  location: string,
): Promise<string | undefined> {
  const [record] = await sql.all<{ layout_version: bigint; home: string }>('SELECT * FROM firnlake_catalog')
  if (!record || record.layout_version <= LAYOUT_VERSION) return record?.home
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The catalog ${location} has layout version ${record.layout_version}, from a newer firnlake. Upgrade firnlake to open it.`,
    { file: location },
  )
}
