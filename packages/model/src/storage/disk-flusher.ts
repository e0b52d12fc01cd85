import * as fs from 'node:fs'
import { dirname, resolve } from 'node:path'
import { promisify } from 'node:util'
import { mapConcurrently } from '../concurrency.js'
import { holdingDescriptor } from './descriptors.js'

const FLUSHES_IN_FLIGHT = 16
const MAX_REMEMBERED_FOLDERS = 10_000
// Some systems cannot flush a folder, and a folder far above the warehouse may not be ours to open.
const FOLDER_NOT_FLUSHABLE = new Set(['EINVAL', 'EPERM', 'EACCES', 'EISDIR', 'EROFS', 'ENOTSUP'])

const fsync = promisify(fs.fsync)

/** Flushes files together with every folder entry on the way to them. */
export class DiskFlusher {
  /** Folders whose entry in their parent is known to be on disk. Any other folder may be new, even if we did not make it. */
  readonly #anchored = new Set<string>()

  /** A folder that was deleted and made again has to be anchored again. */
  foldersChanged(): void {
    this.#anchored.clear()
  }

  async flush(paths: readonly string[], failure: (path: string, cause: unknown) => Error): Promise<void> {
    const folders = new Set(paths.map((path) => resolve(dirname(path))))
    const unanchored = [...folders].flatMap((folder) => this.#unanchored(folder))
    for (const folder of unanchored) folders.add(dirname(folder))

    // When the flushes run together, the file system covers them all with one journal commit.
    await mapConcurrently([...paths, ...folders], FLUSHES_IN_FLIGHT, async (path) => {
      const isFolder = folders.has(path)
      try {
        await holdingDescriptor(flushOne, path, isFolder || process.platform !== 'win32' ? 'r' : 'r+')
      } catch (error) {
        const { code = '' } = error as NodeJS.ErrnoException
        if (!isFolder || !FOLDER_NOT_FLUSHABLE.has(code)) throw failure(path, error)
      }
    })

    if (this.#anchored.size > MAX_REMEMBERED_FOLDERS) this.#anchored.clear()
    for (const folder of unanchored) this.#anchored.add(folder)
  }

  #unanchored(folder: string): string[] {
    const parent = dirname(folder)
    return parent === folder || this.#anchored.has(folder) ? [] : [folder, ...this.#unanchored(parent)]
  }
}

async function flushOne(path: string, flags: string): Promise<void> {
  const file = fs.openSync(path, flags)
  try {
    await fsync(file)
  } finally {
    fs.closeSync(file)
  }
}
