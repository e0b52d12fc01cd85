import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { backupWarehouse, openTable } from '@firnlake/firnlake'
import { LocalStorage } from '@firnlake/format'
import { diskFull, once } from '@firnlake/testkit/faults/watched-storage'
import { deltaTable, filesUnder } from '@firnlake/testkit/fixtures/delta-log'
import {
  expectErased,
  liveWithSecret,
  others,
  PEOPLE,
  pastOf,
  peopleTable,
  person,
  rowsIn,
  SECRET,
  WHERE,
} from '@firnlake/testkit/fixtures/erased-delta'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import {
  addInPlace,
  DAY,
  dataPaths,
  fingerprint,
  keptTable,
  tableIn,
} from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, onTestFinished, test, vi } from 'vitest'

const MAPPED = { 'delta.columnMapping.mode': 'name' }
const people = (definition, ...appends) =>
  deltaTable({ schema: PEOPLE, ...definition }, ...appends.map((ids) => ids.map(person)))

test('reads no file that the condition cannot match, and leaves other commits as they were', async () => {
  const { table, log, reads } = await people({}, [1, 2], [3, 4], [5, 7])
  const [first, , last] = await dataPaths(table)
  const inodes = () => [0, 1, 2, 3].map((version) => statSync(log.path(version)).ino)
  const before = inodes()
  reads.length = 0
  expect(await table.erase('id = 3')).toMatchObject({
    currentRows: 1,
    pastRows: 0,
    rewrittenFiles: 1,
    deletedFiles: 1,
  })
  expect(reads.filter((path) => path.endsWith(first) || path.endsWith(last))).toEqual([])
  expect(inodes().map((inode, at) => inode === before[at])).toEqual([true, true, false, true])
})

test('follows a column through renames, and keeps the dropped and narrow columns of earlier versions', async () => {
  const properties = { ...MAPPED, 'delta.enableTypeWidening': 'true' }
  const { table, folder } = await people({ properties }, [1, 3])
  await table.renameColumn('email', 'address')
  await table.widenColumn('id', 'long')
  await table.dropColumn('v')
  await table.append([
    { id: 6, address: SECRET },
    { id: 7, address: 'p7@example.com' },
  ])
  const past = await pastOf(table)
  expect(past[1].rows).toEqual([person(1), person(3)])
  await table.erase(`address = '${SECRET}' AND id > 0`)
  await expectErased(table, past, folder)
})

test('searches a dropped column', async () => {
  const { table, folder } = await people({ properties: MAPPED }, [1, 3])
  await table.dropColumn('email')
  await table.erase(WHERE)
  expect(await rowsIn(table)).toEqual([{ id: 1, v: 0 }])
  expect(await rowsIn(table, { version: 1 })).toEqual([person(1)])
  expect(await tracesOf(SECRET, folder)).toEqual([])
})

test.each([{}, MAPPED, { 'delta.columnMapping.mode': 'id' }])(
  'reaches back past a replacement, with %o',
  async (properties) => {
    const { table, catalog, folder } = await people({ properties, partitionBy: ['v'] }, [1, 3])
    const schema = { note: 'string', email: 'string', v: 'string', id: 'int' }
    await catalog.createTable('db.t', { replace: true, format: 'delta', schema, properties })
    await table.append([4, 6].map((id) => ({ ...person(id), note: 'new', v: 'x' })))
    const past = await pastOf(table)
    await table.erase(`${WHERE} OR note IS NULL`)
    await expectErased(table, past, folder)
  },
)

test('keeps a column that a file had before the table did', async () => {
  const { table, home, log } = await deltaTable({ schema: { id: 'int' } })
  const [wide] = await dataPaths((await people({}, [1, 3])).table)
  copyFileSync(wide, join(home, 'wide.parquet'))
  log.append({
    add: { path: 'wide.parquet', partitionValues: {}, size: statSync(wide).size, dataChange: true },
  })
  await table.addColumn('email', 'string')
  await table.erase('id = 3')
  expect(await rowsIn(table)).toEqual([{ id: 1, email: 'p1@example.com' }])
})

