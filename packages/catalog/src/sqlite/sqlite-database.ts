import { FirnlakeError } from '@firnlake/model/errors'
import { type Runtime, randomFraction } from '@firnlake/model/runtime'
import pLimit from 'p-limit'
import { catalogClosed } from '../api/errors.js'
import {
  DatabaseBusy,
  type SqlDatabase,
  type SqlTransaction,
  type SqlValue,
  type SqlWriteOptions,
} from '../sql/database/database.js'
import { lockStalled, StallWatch } from '../sql/database/stall-watch.js'
import { type Connection, ConnectionLost } from './connection.js'
import { CopyConnection, changeStamp } from './copy-connection.js'
import {
  catalogReplaced,
  commitInDoubt,
  explain,
  explainCopy,
  keepingDoubt,
  locksLost,
  sqliteCode,
  whyUnwritable,
} from './failures.js'
import { FileConnection } from './file-connection.js'
import { identityOf } from './wal-guard.js'
import { asOnlyWriter, WriterBusy } from './writer-file.js'

const DEFAULT_PATIENCE_MS = 60_000
const SCRUB_PATIENCE_MS = 3000
const MAX_PAUSE_MS = 20

/** How a catalog file is written. */
interface SqliteDatabaseOptions {
  readonly durable: boolean
  readonly afterWrite?: () => void
}

/**
 * A catalog file, through one connection at a time: a new connection takes over whenever the last is not intact.
 * SQLite never waits for a lock itself; we do, with timers.
 */
export class SqliteDatabase implements SqlDatabase {
  readonly #path: string
  readonly #runtime: Runtime
  readonly #options: SqliteDatabaseOptions
  /** One for each kind, since reads go on while the write lock is stalled. */
  readonly #stalls: Record<'read' | 'write', StallWatch>
  #connection: Connection | undefined
  /** The `identityOf` the file when it was first opened. */
  #identity: string | undefined
  #copies:
    | { readonly prepare: (sql: SqlTransaction) => Promise<unknown>; readonly refusal: Error }
    | undefined
  #state: 'open' | 'replaced' | 'closed' = 'open'
  /** Transactions on one connection must not interleave. */
  readonly #exclusively = pLimit(1)

  constructor(path: string, runtime: Runtime, options: SqliteDatabaseOptions) {
    this.#path = path
    this.#runtime = runtime
    this.#options = options
    this.#stalls = { read: new StallWatch(runtime), write: new StallWatch(runtime) }
  }

  read<Result>(work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    return this.#whenUnlocked('read', DEFAULT_PATIENCE_MS, async () =>
      transaction(await this.#forReading(), 'BEGIN', work),
    )
  }

