import { FirnlakeError } from '@firnlake/model/errors'
import type { SqlTransaction } from '../sql/database/database.js'
import { NAME_TABLES } from '../sql/database/layout.js'

// The SQLite side of a migration. A file whose catalog has migrated must fail every read and write, in any
// engine and on connections that are open already. So its tables are renamed, and views of a table that does not
// exist take their names. SQLite's error quotes the missing table's name, which says where the catalog went.

const NOTICE = 'This catalog has moved to '

/** The migration that closed a catalog file, as `firnlake_departure` records it. */
export interface Migration {
  /** The id under which the destination knows this migration. */
  readonly token: string
  /** The destination's URL, without secrets. */
  readonly destination: string
}

/** The migration that closed the file, if one has. */
export async function readMigration(sql: SqlTransaction): Promise<Migration | undefined> {
  const tables = await sql.all("SELECT 1 FROM sqlite_master WHERE name = 'firnlake_departure'")
  return tables.length > 0 ? (await sql.all<Migration>('SELECT * FROM firnlake_departure'))[0] : undefined
}

/** Closes the file to every engine. No row is deleted. */
export async function closeForMigration(
  sql: SqlTransaction,
  { token, destination }: Migration,
): Promise<void> {
  await sql.run('CREATE TABLE firnlake_departure (token TEXT NOT NULL, destination TEXT NOT NULL)')
  await sql.run('INSERT INTO firnlake_departure VALUES (?, ?)', token, destination)
  // SQLite renames nothing while a view is broken.
  for (const name of NAME_TABLES) await sql.run(`ALTER TABLE ${name} RENAME TO departed_${name}`)
  const notice = `"${NOTICE}${destination.replaceAll('"', '""')}"`
  for (const name of NAME_TABLES) await sql.run(`CREATE VIEW ${name} AS SELECT * FROM ${notice}`)
}

/** The reverse of `closeForMigration`. */
export async function reopenAfterMigration(sql: SqlTransaction): Promise<void> {
  await sql.run('DROP TABLE firnlake_departure')
  for (const name of NAME_TABLES) await sql.run(`DROP VIEW ${name}`)
  for (const name of NAME_TABLES) await sql.run(`ALTER TABLE departed_${name} RENAME TO ${name}`)
}

/** Where the catalog went, if that is what an error of SQLite's says. */
export function destinationIn(message: string): string | undefined {
  const start = message.indexOf(NOTICE)
  return start < 0 ? undefined : message.slice(start + NOTICE.length)
}

/** The error for any use of a file whose catalog has migrated. */
export function catalogMigrated(path: string, destination: string): FirnlakeError {
  return new FirnlakeError(
    'WAREHOUSE_MOVED',
    `The catalog ${path} has moved to ${destination}. Open that instead. If the move was interrupted, run it again.`,
    { file: path },
  )
}
