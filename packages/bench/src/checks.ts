import { isDeepStrictEqual } from 'node:util'
import { expectedTotals, ROWS_PER_APPEND } from './events.js'
import type { Planned } from './operations.js'
import type { Worker } from './worker.js'

/** Stops the run, because the time of a wrong answer means nothing. */
export function check<Value>({ engine }: Worker, what: string, actual: Value, expected: Value): void {
  if (isDeepStrictEqual(actual, expected)) return
  throw new Error(
    `${engine} got ${what} wrong: ${JSON.stringify(actual)} instead of ${JSON.stringify(expected)}.`,
  )
}

/** Reads the worker's table, which must hold each row of the first appends exactly once. */
export async function checkRows(worker: Worker, appends: number): Promise<void> {
  check(worker, 'the rows', await worker.call('totals', {}), expectedTotals(appends * ROWS_PER_APPEND))
}

/** Checks a plan of files that each hold one append's rows. */
export function checkPlan(worker: Worker, { files, rows }: Planned, expectedFiles: number): void {
  check(worker, 'the plan', { files, rows }, { files: expectedFiles, rows: expectedFiles * ROWS_PER_APPEND })
}
