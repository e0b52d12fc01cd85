import { copyFileSync, cpSync, existsSync, linkSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { relocateWarehouse } from '@firnlake/firnlake'
import { codeOf, query } from '@firnlake/testkit/fixtures/core-catalog'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import {
  abortedAt,
  addStatistics,
  appendEach,
  dataPaths,
  filesIn,
  fingerprint,
  keptTable,
  LIVES,
  liveALife,
  MERGE_ON_READ,
  portrait,
  SCHEMA,
  tableIn,
} from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog, tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const copy = (from, to) => cpSync(from, to, { recursive: true, verbatimSymlinks: true })

/** Ids 1 and 3, with a position delete for 2. `elsewhere` is free, and begins with the warehouse's path. */
async function smallWarehouse({ properties, ...options } = {}) {
  const kept = await keptTable({ properties: { ...MERGE_ON_READ, ...properties }, ...options })
  await kept.table.append([row(1), row(2), row(3)])
  await kept.table.delete('id = 2')
  return { ...kept, elsewhere: `${kept.folder} copy #1` }
}

/** Writes, and deletes all that can be deleted. */
async function expectWritable(folder, { everything }, name = 'db.t') {
  const table = await tableIn(folder, name)
  await table.append([row(4)])
  await table.optimize()
  await table.vacuum(everything())
  expect([await idsOf(table), (await table.verify()).problems]).toEqual([[1, 3, 4], []])
}

sampled(test, ['v2 upgraded to v3']).each(LIVES)(
  'a copy of %s keeps its history, and never touches the original',
  async (_, properties, upgradeTo) => {
    const { table, folder, close, everything } = await keptTable({ partitionBy: ['part'], properties })
    await liveALife(table, upgradeTo)
    const [expected, elsewhere] = [await portrait(table), `${folder}2`]
    await close()
    copy(folder, elsewhere)
    const original = fingerprint(folder)
    expect(await relocateWarehouse(elsewhere)).toEqual({ from: folder, tables: ['db.t'] })

    const { catalog } = await openTestCatalog(elsewhere)
    const moved = await catalog.loadTable('db.t')
    expect([await portrait(moved), (await moved.verify({ deep: true })).problems]).toEqual([expected, []])
    expect((await moved.removeOrphanFiles(everything())).deletedFiles).toEqual([])
    await moved.delete('id = 11')
    await moved.maintain(everything())
    expect(await idsOf(moved)).toEqual([1, 4, 13])
    await catalog.dropTable('db.t', { purge: true })
    expect([fingerprint(folder), tableFiles(elsewhere)]).toEqual([original, []])
  },
)

sampled(test, { oneIn: 3 }).each([
  ['beside its old place', (folder) => `${folder} #2`],
  ['into its old folder', (folder) => join(folder, 'inner')],
  ['into its old folder, under the name of its namespace', (folder) => join(folder, 'db')],
  ['up to its parent', dirname],
])('a warehouse that was moved %s becomes writable, once', async (_, place) => {
  const kept = await smallWarehouse()
  const { folder, home, catalog } = kept
  addStatistics(folder, [
    [(await kept.table.describe()).currentSnapshotId, join(home, 'metadata', 'a.stats')],
  ])
  await catalog.createNamespace('placed', { properties: { location: join(folder, 'here') } })
  await kept.close()
  const [parked, target] = [join(tempFolder(), 'parked'), place(folder)]
  renameSync(folder, parked)
  copy(parked, target)

  expect((await relocateWarehouse(target)).tables).toEqual(['db.t'])
  expect(await relocateWarehouse(target)).toEqual({ from: target, tables: [] })
  await expectWritable(target, kept)
  const { location } = await (await openTestCatalog(target)).catalog.namespaceProperties('placed')
  expect(location.replace('file://', '')).toBe(join(target, 'here'))
})

describe('a relocation that does not finish', () => {
  test.each([1, 2])('leaves no file after an abort at snapshot %d, and can be run again', async (count) => {
    const kept = await smallWarehouse()
    await kept.close()
    renameSync(kept.folder, kept.elsewhere)
    const before = tableFiles(kept.elsewhere)
    expect(await codeOf(relocateWarehouse(kept.elsewhere, abortedAt(count)))).toBe('ABORTED')
    expect(tableFiles(kept.elsewhere)).toEqual(before)
    expect(await codeOf((await tableIn(kept.elsewhere)).append([row(9)]))).toBe('WAREHOUSE_MOVED')
    await relocateWarehouse(kept.elsewhere)
    await expectWritable(kept.elsewhere, kept)
  })

  test('can be run again over the files that a crash left', async () => {
    const kept = await smallWarehouse()
    await kept.close()
    copy(kept.folder, kept.elsewhere)
    await relocateWarehouse(kept.elsewhere)
    // The new files, beside the old ones and the old catalog, are what a crash just before the swap leaves.
    copy(kept.folder, kept.elsewhere)
    expect((await relocateWarehouse(kept.elsewhere)).tables).toEqual(['db.t'])
    await expectWritable(kept.elsewhere, kept)
  })

  test('switches no table if one lacks a file', async () => {
    const { catalog, folder, elsewhere, close } = await smallWarehouse()
    const last = await catalog.createTable('db.z', { schema: SCHEMA })
    await appendEach(last, [1])
    const [path] = await dataPaths(last)
    await close()
    copy(folder, elsewhere)
    rmSync(path.replace(folder, elsewhere))
    const state = () => [tableFiles(elsewhere), query(elsewhere, 'SELECT * FROM iceberg_tables')]
    const before = state()
    expect([await codeOf(relocateWarehouse(elsewhere)), state()]).toEqual(['FILE_NOT_FOUND', before])
  })
})

describe.each([
  ['its location', (outside) => ({ location: outside })],
  ['its data', (outside) => ({ properties: { 'write.data.path': outside } })],
  ['its metadata', (outside) => ({ properties: { 'write.metadata.path': outside } })],
])('a table with %s outside the warehouse', (_, place) => {
  test('stops a copy from being relocated until that folder is copied too', async () => {
    const [outside, twin] = [tempFolder(), tempFolder()]
    const kept = await smallWarehouse(place(outside))
    await kept.close()
    copy(kept.folder, kept.elsewhere)
    const original = [kept.folder, outside].map(fingerprint)
    expect(await codeOf(relocateWarehouse(kept.elsewhere))).toBe('LOCATION_SHARED')
    copy(outside, twin)
    await relocateWarehouse(kept.elsewhere, { relocate: { [outside]: twin } })
    await expectWritable(kept.elsewhere, kept)
    expect([kept.folder, outside].map(fingerprint)).toEqual(original)
  })

  test('still works after the warehouse alone is moved', async () => {
    const kept = await smallWarehouse(place(tempFolder()))
    await kept.close()
    renameSync(kept.folder, kept.elsewhere)
    await relocateWarehouse(kept.elsewhere)
    await expectWritable(kept.elsewhere, kept)
    expect(existsSync(kept.folder)).toBe(false)
  })

  test('follows that folder when it alone is moved', async () => {
    const [outside, moved] = [join(tempFolder(), 'old'), join(tempFolder(), 'new')]
    const kept = await smallWarehouse(place(outside))
    await kept.close()
    renameSync(outside, moved)
    expect((await relocateWarehouse(kept.folder, { relocate: { [outside]: moved } })).tables).toEqual([
      'db.t',
    ])
    await expectWritable(kept.folder, kept)
  })
})

test.each([
  ['table', ''],
  ['data', 'data'],
  ['metadata', 'metadata'],
  ['partition', 'data/part=a'],
])('a copy that shares the %s folder with the original through a link is refused', async (_, path) => {
  const { folder, home, elsewhere, close } = await smallWarehouse({ partitionBy: ['part'] })
  await close()
  const disk = join(tempFolder(), 'disk')
  renameSync(join(home, path), disk)
  symlinkSync(disk, join(home, path))
  copy(folder, elsewhere)
  const before = fingerprint(disk)
  expect([await codeOf(relocateWarehouse(elsewhere)), fingerprint(disk)]).toEqual(['LOCATION_SHARED', before])
})

test('a copy whose catalog file is a hard link to the original’s is refused until that is copied', async () => {
  const kept = await smallWarehouse()
  await kept.close()
  copy(kept.folder, kept.elsewhere)
  const [own, other] = [kept.folder, kept.elsewhere].map((folder) => join(folder, 'catalog.db'))
  rmSync(other)
  linkSync(own, other)
  const original = fingerprint(kept.folder)
  expect([await codeOf(relocateWarehouse(kept.elsewhere)), fingerprint(kept.folder)]).toEqual([
    'LOCATION_SHARED',
    original,
  ])
  rmSync(other)
  copyFileSync(own, other)
  await relocateWarehouse(kept.elsewhere)
  await expectWritable(kept.elsewhere, kept)
})

test('a warehouse that only another engine had opened before it was copied is known for a copy', async () => {
  const kept = await smallWarehouse()
  await kept.close()
  query(kept.folder, 'DROP TABLE firnlake_catalog')
  copy(kept.folder, kept.elsewhere)
  const original = fingerprint(kept.folder)
  expect(await codeOf((await tableIn(kept.elsewhere)).vacuum(kept.everything()))).toBe('WAREHOUSE_MOVED')
  expect((await relocateWarehouse(kept.elsewhere)).tables).toEqual(['db.t'])
  await expectWritable(kept.elsewhere, kept)
  expect(fingerprint(kept.folder)).toEqual(original)
  await expectWritable(kept.folder, kept)
})

test('another engine’s catalog file, kept apart from its tables, is no copy', async () => {
  const kept = await smallWarehouse({ location: tempFolder() })
  await kept.close()
  query(kept.folder, 'DROP TABLE firnlake_catalog')
  await expectWritable(kept.folder, kept)
})

test('a table with gc.enabled=false keeps even its superseded files', async () => {
  const { folder, elsewhere, close } = await smallWarehouse({ properties: { 'gc.enabled': 'false' } })
  await close()
  renameSync(folder, elsewhere)
  const before = filesIn(elsewhere)
  await relocateWarehouse(elsewhere)
  expect(before.filter((path) => !existsSync(path))).toEqual([])
})

test('a lost data file stops a relocation until it is allowed', async () => {
  const kept = await smallWarehouse()
  const { table, folder, elsewhere } = kept
  const [lost] = await dataPaths(table)
  await table.overwrite([row(1), row(3)])
  await kept.close()
  rmSync(lost)
  renameSync(folder, elsewhere)
  await expect(relocateWarehouse(elsewhere)).rejects.toThrow('allowMissing')
  await relocateWarehouse(elsewhere, { allowMissing: true })
  await expectWritable(elsewhere, kept)
})
