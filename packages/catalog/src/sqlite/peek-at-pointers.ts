import type Sqlite from 'better-sqlite3'
import { ALL_POINTERS } from '../sql/tables/table-pointers.js'
import { sqliteDriver } from './driver.js'

/** The metadata files that a SQLite file points to, if it is anyone's Iceberg catalog. Nothing is written. */
export function peekAtPointers(path: string): string[] {
  const Database = sqliteDriver()
  let database: Sqlite.Database | undefined
  try {
    database = new Database(path, { readonly: true, fileMustExist: true })
    return database.prepare<[], string>(ALL_POINTERS).pluck().all()
  } catch {
    // It is some other database, or none.
    return []
  } finally {
    database?.close()
  }
}