  write<Result>(
    work: (sql: SqlTransaction) => Promise<Result>,
    options: SqlWriteOptions = {},
  ): Promise<Result> {
    return this.#whenUnlocked('write', options.patienceMs ?? DEFAULT_PATIENCE_MS, async () => {
      const connection = this.#forWriting()
      connection.chooseFlushing(this.#options.durable && !options.advisory)
      // A transaction that read first could be refused the write lock however long it waited.
      const result = await asOnlyWriter(this.#path, () =>
        transaction(connection, 'BEGIN IMMEDIATE', async (sql) => {
          const value = await work(sql)
          if (!connection.isIntact()) throw new ConnectionLost()
          return value
        }),
      ).catch((error) => Promise.reject(keepingDoubt(error, this.#path)))
      // Only a check after the commit proves that it went to the log that others read, and that nobody deleted that log.
      if (!connection.isIntact()) throw commitInDoubt(this.#path)
      this.#options.afterWrite?.()
      return result
    })
  }

  /** Builds the file again without its free space, and empties the log. False if a lock outlasted the wait. */
  async scrub(): Promise<boolean> {
    const run = (statement: (connection: FileConnection) => void): Promise<void> =>
      this.#whenUnlocked('write', SCRUB_PATIENCE_MS, async () => {
        const connection = this.#forWriting()
        connection.chooseFlushing(this.#options.durable)
        await asOnlyWriter(this.#path, async () => statement(connection))
      })
    try {
      await run((connection) => connection.statement('VACUUM').run())
      await run((connection) => {
        if (connection.statement('PRAGMA wal_checkpoint(TRUNCATE)').pluck().get()) throw new WriterBusy()
      })
      return true
    } catch (error) {
      if (error instanceof DatabaseBusy) return false
      throw error
    }
  }

  /** Switches a new catalog to write-ahead logging, under which readers and the writer never block each other. */
  useWriteAheadLog(): Promise<void> {
    return this.#whenUnlocked('write', DEFAULT_PATIENCE_MS, async () => {
      const connection = this.#forWriting()
      connection.statement('PRAGMA journal_mode = WAL').get()
      connection.guardLog()
    })
  }

  /** For a read-only file that lacks our tables: from now on, writes are refused, and reads use a copy that `prepare` has changed. */
  readOnlyCopies(prepare: (sql: SqlTransaction) => Promise<unknown>, refusal: Error): void {
    this.#copies = { prepare, refusal }
    this.#connection?.close()
    this.#connection = undefined
  }

  async close(): Promise<void> {
    await this.#exclusively(async () => {
      this.#state = 'closed'
      this.#connection?.close()
    })
  }

  async #forReading(): Promise<Connection> {
    const current = this.#intactConnection()
    if (current) return current
    try {
      if (!this.#copies) return this.#adopt(this.#openFile())
    } catch (error) {
      if (!identityOf(this.#path) || !whyUnwritable(error, this.#path)) throw error
    }
    try {
      const copy = new CopyConnection(this.#path)
      if (this.#copies) await transaction(copy, 'BEGIN', this.#copies.prepare)
      return this.#adopt(copy)
    } catch (error) {
      throw error instanceof ConnectionLost ? error : explainCopy(error, this.#path)
    }
  }

  /** A disk that was full or read-only when the catalog was copied may take writes by now. */
  #forWriting(): FileConnection {
    if (this.#copies) throw this.#copies.refusal
    const current = this.#intactConnection()
    return current instanceof FileConnection ? current : this.#adopt(this.#openFile())
  }

  #intactConnection(): Connection | undefined {
    if (this.#connection?.isIntact()) {
      if (this.#connection instanceof FileConnection) this.#connection.guardLog()
      return this.#connection
    }
    this.#connection?.close()
    this.#connection = undefined
    // The state never goes back to open, since a new file can get the inode number of a deleted one.
    if (this.#identity && identityOf(this.#path) !== this.#identity) this.#state = 'replaced'
    if (this.#state === 'replaced') throw catalogReplaced(this.#path)
    return undefined
  }

  #openFile(): FileConnection {
    return FileConnection.open(this.#path, { create: this.#identity === undefined })
  }

  #adopt<Opened extends Connection>(connection: Opened): Opened {
    this.#connection?.close()
    this.#connection = connection
    this.#identity ??= identityOf(this.#path)
    return connection
  }

  async #whenUnlocked<Result>(
    kind: 'read' | 'write',
    patienceMs: number,
    attempt: () => Promise<Result>,
  ): Promise<Result> {
    const stall = this.#stalls[kind]
    for (let waitedMs = 0; ; ) {
      try {
        const result = await this.#exclusively(() => {
          if (this.#state === 'closed') throw catalogClosed()
          return attempt()
        })
        stall.reset()
        return result
      } catch (error) {
        this.#throwUnlessTransient(error, stall)
        if (waitedMs >= patienceMs) throw new DatabaseBusy(this.#path, error)
      }
      const pauseMs = 1 + randomFraction(this.#runtime) * Math.min(waitedMs / 4, MAX_PAUSE_MS)
      await this.#runtime.sleep(pauseMs)
      waitedMs += pauseMs
    }
  }

  /** Raises our error for a failed attempt, unless waiting may help. */
  #throwUnlessTransient(error: unknown, stall: StallWatch): void {
    if (error instanceof FirnlakeError) throw error
    if (error instanceof ConnectionLost) {
      if (stall.isStalled('lost')) throw locksLost(this.#path)
    } else if (error instanceof WriterBusy || /^SQLITE_(BUSY|PROTOCOL)/.test(sqliteCode(error))) {
      if (stall.isStalled(changeStamp(this.#path)))
        throw lockStalled(this.#path, 'lsof lists the processes that have the file open', error)
    } else
      throw sqliteCode(error) || (error as NodeJS.ErrnoException)?.syscall
        ? explain(error, this.#path)
        : error
  }
}

async function transaction<Result>(
  connection: Connection,
  begin: string,
  work: (sql: SqlTransaction) => Promise<Result>,
): Promise<Result> {
  connection.statement(begin).run()
  try {
    const result = await work({
      all: async <Row>(text: string, ...values: SqlValue[]) =>
        connection.statement(text).all(...values) as Row[],
      run: async (text, ...values) => connection.statement(text).run(...values).changes,
    })
    connection.statement('COMMIT').run()
    return result
  } finally {
    if (connection.inTransaction) connection.statement('ROLLBACK').run()
  }
}
