import { isDeepStrictEqual } from 'node:util'
import type { EngineName } from './engine.js'
import { expectedTotals, ROWS_PER_APPEND } from './events.js'
import type { Planned } from './operations.js'
import { type Worker, withWorker } from './worker.js'

/** Stops the run, because the time of a wrong answer means nothing. */
export function check<Value>({ engine }: Worker, what: string, actual: Value, expected: Value): void {
  if (isDeepStrictEqual(actual, expected)) return
  throw new Error(
    `${engine} got ${what} wrong: ${JSON.stringify(actual)} instead of ${JSON.stringify(expected)}.`,
  )
}

/** Reads the worker's table, which must hold each of the first rows of `events` exactly once. */
export async function checkTotals(worker: Worker, rows: number): Promise<void> {
  check(worker, 'the rows', await worker.call('totals', {}), expectedTotals(rows))
}

/** The same from a new process, which sees only what reached the table in the folder. */
export function checkStored(engine: EngineName, folder: string, rows: number): Promise<void> {
  return withWorker(engine, async (reader) => {
    await reader.call('open', { folder })
    await checkTotals(reader, rows)
  })
}

/** As `checkTotals`, for the rows of so many small appends. */
export function checkRows(worker: Worker, appends: number): Promise<void> {
  return checkTotals(worker, appends * ROWS_PER_APPEND)
}

/** Checks a plan of files that each hold one append's rows. */
export function checkPlan(worker: Worker, { files, rows }: Planned, expectedFiles: number): void {
  check(worker, 'the plan', { files, rows }, { files: expectedFiles, rows: expectedFiles * ROWS_PER_APPEND })
}
