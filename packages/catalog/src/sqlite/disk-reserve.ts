import { randomBytes } from 'node:crypto'
import { closeSync, constants, openSync, rmSync, statfsSync, statSync, writeSync } from 'node:fs'
import { dirname } from 'node:path'
import { bestEffort } from '@firnlake/model/errors'
import { DiskFull } from '@firnlake/model/storage/disk-errors'

const MIB = 1024 * 1024
const MAX_BYTES = 64 * MIB
const WRITES_BETWEEN_LOOKS = 100

/**
 * A file beside the catalog that only takes up space. Every clean-up commits before it deletes, so on a full
 * disk it needs this space to free any. No call fails for the sake of the reserve.
 */
export class Reserve {
  readonly #path: string
  readonly #catalog: string
  #writes = 0

  constructor(catalog: string) {
    this.#path = `${catalog}-reserve`
    this.#catalog = catalog
  }

  /** Grows the reserve with the catalog. It leaves a disk that is nearly full alone: a clean-up may be using the space. */
  topUp(): void {
    bestEffort(() => {
      const wanted = this.#wantedBytes()
      if (sizeOf(this.#path) < wanted && this.#freeBytes() > 2 * wanted) this.#fill(wanted)
    })
  }

  noteWrite(): void {
    if (++this.#writes % WRITES_BETWEEN_LOOKS === 0) this.topUp()
  }

  /** Runs a clean-up, with the reserve's space if the disk is short of it. */
  async lendTo<Result>(cleanUp: () => Promise<Result>): Promise<Result> {
    // Releasing the space at once is better than failing halfway. A quota does not show here, so `lendIfFull` covers that.
    const isShort = bestEffort(() => this.#freeBytes() < this.#wantedBytes())
    return isShort ? this.#released(cleanUp) : this.lendIfFull(cleanUp)
  }

  /** Runs work, and if it finds the disk full, runs it again with the reserve's space. */
  lendIfFull<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().catch((error) => (error instanceof DiskFull ? this.#released(work) : Promise.reject(error)))
  }

  async #released<Result>(work: () => Promise<Result>): Promise<Result> {
    const bytes = bestEffort(() => sizeOf(this.#path)) ?? 0
    bestEffort(() => rmSync(this.#path))
    try {
      return await work()
    } finally {
      // Refilled even if the work freed nothing. Otherwise appends would take the space that the next clean-up needs.
      if (bytes > 0) bestEffort(() => this.#fill(bytes))
    }
  }

  /** The catalog indexes every snapshot, so neither a new metadata file nor a new index is larger than it. */
  #wantedBytes(): number {
    return Math.min(MIB + 2 * sizeOf(this.#catalog), MAX_BYTES)
  }

  #freeBytes(): number {
    const { bavail, bsize } = statfsSync(dirname(this.#path))
    return bavail * bsize
  }

  #fill(bytes: number): void {
    const file = openSync(this.#path, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW)
    try {
      // Random, since a file system that compresses would keep no space for zeros.
      for (let size = sizeOf(this.#path); size < bytes; )
        size += writeSync(file, randomBytes(Math.min(bytes - size, MIB)), 0, undefined, size)
    } finally {
      closeSync(file)
    }
  }
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0
}
