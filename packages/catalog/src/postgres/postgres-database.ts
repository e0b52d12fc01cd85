import { FirnlakeError, invalidArgument, messageOf } from '@firnlake/model/errors'
import { type Runtime, randomFraction } from '@firnlake/model/runtime'
import { withoutSecrets } from '@firnlake/model/storage/location'
import type { ClientConfig, Pool, QueryResult } from 'pg'
import { catalogClosed } from '../api/errors.js'
import {
  DatabaseBusy,
  type SqlDatabase,
  type SqlTransaction,
  type SqlValue,
  type SqlWriteOptions,
} from '../sql/database/database.js'
import { lockStalled, STALL_MS, StallWatch } from '../sql/database/stall-watch.js'
import { KEY_MATCHES, keyValues, type TableKey } from '../sql/database/table-key.js'
import { connectionString, malformedUrl } from './connection-url.js'
import { Collision, explain, Outage } from './failures.js'
import { BEGIN_LAYOUT, BEGIN_READ, beginWrite } from './transactions.js'

/** The server grants locks in order, so one wait this long means that a holder has stalled. */
const DEFAULT_PATIENCE_MS = STALL_MS
const LAYOUT_PATIENCE_MS = 60_000
const CONNECT_TIMEOUT_S = 5
/** How long a statement may go unanswered, beyond its wait for locks, before its connection counts as lost. */
const SILENCE_MS = 30_000
/** How long a restart or a failover may take. */
const OUTAGE_MS = 30_000
const MAX_PAUSE_MS = 500
const MAX_COLLISIONS = 3
const MAX_CONNECTIONS = 8
const INT8 = 20

/** How one transaction runs. */
interface Plan {
  readonly begin: string
  /** Absent for a read, which takes no locks. */
  readonly patienceMs?: number
  readonly advisory?: boolean
}

/** A pool of connections. A transaction that loses its connection before its COMMIT is sent runs again. */
export class PostgresDatabase implements SqlDatabase {
  /** The URL without its secrets. */
  readonly location: string
  readonly #pool: Pool
  readonly #runtime: Runtime
  readonly #quote: (text: string) => string
  readonly #running = new Set<Promise<unknown>>()
  /** For each set of tables whose locks were refused the last time. */
  readonly #stalls = new Map<string, StallWatch>()
  #hasAnswered = false
  #outage: { readonly sinceMs: number; readonly lastMs: number } | undefined
  #closing: Promise<void> | undefined

