import { sharingThread } from '@firnlake/format'

/** A job on fewer values than this is over before it would be worth pausing. */
const LONG_JOB_VALUES = 8192

/** Runs a step of a job on so many values. In a long job, the event loop goes first if it has been kept waiting. */
export function stepOf<Result>(
  jobValues: number,
  step: () => Result | Promise<Result>,
): Result | Promise<Result> {
  return jobValues < LONG_JOB_VALUES ? step() : sharingThread(step)
}
