import { groupBy } from '../collections.js'
import { isLocal } from './location.js'
import type { Storage } from './storage.js'

/** Storage that hands each location to the storage that `at` picks for it. */
export function routedStorage(at: (location: string) => Storage): Storage {
  return {
    read: (location, range) => at(location).read(location, range),
    stat: (location) => at(location).stat(location),
    list: (folder) => at(folder).list(folder),
    walk: (folder) => at(folder).walk(folder),
    write: (location, chunks) => at(location).write(location, chunks),
    create: (location) => at(location).create(location),
    async flush(locations) {
      for (const [storage, some] of groupBy(locations, at)) await storage.flush(some)
    },
    publish: (draft, location, options) => at(location).publish(draft, location, options),
    // If either location is on an object store, that store takes the call, since it can say why it has no links.
    link: (existing, location) => at(isLocal(existing) ? location : existing).link(existing, location),
    pathOnDisk: (location) => at(location).pathOnDisk?.(location),
    objectStore: (location) => at(location).objectStore?.(location),
    async delete(...locations) {
      for (const [storage, some] of groupBy(locations, at)) await storage.delete(...some)
    },
    deleteEmptyFolders: (folder, depth) => at(folder).deleteEmptyFolders(folder, depth),
  }
}
