import { FirnlakeError } from '../errors.js'
import { canonicalLocation } from './location.js'
import type { Storage } from './storage.js'

/**
 * A read-only view of files that have moved since their paths were recorded. `moves` maps recorded
 * prefixes to real ones; the longest prefix that ends at a folder boundary wins.
 */
export function relocatedStorage(storage: Storage, moves: Readonly<Record<string, string>>): Storage {
  const prefixes = Object.entries(moves)
    .map(([from, to]) => ({ from: canonicalLocation(from), to: canonicalLocation(to) }))
    .sort((a, b) => b.from.length - a.from.length)

  const real = (recorded: string): string => {
    const location = canonicalLocation(recorded)
    const within = (folder: string): boolean => location === folder || location.startsWith(`${folder}/`)
    const move = prefixes.find(({ from }) => within(from))
    // A table moved into a subfolder of its old home must not be moved twice.
    if (!move || (move.to.length > move.from.length && within(move.to))) return recorded
    return move.to + location.slice(move.from.length)
  }
  const refuse = (): never => {
    throw new FirnlakeError('READ_ONLY', 'Files that are read through a relocation cannot be written.')
  }

  return {
    read: (location, range) => storage.read(real(location), range),
    stat: (location) => storage.stat(real(location)),
    list: (folder) => storage.list(real(folder)),
    write: refuse,
    create: refuse,
    flush: refuse,
    delete: refuse,
  }
}
