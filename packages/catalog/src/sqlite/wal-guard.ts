import {
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  statSync,
} from 'node:fs'
import { bestEffort } from '@firnlake/model/errors'

// SQLite keeps a lock on the database and one on its -shm file for as long as a connection is open. They are
// all that stops the last other process to close from deleting the write-ahead log. POSIX drops a process's
// locks on a file when it closes *any* descriptor of it, as a copy of the folder does, and tells nobody.
// https://www.sqlite.org/howtocorrupt.html#posix_close_bug

/** The last bytes of the two ranges: the database's shared range, and the -shm file's "dead man switch". */
const LASTING_LOCK = /^lock:.* (1073742335|128)$/m

/** Some file systems, such as FUSE ones, keep their locks where Linux does not show them. */
const devicesThatShowLocks = new Set<string>()
const buffer = Buffer.alloc(4096)

/** Tells one file from another that has taken its name. `undefined` if there is none. */
export function identityOf(path: string): string | undefined {
  const status = bestEffort(() => statSync(path, { bigint: true }))
  return status && `${status.dev}:${status.ino}`
}

/** Checks that a connection's write-ahead log is still the one that every other process would read. */
export class WalGuard {
  readonly #files: readonly (readonly [path: string, identity: string | undefined])[]
  /** For each lock, the file in /proc that lists it. Only Linux has them. */
  readonly #lockLists: readonly number[]

  /**
   * For a connection that has just opened the log. `undefined` if it has inherited lost locks or a deleted
   * -shm file, since the connections of one process share both.
   */
  static start(path: string): WalGuard | undefined {
    const [descriptors, shm] = [openDescriptors(), `${path}-shm`]
    if (!identityOf(shm) || holdsDeletedShm(path, descriptors)) return undefined
    // A reader that cannot write the -shm file does without it and its lock.
    const writesShm = descriptors.some(({ name, target }) => target === shm && isOpenForWriting(name))
    const locked = writesShm ? [path, shm] : [path]
    const lists = locked.flatMap((file) =>
      descriptors.filter(({ target }) => target === file).flatMap(({ name }) => lockList(name)),
    )
    const device = identityOf(shm)?.split(':')[0] ?? ''
    if (lists.length > 0) devicesThatShowLocks.add(device)
    if (lists.length >= locked.length || !devicesThatShowLocks.has(device)) return new WalGuard(path, lists)
    for (const list of lists) closeSync(list)
    return undefined
  }

  private constructor(path: string, lockLists: readonly number[]) {
    this.#files = [`${path}-wal`, `${path}-shm`].map((file) => [file, identityOf(file)])
    this.#lockLists = lockLists
  }

  /** Whether the locks are known to be held. False on a system that does not show them. */
  get provesLocks(): boolean {
    return this.#lockLists.length > 0 && this.#lockLists.every(showsLock)
  }

  /** Lost locks never come back, so this also vouches for all the time since `start`. */
  isIntact(): boolean {
    return this.#lockLists.every(showsLock) && this.#files.every(([path, was]) => identityOf(path) === was)
  }

  close(): void {
    for (const list of this.#lockLists) closeSync(list)
  }
}

/** Whether a connection of this process still uses a -shm file that has been deleted. Only Linux can tell. */
export function holdsDeletedShm(path: string, descriptors = openDescriptors()): boolean {
  return descriptors.some(({ target }) => target === `${path}-shm (deleted)`)
}

function openDescriptors(): { readonly name: string; readonly target: string | undefined }[] {
  if (!identityOf('/proc/self/fdinfo')) return []
  return readdirSync('/proc/self/fd').map((name) => ({
    name,
    target: unlessGone(() => readlinkSync(`/proc/self/fd/${name}`)),
  }))
}

function isOpenForWriting(descriptor: string): boolean {
  return ((unlessGone(() => lstatSync(`/proc/self/fd/${descriptor}`).mode) ?? 0) & constants.S_IWUSR) !== 0
}

/** The descriptor's list of locks, opened, if it has the lasting one. */
function lockList(descriptor: string): number[] {
  const list = unlessGone(() => openSync(`/proc/self/fdinfo/${descriptor}`, 'r'))
  if (list === undefined) return []
  if (showsLock(list)) return [list]
  closeSync(list)
  return []
}

function showsLock(list: number): boolean {
  const length = unlessGone(() => readSync(list, buffer, 0, buffer.length, 0)) ?? 0
  return LASTING_LOCK.test(buffer.toString('latin1', 0, length))
}

/** Another thread can close a descriptor at any moment, and older kernels hide them after a change of user. */
function unlessGone<Result>(look: () => Result): Result | undefined {
  try {
    return look()
  } catch (error) {
    if (!['ENOENT', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error
    return undefined
  }
}
