import { mapConcurrently, unlessMissing } from '@firnlake/format/internal'
import { LRUCache } from 'lru-cache'
import { type LogListing, type LogPlace, objectStoreOf, versionPath } from './log-files.js'
import type { DeltaState } from './state.js'

/** Ten times the usual number of commits between checkpoints. */
const MAX_SIZES = 1000

/** What an open log remembers of the commits that it has read. It never reads them again, and so would miss damage. */
export class DamageWatch {
  readonly #place: LogPlace
  readonly #sizes = new LRUCache<number, number>({ maxSize: MAX_SIZES, sizeCalculation: () => 1 })
  #furthest = { tableId: '', version: -1 }

  constructor(place: LogPlace) {
    this.#place = place
  }

  sawCommit(version: number, size: number): void {
    this.#sizes.set(version, size)
  }

  sawHead(state: DeltaState): void {
    if (state.version > this.furthestOf(state))
      this.#furthest = { tableId: state.metadata.id, version: state.version }
  }

  /** The highest version that the state's table was seen to have. A table made anew in the folder starts over. */
  furthestOf({ metadata }: DeltaState): number {
    return metadata.id === this.#furthest.tableId ? this.#furthest.version : -1
  }

  /** Whether the commits from which a new reader would rebuild a version are still as long as they were. */
  async isReplayable({ checkpoints }: LogListing, { version }: DeltaState): Promise<boolean> {
    const place = this.#place
    // There it would take a request for each, and objects are not cut short.
    if (objectStoreOf(place)) return true
    const first = (checkpoints.findLast((each) => each.version <= version)?.version ?? -1) + 1
    const versions = Array.from({ length: version - first }, (_, index) => first + index)
    const areSame = await mapConcurrently(versions, 8, async (each) => {
      const status = await place.storage.stat(versionPath(place, each)).catch(unlessMissing)
      return status !== undefined && status.size === (this.#sizes.get(each) ?? status.size)
    })
    return areSame.every(Boolean)
  }
}
