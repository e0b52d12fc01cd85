import { hasCode } from '@firnlake/model/errors'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'

/** Runs work that writes files and ends in a swap. If it fails, its files are deleted, unless the swap may have landed. */
export async function withStagedFiles<Result>(
  storage: Storage,
  work: (files: StagedFiles) => Promise<Result>,
): Promise<Result> {
  const files = new StagedFiles(storage)
  try {
    return await work(files)
  } catch (error) {
    if (!hasCode(error, 'COMMIT_STATE_UNKNOWN')) await files.discard()
    throw error
  } finally {
    files.keep()
  }
}
