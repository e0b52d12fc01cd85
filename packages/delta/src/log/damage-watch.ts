import { unlessMissing } from '@firnlake/model/errors'
import { LRUCache } from 'lru-cache'
import { type LogListing, type LogPlace, objectStoreOf, versionPath } from '../protocol/log-files.js'
import type { DeltaState } from './state.js'

/** Ten times the usual number of commits between checkpoints. */
const MAX_FILES = 1000

/** An open log never reads a commit twice, so it notices damage by the sizes and times that are kept here. */
export class DamageWatch {
  readonly #place: LogPlace
  /** By version. Reading a commit gives its size, and the first check of its file adds its time. */
  readonly #files = new LRUCache<number, { readonly size: number; readonly modifiedMs?: number }>({
    maxSize: MAX_FILES,
    sizeCalculation: () => 1,
  })
  /** The versions of the checkpoints in the last listing, and of the newest since. */
  #checkpoints: readonly number[] = []
  #laterCheckpoint = -1
  #furthest = { tableId: '', version: -1 }

  constructor(place: LogPlace) {
    this.#place = place
  }

  sawCommit(version: number, size: number): void {
    this.#files.set(version, { size })
  }

  sawListing({ checkpoints }: LogListing): void {
    this.#checkpoints = checkpoints.map(({ version }) => version)
    this.#laterCheckpoint = -1
  }

  sawCheckpoint(version: number): void {
    this.#laterCheckpoint = Math.max(this.#laterCheckpoint, version)
  }

  /** The newest checkpoint known at or before a version, or -1. */
  checkpointBy(version: number): number {
    const listed = this.#checkpoints.findLast((each) => each <= version) ?? -1
    return this.#laterCheckpoint <= version ? Math.max(listed, this.#laterCheckpoint) : listed
  }

  sawHead(state: DeltaState): void {
    if (state.version > this.furthestOf(state))
      this.#furthest = { tableId: state.metadata.id, version: state.version }
  }

  /** The highest version that the state's table was seen to have. A table made anew in the folder starts over. */
  furthestOf({ metadata }: DeltaState): number {
    return metadata.id === this.#furthest.tableId ? this.#furthest.version : -1
  }

  /** Whether the commits since a version's checkpoint, or the last `limit` of those, are all there and unchanged. */
  async isReplayable({ version }: DeltaState, limit: number): Promise<boolean> {
    const place = this.#place
    // On an object store each check would take a request, and objects are never cut short.
    if (objectStoreOf(place)) return true
    const checkpoint = this.checkpointBy(version)
    for (let each = Math.max(checkpoint + 1, version - limit); each < version; each++) {
      const status = await place.storage.stat(versionPath(place, each)).catch(unlessMissing)
      if (!status) return false
      const known = { ...status, ...this.#files.get(each) }
      if (known.size !== status.size || known.modifiedMs !== status.modifiedMs) return false
      this.#files.set(each, known)
    }
    return true
  }
}
