import { randomBytes } from 'node:crypto'
import { rmSync, writeFileSync } from 'node:fs'
import { bestEffort, FirnlakeError, messageOf } from '@firnlake/model/errors'
import { DiskFull, isOutOfSpace, readOnlyDisk, temporaryFailure } from '@firnlake/model/storage/disk-errors'
import { sqliteDriver } from './driver.js'
import { catalogMigrated, destinationIn } from './migration.js'

/** More than the 32 KiB that a -shm file starts with. */
const PROBE_BYTES = 64 * 1024

/** SQLite's name for an error, or '' for one that is not SQLite's. */
export function sqliteCode(error: unknown): string {
  return error instanceof sqliteDriver().SqliteError ? error.code : ''
}

/** Whether an error of SQLite's comes from a folder that cannot be written, and why. */
export function whyUnwritable(error: unknown, path: string): 'full' | 'read-only' | undefined {
  const code = sqliteCode(error)
  if (code === 'SQLITE_FULL') return 'full'
  if (code.startsWith('SQLITE_READONLY')) return 'read-only'
  if (!/^SQLITE_(CANTOPEN|IOERR)/.test(code)) return undefined
  // SQLite keeps the system's error to itself, so a write of our own has to meet it again.
  const probe = `${path}-probe-${randomBytes(8).toString('hex')}`
  try {
    writeFileSync(probe, randomBytes(PROBE_BYTES))
    return undefined
  } catch (refusal) {
    if (isOutOfSpace(refusal)) return 'full'
    return /^(EROFS|EACCES|EPERM)$/.test((refusal as NodeJS.ErrnoException).code ?? '')
      ? 'read-only'
      : undefined
  } finally {
    bestEffort(() => rmSync(probe, { force: true }))
  }
}

/** Our error for one of SQLite's, or of the system's, on a catalog file. */
export function explain(cause: unknown, path: string): FirnlakeError {
  const destination = destinationIn(messageOf(cause))
  if (destination) return catalogMigrated(path, destination)
  const [code, reason] = [sqliteCode(cause), whyUnwritable(cause, path)]
  if (reason === 'read-only' && !code.startsWith('SQLITE_IOERR')) return readOnlyDisk(path, cause)
  if (reason === 'full') return new DiskFull('CATALOG_FAILED', path, cause)
  const remedy = /^SQLITE_(NOTADB|CORRUPT)/.test(code)
    ? 'If it is the right file, it is damaged: restore a backup, or move it away and rebuild the catalog.'
    : "Check its folder's permissions and free space."
  return new FirnlakeError(
    'CATALOG_FAILED',
    `Could not use the catalog ${path}: ${messageOf(cause)}. ${remedy}`,
    { file: path, cause },
  )
}

/** An I/O error such as a failed flush can leave the commit whole in the log. It must not pass for `DiskFull`, which means no effect. */
export function keepingDoubt(cause: unknown, path: string): unknown {
  if (!/^SQLITE_IOERR_(?!WRITE)/.test(sqliteCode(cause))) return cause
  const { code, message } = explain(cause, path)
  return new FirnlakeError(code, message, { file: path, cause })
}

/** Our error for a failure to copy a catalog that SQLite could not read in place. */
export function explainCopy(cause: unknown, path: string): FirnlakeError {
  const { syscall } = cause as NodeJS.ErrnoException
  const isInTemporaryFolder = syscall === 'mkdtemp' || isOutOfSpace(cause)
  return isInTemporaryFolder ? temporaryFailure('CATALOG_FAILED', cause) : explain(cause, path)
}

/** The error for every use of a handle whose file has lost its name. */
export function catalogReplaced(path: string): FirnlakeError {
  return new FirnlakeError(
    'CATALOG_NOT_FOUND',
    `The catalog ${path} was deleted, moved or replaced while it was open, so nobody else would see what this handle does. Close it, and open the catalog again.`,
    { file: path },
  )
}

/** The error for locks that were lost while a commit was being written. A receipt can tell whether it landed. */
export function commitInDoubt(path: string): FirnlakeError {
  return new FirnlakeError(
    'CATALOG_FAILED',
    `The catalog ${path} lost its locks or its files during a commit, as happens when this process copies its folder. Try again, and copy a warehouse with backupWarehouse().`,
    { file: path },
  )
}

/** The error for locks that cannot be taken again. */
export function locksLost(path: string): FirnlakeError {
  return new FirnlakeError(
    'CATALOG_FAILED',
    `This process has lost its locks on the catalog ${path}, as happens when it copies or reads the file, and a commit without them could vanish. Close the process's other SQLite connections to the file, or restart it.`,
    { file: path },
  )
}
