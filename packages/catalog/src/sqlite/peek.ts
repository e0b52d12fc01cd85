import type Sqlite from 'better-sqlite3'
import { sqliteDriver } from './driver.js'

/** The metadata files that a SQLite file points to, if it is anyone's Iceberg catalog. Nothing is written. */
export function peekAtPointers(path: string): string[] {
  const Database = sqliteDriver()
  let database: Sqlite.Database | undefined
  try {
    database = new Database(path, { readonly: true, fileMustExist: true })
    const query = 'SELECT metadata_location FROM iceberg_tables WHERE metadata_location IS NOT NULL'
    return database.prepare<[], string>(query).pluck().all()
  } catch {
    // It is some other database, or none.
    return []
  } finally {
    database?.close()
  }
}
