import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Connection, ConnectionLost } from './connection.js'
import { sqliteDriver } from './driver.js'

const LOGS = ['-wal', '-journal']
/** Where the header says whether a file uses a write-ahead log. https://www.sqlite.org/fileformat.html#file_format_version_numbers */
const FORMAT_VERSIONS = { start: 18, end: 20, withoutLog: 1 }

/**
 * A connection to a copy of the catalog in memory, for reading. SQLite cannot read a file that uses a
 * write-ahead log without making a -shm file beside it, which a read-only or full disk does not allow.
 */
export class CopyConnection extends Connection {
  readonly #path: string
  readonly #stamp: string

  constructor(path: string) {
    const stamp = changeStamp(path)
    let bytes: Buffer
    try {
      bytes = committedBytes(path)
    } catch (error) {
      throw changeStamp(path) === stamp ? error : new ConnectionLost()
    }
    // A process that can write the file, through another mount for example, may have changed it while it was read.
    if (changeStamp(path) !== stamp) throw new ConnectionLost()
    bytes.subarray(FORMAT_VERSIONS.start, FORMAT_VERSIONS.end).fill(FORMAT_VERSIONS.withoutLog)
    super(new (sqliteDriver())(bytes))
    this.#path = path
    this.#stamp = stamp
  }

  isIntact(): boolean {
    return changeStamp(this.#path) === this.#stamp
  }

  close(): void {
    this.database.close()
  }
}

/** Text that changes whenever anyone commits to the catalog file. */
export function changeStamp(path: string): string {
  return [path, `${path}-wal`]
    .map((file) => statSync(file, { bigint: true, throwIfNoEntry: false }))
    .map((status) => (status?.size ? `${status.ino} ${status.size} ${status.mtimeNs}` : ''))
    .join()
}

/** A log that was left behind holds commits, or undoes half of one. SQLite applies it, in a folder that it can write. */
function committedBytes(path: string): Buffer {
  const logs = LOGS.filter((ending) => statSync(path + ending, { throwIfNoEntry: false })?.size)
  if (logs.length === 0) return readFileSync(path)
  const folder = mkdtempSync(join(tmpdir(), 'firnlake-catalog-'))
  try {
    const copy = join(folder, 'catalog.db')
    // `copyFileSync` would keep a read-only mode.
    for (const ending of ['', ...logs]) writeFileSync(copy + ending, readFileSync(path + ending))
    const database = new (sqliteDriver())(copy)
    try {
      database.pragma('schema_version')
      return database.serialize()
    } finally {
      database.close()
    }
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
