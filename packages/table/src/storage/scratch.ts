import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { writeRecords } from '@firnlake/data/records/record-files'
import type { Field } from '@firnlake/model/schema/types'
import { DiskFull, temporaryFailure } from '@firnlake/model/storage/disk-errors'
import { LocalStorage } from '@firnlake/model/storage/local-storage'

/** The temporary files of one statement or import, in a folder that is made for the first of them. */
export class Scratch {
  readonly storage = new LocalStorage({ durable: false })
  #folder: string | undefined
  #count = 0

  newPath(): string {
    try {
      this.#folder ??= mkdtempSync(join(tmpdir(), 'firnlake-scratch-'))
    } catch (error) {
      throw temporaryFailure('STORAGE_FAILED', error)
    }
    return join(this.#folder, `${this.#count++}.parquet`)
  }

  /** Writes objects or Arrow data to a new file, and returns its path. */
  async write(fields: readonly Field[], records: Iterable<object> | AsyncIterable<object>): Promise<string> {
    const path = this.newPath()
    await writeRecords(path, this.storage.create(path), fields, records).catch((error) => {
      throw error instanceof DiskFull ? temporaryFailure(error.code, error.cause) : error
    })
    return path
  }

  remove(): void {
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true })
  }
}
