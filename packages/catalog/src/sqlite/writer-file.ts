import { readFileSync, statSync, unlinkSync, writeFileSync } from 'node:fs'
import { HOST, processState } from '../sql/commit/processes.js'

// If another thread copies the catalog file, the process loses SQLite's write lock, perhaps in the middle of a commit
// (see wal-guard.ts). A waiting writer would then write the same part of the log, and corrupt the catalog. So each of
// our writers also creates a lock file. It only backs SQLite's lock up, so it is safe to break, or to do without.

/** Far longer than a commit takes. */
const LEASE_MS = 2000

/** Another writer is in a transaction. */
export class WriterBusy extends Error {}

/** Runs a write transaction while holding the catalog's `-writer` file. */
export async function asOnlyWriter<Result>(
  catalog: string,
  transaction: () => Promise<Result>,
): Promise<Result> {
  const path = `${catalog}-writer`
  if (!take(path)) {
    if (!isAbandoned(path)) throw new WriterBusy()
    // A lock file that cannot be removed, such as another user's in /tmp, must not shut everyone out.
    if (remove(path) && !take(path)) throw new WriterBusy()
  }
  try {
    return await transaction()
  } finally {
    remove(path)
  }
}

/** False if another writer has it. On a full or read-only disk, SQLite's error is the one to report. */
function take(path: string): boolean {
  try {
    writeFileSync(path, `${process.pid} ${HOST}`, { flag: 'wx' })
    return true
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EEXIST'
  }
}

function isAbandoned(path: string): boolean {
  try {
    if (Math.abs(Date.now() - statSync(path).mtimeMs) > LEASE_MS) return true
    const [pid, host = ''] = readFileSync(path, 'utf8').split(' ')
    return processState(host, Number(pid)) === 'ended'
  } catch {
    // The lock file has just been given up, and may be somebody else's already.
    return false
  }
}

function remove(path: string): boolean {
  try {
    unlinkSync(path)
    return true
  } catch {
    return false
  }
}
