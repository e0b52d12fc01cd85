import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { writeRecords } from '@firnlake/data/records/record-files'
import { bestEffort } from '@firnlake/model/errors'
import type { Field } from '@firnlake/model/schema/types'
import { DiskFull, temporaryFailure } from '@firnlake/model/storage/disk-errors'
import { LocalStorage } from '@firnlake/model/storage/local-storage'

const leftovers = new Set<string>()

/** Has a folder removed when the process exits, as it may in the middle of a query. */
export function removeAtExit(folder: string): void {
  if (leftovers.size === 0) process.once('exit', removeLeftovers)
  leftovers.add(folder)
}

function removeLeftovers(): void {
  for (const folder of leftovers) bestEffort(() => rmSync(folder, { recursive: true, force: true }))
}

/** The temporary files of one statement or import, in a folder that is made for the first of them. */
export class Scratch {
  readonly storage = new LocalStorage({ durable: false })
  #folder: string | undefined
  #count = 0
  readonly #parent: string | undefined

  /** `parent` is where to make the folder. Default: the system's temporary folder. */
  constructor(parent?: string) {
    this.#parent = parent
  }

  newPath(extension = 'parquet'): string {
    try {
      if (this.#parent && !this.#folder) mkdirSync(this.#parent, { recursive: true })
      this.#folder ??= mkdtempSync(join(this.#parent ?? tmpdir(), 'firnlake-scratch-'))
      removeAtExit(this.#folder)
    } catch (error) {
      throw temporaryFailure('STORAGE_FAILED', error, this.#parent)
    }
    return join(this.#folder, `${this.#count++}.${extension}`)
  }

  /** Writes objects or Arrow data to a new file, and returns its path. */
  async write(fields: readonly Field[], records: Iterable<object> | AsyncIterable<object>): Promise<string> {
    const path = this.newPath()
    await writeRecords(path, this.storage.create(path), fields, records).catch((error) => {
      throw error instanceof DiskFull ? temporaryFailure(error.code, error.cause, this.#parent) : error
    })
    return path
  }

  remove(): void {
    if (!this.#folder) return
    rmSync(this.#folder, { recursive: true, force: true })
    if (leftovers.delete(this.#folder) && leftovers.size === 0) process.off('exit', removeLeftovers)
  }
}
