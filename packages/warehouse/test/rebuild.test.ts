import { copyFileSync, cpSync, existsSync, renameSync, rmSync, truncateSync, utimesSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isNameRecord } from '@firnlake/catalog/folders/name-records'
import { backupWarehouse, openTable, rebuildCatalog } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { codeOf, pointer } from '@firnlake/testkit/fixtures/core-catalog'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import {
  abortedAt,
  appendEach,
  dataPaths,
  filesIn,
  fingerprint,
  keptTable,
  liveALife,
  MERGE_ON_READ,
  plant,
  portrait,
  SCHEMA,
  tableIn,
} from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { expect, test } from 'vitest'

async function loseCatalog({ folder, close }) {
  await close()
  rmSync(join(folder, 'catalog.db'))
}

/** As another engine's tables are. */
function removeNameRecords({ folder }) {
  for (const path of filesIn(folder).filter(isNameRecord)) rmSync(path)
}

const containing = (words) => expect.stringContaining(words)

test('every table comes back under its name, with its history, and a dry run only says so', async () => {
  const kept = await keptTable({ partitionBy: ['part'], properties: MERGE_ON_READ })
  const { table, catalog, folder } = kept
  await liveALife(table)
  await catalog.createTable('a.b.über 100%', { schema: SCHEMA })
  const names = await catalog.listTables()
  const found = names.map((name) => ({ name, metadataLocation: pointer(folder, name), doubts: [] }))
  const expected = await portrait(table)
  await loseCatalog(kept)

  const before = fingerprint(folder)
  expect([await rebuildCatalog(folder, { dryRun: true }), fingerprint(folder)]).toEqual([found, before])
  expect([await codeOf(rebuildCatalog(folder, abortedAt(2))), fingerprint(folder)]).toEqual([
    'ABORTED',
    before,
  ])
  expect(await rebuildCatalog(folder)).toEqual(found)
  const rebuilt = await tableIn(folder)
  expect(await portrait(rebuilt)).toEqual(expected)
  expect((await rebuilt.append([row(9)])).committed).toBe(true)
})

test('an empty catalog is filled, but one with tables, or a folder without, is refused', async () => {
  const kept = await keptTable()
  expect(await codeOf(rebuildCatalog(kept.folder))).toBe('INVALID_ARGUMENT')
  expect(await codeOf(rebuildCatalog(tempFolder()))).toBe('TABLE_NOT_FOUND')
  await loseCatalog(kept)
  const { catalog } = await openTestCatalog(kept.folder)
  await rebuildCatalog(kept.folder)
  expect(await catalog.listTables()).toEqual(['db.t'])
})

test('of two files with one number the earlier is taken, and the other is named', async () => {
  const kept = await keptTable()
  await appendEach(kept.table, [1])
  const winner = pointer(kept.folder)
  const loser = join(dirname(localPath(winner)), '00001-0.metadata.json')
  copyFileSync(localPath(winner), loser)
  utimesSync(localPath(winner), 1, 1)
  await loseCatalog(kept)
  expect(await rebuildCatalog(kept.folder)).toEqual([
    { name: 'db.t', metadataLocation: winner, doubts: [containing(`raced with ${basename(loser)}`)] },
  ])
})

/** An empty table, whose first append died just before its swap. */
async function withCutOffCommit() {
  const kept = await keptTable()
  let isDead = false
  kept.storage.before = ({ method }) => {
    isDead ||= method === 'flush'
    if (isDead) throw new Error('The process died.')
  }
  await expect(appendEach(kept.table, [1])).rejects.toThrow('died')
  return kept
}

test('a commit that died before its swap is in doubt, and is not read from the folder', async () => {
  const kept = await withCutOffCommit()
  expect(await idsOf(await openTable(kept.home))).toEqual([])
  await loseCatalog(kept)
  expect(await rebuildCatalog(kept.folder)).toMatchObject([{ doubts: [containing('never acknowledged')] }])
})

