import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { beforeSwap, connectionLost, once } from '@firnlake/testkit/faults/watched-storage'
import { codeOf, connect, ids, onDisk, pointer } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { openTestCatalog, tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const at = (time) => Date.parse(`2024-03-10T${time}Z`)

/** Rows 1, 2 and 3, committed at 10:00, 11:00 and 12:00 UTC by `rival`. `table` has nothing cached. */
async function timeline() {
  const { catalog: writer, clock, folder } = await connect()
  const rival = await catalogOn(writer).createTable('db.t', { schema: { id: 'int' } })
  const made = []
  for (const id of [1, 2, 3]) {
    // A commit bears the millisecond after the one in which it began.
    clock.time = at(`${9 + id}:00`) - 1
    made.push((await rival.append([{ id }])).snapshotId)
  }
  clock.time = at('13:00') - 1
  const own = await connect(folder, { runtime: clock })
  return { ...own, table: await catalogOn(own.catalog).loadTable('db.t'), rival, made }
}

sampled(test, { oneIn: 3 }).each([
  ['rollbackToSnapshot', (table, id) => table.rollbackToSnapshot(id)],
  ['rollbackToTimestamp', (table) => table.rollbackToTimestamp(at('11:00'))],
  ['setCurrentSnapshot', (table, id) => table.setCurrentSnapshot(String(id))],
  ['restore by id', (table, snapshotId) => table.restore({ snapshotId })],
  ['restore by time', (table) => table.restore({ asOf: at('10:00') })],
])('%s moves the pointer, logs the move, and touches no manifest', async (_, move) => {
  const { table, folder, storage, made } = await timeline()
  const before = onDisk(folder)
  expect(await move(table, made[0])).toMatchObject({
    committed: true,
    snapshotId: made[0],
    previousSnapshotId: made[2],
  })

  const after = onDisk(folder)
  expect(
    new Set(['read', 'stat', 'list', 'walk', 'write', 'flush', 'delete'].flatMap(storage.targets)),
  ).toEqual(new Set([before.location, after.location]))
  expect(storage.targets('delete')).toEqual([])
  expect(after.snapshots).toEqual(before.snapshots)
  expect(after.log).toEqual([...before.log, { snapshotId: made[0], timestampMs: at('13:00') }])
  expect(await idsOf(table)).toEqual([1])
})

test('a rollback is undone with the id that it returns', async () => {
  const { table, made } = await timeline()
  const { previousSnapshotId } = await table.rollbackToSnapshot(made[0])
  expect(await codeOf(table.rollbackToSnapshot(previousSnapshotId))).toBe('NOT_AN_ANCESTOR')
  await table.setCurrentSnapshot(previousSnapshotId)
  expect(await idsOf(table)).toEqual([1, 2, 3])
})

test('an append builds on the target, and history keeps what was rolled back', async () => {
  const { table, rival, made } = await timeline()
  await table.rollbackToSnapshot(made[0])
  const { snapshotId, summary } = await rival.append([{ id: 4 }])
  expect(summary['total-records']).toBe('2')
  expect(await idsOf(table)).toEqual([1, 4])
  expect(await table.history()).toMatchObject([
    { snapshotId: made[0], parentId: null, isCurrentAncestor: true, isCurrent: false },
    { snapshotId: made[1], isCurrentAncestor: false },
    { snapshotId: made[2], isCurrentAncestor: false },
    { snapshotId, parentId: made[0], sequenceNumber: 4, isCurrentAncestor: true, isCurrent: true },
  ])
})

test('targeting the current snapshot commits nothing', async () => {
  const { table, storage, made } = await timeline()
  const unchanged = { committed: false, snapshotId: made[2], previousSnapshotId: made[2] }
  expect(await table.rollbackToSnapshot(made[2])).toMatchObject(unchanged)
  expect(await table.setCurrentSnapshot(made[2])).toMatchObject(unchanged)
  expect(await table.rollbackToTimestamp(at('12:01'))).toMatchObject(unchanged)
  expect(storage.targets('write')).toEqual([])
})

test.each([
  ['2024-03-10T11:00:00', [1]],
  ['2024-03-10T11:00:00.000001', [1, 2]],
  ['2024-03-10 11:30:00', [1, 2]],
  ['2024-03-10T11:30:00+01:00', [1]],
])('rollbackToTimestamp(%s) goes strictly before it, in UTC unless it has a zone', async (time, expected) => {
  const { table } = await timeline()
  await table.rollbackToTimestamp(time)
  expect(await idsOf(table)).toEqual(expected)
})

test('rollbackToTimestamp searches the ancestry, where restore searches the log', async () => {
  const { table, made } = await timeline()
  await table.rollbackToSnapshot(made[0])
  await table.append([{ id: 4 }])
  expect((await table.rollbackToTimestamp(at('11:30'))).snapshotId).toBe(made[0])
  expect((await table.restore({ asOf: at('11:30') })).snapshotId).toBe(made[1])
})

test('a time read between two appends separates them, on the real clock', async () => {
  const { catalog } = await openTestCatalog(undefined)
  const table = await catalog.createTable('db.t', { schema: { id: 'int' } })
  for (let id = 0; id < 10; id++) {
    const { snapshotId } = await table.append([{ id }])
    const between = new Date()
    await table.append([{ id: -1 }])
    expect(await table.scan({ asOf: between }).count()).toBe(id + 1)
    expect((await table.rollbackToTimestamp(between)).snapshotId).toBe(snapshotId)
  }
})

sampled(test, { oneIn: 3 }).each([
  ['rollbackToSnapshot', 7n, 'SNAPSHOT_NOT_FOUND'],
  ['setCurrentSnapshot', 7n, 'SNAPSHOT_NOT_FOUND'],
  ['rollbackToSnapshot', 2 ** 60, 'INVALID_ARGUMENT'],
  ['setCurrentSnapshot', 2 ** 60, 'INVALID_ARGUMENT'],
  ['rollbackToSnapshot', undefined, 'INVALID_ARGUMENT'],
  ['setCurrentSnapshot', null, 'INVALID_ARGUMENT'],
  ['rollbackToTimestamp', at('10:00'), 'TIME_BEFORE_FIRST_SNAPSHOT'],
  ['rollbackToTimestamp', 'noon', 'INVALID_ARGUMENT'],
  ['rollbackToTimestamp', undefined, 'INVALID_ARGUMENT'],
  ['restore', {}, 'INVALID_ARGUMENT'],
  ['restore', { ref: 'none' }, 'REF_NOT_FOUND'],
])('%s(%o) gives %s and changes nothing', async (method, argument, code) => {
  const { table, folder } = await timeline()
  const before = [pointer(folder), tableFiles(folder)]
  expect(await codeOf(table[method](argument))).toBe(code)
  expect([pointer(folder), tableFiles(folder)]).toEqual(before)
})

describe('in a race', () => {
  test('a rollback overrides an append, and returns the id that brings it back', async () => {
    const { table, rival, storage, made } = await timeline()
    beforeSwap(storage, () => rival.append([{ id: 4 }]))
    const { previousSnapshotId } = await table.rollbackToSnapshot(made[0])
    expect(await idsOf(table)).toEqual([1])
    await table.setCurrentSnapshot(previousSnapshotId)
    expect(await idsOf(table)).toEqual([1, 2, 3, 4])
  })

  test('an append does not bring back what was just rolled back', async () => {
    const { table, rival, storage, made } = await timeline()
    beforeSwap(storage, () => rival.rollbackToSnapshot(made[0]))
    await table.append([{ id: 4 }])
    expect(await idsOf(table)).toEqual([1, 4])
  })

  test.each([
    ['rollbackToSnapshot', (table, id) => table.rollbackToSnapshot(id)],
    ['rollbackToTimestamp', (table) => table.rollbackToTimestamp(at('11:30'))],
  ])('%s checks ancestry again on its retry', async (_, move) => {
    const { table, rival, storage, made } = await timeline()
    beforeSwap(storage, () => rival.rollbackToSnapshot(made[0]))
    expect(await codeOf(move(table, made[1]))).toBe('NOT_AN_ANCESTOR')
    expect(await idsOf(table)).toEqual([1])
  })

  test('of two rollbacks to one snapshot, the second commits nothing', async () => {
    const { table, rival, folder, storage, made } = await timeline()
    beforeSwap(storage, () => rival.rollbackToSnapshot(made[0]))
    expect((await table.rollbackToSnapshot(made[0])).committed).toBe(false)
    expect(ids(onDisk(folder).log)).toEqual([...made, made[0]])
  })

  test('a rollback whose answer was lost does not undo the append that followed it', async () => {
    const { table, rival, database, made } = await timeline()
    database.afterCommit = once(async () => {
      await rival.append([{ id: 4 }])
      throw connectionLost()
    })
    expect(await table.rollbackToSnapshot(made[0])).toMatchObject({
      committed: true,
      previousSnapshotId: made[2],
    })
    expect(await idsOf(table)).toEqual([1, 4])
  })
})
