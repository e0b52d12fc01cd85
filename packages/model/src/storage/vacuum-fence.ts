import { FirnlakeError } from '../errors.js'
import type { StagedFiles } from './staged-files.js'
import type { FileStatus } from './storage.js'

// The files of a write in progress look like orphans. So before a vacuum deletes orphans it commits a fence: the
// time at which the newest orphan was written. A write that commits before the fence is safe, since the vacuum then
// reads the table again. A write that commits later sees the fence, and gives up if any of its files is that old.

/** The table property that holds the fence, or on Delta Lake the id of the `txn` action whose version holds it. */
export const FENCE = 'firnlake.vacuum.fence'

/** The fence to commit before deleting these files. It always increases, since a write looks at its files only if the fence has changed. */
export function nextFence(fence: number, orphans: readonly FileStatus[]): number {
  return orphans.reduce((latest, { modifiedMs }) => Math.max(latest, modifiedMs), fence + 1)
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
    `A vacuum or erasure of ${table} ran beside this write and took its files for orphans, so nothing was changed. Run it again.`,
    { table },
  )
}