  /** Loads the driver. The first transaction connects. */
  static async open(url: string, runtime: Runtime): Promise<PostgresDatabase> {
    const { default: pg } = await import('pg')
    const config = {
      connectionString: connectionString(url),
      connectionTimeoutMillis:
        1000 * (Number(/[?&]connect_timeout=(\d+)/.exec(url)?.[1]) || CONNECT_TIMEOUT_S),
      fallback_application_name: 'firnlake',
      max: MAX_CONNECTIONS,
      allowExitOnIdle: true,
      keepAlive: true,
      pipeline: true,
      types: new pg.TypeOverrides(),
    }
    config.types.setTypeParser(INT8, BigInt)
    try {
      // Making a client reads the URL and the certificate files that it names, and does not connect.
      const { port } = new pg.Client(config)
      if (!(port > 0 && port < 2 ** 16)) throw malformedUrl()
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).syscall) throw malformedUrl()
      throw invalidArgument(
        `Could not read a file that the PostgreSQL URL names: ${messageOf(error)}. Check sslrootcert, sslcert and sslkey.`,
      )
    }
    // The driver leaves its socket open when it gives up on a login, which would keep the process alive.
    class Client extends pg.Client {
      constructor(settings?: ClientConfig) {
        super(settings)
        this.connection.once('error', () => this.connection.stream.destroy())
      }
    }
    return new PostgresDatabase(
      withoutSecrets(url),
      new pg.Pool({ ...config, Client }),
      pg.escapeLiteral,
      runtime,
    )
  }

  private constructor(location: string, pool: Pool, quote: (text: string) => string, runtime: Runtime) {
    this.location = location
    this.#pool = pool
    this.#quote = quote
    this.#runtime = runtime
    // Without a listener, these events would end the process. The pool drops a broken connection, and its statements fail.
    pool.on('error', ignore).on('connect', (client) => client.on('error', ignore))
  }

  read<Result>(work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    return this.#start({ begin: BEGIN_READ }, work)
  }

  async write<Result>(
    work: (sql: SqlTransaction) => Promise<Result>,
    options: SqlWriteOptions = {},
  ): Promise<Result> {
    const { patienceMs = DEFAULT_PATIENCE_MS, advisory, tables = [] } = options
    const begin = beginWrite({ ...options, patienceMs }, this.#quote)
    try {
      const result = await this.#start({ begin, patienceMs, advisory }, work)
      this.#stalls.delete(JSON.stringify(tables))
      return result
    } catch (error) {
      if (!(error instanceof DatabaseBusy) || advisory) throw error
      if (patienceMs < STALL_MS && !(await this.#hasStalled(tables))) throw error
      throw lockStalled(this.location, 'pg_stat_activity lists the sessions and their states', error.cause)
    }
  }

  /** Like `write`, for when the tables that it would lock may not exist yet. */
  changeLayout<Result>(work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    return this.#start({ begin: BEGIN_LAYOUT, patienceMs: LAYOUT_PATIENCE_MS }, work)
  }

  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#running).then(() => this.#pool.end())
    return this.#closing
  }

  async #hasStalled(tables: readonly TableKey[]): Promise<boolean> {
    const query = `SELECT metadata_location FROM iceberg_tables WHERE ${KEY_MATCHES}`
    const pointers = await this.read((sql) =>
      Promise.all(tables.map((key) => sql.all(query, ...keyValues(key)))),
    )
    const name = JSON.stringify(tables)
    if (!this.#stalls.has(name)) this.#stalls.set(name, new StallWatch(this.#runtime))
    return this.#stalls.get(name)!.isStalled(JSON.stringify(pointers))
  }

  #start<Result>(plan: Plan, work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    const running = this.#untilDone(plan, work).finally(() => this.#running.delete(running))
    this.#running.add(running)
    return running
  }

  async #untilDone<Result>(plan: Plan, work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    for (let attempt = 1, collisions = 0; ; attempt++) {
      if (this.#closing) throw catalogClosed()
      const progress = { mayHaveCommitted: false }
      try {
        const result = await this.#transaction(plan, work, progress)
        this.#hasAnswered = true
        this.#outage = undefined
        return result
      } catch (error) {
        if (progress.mayHaveCommitted || plan.advisory) throw error
        const mayPass =
          error instanceof Outage
            ? this.#mayEnd(error)
            : error instanceof Collision && ++collisions < MAX_COLLISIONS
        if (!mayPass) throw error
      }
      await this.#runtime.sleep(randomFraction(this.#runtime) * Math.min(10 * 2 ** attempt, MAX_PAUSE_MS))
    }
  }

  /** Successive calls share one deadline. A server that has never answered is more likely misspelt than restarting. */
  #mayEnd({ isAnnounced }: Outage): boolean {
    const nowMs = this.#runtime.now()
    const isSame = this.#outage && Math.abs(nowMs - this.#outage.lastMs) < 4 * OUTAGE_MS
    this.#outage = { sinceMs: isSame ? this.#outage!.sinceMs : nowMs, lastMs: nowMs }
    return (this.#hasAnswered || isAnnounced) && nowMs - this.#outage.sinceMs < OUTAGE_MS
  }

  async #transaction<Result>(
    { begin, patienceMs }: Plan,
    work: (sql: SqlTransaction) => Promise<Result>,
    progress: { mayHaveCommitted: boolean },
  ): Promise<Result> {
    const fail = (error: unknown): Promise<never> => Promise.reject(explain(error, this.location))
    const client = await this.#pool.connect().catch(fail)
    const send = async (text: string, values?: SqlValue[]): Promise<QueryResult> => {
      const query = { text, values, query_timeout: (patienceMs ?? 0) + SILENCE_MS }
      return client.query(query).catch(fail)
    }
    const isRead = patienceMs === undefined
    let isBroken = false
    try {
      // A read waits for neither its BEGIN nor its end, and so costs only its statements' round trips.
      const begun = send(begin)
      if (!isRead) await begun
      begun.catch(ignore)
      const query = async (text: string, values: SqlValue[]): Promise<QueryResult> =>
        (await Promise.all([begun, send(numbered(text), values)]))[1]
      const result = await work({
        all: async (text, ...values) => (await query(text, values)).rows,
        run: async (text, ...values) => (await query(text, values)).rowCount ?? 0,
        rowsPerInsert: 500,
      })
      progress.mayHaveCommitted = !isRead
      const committed = send('COMMIT')
      if (isRead) committed.catch(ignore)
      // The server answers COMMIT with ROLLBACK if a statement failed and the work went on regardless.
      else if ((await committed).command !== 'COMMIT')
        throw new FirnlakeError('CATALOG_FAILED', `The catalog ${this.location} undid the change. Try again.`)
      return result
    } catch (error) {
      isBroken = error instanceof Outage || !(await send('ROLLBACK').catch(ignore))
      throw error
    } finally {
      client.release(isBroken)
    }
  }
}

/** Our statements have a `?` only where a value goes. */
function numbered(text: string): string {
  let count = 0
  return text.replaceAll('?', () => `$${++count}`)
}

function ignore(): undefined {}
