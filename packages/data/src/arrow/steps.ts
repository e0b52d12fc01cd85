import { sharingThread } from '@firnlake/model/concurrency'
import type * as arrow from 'apache-arrow'
import { fieldsOf } from './arrow-types.js'
import { type Batch, makeBatch } from './column.js'
import { concat, take } from './kernels.js'

/** A job on fewer values than this is over before it would be worth pausing. */
const LONG_JOB_VALUES = 8192

/** Runs a step of a job on so many values. In a long job, the event loop goes first if it has been kept waiting. */
export function stepOf<Result>(
  jobValues: number,
  step: () => Result | Promise<Result>,
): Result | Promise<Result> {
  return jobValues < LONG_JOB_VALUES ? step() : sharingThread(step)
}

/** Batches end to end, made a column at a time. */
export function concatInSteps(batches: readonly Batch[]): Promise<Batch> {
  const length = batches.reduce((sum, batch) => sum + batch.length, 0)
  return byColumn(batches[0]!, length, (index) => concat(batches.map(({ children }) => children[index]!)))
}

/** Some rows of a batch, taken a column at a time. */
export function takeInSteps(batch: Batch, rows: Int32Array): Promise<Batch> {
  return byColumn(batch, rows.length, (index) => take(batch.children[index]!, rows))
}

async function byColumn(like: Batch, length: number, make: (index: number) => arrow.Data): Promise<Batch> {
  const columns: arrow.Data[] = []
  for (const index of like.children.keys())
    columns.push(await stepOf(length * like.children.length, () => make(index)))
  return makeBatch(fieldsOf(like), length, columns)
}
