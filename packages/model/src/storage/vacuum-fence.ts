import { FirnlakeError } from '../errors.js'
import type { StagedFiles } from './staged-files.js'
import type { FileStatus } from './storage.js'

// The files of a write in progress look like orphans. So before a vacuum deletes orphans it commits a fence: the
// time at which the latest of them was written. A write that lands before the fence is seen by the vacuum, which
// looks once more. One that comes after it sees the fence, and gives up if any of its files is that old.

/** The table property that holds the fence, or on Delta Lake the application whose version does. */
export const FENCE = 'firnlake.vacuum.fence'

/** The fence to commit before deleting these files. It always moves, since that is how writes notice it. */
export function nextFence(fence: number, doomed: readonly FileStatus[]): number {
  return doomed.reduce((latest, { modifiedMs }) => Math.max(latest, modifiedMs), fence + 1)
}

/** Raises `COMMIT_CONFLICT` if a vacuum may be deleting some of a write's files. */
export async function requireUnfenced(
  table: string,
  files: StagedFiles,
  fence: { readonly atStart: number; readonly now: number },
): Promise<void> {
  if (fence.now === fence.atStart || (await files.areAllWrittenAfter(fence.now))) return
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `A vacuum of ${table} ran beside this write and took its files for orphans, so nothing was changed. Run it again.`,
    { table },
  )
}