test('takes the bounds and partition values of vacuumed files out of the log', async () => {
  for (const partitionBy of [[], ['email']]) {
    const { table, folder } = await people({ partitionBy }, [1], [3])
    await table.delete('id = 3')
    await table.vacuum({ olderThan: Date.now() + 1000, force: true })
    expect(await tracesOf(SECRET, folder)).not.toEqual([])
    await table.erase(WHERE)
    expect(await tracesOf(SECRET, folder)).toEqual([])
    expect(await rowsIn(table)).toEqual([person(1)])
  }
})

test('a version whose deletion vector was vacuumed stays unreadable', async () => {
  const { table } = await people(peopleTable('with deletion vectors'), [1, 2, 3, 4, 5])
  await table.delete('id = 1')
  await table.delete('id = 4')
  await table.vacuum({ olderThan: Date.now() + 1000, force: true })
  await table.erase(WHERE)
  await expect(rowsIn(table, { version: 2 })).rejects.toMatchObject({ code: 'VERSION_VACUUMED' })
  expect(await rowsIn(table, { version: 3 })).toEqual([2, 5].map(person))
})

test('a row that is erased by its id takes its other values out of predicates and folder names', async () => {
  const { table, folder } = await people({ partitionBy: ['email'] }, [1, 2, 3])
  await table.update({ set: { v: 1 }, where: WHERE })
  await table.delete('id = 2')
  await table.erase('id = 3')
  expect(await tracesOf(SECRET, folder)).toEqual([])
  expect((await table.history()).slice(2, 4).map(({ parameters }) => parameters.predicate)).toEqual([
    '…',
    'id = 2',
  ])
})

test('a number leaves the predicate of a commit that touched other files', async () => {
  const { table, folder } = await people({}, [1, 2])
  await table.delete('id IN (2, 918273645)')
  await table.erase('id = 918273645')
  expect(await tracesOf('918273645', folder)).toEqual([])
})

test("deletes what crashed writers left, and reports a stranger's file", async () => {
  const { table, home, log, folder } = await people({}, [1, 3])
  const [path] = await dataPaths(table)
  mkdirSync(join(home, '_change_data'))
  for (const name of [
    basename(path).replace('-00000', '-00001'),
    '_change_data/cdc-1.parquet',
    'mine.parquet',
    'part-1.snappy.parquet#1',
  ])
    copyFileSync(path, join(home, name))
  const names = [
    '.0a1b2c3d-0000-4000-8000-000000000000.tmp',
    `.${basename(log.path(2))}.x.tmp`,
    `${basename(log.path(2))}#1`,
  ]
  const sums = [log.path(1, '.crc'), log.path(0, `.${basename(log.path(1, '.compacted.json'))}`)]
  const part = log.path(1, '.checkpoint.0000000001.0000000002.parquet')
  for (const file of [...names.map((name) => join(log.folder, name)), ...sums, part])
    writeFileSync(file, readFileSync(log.path(1)))

  const { keptFiles } = await table.erase(WHERE)
  const strangers = ['mine.parquet', 'part-1.snappy.parquet#1'].map((name) => join(home, name))
  expect(new Set(keptFiles)).toEqual(
    new Set(strangers.map((file) => ({ file, reason: 'the table neither wrote nor listed it' }))),
  )
  expect((await tracesOf(SECRET, folder)).map((each) => join(folder, each)).sort()).toEqual(strangers)
})

test('a converted table and a shallow clone keep their rows', async () => {
  const { table, catalog } = await keptTable(peopleTable())
  await table.append([1, 3].map(person))
  const converted = await catalog
    .convertTable('db.t', 'db.converted', { format: 'iceberg' })
    .then(() => catalog.loadTable('db.converted'))
  const clone = await catalog.createTable('db.clone', peopleTable())
  const [path] = await dataPaths(table)
  await addInPlace(clone, path)

  expect((await table.erase(WHERE)).keptFiles).toEqual([{ file: path, reason: 'table db.clone uses it' }])
  expect(await rowsIn(table, { version: 1 })).toEqual([person(1)])
  for (const other of [converted, clone]) expect(await rowsIn(other)).toEqual([1, 3].map(person))
  expect((await clone.erase(WHERE)).keptFiles).toMatchObject([{ file: path }])
  expect((await table.erase(WHERE)).deletedFiles).toBe(1)
})

