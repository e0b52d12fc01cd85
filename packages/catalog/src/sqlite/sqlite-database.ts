import { FirnlakeError, type Runtime } from '@firnlake/format'
import { messageOf, randomFraction } from '@firnlake/format/internal'
import type Sqlite from 'better-sqlite3'
import { catalogClosed } from '../errors.js'
import {
  DatabaseBusy,
  type SqlDatabase,
  type SqlTransaction,
  type SqlValue,
  type SqlWriteOptions,
} from '../sql/database.js'
import { catalogDeparted, destinationIn } from './departure.js'
import { sqliteDriver } from './driver.js'

const DEFAULT_PATIENCE_MS = 60_000
const MAX_PAUSE_MS = 20

/** One SQLite connection. SQLite never waits for a lock itself; we do, with timers. */
export class SqliteDatabase implements SqlDatabase {
  readonly #path: string
  readonly #runtime: Runtime
  readonly #durable: boolean
  readonly #connection: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement<SqlValue[]>>()
  readonly #sql: SqlTransaction = {
    all: async <Row>(text: string, ...values: SqlValue[]) => this.#statement(text).all(...values) as Row[],
    run: async (text, ...values) => this.#statement(text).run(...values).changes,
  }
  /** Transactions on one connection must not interleave. */
  #previous: Promise<unknown> = Promise.resolve()
  #synchronous: string | undefined
  #isWal: boolean | undefined

  constructor(path: string, runtime: Runtime, { durable }: { readonly durable: boolean }) {
    this.#path = path
    this.#runtime = runtime
    this.#durable = durable
    const Database = sqliteDriver()
    try {
      this.#connection = new Database(path, { timeout: 0 }).defaultSafeIntegers(true)
    } catch (error) {
      throw this.#failure(error)
    }
  }

  read<Result>(work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    return this.#whenUnlocked(DEFAULT_PATIENCE_MS, () => this.#transaction('BEGIN', work))
  }

  write<Result>(
    work: (sql: SqlTransaction) => Promise<Result>,
    options: SqlWriteOptions = {},
  ): Promise<Result> {
    return this.#whenUnlocked(options.patienceMs ?? DEFAULT_PATIENCE_MS, () => {
      this.#chooseFlushing(this.#durable && !options.advisory)
      // A transaction that read first could be refused the write lock however long it waited.
      return this.#transaction('BEGIN IMMEDIATE', work)
    })
  }

  /** Switches a new catalog to write-ahead logging, under which readers and the writer never block each other. */
  useWriteAheadLog(): Promise<void> {
    return this.#whenUnlocked(DEFAULT_PATIENCE_MS, async () => {
      this.#connection.pragma('journal_mode = WAL')
    })
  }

  async close(): Promise<void> {
    await this.#exclusively(async () => this.#connection.close())
  }

  #chooseFlushing(flush: boolean): void {
    // Without the log, as in a catalog that another engine made, an unflushed write could corrupt the file.
    this.#isWal ??= this.#connection.pragma('journal_mode', { simple: true }) === 'wal'
    const level = flush || !this.#isWal ? 'FULL' : 'NORMAL'
    if (level === this.#synchronous) return
    // On macOS only `fullfsync` reaches the disk. Setting it has every statement compiled again, so once is all.
    if (!this.#synchronous) this.#connection.exec('PRAGMA fullfsync = ON')
    this.#connection.exec(`PRAGMA synchronous = ${level}`)
    this.#synchronous = level
  }

  async #transaction<Result>(begin: string, work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    this.#statement(begin).run()
    try {
      const result = await work(this.#sql)
      this.#statement('COMMIT').run()
      return result
    } finally {
      if (this.#connection.inTransaction) this.#statement('ROLLBACK').run()
    }
  }

  async #whenUnlocked<Result>(patienceMs: number, attempt: () => Promise<Result>): Promise<Result> {
    for (let waitedMs = 0; ; ) {
      try {
        return await this.#exclusively(() => {
          if (!this.#connection.open) throw catalogClosed()
          return attempt()
        })
      } catch (error) {
        if (!(error instanceof sqliteDriver().SqliteError)) throw error
        if (!/^SQLITE_(BUSY|PROTOCOL)/.test(error.code)) throw this.#failure(error)
        if (waitedMs >= patienceMs) throw new DatabaseBusy(this.#path, error)
      }
      const pauseMs = 1 + randomFraction(this.#runtime) * Math.min(waitedMs / 4, MAX_PAUSE_MS)
      await this.#runtime.sleep(pauseMs)
      waitedMs += pauseMs
    }
  }

  #exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#previous.then(work)
    this.#previous = result.catch(() => undefined)
    return result
  }

  #statement(text: string): Sqlite.Statement<SqlValue[]> {
    let statement = this.#statements.get(text)
    if (!statement) {
      statement = this.#connection.prepare<SqlValue[]>(text)
      this.#statements.set(text, statement)
    }
    return statement
  }

  #failure(cause: unknown): FirnlakeError {
    const destination = destinationIn(messageOf(cause))
    if (destination) return catalogDeparted(this.#path, destination)
    const remedy =
      cause instanceof sqliteDriver().SqliteError && /^SQLITE_(NOTADB|CORRUPT)/.test(cause.code)
        ? 'If it is the right file, it is damaged: restore a backup, or move it away and rebuild the catalog.'
        : "Check its folder's permissions and free space."
    return new FirnlakeError(
      'CATALOG_FAILED',
      `Could not use the catalog ${this.#path}: ${messageOf(cause)}. ${remedy}`,
      { file: this.#path, cause },
    )
  }
}
