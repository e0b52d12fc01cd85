import { dirname } from 'node:path'
import { beforeSwap, diskFull } from '@firnlake/testkit/faults/watched-storage'
import {
  allFiles,
  append,
  codeOf,
  connect,
  labels,
  NAME,
  pointer,
  schema,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test, vi } from 'vitest'

/** The paths whose `fsync` has returned. */
const synced = vi.hoisted(() => new Set())

vi.mock('node:fs', async (original) => {
  const fs = await original()
  const paths = new Map()
  return {
    ...fs,
    openSync(path, ...rest) {
      const file = fs.openSync(path, ...rest)
      paths.set(file, path)
      return file
    },
    fsync: (file, done) =>
      fs.fsync(file, (error) => {
        if (!error) synced.add(paths.get(file))
        done(error)
      }),
  }
})

const MERGE_EARLY = { 'commit.manifest.min-count-to-merge': '3' }

describe('flushing', () => {
  test('every new file, and every folder on the way to it, is on disk before the pointer moves', async () => {
    const { catalog, folder, database } = await connect(tempFolder(), { storage: undefined, durable: true })
    const known = new Set()
    const swaps = []
    const upTo = (path) => (path === dirname(folder) ? [] : [path, ...upTo(dirname(path))])
    database.beforeCommit = () => {
      const fresh = allFiles(folder)
        .flatMap(upTo)
        .filter((path) => !known.has(path))
      // A new name is only safe once the folder that holds it has been flushed too.
      swaps.push(fresh.flatMap((path) => [path, dirname(path)]).filter((path) => !synced.has(path)))
      for (const path of fresh) known.add(path)
      synced.clear()
    }
    await catalog.createTable(NAME, { schema, properties: MERGE_EARLY })
    for (const label of ['a', 'b', 'c']) await append(catalog, label)
    const group = [await stageAppend(catalog, 'd'), await stageAppend(catalog, 'e')]
    await Promise.all(group.map((operation) => catalog.commit(NAME, operation)))
    expect(swaps).toEqual([[], [], [], [], []])
    expect([...known]).toContainEqual(expect.stringMatching(/-m1\.avro$/))
  })

  test("a retry's files are flushed before its swap too", async () => {
    const { catalog, rival, storage, database } = await withTable()
    const unflushed = []
    database.beforeCommit = () =>
      unflushed.push(storage.targets('write').filter((file) => !storage.targets('flush').includes(file)))
    beforeSwap(storage, () => append(rival, 'b'))
    await append(catalog, 'a')
    expect(storage.targets('write').filter((file) => file.endsWith('.metadata.json'))).toHaveLength(2)
    expect(unflushed).toEqual([[]])
  })

  test('durable: false flushes nothing', async () => {
    const { catalog, folder, database } = await connect(tempFolder(), { storage: undefined, durable: false })
    const levels = []
    database.beforeCommit = async (sql) => levels.push((await sql.all('PRAGMA synchronous'))[0].synchronous)
    synced.clear()
    await catalog.createTable(NAME, { schema })
    await append(catalog, 'a')
    expect([...synced]).toEqual([])
    // NORMAL, under which a commit to the write-ahead log is not flushed.
    expect(levels).toEqual([1n, 1n])
    expect(await labels(folder)).toEqual(['a'])
  })
})

describe('failing storage', () => {
  /** Fails the call with that number, and says whether there was one. */
  function failCall(storage, number) {
    let count = 0
    storage.before = ({ method }) => {
      if (method !== 'delete' && count++ === number) throw diskFull()
    }
    return () => count > number
  }

  test('at any step of a commit leaves the table whole and no stray file', async () => {
    const { rival, folder } = await withTable(MERGE_EARLY)
    for (const label of ['a', 'b']) await append(rival, label)
    const [before, failedMethods] = [pointer(folder), new Set()]
    for (let step = 0; ; step++) {
      // A new connection has nothing cached, so it makes every read that a commit can.
      const { catalog, storage } = await connect(folder)
      const operation = await stageAppend(catalog, 'c')
      storage.calls.length = 0
      const didFail = failCall(storage, step)
      const code = await codeOf(catalog.commit(NAME, operation))
      if (!didFail()) break
      failedMethods.add(storage.calls[step].method)
      expect(code, `step ${step}`).toBe('STORAGE_FAILED')
      expect(pointer(folder)).toBe(before)
      expect(await labels(folder)).toEqual(['a', 'b'])
      expect(await strayFiles(folder), `step ${step}`).toEqual([])
    }
    expect([...failedMethods].sort()).toEqual(['flush', 'read', 'stat', 'write'])
    expect(await labels(folder)).toEqual(['a', 'b', 'c'])
  })

  test.each(['list', 'write', 'flush', 'stat'])(
    'at %s creates no table and leaves no file',
    async (failing) => {
      const { catalog, folder, storage } = await connect()
      storage.before = ({ method }) => method === failing && Promise.reject(diskFull())
      expect(await codeOf(catalog.createTable(NAME, { schema }))).toBe('STORAGE_FAILED')
      expect(await catalog.listNamespaces()).toEqual([])
      expect(allFiles(folder)).toEqual([])
    },
  )

  test('a failed clean-up does not hide why the commit failed', async () => {
    const { catalog, storage } = await withTable()
    const cause = diskFull()
    storage.before = ({ method }) => {
      if (method === 'flush') throw cause
      if (method === 'delete') throw new Error('cannot delete')
    }
    await expect(append(catalog, 'a')).rejects.toBe(cause)
  })
})