test('a commit that was acknowledged wins over an earlier one that died before its swap', async () => {
  const kept = await withCutOffCommit()
  await appendEach(kept.rival, [2])
  expect(await idsOf(await openTable(kept.home))).toEqual([2])
  utimesSync(localPath(pointer(kept.folder)), new Date(), new Date(Date.now() + 1000))
  await loseCatalog(kept)
  expect(await rebuildCatalog(kept.folder)).toMatchObject([{ doubts: [] }])
  expect(await idsOf(await tableIn(kept.folder))).toEqual([2])
})

test.each([
  ['is torn', ({ metadata }) => truncateSync(metadata, 20)],
  ['lacks a data file', ({ data }) => rmSync(data)],
])('a newest version that %s is passed over, with a doubt', async (_, damage) => {
  const kept = await keptTable()
  await appendEach(kept.table, [1, 2])
  const metadata = localPath(pointer(kept.folder))
  damage({ metadata, data: (await dataPaths(kept.table))[1] })
  await loseCatalog(kept)
  expect(await rebuildCatalog(kept.folder)).toMatchObject([
    { doubts: [containing(`${basename(metadata)} was passed over`)] },
  ])
  expect(await idsOf(await tableIn(kept.folder))).toEqual([1])
})

test('a table without a whole version is reported, and left out', async () => {
  const kept = await keptTable()
  truncateSync(localPath(pointer(kept.folder)), 20)
  await loseCatalog(kept)
  expect(await rebuildCatalog(kept.folder)).toEqual([
    { name: 'db.t', metadataLocation: null, doubts: [containing('passed over')] },
  ])
})

test('a name that two folders claim goes to the later, both are in doubt, and no third loses its name', async () => {
  const kept = await keptTable()
  const { catalog, folder } = kept
  await (await catalog.createTable('db.t_2', { schema: SCHEMA })).append([row(3)])
  await kept.table.append([row(1)])
  await catalog.renameTable('db.t', 'db.renamed')
  await (await catalog.createTable('db.t', { schema: SCHEMA })).append([row(2)])
  await loseCatalog(kept)
  removeNameRecords(kept)
  const found = await rebuildCatalog(folder)
  const unrecorded = containing('no record of its name')
  expect(found).toMatchObject([
    { name: 'db.t', doubts: [unrecorded, containing('also called db.t')] },
    { name: 'db.t_2', doubts: [unrecorded] },
    { name: 'db.t_3', doubts: [unrecorded, containing('also called db.t')] },
  ])
  expect(await Promise.all(found.map(async ({ name }) => idsOf(await tableIn(folder, name))))).toEqual([
    [2],
    [3],
    [1],
  ])
})

test('two tables in one folder, as other engines leave them, both come back', async () => {
  const kept = await keptTable()
  const { table, catalog, folder, home, everything } = kept
  await appendEach(table, [1, 2, 3])
  await catalog.dropTable('db.t')
  const parked = join(tempFolder(), 'parked')
  renameSync(home, parked)
  await (await catalog.createTable('db.t', { schema: SCHEMA, location: home })).append([row(9)])
  cpSync(parked, home, { recursive: true })
  await loseCatalog(kept)
  removeNameRecords(kept)
  expect((await rebuildCatalog(folder)).map(({ name, doubts }) => [name, doubts.length])).toEqual([
    ['db.t', 2],
    ['db.t_2', 2],
  ])
  const live = await tableIn(folder)
  expect([await idsOf(live), await codeOf(live.vacuum(everything()))]).toEqual([[9], 'LOCATION_SHARED'])
})

test.each([
  ['inside its own', ({ home }) => join(home, 'meta')],
  ['elsewhere in the warehouse', ({ folder }) => join(folder, 'all', 'metadata')],
])('a table whose metadata went on in a folder %s gets its newest version', async (_, place) => {
  const kept = await keptTable()
  await kept.table.append([row(1)])
  await kept.table.updateProperties({ set: { 'write.metadata.path': place(kept) } })
  await kept.table.append([row(2)])
  await loseCatalog(kept)
  expect(await rebuildCatalog(kept.folder)).toMatchObject([{ name: 'db.t', doubts: [] }])
  expect(await idsOf(await tableIn(kept.folder))).toEqual([1, 2])
})

