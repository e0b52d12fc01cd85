import * as fs from 'node:fs'
import { mkdir, open, readdir, rmdir, unlink, utimes } from 'node:fs/promises'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { totalLength } from '../bytes.js'
import { mapInSteps, sharingThread } from '../concurrency.js'
import { FirnlakeError, messageOf } from '../errors.js'
import { holdingDescriptor } from './descriptors.js'
import { DiskFull, isOutOfSpace, readOnlyDisk } from './disk-errors.js'
import { DiskFlusher } from './disk-flusher.js'
import { joinLocation, localPath } from './location.js'
import type { ByteRange, FileStatus, FileWriter, FoundFile, PublishOptions, Storage } from './storage.js'

// Up to this size a call to the page cache is quicker than the trip to the thread pool and back.
const INLINE_BYTES = 512 * 1024
const MAX_READ_BYTES = 1 << 30

const readAsync = promisify(fs.read)

/** Files on this machine, named by path or by `file:` location. */
export class LocalStorage implements Storage {
  readonly #flusher: DiskFlusher | undefined

  /** With `durable: false`, `flush` does nothing, and a power cut can damage recent commits. */
  constructor({ durable = true }: { readonly durable?: boolean } = {}) {
    this.#flusher = durable ? new DiskFlusher() : undefined
  }

  read(location: string, range?: ByteRange): Promise<Uint8Array> {
    return attempt('read', location, (path) =>
      // A small read closes its file before anything else runs, so it need not queue behind flushes.
      (range?.length ?? fs.statSync(path).size) <= INLINE_BYTES
        ? readRange(path, range)
        : holdingDescriptor(readRange, path, range),
    )
  }

  stat(location: string): Promise<FileStatus> {
    return attempt('read', location, async (path) => {
      const { size, mtimeMs } = fs.statSync(path)
      return { size, modifiedMs: Math.floor(mtimeMs) }
    })
  }

  list(folder: string): Promise<string[]> {
    return attempt('list', folder, async (path) => {
      const entries = await readdir(path, { withFileTypes: true }).catch(ignoreMissing)
      return (entries ?? []).filter((entry) => !entry.isDirectory()).map((entry) => entry.name)
    })
  }

  async walk(folder: string): Promise<FoundFile[]> {
    const found: FoundFile[] = []
    for (const pending = [folder]; pending.length > 0; ) {
      const current = pending.pop()!
      await attempt('list', current, async (path) => {
        await mapInSteps((await readdir(path).catch(ignoreMissing)) ?? [], (name) => {
          const [location, status] = [
            joinLocation(current, name),
            fs.lstatSync(`${path}/${name}`, { throwIfNoEntry: false }),
          ]
          if (status?.isDirectory()) pending.push(location)
          else if (status?.isFile())
            found.push({ location, size: status.size, modifiedMs: Math.floor(status.mtimeMs) })
        })
      })
    }
    return found
  }

  write(location: string, chunks: readonly Uint8Array[]): Promise<void> {
    return attempt('write', location, (path) =>
      this.#withFolders(path, () => writeChunks(path, 'wx', chunks)),
    )
  }

  create(location: string): FileWriter {
    // No descriptor stays open between pieces: one append can be writing thousands of partitions.
    let started = false
    const append = async (chunks: readonly Uint8Array[]): Promise<void> => {
      const extend = fs.constants.O_WRONLY | fs.constants.O_APPEND
      if (started) await attempt('write', location, (path) => writeChunks(path, extend, chunks))
      else await this.write(location, chunks)
      started = true
    }
    return {
      append,
      close: async () => (started ? undefined : append([])),
      touch: () => attempt('write', location, (path) => utimes(path, new Date(), new Date())),
    }
  }

  async flush(locations: readonly string[]): Promise<void> {
    const flusher = this.#flusher
    if (!flusher || locations.length === 0) return
    await flusher.flush(locations.map(localPath), (path, error) => failure('flush', path, error))
  }

  publish(draft: string, location: string, { replace, modifiedMs }: PublishOptions = {}): Promise<boolean> {
    return attempt('write', location, async (path) => {
      const source = localPath(draft)
      // Half a millisecond more, since the seconds are a float and may round down.
      if (modifiedMs !== undefined) fs.utimesSync(source, new Date(), (modifiedMs + 0.5) / 1000)
      try {
        // A rename would replace a file that is there. A link never does.
        if (replace) fs.renameSync(source, path)
        else fs.linkSync(source, path)
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
        throw error
      }
      if (!replace) fs.unlinkSync(source)
      return true
    })
  }

  link(existing: string, location: string): Promise<void> {
    return attempt('write', location, (path) =>
      this.#withFolders(path, async () => fs.linkSync(fs.realpathSync(localPath(existing)), path)),
    )
  }

