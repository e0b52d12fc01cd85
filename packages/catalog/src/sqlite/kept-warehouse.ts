import { isS3Location } from '@firnlake/model/storage/location'
import { namesIn, readContents } from '../sql/contents.js'
import type { SqlDatabase, SqlTransaction } from '../sql/database/database.js'

// A catalog that is created with a warehouse on S3 remembers it. Otherwise a process that left out the option
// would put its tables on the local disk, and nobody would notice until that disk was gone.

/** Only a catalog that keeps a warehouse has this table. */
const WAREHOUSE_TABLE = 'firnlake_warehouse'

/** The warehouse that the catalog keeps, if any. */
export async function readKeptWarehouse(sql: SqlTransaction): Promise<string | undefined> {
  if ((await sql.all('SELECT 1 FROM sqlite_master WHERE name = ?', WAREHOUSE_TABLE)).length === 0)
    return undefined
  return (await sql.all<{ location: string }>(`SELECT location FROM ${WAREHOUSE_TABLE}`))[0]?.location
}

/** Records a warehouse on S3. Until the catalog has a table, each call replaces it, so a misspelling can be corrected. */
export async function keepWarehouse(
  database: SqlDatabase,
  layout: { readonly warehouse: string | undefined; readonly hasTypeColumn: boolean },
  warehouse: string,
): Promise<void> {
  if (warehouse === layout.warehouse || !isS3Location(warehouse)) return
  if (namesIn(await database.read((sql) => readContents(sql, layout.hasTypeColumn))).length > 0) return
  await database.write(async (sql) => {
    await sql.run(`CREATE TABLE IF NOT EXISTS ${WAREHOUSE_TABLE} (location TEXT NOT NULL)`)
    await sql.run(`DELETE FROM ${WAREHOUSE_TABLE}`)
    await sql.run(`INSERT INTO ${WAREHOUSE_TABLE} VALUES (?)`, warehouse)
  })
}