test('the tables of a warehouse inside this one are left to its own catalog', async () => {
  const kept = await keptTable()
  await backupWarehouse((await keptTable()).folder, join(kept.folder, 'inner'))
  await loseCatalog(kept)
  expect(await rebuildCatalog(kept.folder)).toMatchObject([{ name: 'db.t' }])
})

test('a copy without its catalog gets paths of its own, and never touches the original', async () => {
  const kept = await keptTable({ properties: MERGE_ON_READ })
  const { table, folder, everything } = kept
  await table.append([row(1), row(2)])
  await table.updateProperties({ set: { 'write.data.path': join(folder, 'bulk') } })
  await table.append([row(3)])
  await table.delete('id = 2')
  await loseCatalog(kept)
  const [elsewhere, original] = [`${folder}2`, fingerprint(folder)]
  cpSync(folder, elsewhere, { recursive: true })
  expect(await rebuildCatalog(elsewhere)).toMatchObject([{ name: 'db.t', doubts: [] }])
  const copy = await tableIn(elsewhere)
  await copy.optimize()
  await copy.vacuum(everything())
  expect([await idsOf(copy), fingerprint(folder)]).toEqual([[1, 3], original])
})

test('a copied table that would write to the original’s data folder is left out', async () => {
  const outside = tempFolder()
  const kept = await keptTable({ properties: { 'write.data.path': outside } })
  await kept.table.append([row(1)])
  await loseCatalog(kept)
  const elsewhere = `${kept.folder}2`
  cpSync(kept.folder, elsewhere, { recursive: true })
  expect(await rebuildCatalog(elsewhere)).toEqual([
    { name: 'db.t', metadataLocation: null, doubts: [containing(outside)] },
  ])
  expect([filesIn(outside).length, existsSync(join(elsewhere, 'catalog.db'))]).toEqual([1, true])
})

test.each([
  ['in its place', (folder) => folder],
  ['that was moved', (folder) => `${folder}2`],
])('one old file lost from a warehouse %s does not cost the commits after it', async (_, place) => {
  const kept = await keptTable()
  await appendEach(kept.table, [1, 2, 3, 4])
  rmSync((await dataPaths(kept.table))[1])
  await loseCatalog(kept)
  const folder = place(kept.folder)
  renameSync(kept.folder, folder)
  expect(await rebuildCatalog(folder)).toMatchObject([{ doubts: [containing('Verify the table')] }])
  expect(await idsOf(await tableIn(folder), { where: 'id != 2' })).toEqual([1, 3, 4])
})

test('a later file with a lower number is named', async () => {
  const kept = await keptTable()
  const { table, catalog, folder, clock } = kept
  await appendEach(table, [1])
  const early = pointer(folder)
  await appendEach(table, [2, 3])
  utimesSync(localPath(pointer(folder)), 1, 1)
  await catalog.dropTable('db.t')
  clock.time += 1000
  await appendEach(await catalog.registerTable('db.t', early), [9])
  const latest = basename(pointer(folder))
  await loseCatalog(kept)
  expect(await rebuildCatalog(folder)).toMatchObject([
    { doubts: [containing(`${latest} has a lower number`)] },
  ])
})

test('tables that another catalog has are refused, whether it is beside them or above', async () => {
  const { folder, close } = await keptTable()
  await close()
  expect(await codeOf(rebuildCatalog(join(folder, 'db')))).toBe('LOCATION_SHARED')
  renameSync(join(folder, 'catalog.db'), join(folder, 'lake.sqlite'))
  expect(await codeOf(rebuildCatalog(folder))).toBe('LOCATION_SHARED')
  expect(existsSync(join(folder, 'catalog.db'))).toBe(false)
})

test('an interrupted backup is neither rebuilt nor restored', async () => {
  const kept = await keptTable()
  plant(join(kept.folder, 'backup-in-progress'))
  await expect(backupWarehouse(kept.folder, tempFolder())).rejects.toThrow('has not finished')
  await loseCatalog(kept)
  await expect(rebuildCatalog(kept.folder)).rejects.toThrow('has not finished')
})
