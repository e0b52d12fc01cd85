import { FirnlakeError } from '@firnlake/model/errors'
import { formatTableName } from '../../api/names.js'
import type { SqlTransaction } from '../database/database.js'
import { KEY_MATCHES, keyValues, type TableKey } from '../database/table-key.js'

// `firnlake_delta_tables`: from names to the folders of Delta Lake tables. Other engines do not see it.

/** The folder of the Delta table with that name, if there is one. */
export async function deltaLocation(sql: SqlTransaction, key: TableKey): Promise<string | undefined> {
  const query = `SELECT location FROM firnlake_delta_tables WHERE ${KEY_MATCHES}`
  return (await sql.all<{ location: string }>(query, ...keyValues(key)))[0]?.location
}

/** Records a name. Whether it is free is for the caller to check. */
export async function insertDeltaName(sql: SqlTransaction, key: TableKey, location: string): Promise<void> {
  await sql.run('INSERT INTO firnlake_delta_tables VALUES (?, ?, ?, ?)', ...keyValues(key), location)
}

/** Forgets a name. */
export async function removeDeltaName(sql: SqlTransaction, key: TableKey): Promise<void> {
  await sql.run(`DELETE FROM firnlake_delta_tables WHERE ${KEY_MATCHES}`, ...keyValues(key))
}

/**
 * Refuses a Delta table's name if an Iceberg table has it too. That can happen because other engines do not see the
 * Delta names, and picking either table would send some writes to the wrong one.
 */
export async function requireOneOwner(sql: SqlTransaction, key: TableKey): Promise<void> {
  if ((await sql.all(`SELECT 1 FROM iceberg_tables WHERE ${KEY_MATCHES}`, ...keyValues(key))).length === 0)
    return
  const table = formatTableName(key)
  throw new FirnlakeError(
    'TABLE_EXISTS',
    `Another engine has created an Iceberg table under the name of the Delta Lake table ${table}. Call renameTable, which moves the Delta one.`,
    { table },
  )
}
