import { constants, tmpdir } from 'node:os'
import { type ErrorCode, FirnlakeError, messageOf } from '../errors.js'

const FREE_SPACE =
  'Free space with vacuum(), or dropTable(name, { purge: true }) for a table that you do not need, or delete other files. Never delete files of a table or the catalog by hand'

/** A write found no room, and certainly had no effect. */
export class DiskFull extends FirnlakeError {
  constructor(code: ErrorCode, file: string, cause: unknown, remedy = FREE_SPACE) {
    super(code, `Could not write ${file}: the disk is full, or its quota is used up. ${remedy}.`, {
      file,
      cause,
    })
  }
}

/** Whether an error of the system's says that there is no room. */
export function isOutOfSpace(error: unknown): boolean {
  const { code, errno } = (error ?? {}) as NodeJS.ErrnoException
  // Node.js 20 has no name for EDQUOT, and gives only its number.
  if (code === 'ENOSPC' || code === 'SQLITE_FULL' || errno === -constants.errno.EDQUOT) return true
  // DuckDB gives only text.
  return /No space left on device|Disk quota exceeded/i.test(messageOf(error))
}

/** The error for a write to a disk, or a file, that can only be read. */
export function readOnlyDisk(file: string, cause: unknown): FirnlakeError {
  return new FirnlakeError(
    'READ_ONLY',
    `Could not change ${file}: it is read-only. Make its disk and folder writable, or copy the warehouse to one that is, with backupWarehouse() or the command firnlake backup.`,
    { file, cause },
  )
}

/** The error for a temporary file that could not be written. That folder may be on another disk, so no vacuum is suggested. */
export function temporaryFailure(code: ErrorCode, cause: unknown, spillFolder?: string): FirnlakeError {
  const folder = spillFolder ?? tmpdir()
  const setting = spillFolder
    ? 'the option sql.spillFolder (--spill-folder)'
    : "the environment variable TMPDIR (TEMP on Windows), or the catalog's option sql.spillFolder,"
  const remedy = `or set ${setting} to a writable folder with room`
  if (isOutOfSpace(cause))
    return new DiskFull(code, folder, cause, `Free space there for temporary files, ${remedy}`)
  return new FirnlakeError(
    code,
    `Could not write a temporary file in ${folder}: ${messageOf(cause)}. Make that folder writable, ${remedy}.`,
    { file: folder, cause },
  )
}
