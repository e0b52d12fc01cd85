import type { Runtime } from '@firnlake/model/runtime'
import type { CommitQueue } from '../../commit/commit-queue.js'
import type { SqlDatabase, SqlTransaction } from '../database/database.js'
import { KEY_MATCHES, keyValues, type TableKey } from '../database/table-key.js'
import { HOST, processState } from './processes.js'

const MIN_LEASE_MS = 500
const MAX_LEASE_MS = 30_000
// Tickets that commit out of order can give two writers the turn at once, which costs one of them a lost race.
const ADVISORY = { advisory: true, patienceMs: 500, tables: [] } as const
// Long enough that a healthy turn is over before anyone looks for its process.
const CHECK_HOLDER_AFTER_MS = 20
const REMOVE_TICKET = 'DELETE FROM firnlake_turns WHERE ticket = ?'

type Ticket = { ticket: bigint; host: string; pid: bigint; lease_ms: bigint }

/**
 * A first-come, first-served queue of a table's writers, kept in the catalog. A waiting writer removes
 * the holder of the turn if its process is gone or stopped, or if its lease has run out by the waiter's own clock.
 */
export class SqlCommitQueue implements CommitQueue {
  readonly #database: SqlDatabase
  readonly #key: TableKey
  readonly #runtime: Runtime
  #ticket: bigint | undefined
  #turnBeganMs: number | undefined
  #lastTurnMs = 0
  /** The holder being timed. Kept between waits, or a holder that could not be removed would get a new lease each time. */
  #watched: { ticket: bigint; sinceMs: number; sleptMs: number } | undefined

  constructor(database: SqlDatabase, key: TableKey, runtime: Runtime) {
    this.#database = database
    this.#key = key
    this.#runtime = runtime
  }

  async hasWriters(): Promise<boolean> {
    return (await this.#tickets()).length > 0
  }

  async waitForTurn(isWanted: () => boolean, leastMs = 0): Promise<void> {
    this.#measureTurn()
    while (isWanted()) {
      const tickets = await this.#tickets()
      const place = tickets.findIndex(({ ticket }) => ticket === this.#ticket)
      if (place === 0) break
      if (place < 0) {
        if (await this.#join(leastMs)) continue
        break
      }

      const holder = tickets[0]!
      const now = this.#runtime.now()
      if (this.#watched?.ticket !== holder.ticket)
        this.#watched = { ticket: holder.ticket, sinceMs: now, sleptMs: 0 }
      const watched = this.#watched
      // Time slept counts too, so that a clock set back cannot stretch a lease.
      const heldMs = Math.max(now - watched.sinceMs, watched.sleptMs)
      const isAway =
        heldMs > CHECK_HOLDER_AFTER_MS && processState(holder.host, Number(holder.pid)) !== 'running'
      if (isAway || heldMs > holder.lease_ms) {
        if (await this.#remove(holder.ticket)) continue
        break
      }
      // Only the next writer has to notice at once. Polling by those behind it would just take processor time.
      const aheadMs = (place - 1) * Math.max(2, this.#lastTurnMs / 2)
      const pauseMs = Math.floor(Math.min(1 + aheadMs + heldMs / 16, 50))
      watched.sleptMs += pauseMs
      await this.#runtime.sleep(pauseMs)
    }
    this.#turnBeganMs = this.#runtime.now()
  }

  /** Ends the turn as part of the swap's transaction, which saves taking the lock again. */
  async leaveDuringSwap(sql: SqlTransaction): Promise<void> {
    if (this.#ticket !== undefined) await sql.run(REMOVE_TICKET, this.#ticket)
  }

  /** Records that a transaction with `leaveDuringSwap` has committed. */
  markLeft(): void {
    this.#measureTurn()
    this.#ticket = undefined
  }

  async leave(): Promise<void> {
    if (this.#ticket !== undefined) await this.#remove(this.#ticket)
    this.markLeft()
  }

  #measureTurn(): void {
    if (this.#turnBeganMs !== undefined) this.#lastTurnMs = this.#runtime.now() - this.#turnBeganMs
    this.#turnBeganMs = undefined
  }

  #tickets(): Promise<Ticket[]> {
    return this.#database.read((sql) =>
      sql.all<Ticket>(
        `SELECT ticket, host, pid, lease_ms FROM firnlake_turns WHERE ${KEY_MATCHES} ORDER BY ticket`,
        ...keyValues(this.#key),
      ),
    )
  }

  /** A writer whose last turn was slow asks for longer, or it could be thrown out every time. */
  async #join(leastMs: number): Promise<boolean> {
    const leaseMs = Math.min(Math.max(4 * this.#lastTurnMs, MIN_LEASE_MS, leastMs), MAX_LEASE_MS)
    const rows = await this.#advisory((sql) =>
      sql.all<Ticket>(
        `INSERT INTO firnlake_turns (catalog_name, table_namespace, table_name, host, pid, lease_ms)
         VALUES (?, ?, ?, ?, ?, ?) RETURNING ticket`,
        ...keyValues(this.#key),
        HOST,
        process.pid,
        Math.round(leaseMs),
      ),
    )
    this.#ticket = rows?.[0]?.ticket
    return this.#ticket !== undefined
  }

  async #remove(ticket: bigint): Promise<boolean> {
    return (await this.#advisory((sql) => sql.run(REMOVE_TICKET, ticket))) !== undefined
  }

  /** If the queue cannot be written, the commit goes on without it. The swap will report a catalog that is really broken. */
  #advisory<Result>(work: (sql: SqlTransaction) => Promise<Result>): Promise<Result | undefined> {
    return this.#database.write(work, ADVISORY).catch(() => undefined)
  }
}
