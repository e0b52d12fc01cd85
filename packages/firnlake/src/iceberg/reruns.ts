import { AsyncLocalStorage } from 'node:async_hooks'
import { FirnlakeError } from '@firnlake/format'
import type { TableHome } from './table-home.js'

/** A transaction's function while it runs again after a conflict, and so has its tables to itself. */
interface Rerun {
  readonly home: TableHome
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
export function requireOutsideRerun(home: TableHome, table: string): void {
  const rerun = caller.getStore()
  if (!rerun || !running.has(rerun) || rerun.home !== home || !rerun.tables.includes(table)) return
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `A transaction on ${table} conflicts with itself: its function writes through a handle from outside it. The transaction's own changes were not committed. Use the handle that the function is given.`,
    { table },
  )
}
