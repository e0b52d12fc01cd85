import { copyFileSync, existsSync, renameSync, rmSync, symlinkSync, truncateSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { localPath } from '@firnlake/model/storage/location'
import { codeOf, commitAsAnotherEngine, pointer } from '@firnlake/testkit/fixtures/core-catalog'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import {
  addInPlace,
  appendEach,
  DAY,
  dataPaths,
  filesIn,
  homeOf,
  keptTable,
  looseFile,
  plant,
  plantOrphan,
  SCHEMA,
} from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

/** A table whose location another engine has set, without asking what is there. */
async function placedTable({ catalog, folder }, name, { location, properties }) {
  const table = await catalog.createTable(name, { schema: SCHEMA, properties })
  if (location) commitAsAnotherEngine(folder, (json) => Object.assign(json, { location }), name)
  return table
}

function linkTo(target) {
  const link = join(tempFolder(), 'link')
  symlinkSync(target, link)
  return link
}

test('orphans go after three days, and young ones stay', async () => {
  const { table, home, clock } = await keptTable()
  await appendEach(table, [1, 2])
  clock.time += 9 * DAY
  const paths = []
  for (const folder of ['data/_p=1', 'data', 'metadata'])
    paths.push(await plantOrphan(table, join(home, folder), clock.time - 3 * DAY - 1000))
  await plantOrphan(table, join(home, 'data'), clock.time - 3 * DAY + 1000)
  expect(await table.removeOrphanFiles()).toEqual({
    dryRun: false,
    expiredSnapshots: [],
    expiredRefs: [],
    deletedFiles: paths.sort(),
    deletedBytes: 15,
  })
  expect([paths.filter(existsSync), (await table.verify()).problems]).toEqual([[], []])
})

test('a write that has yet to commit keeps its files through a vacuum', async () => {
  const { table, rival, interpose } = await keptTable()
  interpose(() => rival.vacuum())
  await table.append([row(1)])
  expect(await idsOf(table)).toEqual([1])
})

test('hidden files, links, and whatever is outside the location stay', async () => {
  const outside = tempFolder()
  const { table, home, everything } = await keptTable({ properties: { 'write.data.path': outside } })
  const hidden = ['_SUCCESS', 'data/.a.crc', '_tmp/a.parquet', 'metadata/version-hint.text']
  for (const path of [...hidden.map((each) => join(home, each)), `${home}-2/a.parquet`]) plant(path)
  symlinkSync(plant(join(outside, 'a.parquet')), join(home, 'data', 'link.parquet'))
  symlinkSync(outside, join(home, 'data', 'folder'))
  expect((await table.vacuum(everything())).deletedFiles).toEqual([])
})

test('expiry deletes from the table’s own data path, but no file that was added from elsewhere', async () => {
  const { table, everything } = await keptTable({ properties: { 'write.data.path': tempFolder() } })
  await table.append([row(1)])
  await table.addFiles([await looseFile(join(tempFolder(), 'a.parquet'), 2)])
  const paths = await dataPaths(table)
  await table.optimize()
  await table.expireSnapshots(everything())
  expect(paths.map(existsSync)).toEqual([false, true])
})

sampled(test, { oneIn: 3 }).each([
  ['file:/', (path) => `file:${path}`],
  ['file://localhost', (path) => `file://localhost${path}`],
  ['a doubled slash', (path) => `file://${dirname(path)}//${basename(path)}`],
  ['a detour', (path) => `file://${dirname(path)}/../data/${basename(path)}`],
  ['a link to its folder', (path) => join(linkTo(dirname(path)), basename(path))],
  ['a link of another name', linkTo],
])('a needed file that is recorded by way of %s stays', async (_, spell) => {
  const { table, home, everything } = await keptTable()
  await addInPlace(table, spell(await looseFile(await plantOrphan(table, join(home, 'data')), 1)))
  expect((await table.vacuum(everything())).deletedFiles).toEqual([])
  expect(await idsOf(table)).toEqual([1])
})

test('a table whose location is spelt as a bare path loses only its orphan', async () => {
  const { table, folder, home, everything } = await keptTable()
  await table.append([row(1)])
  commitAsAnotherEngine(folder, (json) => Object.assign(json, { location: `${home}/` }))
  await table.append([row(2)])
  const orphan = await plantOrphan(table, join(home, 'data'))
  const { deletedFiles } = await table.removeOrphanFiles(everything())
  expect(deletedFiles.filter((path) => !path.endsWith('.json'))).toEqual([orphan])
  expect(await idsOf(table)).toEqual([1, 2])
})

test.each([
  [
    'a needed file may have been moved',
    'CORRUPT_METADATA',
    ({ data, home }) => renameSync(data, join(home, basename(data))),
  ],
  ['a manifest is missing', 'FILE_NOT_FOUND', ({ manifest }) => rmSync(manifest)],
  ['a manifest is cut short', 'CORRUPT_MANIFEST', ({ manifest }) => truncateSync(manifest, 100)],
  ['a Delta table is there too', 'LOCATION_SHARED', ({ home }) => plant(join(home, '_delta_log', '0.json'))],
])('nothing is deleted if %s', async (_, code, disturb) => {
  const { table, home, everything } = await keptTable()
  await appendEach(table, [1, 2])
  await table.expireSnapshots(everything())
  const [[data], [{ path }]] = [await dataPaths(table), await table.inspect.manifests()]
  await plantOrphan(table, join(home, 'data'))
  disturb({ data, home, manifest: localPath(path) })
  const before = filesIn(home)
  expect(await codeOf(table.vacuum(everything()))).toBe(code)
  expect(filesIn(home)).toEqual(before)
})

describe.each([
  ['vacuum', ({ table, everything }) => table.vacuum(everything())],
  ['purge', ({ catalog, table }) => catalog.dropTable(table.name, { purge: true })],
])('%s', (_, clean) => {
  sampled(test, { oneIn: 3 }).each([
    ['nested in its folder', (home) => ({ location: join(home, 'data', 'inner') })],
    ['with its data there', (home) => ({ properties: { 'write.data.path': join(home, 'data', 'inner') } })],
    [
      'with its data there by way of a link',
      (home) => ({ properties: { 'write.data.path': join(linkTo(home), 'data', 'inner') } }),
    ],
    ['with the same data folder', (home) => ({ properties: { 'write.data.path': join(home, 'data') } })],
    ['with its data around it', (home) => ({ properties: { 'write.data.path': linkTo(dirname(home)) } })],
    ['around it', (home) => ({ location: dirname(home) })],
  ])('spares a table %s', async (_, place) => {
    const kept = await keptTable()
    const other = await placedTable(kept, 'db.other', place(kept.home))
    await other.append([row(1)])
    const orphan = await plantOrphan(kept.table, join(kept.home, 'data'))
    await clean(kept)
    expect([existsSync(orphan), await idsOf(other)]).toEqual([false, [1]])
  })

  test('spares another warehouse, and a Delta table, in its folder', async () => {
    const kept = await keptTable()
    const inner = join(kept.home, 'data', 'inner')
    const { catalog } = await openTestCatalog(join(inner, 'lake'))
    await (await catalog.createTable('db.t', { schema: SCHEMA })).append([row(1)])
    await catalog.close()
    for (const path of ['_delta_log/0.json', 'part-0.parquet']) plant(join(inner, 'delta', path))
    const before = filesIn(inner)
    await clean(kept)
    expect(filesIn(inner)).toEqual(before)
  })

  test('of a table at the root of the warehouse spares the catalog and the other tables', async () => {
    const kept = await keptTable()
    await kept.catalog.dropTable('db.t', { purge: true })
    const table = await kept.catalog.createTable('db.root', { schema: SCHEMA, location: kept.folder })
    await (await kept.catalog.createTable('db.t', { schema: SCHEMA })).append([row(1)])
    const others = () =>
      filesIn(kept.folder).filter((path) =>
        ['metadata', '.firnlake-name'].every((own) => !path.startsWith(join(kept.folder, own))),
      )
    const before = others()
    await clean({ ...kept, table })
    expect(others()).toEqual(before)
  })

  test('refuses while another table has the same location', async () => {
    const kept = await keptTable()
    await appendEach(kept.table, [1, 2])
    await kept.catalog.registerTable('db.twin', pointer(kept.folder))
    const before = filesIn(kept.home)
    await expect(clean(kept)).rejects.toMatchObject({
      code: 'LOCATION_SHARED',
      message: expect.stringContaining('db.twin'),
    })
    expect([filesIn(kept.home), await idsOf(kept.table)]).toEqual([before, [1, 2]])
  })

  test.each(['db.t', 'db.renamed'])(
    'of %s, after a rename and a reuse of the name, spares the other',
    async (name) => {
      const kept = await keptTable()
      await appendEach(kept.table, [1, 2])
      await kept.catalog.renameTable('db.t', 'db.renamed')
      const tables = [
        await kept.catalog.createTable('db.t', { schema: SCHEMA }),
        await kept.catalog.loadTable('db.renamed'),
      ]
      await appendEach(tables[0], [3, 4])
      const [table, other] = name === 'db.t' ? tables : tables.toReversed()
      const [home, before] = [await homeOf(other), filesIn(await homeOf(other))]
      expect(await codeOf(kept.table.vacuum(kept.everything()))).toBe('TABLE_REPLACED')
      await clean({ ...kept, table })
      expect(filesIn(home)).toEqual(before)
    },
  )
})

describe('purge', () => {
  test('deletes the whole folder, with every snapshot’s files and the orphans', async () => {
    const { table, catalog, home } = await keptTable({ partitionBy: ['part'] })
    await appendEach(table, [1, 11])
    await table.overwrite([row(2)])
    await plantOrphan(table, join(home, 'data'))
    rmSync(localPath((await table.inspect.snapshots())[0].manifestList))
    await catalog.dropTable('db.t', { purge: true })
    expect([existsSync(home), await catalog.listTables()]).toEqual([false, []])
    expect(await codeOf(catalog.dropTable('db.t', { purge: true }))).toBe('TABLE_NOT_FOUND')
    expect(await codeOf(catalog.dropTable('db.t', { purge: true, ifExists: true }))).toBeUndefined()
  })

  test('leaves users’ files beside the table’s, and all that is outside its folders', async () => {
    const { table, catalog, folder, home } = await keptTable()
    const outside = tempFolder()
    const own = [plant(join(home, 'notes.txt')), await looseFile(join(outside, 'a.parquet'), 1)]
    await table.addFiles([own[1]])
    own.push(join(outside, 'saved.metadata.json'))
    copyFileSync(localPath(pointer(folder)), own[2])
    await catalog.dropTable('db.t')
    await catalog.registerTable('db.t', own[2])
    await catalog.dropTable('db.t', { purge: true })
    expect([...filesIn(home), ...filesIn(outside)]).toEqual(own)
  })

  test('of a format version that we do not know leaves the table in the catalog', async () => {
    const { catalog, folder } = await keptTable({ properties: { 'format-version': '3' } })
    commitAsAnotherEngine(folder, (json) => Object.assign(json, { 'format-version': 4 }))
    expect(await codeOf(catalog.dropTable('db.t', { purge: true }))).toBe('UNSUPPORTED_FEATURE')
    expect(await catalog.listTables()).toEqual(['db.t'])
  })
})

test('a table cannot be created over files that it would take for orphans', async () => {
  const [{ catalog }, location] = [await keptTable(), tempFolder()]
  plant(join(location, '.DS_Store'))
  const photo = plant(join(location, 'photos', 'a.jpg'))
  await expect(catalog.createTable('db.u', { schema: SCHEMA, location })).rejects.toThrow(photo)
  rmSync(photo)
  await catalog.createTable('db.u', { schema: SCHEMA, location })
  expect(await catalog.listTables()).toEqual(['db.t', 'db.u'])
})
