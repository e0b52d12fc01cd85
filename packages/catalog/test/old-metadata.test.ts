import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { localPath } from '@firnlake/model/storage/location'
import { diskFull, once } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  commitAsAnotherEngine,
  connect,
  labels,
  NAME,
  onDisk,
  pointer,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test } from 'vitest'

const KEEP_ONE = { 'write.metadata.previous-versions-max': '1' }
const exists = (location) => existsSync(localPath(location))

/** Commits on a connection that is then closed, since deletions run in the background until then. */
async function commitAndSettle({ folder, clock }, names) {
  const { catalog } = await connect(folder, { runtime: clock })
  for (const label of names) await append(catalog, label)
  await catalog.close()
}

/** Commits enough, and for long enough, that the current metadata file is due for deletion. */
async function outliveCurrentFile(setup) {
  await commitAndSettle(setup, ['x', 'y'])
  setup.clock.time += 60_000
  await commitAndSettle(setup, ['z'])
}

describe('superseded metadata files', () => {
  test('are deleted once off the log and past the minimum age, and not before', async () => {
    const setup = await withTable(KEEP_ONE)
    const versions = [pointer(setup.folder)]
    const commitAfter = async (ms) => {
      setup.clock.time += ms
      await commitAndSettle(setup, [`after${versions.length}`])
      versions.push(pointer(setup.folder))
      return versions.map(exists)
    }
    expect(await commitAfter(60_000)).toEqual([true, true])
    expect(await commitAfter(60_000)).toEqual([true, true, true])
    expect(await commitAfter(9000)).toEqual([true, true, true, true])
    expect(await commitAfter(2000)).toEqual([false, true, true, true, true])
    expect(await commitAfter(60_000)).toEqual([false, false, false, true, true, true])
    expect(onDisk(setup.folder).metadataLog.map(({ location }) => location)).toEqual([versions[4]])
    expect(await labels(setup.folder)).toHaveLength(5)
  })

  test('are kept if the table says so', async () => {
    const setup = await withTable({ ...KEEP_ONE, 'write.metadata.delete-after-commit.enabled': 'false' })
    const first = pointer(setup.folder)
    await outliveCurrentFile(setup)
    expect(exists(first)).toBe(true)
  })

  test('are kept if another name points at them', async () => {
    const setup = await withTable(KEEP_ONE)
    const first = pointer(setup.folder)
    await setup.catalog.registerTable('db.pinned', first)
    await outliveCurrentFile(setup)
    expect(exists(first)).toBe(true)
  })

  test("are only ever metadata files in the table's own folder, whatever its log says", async () => {
    const setup = await withTable(KEEP_ONE)
    const home = localPath(onDisk(setup.folder).metadata.location)
    const foreign = [
      join(tempFolder(), '00001-a.metadata.json'),
      `${home}/metadata/../00001-b.metadata.json`,
      `${home}/metadata/statistics.puffin`,
    ]
    for (const file of foreign) writeFileSync(file, '{}')
    const own = commitAsAnotherEngine(setup.folder, (json) => {
      json['metadata-log'] = foreign.map((file) => ({ 'metadata-file': file, 'timestamp-ms': 1 }))
    })
    await outliveCurrentFile(setup)
    expect([own, ...foreign].map(exists)).toEqual([false, true, true, true])
  })

  test('that cannot be deleted fail neither the commit nor close', async () => {
    const { catalog, folder, storage, clock } = await withTable(KEEP_ONE)
    storage.before = ({ method }) => method === 'delete' && Promise.reject(diskFull())
    for (const label of ['a', 'b', 'c']) {
      clock.time += 60_000
      await append(catalog, label)
    }
    await catalog.close()
    expect(storage.targets('delete')).toHaveLength(1)
    expect(await labels(folder)).toEqual(['a', 'b', 'c'])
  })
})

describe('when its metadata file is deleted under it', () => {
  test.each(['stat', 'read'])('a reader at %s reads the pointer again', async (step) => {
    const setup = await withTable(KEEP_ONE)
    const stale = commitAsAnotherEngine(setup.folder, () => {})
    const stall = once(() => outliveCurrentFile(setup))
    setup.storage.before = ({ method }) => method === step && stall()
    const table = await setup.catalog.loadTable(NAME)
    expect(exists(stale)).toBe(false)
    expect(table.metadataLocation).toBe(pointer(setup.folder))
    expect(await table.history.snapshots()).toHaveLength(3)
  })

  test('a writer that was about to copy it starts again', async () => {
    const setup = await withTable(KEEP_ONE)
    const stale = pointer(setup.folder)
    const stall = once(() => outliveCurrentFile(setup))
    setup.storage.before = ({ method, target }) => method === 'read' && target === stale && stall()
    await append(setup.catalog, 'a')
    expect(exists(stale)).toBe(false)
    expect(await labels(setup.folder)).toEqual(['a', 'x', 'y', 'z'])
    expect((await strayFiles(setup.folder)).filter((file) => !file.endsWith('.json'))).toEqual([])
  })

  test('a writer that stalled between loading and planning starts again', async () => {
    const setup = await withTable(KEEP_ONE)
    const inner = await stageAppend(setup.catalog, 'a')
    const stall = once(() => outliveCurrentFile(setup))
    const plan = async (table, attempt) => {
      await stall()
      return inner.plan(table, attempt)
    }
    await setup.catalog.commit(NAME, { ...inner, plan })
    expect(await labels(setup.folder)).toEqual(['a', 'x', 'y', 'z'])
  })
})
