import { canonicalLocation } from '@firnlake/model/storage/location'
import { injected } from './faults.js'

/** A process's `Storage`, on the world's disk. */
export function faultyStorage(process) {
  const { world } = process
  const { disk } = world
  const call = (method, target, work) =>
    process.call('storage', `${method} ${target}`, () => {
      world.caller = process
      if (process.refusedStorageCalls === 0) return work()
      process.refusedStorageCalls--
      throw injected('STORAGE_FAILED', 'the disk is still away')
    })
  const plain = (method) => (target, range) => call(method, target, () => disk[method](target, range))
  const seeing = (method) => (location, range) => {
    process.seenFiles.add(canonicalLocation(location))
    return plain(method)(location, range)
  }

  function append(location, chunks) {
    const bytes = Buffer.concat(chunks)
    process.reach('in write')
    if (world.writesUntilSpace === 0) return disk.append(location, bytes)
    world.writesUntilSpace--
    disk.append(location, bytes.subarray(0, world.random.fraction() * bytes.length))
    throw injected('STORAGE_FAILED', 'the disk is full')
  }

  function create(location) {
    let exists = false
    const write = (chunks) =>
      call('write', location, () => {
        if (!exists) disk.create(location)
        exists = true
        append(location, chunks)
      })
    return { append: write, close: async () => (exists ? undefined : write([])) }
  }

  function flush(locations) {
    try {
      process.reach('in flush')
    } catch (error) {
      disk.failFlush(locations)
      throw error
    }
    disk.flush(locations)
  }

  function publish(draft, location, options) {
    // On Delta Lake, giving a commit its name is the swap.
    if (!location.endsWith('.json')) return disk.publish(draft, location, options)
    process.reach('before swap')
    if (!disk.publish(draft, location, options)) return false
    world.note(process.name, `SWAP ${location}`)
    process.isRequestRepeated = false
    process.reach('after swap')
    return !process.isRequestRepeated
  }

  return {
    read: seeing('read'),
    stat: seeing('stat'),
    list: plain('list'),
    walk: plain('walk'),
    create,
    write: (location, chunks) => create(location).append(chunks),
    flush: (locations) => call('flush', locations, () => flush(locations)),
    async publish(draft, location, options) {
      process.reach('around publish')
      const isPublished = await call('publish', location, () => publish(draft, location, options))
      process.reach('around publish')
      return isPublished
    },
    delete(location) {
      if (!location.includes('/_delta_log/')) world.tempt(process, 'before delete')
      return plain('delete')(location)
    },
    link: (existing, location) => call('link', location, () => disk.link(existing, location)),
    deleteEmptyFolders: async () => undefined,
  }
}
