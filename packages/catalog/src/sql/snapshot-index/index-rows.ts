import type { HistoryContent } from '@firnlake/format/metadata/history'
import { tableMetadataToJson } from '@firnlake/format/metadata/metadata-json'
import type { FileSections } from '@firnlake/format/metadata/metadata-sections'
import { type SnapshotRef, snapshotRefToJson, snapshotToJson } from '@firnlake/format/metadata/snapshot'
import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { stringifyJson } from '@firnlake/model/json'
import type { Runtime } from '@firnlake/model/runtime'
import type { FileStatus } from '@firnlake/model/storage/storage'
import type { SqlTransaction, SqlValue } from '../database/database.js'
import { KEY_MATCHES, keyValues, type TableKey } from '../database/table-key.js'

/** The metadata file that an index describes. If the pointer or the file differs, the index is not used. */
export interface IndexStamp extends FileStatus {
  readonly metadataLocation: string
  /** Known only for a file that we wrote. */
  readonly sections?: FileSections
}

/** One version of a table's index. Rows that later commits add are beyond its counts. */
export interface IndexVersion {
  /** Changes whenever the index is rebuilt. */
  readonly id: bigint
  readonly commitCount: number
  readonly snapshotCount: number
  readonly logCount: number
}

/** A table's row in the index. */
export interface IndexEntry {
  readonly version: IndexVersion
  readonly stamp: IndexStamp
  readonly metadataJson: string
  /** The main branch's ref. It is read with the row, since by the time of a later query it has often moved. */
  readonly mainJson: string | null
  /** The snapshot that was logged last, which is nearly always the current one. */
  readonly headJson: string | null
  /** Every ref, unless there were too many to read with the row. */
  readonly refs: readonly RefRow[] | undefined
}

/** A row of `firnlake_refs`. */
export interface RefRow {
  readonly name: string
  readonly commit_count: bigint
  readonly ref: string | null
}

/** What a commit adds to the history. */
interface HistoryAddition extends Omit<HistoryContent, 'refs'> {
  readonly refs: ReadonlyMap<string, SnapshotRef | undefined>
}

interface IndexRow {
  index_id: bigint
  commit_count: bigint
  snapshot_count: bigint
  log_count: bigint
  stamp: string
  metadata: string
}

/** The SQL condition, on a row of `firnlake_index`, that nobody has emptied the index's other tables. */
export const IS_INTACT = `(snapshot_count = 0 OR EXISTS (SELECT 1 FROM firnlake_snapshots s WHERE s.index_id = firnlake_index.index_id))
  AND (log_count = 0 OR EXISTS (SELECT 1 FROM firnlake_snapshot_log l WHERE l.index_id = firnlake_index.index_id))
  AND (snapshot_count = 0 OR EXISTS (SELECT 1 FROM firnlake_refs r WHERE r.index_id = firnlake_index.index_id))`

/**
 * A table's row in the index, unless it has none or the index is not intact. It comes with what no later version
 * could tell, since a reader may outlast both the index and the metadata file: its head, and up to `maxRefs` refs.
 */
export async function readIndexEntry(
  sql: SqlTransaction,
  key: TableKey,
  maxRefs = 0,
): Promise<IndexEntry | undefined> {
  const [row] = await sql.all<IndexRow & Record<'main' | 'other' | 'head', string | null>>(
    `SELECT *, (SELECT ref FROM firnlake_refs r WHERE r.index_id = firnlake_index.index_id AND name = 'main') AS main,
       (SELECT name FROM firnlake_refs r WHERE r.index_id = firnlake_index.index_id AND name <> 'main' LIMIT 1) AS other,
       (SELECT snapshot FROM firnlake_snapshots s WHERE s.index_id = firnlake_index.index_id AND s.snapshot_id =
         (SELECT snapshot_id FROM firnlake_snapshot_log l
          WHERE l.index_id = firnlake_index.index_id AND l.position = firnlake_index.log_count - 1)) AS head
     FROM firnlake_index WHERE ${KEY_MATCHES} AND ${IS_INTACT}`,
    ...keyValues(key),
  )
  if (!row) return undefined
  const refs =
    row.other === null
      ? [{ name: 'main', commit_count: row.commit_count, ref: row.main }]
      : await sql.all<RefRow>(
          'SELECT * FROM firnlake_refs WHERE index_id = ? ORDER BY name LIMIT ?',
          row.index_id,
          BigInt(maxRefs + 1),
        )
  return {
    version: versionOf(row),
    stamp: JSON.parse(row.stamp),
    metadataJson: row.metadata,
    mainJson: row.main,
    headJson: row.head,
    refs: refs.length > maxRefs ? undefined : refs,
  }
}

