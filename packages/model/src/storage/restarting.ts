import { hasCode } from '../errors.js'

/** Reads again if a file is gone, since an erasure deletes those that it replaces at once. One that is missed twice is lost. */
export async function restarting<Result>(read: () => Promise<Result>): Promise<Result> {
  for (const missed = new Set<unknown>(); ; ) {
    try {
      return await read()
    } catch (error) {
      if (!hasCode(error, 'FILE_NOT_FOUND', 'VERSION_VACUUMED') || missed.has(error.details.file)) throw error
      missed.add(error.details.file)
    }
  }
}
