import { AsyncLocalStorage } from 'node:async_hooks'
import { FirnlakeError } from '@firnlake/model/errors'
import type { TableOperations } from '../adapter/table-operations.js'

// After a conflict, a transaction's function runs again while other writers of its tables are held back. If it
// wrote to one of those tables through an outside handle, that write would wait for the transaction itself.

/** The tables of a transaction whose function is running again. */
type Rerun = readonly TableOperations[]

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
export function requireOutsideRerun(table: TableOperations): void {
  const rerun = caller.getStore()
  const isSameTable = (other: TableOperations): boolean =>
    other.name === table.name && (other.catalog ?? other) === (table.catalog ?? table)
  if (!rerun || !running.has(rerun) || !rerun.some(isSameTable)) return
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `A transaction on ${table.name} conflicts with itself: its function writes through a handle from outside it. The transaction's own changes were not committed. Use the handle that the function is given.`,
    { table: table.name },
  )
}
