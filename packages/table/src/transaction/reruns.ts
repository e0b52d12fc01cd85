import { AsyncLocalStorage } from 'node:async_hooks'
import { checkOptions } from '@firnlake/model/arguments/checks'
import { FirnlakeError, invalidArgument } from '@firnlake/model/errors'
import type { TableAdapter } from '../adapter/table-adapter.js'
import type { TransactionOptions } from '../adapter/table-operations.js'

/** Raises an error unless a transaction can start on the table with these options. */
export function checkTransaction({ name, inTransaction }: TableAdapter, options: TransactionOptions): void {
  checkOptions('transaction', options, ['isolation', 'retry', 'signal'])
  if (inTransaction)
    throw invalidArgument(`This handle on ${name} is in a transaction already. Call its methods directly.`)
}

/** The error for a call on a transaction's handle that comes too late. */
export function transactionEnded(table: string): FirnlakeError {
  return new FirnlakeError(
    'TRANSACTION_ENDED',
    `This handle on ${table} belongs to a transaction that has ended. Await every call inside the transaction's function.`,
    { table },
  )
}

/** A transaction's function while it runs again after a conflict, and so has its tables to itself. */
interface Rerun {
  /** What the handles from outside the transaction commit to. */
  readonly home: object
  readonly tables: readonly string[]
}

const caller = new AsyncLocalStorage<Rerun>()
const running = new Set<Rerun>()

/** Calls a transaction's function so that `requireOutsideRerun` knows the calls that come from it. */
export async function asRerun<Result>(rerun: Rerun, body: () => Promise<Result>): Promise<Result> {
  running.add(rerun)
  try {
    return await caller.run(rerun, body)
  } finally {
    running.delete(rerun)
    // Tracking callers slows every promise in the process.
    if (running.size === 0) caller.disable()
  }
}

/** Refuses a write that would wait for the very transaction that made it, and then outdate it once more. */
export function requireOutsideRerun(home: object, table: string): void {
  const rerun = caller.getStore()
  if (!rerun || !running.has(rerun) || rerun.home !== home || !rerun.tables.includes(table)) return
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `A transaction on ${table} conflicts with itself: its function writes through a handle from outside it. The transaction's own changes were not committed. Use the handle that the function is given.`,
    { table },
  )
}