test.each([
  ['APPEND_ONLY', { 'delta.appendOnly': 'true' }, WHERE],
  ['GC_DISABLED', { 'gc.enabled': 'false' }, WHERE],
  ['UNKNOWN_COLUMN', {}, 'mail = 3'],
])('raises %s before it changes anything', async (code, properties, where) => {
  const { table, home } = await people({ properties }, [1, 3])
  const before = fingerprint(home)
  for (const dryRun of [true, false])
    await expect(table.erase(where, { dryRun })).rejects.toMatchObject({ code })
  expect(fingerprint(home)).toEqual(before)
})

test('reports the consumers, and a property that had the value', async () => {
  const { table } = await people({ properties: { owner: SECRET } }, [1, 3])
  await table.updateProperties({ remove: ['owner'] })
  const commits = table.consume('billing')[Symbol.asyncIterator]()
  await commits.next()
  await commits.return()
  const { unreached } = await table.erase(WHERE, { dryRun: true })
  expect(unreached.join()).toMatch(/consumers "billing".*table property/)
})

test('a backup that an erasure overtakes starts again', async () => {
  const { table, rival, folder, home } = await keptTable(peopleTable())
  await liveWithSecret(table)
  const past = await pastOf(table)
  const erase = once(() => rival.erase(WHERE))
  const { walk } = LocalStorage.prototype
  const spy = vi.spyOn(LocalStorage.prototype, 'walk').mockImplementation(async function (location) {
    if (location.endsWith(home)) await erase()
    return walk.call(this, location)
  })
  onTestFinished(() => spy.mockRestore())
  const copy = join(tempFolder(), 'copy')
  await backupWarehouse(folder, copy)
  await expectErased(await tableIn(copy), past, copy)
})

test('a backup starts again if an erasure that is under way rewrites the log meanwhile', async () => {
  const { table, folder, storage } = await keptTable(peopleTable())
  await liveWithSecret(table)
  const past = await pastOf(table)
  const eraseUntil = (isLast) => {
    storage.before = (call) => isLast(call) && Promise.reject(diskFull())
    return expect(table.erase(WHERE)).rejects.toThrow()
  }
  await eraseUntil(({ name }) => name?.includes('.checkpoint.'))
  const goOn = once(() => eraseUntil(({ method, target }) => method === 'delete' && /_erasure_/.test(target)))
  const { read } = LocalStorage.prototype
  const spy = vi.spyOn(LocalStorage.prototype, 'read').mockImplementation(async function (location, range) {
    const bytes = await read.call(this, location, range)
    if (range && location.endsWith('01.json')) await goOn()
    return bytes
  })
  onTestFinished(() => spy.mockRestore())
  const copy = join(tempFolder(), 'copy')
  await backupWarehouse(folder, copy)
  await expectErased(await tableIn(copy), past, copy)
})

/** A table whose version 2 is an erasure that was cut off, and whose version 3 is another engine's restore of version 1. */
async function restoredMidErasure() {
  const made = await people({ properties: { 'delta.enableDeletionVectors': 'true' } }, [1, 2, 3])
  const { table, log, storage } = made
  const { publish } = storage
  storage.publish = (draft, name, ...rest) =>
    name.includes('.checkpoint.') ? Promise.reject(diskFull()) : publish.call(storage, draft, name, ...rest)
  await expect(table.erase(WHERE)).rejects.toThrow()
  storage.publish = publish
  const [[original], [{ path }]] = [log.actions(1, 'add'), log.actions(2, 'add')]
  log.append({ remove: { path, deletionTimestamp: Date.now(), dataChange: true } }, { add: original })
  return made
}

