import { existsSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { vectorWriter } from '@firnlake/data/write/delete-writers'
import { prepareSnapshot, StagedFiles } from '@firnlake/format'
import { branchHead } from '@firnlake/format/update/operation'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { localPath } from '@firnlake/model/storage/location'
import { planScan } from '@firnlake/planner'
import { codeOf, commitAsAnotherEngine, ids, onDisk, query } from '@firnlake/testkit/fixtures/core-catalog'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { metadataOf } from '@firnlake/testkit/fixtures/shared-table'
import {
  addStatistics,
  appendEach,
  DAY,
  dataPaths,
  filesIn,
  HOUR,
  keptTable,
  LIVES,
  liveALife,
  MERGE_ON_READ,
  plantOrphan,
  retained,
} from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'
import { coreOf } from '../../src/catalog.js'

/** Snapshots that are 8, 6, 4 and 2 days old, each the head for two days. `left()` gives the ages of those that remain. */
async function aged(properties = {}) {
  const kept = await keptTable({ properties })
  const at = {}
  for (const age of [8, 6, 4, 2]) {
    at[age] = (await kept.table.append([row(age)])).snapshotId
    kept.clock.time += 2 * DAY
  }
  const ageOf = (id) => Number(Object.keys(at).find((age) => at[age] === id))
  const ago = (days) => kept.clock.time - days * DAY
  return { ...kept, at, ago, left: async () => (await retained(kept.table)).map(ageOf) }
}

const age = (days) => ({ 'history.expire.max-snapshot-age-ms': String(days * DAY) })
const least = (count) => ({ 'history.expire.min-snapshots-to-keep': String(count) })

sampled(test, { oneIn: 3 }).each([
  ['what was the head within five days by default', {}, {}, [6, 4, 2]],
  ['the table’s age', age(7), {}, [8, 6, 4, 2]],
  ['the table’s age however short, and always the head', age(0), {}, [2]],
  ['olderThan before the table’s age', age(7), { days: 3 }, [4, 2]],
  ['the table’s count', { ...age(1), ...least(3) }, {}, [6, 4, 2]],
  ['retainLast before the table’s count', least(4), { days: 1, retainLast: 3 }, [6, 4, 2]],
  ['young snapshots beyond retainLast', {}, { retainLast: 1 }, [6, 4, 2]],
])('expiry keeps %s', async (_, properties, { days, retainLast }, expected) => {
  const { table, ago, left } = await aged(properties)
  await table.expireSnapshots({ olderThan: days && ago(days), retainLast })
  expect([await left(), await idsOf(table)]).toEqual([expected, [2, 4, 6, 8]])
})

test('the head as of the cutoff stays, and nothing to expire commits nothing', async () => {
  const { table, folder, at } = await aged()
  const { location, snapshots } = onDisk(folder)
  const olderThan = snapshots[1].timestampMs - 1
  expect((await table.expireSnapshots({ olderThan })).expiredSnapshots).toEqual([])
  expect(onDisk(folder).location).toBe(location)
  expect((await table.expireSnapshots({ olderThan: olderThan + 1 })).expiredSnapshots).toEqual([at[8]])
})

sampled(test, { oneIn: 3 }).each([
  ['a tag keeps only its own snapshot', 'createTag', {}, [6, 2], []],
  ['a branch keeps its head', 'createBranch', {}, [6, 2], []],
  ['a branch’s count overrides the call', 'createBranch', { minSnapshotsToKeep: 2 }, [8, 6, 2], []],
  ['a branch’s age overrides the call', 'createBranch', { maxSnapshotAgeMs: 9 * DAY }, [8, 6, 2], []],
  ['a tag stays until its own age', 'createTag', { maxRefAgeMs: 2 * DAY }, [6, 2], []],
  ['a tag goes past its own age', 'createTag', { maxRefAgeMs: HOUR }, [2], ['r']],
  [
    'a branch goes past its own age',
    'createBranch',
    { maxRefAgeMs: HOUR, minSnapshotsToKeep: 9 },
    [2],
    ['r'],
  ],
])('%s', async (_, create, options, expected, expiredRefs) => {
  const { table, clock, at, ago, left } = await aged()
  await table[create]('r', { snapshotId: at[6], ...options })
  clock.time += DAY
  expect(await table.expireSnapshots({ olderThan: ago(1), retainLast: 1 })).toMatchObject({ expiredRefs })
  expect([await left(), (await table.verify()).problems]).toEqual([expected, []])
  expect(await table.inspect.refs()).toHaveLength(2 - expiredRefs.length)
})

test('the table’s ref age drops other refs but never main, and a dangling ref goes too', async () => {
  const { table, folder, clock } = await aged({ 'history.expire.max-ref-age-ms': String(DAY) })
  await table.createTag('old')
  await table.createTag('lasting', { maxRefAgeMs: 9 * DAY })
  commitAsAnotherEngine(folder, ({ refs }) =>
    Object.assign(refs, { lost: { 'snapshot-id': 1, type: 'tag' } }),
  )
  expect((await table.expireSnapshots()).expiredRefs).toEqual(['lost'])
  clock.time += DAY + HOUR
  expect((await table.expireSnapshots()).expiredRefs).toEqual(['old'])
  expect((await table.inspect.refs()).map(({ name }) => name)).toEqual(['lasting', 'main'])
})

test('a branch is kept unbroken down to its oldest young snapshot, whatever the clocks said since', async () => {
  const { table, folder, ago, left } = await aged()
  commitAsAnotherEngine(folder, ({ snapshots }) => Object.assign(snapshots[0], { 'timestamp-ms': ago(1) }))
  await table.expireSnapshots({ olderThan: ago(1.5) })
  expect(await left()).toEqual([8, 6, 4, 2])
})

test('snapshots that were rolled back stay while they are young', async () => {
  const { table, at, ago, left } = await aged()
  await table.rollbackToSnapshot(at[8])
  await table.expireSnapshots({ olderThan: ago(3) })
  expect(await left()).toEqual([8, 4, 2])
  await table.setCurrentSnapshot(at[2])
  expect(await idsOf(table)).toEqual([2, 4, 6, 8])
})

test('the log loses everything up to an expired snapshot, and the index follows', async () => {
  const { table, rival, folder, at, ago } = await aged(age(3))
  await table.createTag('r', { snapshotId: at[8] })
  await table.expireSnapshots()
  expect([ids(onDisk(folder).log), ids(await rival.inspect.history())]).toEqual([
    [at[4], at[2]],
    [at[4], at[2]],
  ])
  expect(query(folder, 'SELECT count(*) AS n FROM firnlake_snapshots')).toEqual([{ n: 3 }])
  expect(await codeOf(idsOf(rival, { snapshotId: at[6] }))).toBe('SNAPSHOT_NOT_FOUND')
  expect(await codeOf(idsOf(rival, { asOf: ago(5) }))).toBe('TIME_BEFORE_FIRST_SNAPSHOT')
  await rival.append([row(1)])
  expect([await idsOf(rival, { asOf: ago(3) }), (await table.verify()).problems]).toEqual([[4, 6, 8], []])
})

test('a file that was deleted and then rolled back to survives', async () => {
  const { table, everything } = await keptTable()
  const [, both] = await appendEach(table, [1, 2])
  await table.delete('id = 2')
  await table.rollbackToSnapshot(both)
  expect((await table.vacuum(everything())).expiredSnapshots).toHaveLength(2)
  expect(await idsOf(table)).toEqual([1, 2])
})

test('a Puffin file stays while any of its vectors is live', async () => {
  const properties = { 'format-version': '3', ...MERGE_ON_READ }
  const { table, catalog, home, everything, strays } = await keptTable({ partitionBy: ['part'], properties })
  await table.append([1, 2, 11, 12].map((id) => row(id)))
  // Spark puts several vectors in one file, as version 0.1.0 did.
  const core = coreOf(catalog)
  const { storage, runtime } = core
  const [start, files] = [await core.loadTable('db.t'), new StagedFiles(storage)]
  const vectors = vectorWriter({ files }, { path: `${home}/data/shared.puffin`, header: Buffer.from('PFA1') })
  const snapshot = await branchHead(start, 'main')
  for (const task of (await planScan({ storage, table: start, snapshot, predicate: ALWAYS })).tasks)
    await vectors.add(task, Int32Array.of(1))
  await core.commit('db.t', await prepareSnapshot(start, await vectors.finish(), { files, runtime }))
  await table.optimize({ where: "part = 'a'" })
  await table.vacuum(everything())
  expect([await idsOf(table), await strays()]).toEqual([[1, 11], []])
})

describe.each(LIVES)('%s', (_, properties, upgradeTo) => {
  test('expiry deletes exactly what only the expired snapshots needed', async () => {
    const { table, everything, strays } = await keptTable({ partitionBy: ['part'], properties })
    await liveALife(table, upgradeTo)
    await table.expireSnapshots(everything())
    expect([await strays(), (await table.verify({ deep: true })).problems]).toEqual([[], []])
    expect(await Promise.all(['main', 'first', 'side'].map((ref) => idsOf(table, { ref })))).toEqual([
      [1, 4, 11, 13],
      [1, 2, 3, 11, 12, 13],
      [1, 3, 5, 11, 13],
    ])
  })
})

test.each(['statistics', 'partition-statistics'])('%s go with their snapshot', async (list) => {
  const { table, folder, home, at } = await aged(age(3))
  const [gone, shared] = ['gone', 'shared'].map((name) => join(home, 'metadata', `${name}.stats`))
  const paths = { 8: gone, 6: shared, 2: shared }
  addStatistics(
    folder,
    Object.entries(paths).map(([days, path]) => [at[days], path]),
    list,
  )
  await table.vacuum()
  expect([gone, shared].map(existsSync)).toEqual([false, true])
  expect((await metadataOf(table))[list]).toMatchObject([{ 'statistics-path': shared }])
})

test.each(['expireSnapshots', 'removeOrphanFiles', 'vacuum'])(
  'a dry run of %s changes nothing, and says just what the real one does',
  async (call) => {
    const { table, folder, home, at, everything } = await aged({
      'write.metadata.previous-versions-max': '2',
      'write.metadata.delete-after-commit.enabled': 'false',
    })
    await table.createTag('r', { snapshotId: at[6], maxRefAgeMs: 1 })
    await table.optimize()
    addStatistics(folder, [[at[8], join(home, 'metadata', 'old.stats')]])
    await plantOrphan(table, join(home, 'data'))
    const sizes = new Map(filesIn(home).map((path) => [path, statSync(path).size]))
    const dry = await table[call]({ ...everything(), dryRun: true })
    expect(filesIn(home)).toEqual([...sizes.keys()])

    expect(await table[call](everything())).toEqual({ ...dry, dryRun: false })
    expect(dry.deletedFiles).toEqual([...sizes.keys()].filter((path) => !existsSync(path)))
    expect(dry.deletedBytes).toBe(dry.deletedFiles.reduce((sum, path) => sum + sizes.get(path), 0))
    expect(dry.deletedFiles).not.toEqual([])
  },
)

test.each([
  ['expireSnapshots', HOUR],
  ['removeOrphanFiles', DAY],
  ['vacuum', DAY],
  ['maintain', DAY],
])('%s needs force to keep less than %d ms', async (call, safeMs) => {
  const { table, clock, home } = await aged()
  const [olderThan, before] = [clock.time - safeMs, filesIn(home)]
  expect(await codeOf(table[call]({ olderThan: olderThan + 1 }))).toBe('RETENTION_TOO_SHORT')
  expect(filesIn(home)).toEqual(before)
  expect(await codeOf(table[call]({ olderThan }))).toBeUndefined()
  expect(await codeOf(table[call]({ olderThan: clock.time, force: true }))).toBeUndefined()
})

test('gc.enabled=false stops every clean-up, even a forced one', async () => {
  const { table, catalog, home, everything } = await aged({ 'gc.enabled': 'false' })
  const before = filesIn(home)
  for (const call of ['expireSnapshots', 'removeOrphanFiles', 'vacuum'])
    expect(await codeOf(table[call](everything()))).toBe('GC_DISABLED')
  expect(await codeOf(catalog.dropTable('db.t', { purge: true }))).toBe('GC_DISABLED')
  expect([filesIn(home), await catalog.listTables()]).toEqual([before, ['db.t']])
})

test('a clean-up cannot be part of a transaction or a read view', async () => {
  const { table, catalog } = await aged()
  expect(await codeOf(table.transaction((draft) => draft.vacuum()))).toBe('INVALID_ARGUMENT')
  expect(await codeOf((await catalog.readView([table]))[0].vacuum())).toBe('READ_ONLY')
})

test('an expired snapshot that is damaged does not stop expiry', async () => {
  const { table, left } = await aged()
  rmSync(localPath((await table.inspect.snapshots())[0].manifestList))
  await table.expireSnapshots()
  expect([await left(), (await table.verify()).problems]).toEqual([[6, 4, 2], []])
})

test('a head that has lost a compacted file keeps the snapshots that still hold its rows', async () => {
  const { table, home, everything } = await keptTable()
  const before = await appendEach(table, [1, 2, 3])
  await table.optimize()
  rmSync((await dataPaths(table))[0])
  const files = filesIn(home)
  expect([await codeOf(table.vacuum(everything())), filesIn(home)]).toEqual(['FILE_NOT_FOUND', files])
  await table.rollbackToSnapshot(before[2])
  await table.vacuum(everything())
  expect(await table.scan().count()).toBe(3)
})

test('an append that stalls while its version is vacuumed away still lands', async () => {
  const { table, rival, storage, everything } = await keptTable({
    properties: { 'write.metadata.previous-versions-max': '1' },
  })
  await appendEach(table, [1])
  const { stat } = storage
  storage.stat = async (location) => {
    storage.stat = stat
    const status = await stat(location)
    await appendEach(rival, [2, 3])
    await rival.vacuum(everything())
    expect(existsSync(localPath(location))).toBe(false)
    return status
  }
  await appendEach(table, [4])
  expect(await table.scan().count()).toBe(4)
})

describe('maintain', () => {
  test('optimizes partitions with deletes or five small files, and vacuums', async () => {
    const { table, everything, strays } = await keptTable({
      partitionBy: ['truncate(10, id)'],
      properties: MERGE_ON_READ,
    })
    await appendEach(table, [1, 2, 3, 4, 5, 11, 12, 13, 14])
    await table.append([row(21), row(22)])
    await table.delete('id = 22')
    const { optimize, vacuum } = await table.maintain(everything())
    expect(optimize).toMatchObject({ removedFiles: 6, addedFiles: 2, removedDeleteFiles: 1 })
    expect([vacuum.expiredSnapshots.length, await strays()]).toEqual([11, []])
    expect(await idsOf(table)).toEqual([1, 2, 3, 4, 5, 11, 12, 13, 14, 21])
  })

  test('only optimizes a table with gc.enabled=false', async () => {
    const { table } = await keptTable({ properties: { 'gc.enabled': 'false' } })
    await appendEach(table, [1, 2, 3, 4, 5])
    expect(await table.maintain()).toMatchObject({ optimize: { addedFiles: 1 }, vacuum: null })
  })
})
