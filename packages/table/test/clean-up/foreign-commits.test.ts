import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { openSqliteCatalog } from '@firnlake/catalog'
import { openTable } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { codeOf, pointer, query } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { appendEach, DAY, filesIn, fingerprint, keptTable, range } from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const SHORT_LOG = { 'write.metadata.previous-versions-max': '2' }

const pointAt = (folder, location) =>
  query(folder, 'UPDATE iceberg_tables SET metadata_location = ?', location)

/** Another catalog's handle on the table, from its present version. */
async function inSecondCatalog({ folder }) {
  const { catalog } = await openTestCatalog(join(tempFolder(), 'second'))
  return catalog.registerTable('db.t', pointer(folder))
}

/** Gives a metadata file a name without the table's mark, as another engine's has. */
function asAnotherEngines(location) {
  const path = localPath(location)
  const renamed = path.replace(/-[0-9a-f]{8}-(?=[^/]*$)/, '-00000000-')
  copyFileSync(path, renamed)
  rmSync(path)
  return renamed
}

/** Each way to move a table on without its catalog, giving the newest metadata file. */
const WAYS = [
  [
    'another catalog',
    async (kept, ids) => {
      const other = await inSecondCatalog(kept)
      await appendEach(other, ids)
      return (await other.describe()).metadataLocation
    },
  ],
  [
    'a newer copy of the catalog',
    async ({ table, folder }, ids) => {
      const older = pointer(folder)
      await appendEach(table, ids)
      const newer = pointer(folder)
      pointAt(folder, older)
      return newer
    },
  ],
]

describe.each(WAYS)('a table that %s has moved on', (_, moveOn) => {
  async function movedOn(properties, count = 1) {
    const kept = await keptTable({ properties })
    await appendEach(kept.table, range(5, 1))
    const newest = await moveOn(kept, range(count, 6))
    kept.clock.time += 30 * DAY
    return { ...kept, newest }
  }

  sampled(test, { oneIn: 3 }).each([
    ['maintain', ({ table }) => table.maintain()],
    ['expireSnapshots', ({ table }) => table.expireSnapshots()],
    ['a forced vacuum', ({ table, everything }) => table.vacuum(everything())],
    ['a purge', ({ catalog }) => catalog.dropTable('db.t', { purge: true })],
    ['an erasure', ({ table }) => table.erase('id = 2')],
  ])('is left untouched by %s', async (_, clean) => {
    const kept = await movedOn()
    const before = fingerprint(kept.home)
    await expect(clean(kept)).rejects.toMatchObject({
      code: 'LOCATION_SHARED',
      details: { file: localPath(kept.newest) },
    })
    expect([fingerprint(kept.home), await kept.catalog.listTables()]).toEqual([before, ['db.t']])
  })

  test.each(['1', '2'])(
    'is noticed after this catalog has written more versions than its log holds, in format version %s',
    async (version) => {
      const { table, home, clock, everything } = await movedOn({ ...SHORT_LOG, 'format-version': version })
      for (const id of range(8, 10)) {
        await appendEach(table, [id])
        clock.time += DAY
      }
      const before = fingerprint(home)
      expect(await codeOf(table.vacuum(everything()))).toBe('LOCATION_SHARED')
      expect(Object.keys(before).filter((path) => !existsSync(path) && !path.endsWith('.json'))).toEqual([])
    },
  )

  test('can be registered anew from the file that the error names', async () => {
    const { table, catalog } = await movedOn({}, 3)
    const { message } = await table.maintain().catch((error) => error)
    await catalog.dropTable('db.t')
    const current = await catalog.registerTable('db.t', /register (\S+)\. /.exec(message)[1])
    await current.maintain()
    expect(await idsOf(current)).toEqual(range(8, 1))
  })

  test('is not to be registered anew once this catalog has commits of its own', async () => {
    const { table } = await movedOn()
    await appendEach(table, [9])
    const { message } = await table.maintain().catch((error) => error)
    expect(message).not.toContain('register')
    expect(await idsOf(await openTable(/pass (\S+) to openTable/.exec(message)[1]))).toEqual(range(6, 1))
  })

  test('can give those commits up by deleting the files that the error names', async () => {
    const { table, newest, everything, strays } = await movedOn({}, 3)
    const { message } = await table.maintain().catch((error) => error)
    for (const name of /beside it: (.*)\.$/.exec(message)[1].split(', '))
      rmSync(join(dirname(localPath(newest)), name))
    await table.vacuum(everything())
    expect([await idsOf(table), await strays()]).toEqual([range(5, 1), []])
  })
})

test('a commit that landed in another catalog is kept, though its writer died before it could say so', async () => {
  const kept = await keptTable()
  const newest = localPath(await WAYS[0][1](kept, [1]))
  writeFileSync(newest.replace(/[^/]*$/, '.$&.0123456789ab.pending'), '')
  await kept.table.vacuum(kept.everything())
  expect(await idsOf(await openTable(newest))).toEqual([1])
})

