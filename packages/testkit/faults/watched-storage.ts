import { setImmediate } from 'node:timers/promises'
import { FirnlakeError, LocalStorage, systemRuntime } from '@firnlake/format'

/** A clock that moves only when it is set or slept on, so that no test waits or depends on the machine. */
export function fakeClock(time = Date.UTC(2024, 0, 1)) {
  const clock = {
    time,
    now: () => clock.time,
    async sleep(ms) {
      clock.time += Math.ceil(ms)
      await setImmediate()
    },
    randomBytes: systemRuntime.randomBytes,
  }
  return clock
}

/** Storage that records its calls, and awaits `before(call)` ahead of each. */
export function watchedStorage(inner = new LocalStorage({ durable: false })) {
  const storage = { calls: [], before: undefined, create: (location) => inner.create(location) }
  for (const method of ['read', 'stat', 'list', 'walk', 'write', 'flush', 'publish', 'link', 'delete']) {
    storage[method] = async (target, ...rest) => {
      const call = { method, target, ...(method === 'publish' && { name: rest[0] }) }
      storage.calls.push(call)
      await storage.before?.(call)
      return inner[method](target, ...rest)
    }
  }
  storage.deleteEmptyFolders = (folder) => inner.deleteEmptyFolders(folder)
  storage.objectStore = (folder) => {
    const store = inner.objectStore?.(folder)
    return (
      store && {
        readTail: (...values) => store.readTail(...values),
        listAfter: (...values) => store.listAfter(...values),
        async putIfAbsent(name, bytes) {
          const call = { method: 'publish', target: name, name }
          storage.calls.push(call)
          await storage.before?.(call)
          return store.putIfAbsent(name, bytes)
        },
        async putIfMatch(target, ...rest) {
          const call = { method: 'write', target }
          storage.calls.push(call)
          await storage.before?.(call)
          return store.putIfMatch(target, ...rest)
        },
      }
    )
  }
  // Every commit writes and deletes a marker, which has tests of its own.
  storage.targets = (method) =>
    storage.calls
      .flatMap((call) => (call.method === method ? call.target : []))
      .filter((target) => !target.endsWith('.pending'))
  return storage
}

/** Whether a call writes an Iceberg metadata file, or offers a Delta log its next entry. */
export function isSwap({ method, target, name }) {
  return method === 'write'
    ? target.endsWith('.metadata.json')
    : method === 'publish' && /\d\.json$/.test(name)
}

/** Runs `action` after each of the next commits has been planned, and before its swap. */
export function beforeSwap(storage, action, times = 1) {
  let left = times
  storage.before = async (call) => {
    if (isSwap(call) && left-- > 0) await action()
  }
}

/**
 * Stands before a database. `onStatement` sees each statement; `beforeCommit` and `afterCommit` run on either
 * side of the commit of a transaction that changes `iceberg_tables`; `isDown` refuses every new write.
 */
export function watchedDatabase() {
  const watch = { isDown: false }
  const observed = (sql, note) => {
    const through =
      (method) =>
      async (text, ...values) => {
        note?.(text)
        await watch.onStatement?.(text, sql)
        return sql[method](text, ...values)
      }
    return { all: through('all'), run: through('run') }
  }
  watch.wrap = (database) => ({
    close: () => database.close(),
    read: (work) => database.read((sql) => work(observed(sql))),
    async write(work, options) {
      if (watch.isDown) throw connectionLost()
      let movesPointer = false
      const note = (text) => {
        movesPointer ||= /^(UPDATE|INSERT INTO|DELETE FROM) iceberg_tables/.test(text)
      }
      const result = await database.write(async (sql) => {
        const value = await work(observed(sql, note))
        if (movesPointer) await watch.beforeCommit?.(sql)
        return value
      }, options)
      if (movesPointer) await watch.afterCommit?.()
      return result
    },
  })
  return watch
}

export function connectionLost() {
  return new FirnlakeError('CATALOG_FAILED', 'The connection was lost.')
}

export function diskFull() {
  return new FirnlakeError('STORAGE_FAILED', 'The disk is full.')
}

/** A hook that acts on its first call only. */
export function once(action) {
  let done = false
  return (...values) => {
    if (done) return undefined
    done = true
    return action(...values)
  }
}

/** A promise with its `resolve` at hand. */
export function gate() {
  const handle = {}
  handle.opened = new Promise((resolve) => {
    handle.open = resolve
  })
  return handle
}

/** Lets other tasks run until the condition holds. The test's own timeout is the only limit. */
export async function until(condition) {
  while (!condition()) await setImmediate()
}