test("another engine's restore before the resume neither adds and removes one file, nor shows as a change", async () => {
  const { table, log, folder } = await restoredMidErasure()
  await table.erase(WHERE)
  expect(log.actions(3, 'remove')).toEqual([])
  expect(await rowsIn(table, { version: 3 })).toEqual([1, 2].map(person))
  expect(await table.changes({ from: 1 }).toArray()).toEqual([])
  expect(await tracesOf(SECRET, folder)).toEqual([])
})

test('a file that was restored and given a deletion vector before the resume keeps its other rows', async () => {
  const { table, folder } = await restoredMidErasure()
  await table.delete('id = 1')
  await table.erase(WHERE)
  expect(await rowsIn(table)).toEqual([person(2)])
  expect(await rowsIn(table, { version: 3 })).toEqual([1, 2].map(person))
  expect(await tracesOf(SECRET, folder)).toEqual([])
})

test('a dry run tells of work when only the log is left to change', async () => {
  const { table, folder, clock, storage } = await keptTable(peopleTable())
  await table.append([1, 3].map(person))
  await table.delete(WHERE)
  clock.time += 30 * DAY
  await table.vacuum({ olderThan: clock.time, force: true })
  const nothing = { currentRows: 0, pastRows: 0, rewrittenFiles: 0, deletedFiles: 0 }
  expect(await table.erase(WHERE, { dryRun: true })).toMatchObject({ ...nothing, rewrittenSnapshots: 2 })

  storage.before = ({ method, target }) =>
    method === 'delete' && /_erasure_/.test(target) && Promise.reject(diskFull())
  await expect(table.erase(WHERE)).rejects.toThrow()
  storage.before = undefined
  expect(await table.erase(WHERE, { dryRun: true })).toMatchObject({ ...nothing, rewrittenSnapshots: 1 })
  await table.erase(WHERE)
  expect(await table.erase(WHERE, { dryRun: true })).toMatchObject({ ...nothing, rewrittenSnapshots: 0 })
  expect(await tracesOf(SECRET, folder)).toEqual([])
})

test('a reader that follows from a cached version ends with the right files', async () => {
  const { table, log, home } = await people({}, [1, 3], [4, 6])
  const live = new Set([1, 2].flatMap((version) => log.actions(version, 'add').map(({ path }) => path)))
  await table.erase(WHERE)
  for (const { path } of log.actions(3, 'remove')) live.delete(path)
  for (const { path } of log.actions(3, 'add')) live.add(path)
  expect([...live].sort()).toEqual(filesUnder(home).filter((name) => !name.startsWith('_')))
})

test('a live file that a commit adds again is never there twice', async () => {
  const { table, log, storage, reopen } = await people({}, [1, 3])
  log.append({ add: { ...log.actions(1, 'add')[0], dataChange: false } })
  const publish = storage.publish.bind(storage)
  const seen = new Set()
  storage.publish = async (...request) => {
    const isPublished = await publish(...request)
    seen.add(others(await rowsIn(await reopen(), { version: 2 })).length)
    return isPublished
  }
  await table.erase(WHERE)
  expect([...seen]).toEqual([1])
})

sampled(test, { oneIn: 4 }).each([1, 2, 3, 5, 8, 11, 14, 17])(
  'a process that is killed at rename %i leaves the job to the next',
  async (count) => {
    const { table, home, folder } = await deltaTable(peopleTable('with deletion vectors'))
    await liveWithSecret(table)
    const past = await pastOf(table)
    const program = fileURLToPath(new URL('../support/killed-eraser.mjs', import.meta.url))
    expect(spawnSync(process.execPath, [program, home, WHERE, String(count)]).signal).toBe('SIGKILL')
    const fresh = await openTable(home)
    for (const { version, rows } of past)
      expect(others(await rowsIn(fresh, { version }))).toEqual(others(rows))
    await fresh.erase(WHERE)
    await expectErased(table, past, folder)
  },
)
