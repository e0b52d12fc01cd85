import type { SqlTransaction } from '../database/database.js'
import { KEY_MATCHES, keyValues, type TableKey } from '../database/table-key.js'
import type { TablePointers } from '../tables/table-pointers.js'

/**
 * The compare-and-swap that every commit comes down to: it points a table's row at the metadata file `to`, provided
 * that the row still points at `from`. Returns false if another writer has moved the pointer first.
 * https://iceberg.apache.org/spec/#metastore-tables
 */
export async function swapMetadataPointer(
  sql: SqlTransaction,
  pointers: TablePointers,
  key: TableKey,
  from: string,
  to: string,
): Promise<boolean> {
  const changed = await sql.run(
    `UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ?
     WHERE ${KEY_MATCHES} AND metadata_location = ? AND ${pointers.isTable}`,
    to,
    from,
    ...keyValues(key),
    from,
  )
  return changed === 1
}