  pathOnDisk(location: string): string {
    return localPath(location)
  }

  async delete(...locations: string[]): Promise<void> {
    for (const location of locations)
      await attempt('delete', location, (path) => unlink(path).catch(ignoreMissing))
  }

  async deleteEmptyFolders(folder: string, depth: number = Infinity): Promise<void> {
    const entries = depth > 0 ? await readdir(localPath(folder), { withFileTypes: true }).catch(() => []) : []
    for (const entry of entries)
      if (entry.isDirectory()) await this.deleteEmptyFolders(joinLocation(folder, entry.name), depth - 1)
    await rmdir(localPath(folder)).then(
      () => this.#flusher?.foldersChanged(),
      () => undefined,
    )
  }

  async #withFolders(path: string, create: () => Promise<void>): Promise<void> {
    // An erasure or a failed write removes empty folders, and may take one that has just been made.
    for (let triesLeft = 3; triesLeft > 0; triesLeft--) {
      try {
        return await create()
      } catch (error) {
        ignoreMissing(error)
        await mkdir(dirname(path), { recursive: true }).catch(ignoreMissing)
        this.#flusher?.foldersChanged()
      }
    }
    await create()
  }
}

async function readRange(path: string, range: ByteRange | undefined): Promise<Uint8Array> {
  const file = fs.openSync(path, 'r')
  try {
    const offset = range?.offset ?? 0
    const available = Math.max(0, fs.fstatSync(file).size - offset)
    const bytes = Buffer.allocUnsafeSlow(Math.min(range?.length ?? available, available))
    let filled = 0
    while (filled < bytes.length) {
      const length = Math.min(bytes.length - filled, MAX_READ_BYTES)
      const count =
        length <= INLINE_BYTES
          ? fs.readSync(file, bytes, filled, length, offset + filled)
          : (await readAsync(file, bytes, filled, length, offset + filled)).bytesRead
      if (count === 0) break
      filled += count
    }
    return bytes.subarray(0, filled)
  } finally {
    fs.closeSync(file)
  }
}

async function writeChunks(
  path: string,
  flags: string | number,
  chunks: readonly Uint8Array[],
): Promise<void> {
  if (totalLength(chunks) <= INLINE_BYTES) {
    const file = fs.openSync(path, flags)
    try {
      requireWhole(file, chunks.length > 0 ? fs.writevSync(file, [...chunks]) : 0, chunks)
    } finally {
      fs.closeSync(file)
    }
    return
  }
  await holdingDescriptor(async () => {
    const file = await open(path, flags)
    try {
      requireWhole(file.fd, (await file.writev([...chunks])).bytesWritten, chunks)
    } finally {
      await file.close()
    }
  })
}

function requireWhole(file: number, bytesWritten: number, chunks: readonly Uint8Array[]): void {
  if (bytesWritten === totalLength(chunks)) return
  // A short write does not say why it fell short, but writing one more byte raises the reason.
  fs.writeSync(file, new Uint8Array(1))
  throw new Error('the disk took only part of the file')
}

function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException
  return code === 'ENOENT' || code === 'ENOTDIR'
}

function ignoreMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error
  return undefined
}

function failure(verb: string, location: string, cause: unknown): FirnlakeError {
  if (verb === 'read' && isMissing(cause)) {
    return new FirnlakeError(
      'FILE_NOT_FOUND',
      `The file ${location} does not exist. Check the path, or restore the file if a table needs it.`,
      { file: location, cause },
    )
  }
  if (verb === 'flush' && isMissing(cause)) {
    return new FirnlakeError(
      'FILE_NOT_FOUND',
      `The file ${location} was deleted before its write could commit, as by a forced vacuum. Nothing was changed. Run the write again.`,
      { file: location, cause },
    )
  }
  const { syscall, code = '' } = cause as NodeJS.ErrnoException
  if (code === 'EROFS') return readOnlyDisk(location, cause)
  if (isOutOfSpace(cause)) return new DiskFull('STORAGE_FAILED', location, cause)
  const remedy =
    syscall === 'link' && ['EXDEV', 'EPERM', 'ENOTSUP', 'ENOSYS'].includes(code)
      ? 'This takes a hard link, so both names must be on one file system that has them'
      : "Check the folder's permissions and free space"
  return new FirnlakeError(
    'STORAGE_FAILED',
    `Could not ${verb} ${location}: ${messageOf(cause)}. ${remedy}.`,
    { file: location, cause },
  )
}

async function attempt<Result>(
  verb: string,
  location: string,
  call: (path: string) => Promise<Result>,
): Promise<Result> {
  const path = localPath(location)
  try {
    return await sharingThread(() => call(path))
  } catch (error) {
    throw failure(verb, location, error)
  }
}
