import { getOrCreate } from '@firnlake/model/collections'
import type Sqlite from 'better-sqlite3'
import type { SqlValue } from '../sql/database/database.js'

/** The connection can no longer be trusted. Its transaction has not committed, and can run on a new one. */
export class ConnectionLost extends Error {}

/** An open SQLite database, with its prepared statements. */
export abstract class Connection {
  protected readonly database: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement<SqlValue[]>>()

  protected constructor(database: Sqlite.Database) {
    this.database = database.defaultSafeIntegers(true)
  }

  /** Whether it still sees what any other process would. Once false, it is good only for closing. */
  abstract isIntact(): boolean

  abstract close(): void

  get inTransaction(): boolean {
    return this.database.open && this.database.inTransaction
  }

  statement(text: string): Sqlite.Statement<SqlValue[]> {
    if (!this.database.open) throw new ConnectionLost()
    return getOrCreate(this.#statements, text, () => this.database.prepare<SqlValue[]>(text))
  }
}
