import { FirnlakeError } from '@firnlake/model/errors'
import type { TableKey } from './table-key.js'

/** A value bound to a `?`. Integers come back as `bigint`. */
export type SqlValue = string | number | bigint | null

/** The statements of one transaction. Nothing else may be awaited inside it, since it holds a lock. */
export interface SqlTransaction {
  all<Row>(text: string, ...values: SqlValue[]): Promise<Row[]>
  /** Resolves to the number of rows changed. */
  run(text: string, ...values: SqlValue[]): Promise<number>
  /** How many rows an INSERT should carry, where each statement costs a round trip. Default 1. */
  readonly rowsPerInsert?: number
}

/** How a write transaction runs. */
export interface SqlWriteOptions {
  /** The change only saves work, so it need not survive a power cut. */
  readonly advisory?: boolean
  /** How long to wait for another writer's lock before raising `DatabaseBusy`. */
  readonly patienceMs?: number
  /**
   * The only tables whose pointers and indexes the transaction reads or changes, so that writes to other tables can
   * run beside it. If this is absent, it excludes every other write to a name or pointer.
   */
  readonly tables?: readonly TableKey[]
}

/** What the SQL catalog needs of a database. Waiting for a lock never blocks the event loop. */
export interface SqlDatabase {
  /** Runs `work` on the database as it is at one instant. It may be run again. */
  read<Result>(work: (sql: SqlTransaction) => Promise<Result>): Promise<Result>
  /** Runs `work` with its locks held from the start. It may be run again if it certainly did not commit. */
  write<Result>(work: (sql: SqlTransaction) => Promise<Result>, options?: SqlWriteOptions): Promise<Result>
  close(): Promise<void>
}

/** The transaction certainly did not commit, even if its COMMIT was sent. */
export class NotCommitted extends FirnlakeError {}

/** Another connection kept its lock for longer than the caller would wait. */
export class DatabaseBusy extends NotCommitted {
  constructor(location: string, cause: unknown) {
    super(
      'CATALOG_FAILED',
      `The catalog ${location} is locked. End the process or tool that holds a transaction open on it.`,
      { file: location, cause },
    )
  }
}