/** Indexes a table from scratch, which takes care of whatever another engine added, removed or changed. */
export async function rebuildIndex(
  sql: SqlTransaction,
  runtime: Runtime,
  key: TableKey,
  stamp: IndexStamp,
  metadata: TableMetadata,
  history: HistoryContent,
): Promise<void> {
  // The other tables of the index follow by cascade.
  await sql.run(`DELETE FROM firnlake_index WHERE ${KEY_MATCHES}`, ...keyValues(key))
  const [row] = await sql.all<IndexRow>(
    `INSERT INTO firnlake_index (index_id, catalog_name, table_namespace, table_name, commit_count, snapshot_count, log_count, stamp, metadata)
     VALUES (?, ?, ?, ?, 0, 0, 0, '', '') RETURNING *`,
    // A counter would start again if the tables were dropped, and a reader could take another index for its own.
    Buffer.from(runtime.randomBytes(6)).readUIntLE(0, 6),
    ...keyValues(key),
  )
  await extendIndex(sql, versionOf(row!), stamp, metadata, history)
}

/** Brings an index from `version` to the commit after it. An index at any other version is left to be rebuilt. */
export async function extendIndex(
  sql: SqlTransaction,
  version: IndexVersion,
  stamp: IndexStamp,
  metadata: TableMetadata,
  { snapshots, log, refs }: HistoryAddition,
): Promise<void> {
  const { id, commitCount, snapshotCount, logCount } = version
  const changed = await sql.run(
    `UPDATE firnlake_index SET commit_count = ?, snapshot_count = ?, log_count = ?, stamp = ?, metadata = ?
     WHERE index_id = ? AND commit_count = ? AND ${IS_INTACT}`,
    commitCount + 1,
    snapshotCount + snapshots.length,
    logCount + log.length,
    JSON.stringify(stamp),
    stringifyJson(tableMetadataToJson(metadata)),
    id,
    commitCount,
  )
  if (changed === 0) return

  await insertAll(
    sql,
    'firnlake_snapshots (index_id, position, snapshot_id, parent_id, timestamp_ms, snapshot)',
    snapshots,
    (snapshot, offset) => [
      id,
      snapshotCount + offset,
      snapshot.snapshotId,
      snapshot.parentId ?? null,
      snapshot.timestampMs,
      stringifyJson(snapshotToJson(snapshot)),
    ],
  )
  await insertAll(
    sql,
    'firnlake_snapshot_log (index_id, position, timestamp_ms, snapshot_id)',
    log,
    (entry, offset) => [id, logCount + offset, entry.timestampMs, entry.snapshotId],
  )
  for (const [name, ref] of refs) {
    // A removed ref keeps its row, so that a reader of an older version can tell that it changed.
    await sql.run(
      `INSERT INTO firnlake_refs (index_id, name, commit_count, ref) VALUES (?, ?, ?, ?)
       ON CONFLICT (index_id, name) DO UPDATE SET commit_count = excluded.commit_count, ref = excluded.ref`,
      id,
      name,
      commitCount + 1,
      ref ? stringifyJson(snapshotRefToJson(ref)) : null,
    )
  }
}

/** Lets a table's index follow it to a new name. */
export async function renameIndex(sql: SqlTransaction, from: TableKey, to: TableKey): Promise<void> {
  await sql.run(`DELETE FROM firnlake_index WHERE ${KEY_MATCHES}`, ...keyValues(to))
  await sql.run(
    `UPDATE firnlake_index SET table_namespace = ?, table_name = ? WHERE ${KEY_MATCHES}`,
    to.namespace,
    to.table,
    ...keyValues(from),
  )
}

/** Removes the indexes of tables that any engine has dropped. */
export async function dropUnusedIndexes(sql: SqlTransaction): Promise<void> {
  await sql.run(
    `DELETE FROM firnlake_index WHERE (catalog_name, table_namespace, table_name)
     NOT IN (SELECT catalog_name, table_namespace, table_name FROM iceberg_tables)`,
  )
}

async function insertAll<Item>(
  sql: SqlTransaction,
  target: string,
  items: readonly Item[],
  toRow: (item: Item, offset: number) => SqlValue[],
): Promise<void> {
  const step = sql.rowsPerInsert ?? 1
  for (let start = 0; start < items.length; start += step) {
    const rows = items.slice(start, start + step).map((item, offset) => toRow(item, start + offset))
    const places = rows.map((row) => `(?${', ?'.repeat(row.length - 1)})`)
    await sql.run(`INSERT INTO ${target} VALUES ${places.join(', ')}`, ...rows.flat())
  }
}

function versionOf(row: IndexRow): IndexVersion {
  return {
    id: row.index_id,
    commitCount: Number(row.commit_count),
    snapshotCount: Number(row.snapshot_count),
    logCount: Number(row.log_count),
  }
}
