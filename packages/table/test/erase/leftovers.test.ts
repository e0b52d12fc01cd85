import {
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { backupWarehouse, rebuildCatalog } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { adapterOf } from '@firnlake/table/table'
import { gate } from '@firnlake/testkit/faults/watched-storage'
import { IS_ZELDA, peopleTable, person, ZELDA } from '@firnlake/testkit/fixtures/erasure'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { plainParquet } from '@firnlake/testkit/fixtures/shared-table'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { streamedTable } from '@firnlake/testkit/fixtures/thinning'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { addInPlace, dataPaths, homeOf, keptTable, range, tableIn } from '@firnlake/testkit/fixtures/upkeep'
import { Int32, Table, Utf8, vectorFromArray } from 'apache-arrow'
import { expect, onTestFinished, test } from 'vitest'

const everything = () => ({ olderThan: Date.now() + 1000, force: true })

function outsideFile(ids) {
  const emails = ids.map((id) => person(id).email)
  const columns = { id: vectorFromArray(ids, new Int32()), email: vectorFromArray(emails, new Utf8()) }
  return plainParquet(join(tempFolder(), 'people.parquet'), new Table(columns))
}

test('what crashed writes left goes if it may hold the row, and a stranger is reported', async () => {
  const { table, storage, expectErased } = await peopleTable()
  const [home, [holder]] = [await homeOf(table), await dataPaths(table, { where: 'id = 2' })]
  storage.before = ({ method }) =>
    ['flush', 'delete'].includes(method) && Promise.reject(new Error('Crashed.'))
  for (const id of [2, 9]) await expect(table.append([person(id)])).rejects.toThrow('Crashed')
  const innocent = storage.targets('flush').findLast((path) => path.endsWith('.parquet'))
  storage.before = undefined
  const torn = holder.replace('-00000.', '-00001.')
  writeFileSync(torn, readFileSync(holder).subarray(0, -20))
  utimesSync(torn, 1, 1)
  const stranger = join(home, 'data', 'copy.parquet')
  copyFileSync(holder, stranger)

  const { keptFiles } = await table.erase(IS_ZELDA)
  expect(keptFiles).toEqual([{ file: stranger, reason: 'the table neither wrote nor listed it' }])
  expect(existsSync(localPath(innocent))).toBe(true)
  await storage.delete(stranger)
  await expectErased()
})

test('files that wait out their grace period go, and leave their waiting list', async () => {
  const { table, streamed, stream, thinLater, folder } = await streamedTable({ partitionBy: ['part'] })
  await stream(2)
  await streamed.append([{ id: 100, part: ZELDA, v: 0 }])
  await streamed.delete('id = 100')
  await stream(60)
  expect(await thinLater()).toBeGreaterThan(2)
  expect((await tracesOf(ZELDA, folder)).join()).toContain('_firnlake/thinned')
  await table.erase('id = 100')
  expect(await tracesOf(ZELDA, folder)).toEqual([])
  expect(await idsOf(table)).toEqual(range(62))
})

test.each([[[]], [['email']]])(
  'bounds and messages go that outlasted their files (by %j)',
  async (partitionBy) => {
    const { table, folder } = await peopleTable({ partitionBy })
    await table.append([person(7)], { message: `Asked for by ${ZELDA}` })
    await table.delete('id = 2')
    await table.vacuum(everything())
    expect((await tracesOf(ZELDA, folder)).join()).toMatch(/catalog\.db.*\.metadata\.json/)
    expect(await table.erase(IS_ZELDA)).toMatchObject({ pastRows: 0, rewrittenSnapshots: 1 })
    expect(await tracesOf(ZELDA, folder)).toEqual([])
    expect(await idsOf(table)).toEqual([1, 4, 5, 6, 7])
  },
)

test("a snapshot's statistics go with its rows", async () => {
  const { table, commits, expectErased } = await peopleTable()
  const [path, { snapshotId }] = [join(await homeOf(table), 'metadata', 'partition-stats-1.json'), commits[0]]
  writeFileSync(path, ZELDA)
  const file = { 'snapshot-id': snapshotId, 'statistics-path': path, 'file-size-in-bytes': ZELDA.length }
  const updates = [{ action: 'set-partition-statistics', snapshotId, file }]
  await adapterOf(table).commit({ plan: async () => ({ updates, requirements: [] }) })
  await table.erase(IS_ZELDA)
  await expectErased()
})

test("a file that was added from elsewhere is replaced and reported, but is the user's to delete", async () => {
  const { table, expectErased } = await peopleTable()
  const file = outsideFile([2, 8])
  await table.addFiles([file])
  const keptFiles = [{ file, reason: "it is outside the table's folders" }]
  expect(await table.erase(IS_ZELDA, { dryRun: true })).toMatchObject({ keptFiles })
  expect(await table.erase(IS_ZELDA)).toMatchObject({ currentRows: 2, keptFiles })
  await expectErased()
  expect([existsSync(file), await idsOf(table)]).toEqual([true, [1, 4, 5, 6, 8]])
})

test('a file that another table lists stays until that table lets go of it', async () => {
  const { table, catalog, expectErased } = await peopleTable()
  const other = await catalog.createTable('db.other', { schema: await table.schema() })
  const [file] = await dataPaths(table, { where: 'id = 2' })
  await addInPlace(other, file)
  expect((await table.erase(IS_ZELDA)).keptFiles).toEqual([{ file, reason: 'table db.other uses it' }])
  expect(await idsOf(other)).toEqual([1, 2, 4])
  await catalog.dropTable('db.other', { purge: true })
  expect(await table.erase(IS_ZELDA)).toMatchObject({ deletedFiles: 1, keptFiles: [] })
  await expectErased()
})

test('files in a folder of their own go too', async () => {
  const data = tempFolder()
  const { table, expectErased } = await peopleTable({
    partitionBy: ['email'],
    properties: { 'write.data.path': data },
  })
  await table.erase(IS_ZELDA)
  await expectErased()
  expect(await tracesOf(ZELDA, data)).toEqual([])
})

test('a reader that keeps the catalog from being wiped is reported', async () => {
  const { table, streamed, folder } = await streamedTable()
  await streamed.append([{ id: 1, part: ZELDA, v: 0 }], { message: ZELDA })
  const reader = new (sqliteDriver())(join(folder, 'catalog.db'))
  onTestFinished(() => reader.close())
  reader.exec('BEGIN; SELECT * FROM iceberg_tables')
  expect((await table.erase(`part = '${ZELDA}'`)).unreached.join()).toContain('Another connection')
  reader.exec('COMMIT')
  expect((await table.erase(`part = '${ZELDA}'`)).unreached.join()).not.toContain('Another connection')
  expect(await tracesOf(ZELDA, folder)).toEqual([])
})

test('an id leaves messages and summaries, but not the members that engines go by', async () => {
  const { table } = await peopleTable()
  const summary = { user: '54321', order: '7654321', 'flink.max-committed-checkpoint-id': '54321' }
  await table.append([person(54321)], { message: 'For user 54321.', summary })
  await table.erase('id = 54321')
  expect((await table.history())[3]).toMatchObject({
    message: 'For user ….',
    summary: { ...summary, user: '…' },
  })
})

test('files go that a link leads to in place of the data folder', async () => {
  const { table, expectErased } = await peopleTable()
  const [data, elsewhere] = [join(await homeOf(table), 'data'), join(tempFolder(), 'data')]
  renameSync(data, elsewhere)
  symlinkSync(elsewhere, data)
  expect(await table.erase(IS_ZELDA)).toMatchObject({ keptFiles: [] })
  await expectErased()
  expect(await tracesOf(ZELDA, elsewhere)).toEqual([])
})

test('an append that has just written a matching row gets a moment to land', async () => {
  const { table, rival, storage, clock } = await keptTable()
  const [written, resumed] = [gate(), gate()]
  onTestFinished(resumed.open)
  storage.before = ({ method }) => method === 'flush' && (written.open() ?? resumed.opened)
  const append = table.append([{ id: 1, part: ZELDA, v: 0 }])
  await written.opened
  const { sleep } = clock
  clock.sleep = async (ms) => {
    clock.sleep = sleep
    resumed.open()
    await append
    await sleep(ms)
  }
  expect(await rival.erase(`part = '${ZELDA}'`)).toMatchObject({ deletedFiles: 0 })
  expect(await idsOf(table)).toEqual([1])
})

test('an erased table can be backed up, and its catalog rebuilt', async () => {
  const { table, catalog, folder, commits } = await peopleTable()
  await table.erase(IS_ZELDA)
  const backup = join(tempFolder(), 'backup')
  await backupWarehouse(folder, backup)
  await catalog.close()
  rmSync(join(folder, 'catalog.db'))
  expect(await rebuildCatalog(folder)).toMatchObject([{ name: 'db.t', doubts: [] }])
  for (const each of [folder, backup])
    expect(await idsOf(await tableIn(each), { snapshotId: commits[0].snapshotId })).toEqual([1, 3, 4])
})

test('a consumer resumes from a thinned snapshot that held the row', async () => {
  const { table, streamed, stream, thinLater, folder } = await streamedTable({
    properties: { 'firnlake.consumer.max-unmerged-commits': '1' },
  })
  await adapterOf(table).positions.consume('mirror', { from: null })
  await stream(2)
  const { snapshotId } = await streamed.append(
    [100, 101].map((id) => ({ id, part: id === 100 ? ZELDA : 'a', v: 0 })),
  )
  await stream(3)
  const read = []
  for await (const commit of table.consume('mirror')) {
    read.push(commit)
    if (commit.snapshotId === snapshotId) break
  }
  await stream(57)
  await thinLater()
  expect((await table.history()).map((each) => each.snapshotId)).not.toContain(snapshotId)
  await read.at(-1).ack()

  expect(await table.erase('id = 100')).toMatchObject({ currentRows: 1, keptFiles: [] })
  expect(await tracesOf(ZELDA, folder)).toEqual([])
  const [changes, last] = [[], (await table.history()).at(-2).snapshotId]
  for await (const commit of table.consume('mirror')) {
    for await (const { type, row } of commit.changes) changes.push(`${type} ${row.id}`)
    if (commit.snapshotId === last) break
  }
  expect(changes.sort()).toEqual(
    range(60, 2)
      .map((id) => `insert ${id}`)
      .sort(),
  )
})
