import { injected } from './faults.js'

/** A process's `Storage`, on the world's disk. */
export function faultyStorage(process) {
  const { world } = process
  const { disk } = world
  const call = (method, target, work) => process.call('storage', `${method} ${target}`, work)
  const plain = (method) => (target, range) => call(method, target, () => disk[method](target, range))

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

  return {
    ...Object.fromEntries(
      ['read', 'stat', 'list', 'walk', 'delete'].map((method) => [method, plain(method)]),
    ),
    create,
    write: (location, chunks) => create(location).append(chunks),
    flush: (locations) => call('flush', locations, () => flush(locations)),
    deleteEmptyFolders: async () => undefined,
  }
}
