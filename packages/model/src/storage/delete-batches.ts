import { mapConcurrently } from '../concurrency.js'
import { MAX_DELETE_BATCH, type Storage } from './storage.js'

/**
 * Deletes files in batches, `atOnce` batches at a time, or hands each batch to `remove`. A batch is as many files as
 * one request takes on an object store, and a single file on disk.
 */
export async function inDeleteBatches(
  storage: Storage,
  locations: readonly string[],
  { remove = (batch: string[]): Promise<void> => storage.delete(...batch), atOnce = 8 } = {},
): Promise<void> {
  const batches: string[][] = []
  let open: string[] = []
  for (const location of locations) {
    if (!storage.objectStore?.(location)) batches.push([location])
    else if (open.push(location) === 1) batches.push(open)
    else if (open.length === MAX_DELETE_BATCH) open = []
  }
  await mapConcurrently(batches, atOnce, remove)
}

/** Deletes files that nothing refers to, ignoring failures. */
export function deleteQuietly(storage: Storage, locations: readonly string[]): Promise<void> {
  return inDeleteBatches(storage, locations, {
    async remove(batch) {
      try {
        await storage.delete(...batch)
      } catch {}
    },
  })
}