describe('a metadata file of another engine’s', () => {
  test.each([
    ['is ahead of the catalog', []],
    ['may have lost its race', [3]],
  ])('that %s is kept with all that it needs, until it is deleted', async (_, ids) => {
    const kept = await keptTable()
    const { table, catalog, everything, strays } = kept
    await appendEach(table, [1])
    const theirs = asAnotherEngines(await WAYS[1][1](kept, [2]))
    if (ids.length > 0) await table.overwrite(ids.map((id) => ({ id })))
    const { keptFiles } = await table.vacuum(everything())
    expect(keptFiles).toContainEqual({ file: theirs, reason: expect.stringContaining(basename(theirs)) })
    expect(await codeOf(catalog.dropTable('db.t', { purge: true }))).toBe('LOCATION_SHARED')
    expect(await idsOf(await openTable(theirs))).toEqual([1, 2])
    rmSync(theirs)
    await table.vacuum(everything())
    expect(await strays()).toEqual([])
  })

  test('that another was built on has landed somewhere', async () => {
    const kept = await keptTable()
    const newest = localPath(await WAYS[1][1](kept, [1, 2]))
    const json = readFileSync(newest, 'utf8')
    const parent = JSON.parse(json)['metadata-log'].at(-1)['metadata-file']
    writeFileSync(newest, json.replace(parent, asAnotherEngines(parent)))
    asAnotherEngines(newest)
    await appendEach(kept.table, [3, 4, 5])
    expect(await codeOf(kept.table.vacuum(kept.everything()))).toBe('LOCATION_SHARED')
  })
})

test('old metadata files that have fallen off the log are no sign of another catalog, even with gaps', async () => {
  const properties = { ...SHORT_LOG, 'write.metadata.delete-after-commit.enabled': 'false' }
  const { table, folder, clock, everything, strays } = await keptTable({ properties })
  const versions = []
  for (const id of range(12, 1)) {
    const [snapshotId] = await appendEach(table, [id])
    if (id === 2) await table.createTag('old', { snapshotId })
    versions.push(localPath(pointer(folder)))
    clock.time += DAY
  }
  await table.expireSnapshots()
  for (const path of versions.slice(5, 9)) rmSync(path)
  await table.removeOrphanFiles(everything())
  expect(await strays()).toEqual([])
})

test('versions from a clock that ran ahead are no sign of another catalog, though a later one kept its marker', async () => {
  const properties = { 'write.metadata.previous-versions-max': '1' }
  const { table, folder, clock } = await keptTable({ properties })
  const { id } = await openSqliteCatalog(folder).then((core) => core.close().then(() => core))
  await appendEach(table, [1])
  clock.time += 3 * DAY
  await appendEach(table, [2, 3])
  clock.time -= 3 * DAY - 1000
  await appendEach(table, [4])
  writeFileSync(localPath(pointer(folder)).replace(/[^/]*$/, `.$&.${id}.pending`), '')
  await appendEach(table, [5, 6])
  clock.time += 30 * DAY
  expect((await table.vacuum()).expiredSnapshots).toHaveLength(5)
})

test('an ancestor that a clock misdated is no sign of another catalog, once the files after it are gone', async () => {
  const properties = { ...SHORT_LOG, 'write.metadata.delete-after-commit.enabled': 'false' }
  const { table, folder, clock, everything, strays } = await keptTable({ properties })
  const versions = []
  for (const id of range(9, 1)) {
    clock.time += id === 2 ? 3 * DAY : 0
    await appendEach(table, [id])
    clock.time -= id === 2 ? 3 * DAY - 1000 : 0
    versions.push(localPath(pointer(folder)))
  }
  for (const path of versions.slice(2, 6)) rmSync(path)
  clock.time += 9 * DAY
  await table.vacuum(everything())
  expect(await strays()).toEqual([])
})

test('a line that shares no snapshot or metadata file with ours any more is known by its sequence numbers', async () => {
  const kept = await keptTable({ properties: SHORT_LOG })
  const { table, folder, home, everything } = kept
  await appendEach(table, [1])
  const older = pointer(folder)
  const saved = filesIn(home).map((path) => [path, readFileSync(path)])
  await appendEach(table, range(5, 2))
  await table.vacuum(everything())
  const newest = localPath(pointer(folder))
  for (const [path, bytes] of saved) writeFileSync(path, bytes)
  pointAt(folder, older)
  await appendEach(table, range(12, 10))
  expect([await codeOf(table.vacuum(everything())), existsSync(newest)]).toEqual(['LOCATION_SHARED', true])
})

test.each([
  ['lands', (folder, file) => pointAt(folder, file), [1, 3]],
  ['is withdrawn', (_, file) => rmSync(file), [1]],
])("an erasure waits for another engine's commit in progress, which %s", async (_, end, ids) => {
  const kept = await keptTable()
  const { table, folder, clock } = kept
  await appendEach(table, [1, 2])
  const file = asAnotherEngines(await WAYS[1][1](kept, [3]))
  const { sleep } = clock
  clock.sleep = async () => {
    clock.sleep = sleep
    end(folder, file)
  }
  expect(await table.erase('id = 2')).toMatchObject({ currentRows: 1, keptFiles: [] })
  expect(await idsOf(table)).toEqual(ids)
})
