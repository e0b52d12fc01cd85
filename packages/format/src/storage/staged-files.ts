import { mapConcurrently } from '../concurrency.js'
import type { FileWriter, Storage } from './storage.js'

/**
 * Files written for a commit that has not landed. Writing through this class is what guarantees that
 * each is flushed before the swap, or deleted if the commit fails.
 */
export class StagedFiles {
  readonly storage: Storage
  #locations: string[] = []
  #flushedCount = 0

  constructor(storage: Storage) {
    this.storage = storage
  }

  write(location: string, chunks: readonly Uint8Array[]): Promise<void> {
    this.#locations.push(location)
    return this.storage.write(location, chunks)
  }

  create(location: string): FileWriter {
    this.#locations.push(location)
    return this.storage.create(location)
  }

  /** Flushes, in one go, whatever the given sets have not flushed yet. They share one storage. */
  static async flush(sets: readonly StagedFiles[]): Promise<void> {
    const counts = sets.map((set) => set.#locations.length)
    const pending = sets.flatMap((set) => set.#locations.slice(set.#flushedCount))
    if (pending.length > 0) await sets[0]!.storage.flush(pending)
    for (const [index, set] of sets.entries()) set.#flushedCount = counts[index]!
  }

  /** Runs work that writes into this set, before any commit has been tried. */
  async discardOnFailure<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work()
    } catch (error) {
      await this.discard()
      throw error
    }
  }

  /** Deletes the files. A failure to delete leaves an orphan, and must not hide why the commit failed. */
  async discard(): Promise<void> {
    const locations = this.#locations
    this.#locations = []
    this.#flushedCount = 0
    await deleteQuietly(this.storage, locations)
  }
}

/** Deletes files that nothing refers to, ignoring failures. */
export async function deleteQuietly(storage: Storage, locations: readonly string[]): Promise<void> {
  await mapConcurrently(locations, 8, async (location) => {
    try {
      await storage.delete(location)
    } catch {}
  })
}
