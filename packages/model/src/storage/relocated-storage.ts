import { FirnlakeError } from '../errors.js'
import { canonicalLocation, isWithin, joinLocation } from './location.js'
import type { Storage } from './storage.js'

/** From prefixes of recorded paths to where those files are now. */
export type Moves = Readonly<Record<string, string>>

/** The function from a recorded path to the real one. The longest prefix that ends at a folder boundary wins. */
export function pathMover(moves: Moves): (recorded: string) => string {
  const prefixes = Object.entries(moves)
    .map(([from, to]) => ({ from: canonicalLocation(from), to }))
    .sort((a, b) => b.from.length - a.from.length)
  return (recorded) => {
    const move = prefixes.find(({ from }) => isWithin(recorded, from))
    return move ? joinLocation(move.to) + canonicalLocation(recorded).slice(move.from.length) : recorded
  }
}

/** As `pathMover`, for paths that may be real already: a table moved into a subfolder of its old location is not moved twice. */
function lenientMover(moves: Moves): (path: string) => string {
  const unmoved = Object.entries(moves).flatMap(([from, to]) => (isWithin(to, from) ? [[to, to]] : []))
  return pathMover({ ...Object.fromEntries(unmoved), ...moves })
}

/** A read-only view of files that have moved since their paths were recorded. */
export function relocatedStorage(storage: Storage, moves: Moves | ((recorded: string) => string)): Storage {
  const real = typeof moves === 'function' ? moves : lenientMover(moves)

  const refuse = (): never => {
    throw new FirnlakeError('READ_ONLY', 'Files that are read through a relocation cannot be written.')
  }

  return {
    read: (location, range) => storage.read(real(location), range),
    stat: (location) => storage.stat(real(location)),
    list: (folder) => storage.list(real(folder)),
    walk: (folder) => storage.walk(real(folder)),
    pathOnDisk: (location) => storage.pathOnDisk?.(real(location)),
    deleteEmptyFolders: refuse,
    write: refuse,
    create: refuse,
    flush: refuse,
    publish: refuse,
    link: refuse,
    delete: refuse,
  }
}
