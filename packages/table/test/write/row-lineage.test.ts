import { sql } from '@firnlake/firnlake'
import { commitAsAnotherEngine, onDisk } from '@firnlake/testkit/fixtures/core-catalog'
import { contested, ICEBERG_LAYOUTS, rivals, row } from '@firnlake/testkit/fixtures/rivals'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const V3 = { 'format-version': '3' }
const raise = (where) => ({ set: { v: sql`v + 1` }, where })
const nextRowId = (folder) => onDisk(folder).metadata.nextRowId

/** By `id`, the row id and then the sequence number of the last update. */
async function lineageOf(table, options = {}) {
  const rows = await table
    .scan({ select: ['id', '_row_id', '_last_updated_sequence_number'], ...options })
    .toArray()
  return Object.fromEntries(
    rows.map((each) => [each.id, `${each._row_id} @${each._last_updated_sequence_number}`]),
  )
}

const B = { 11: '0 @1', 12: '1 @1', 13: '2 @1' }
const START = { 1: '3 @2', 2: '4 @2', 3: '5 @2', ...B }
const rowIdsOf = (lineage) => Object.values(lineage).map((text) => Number.parseInt(text, 10))

test('new files take their ids from next-row-id, one after another', async () => {
  const { create, folder } = await rivals()
  const [table] = await create('db.t', V3)
  commitAsAnotherEngine(folder, (json) => Object.assign(json, { 'next-row-id': 1000 }))
  await table.append(Array.from({ length: 100 }, (_, id) => ({ id, part: id < 50 ? 'a' : 'b' })))

  expect((await table.inspect.files()).map(({ firstRowId }) => firstRowId)).toEqual([1000n, 1050n])
  expect(onDisk(folder).snapshots).toMatchObject([{ firstRowId: 1000n, addedRows: 100 }])
  expect(nextRowId(folder)).toBe(1100n)
  expect(await lineageOf(table, { where: 'id IN (0, 49, 50, 99)' })).toEqual({
    0: '1000 @1',
    49: '1049 @1',
    50: '1050 @1',
    99: '1099 @1',
  })
})

describe.each(ICEBERG_LAYOUTS.slice(2))('%s', (_, properties) => {
  sampled(test, { oneIn: 3 }).each([
    ['delete', (table) => table.delete('id = 2'), { 2: undefined }],
    ['update', (table) => table.update(raise('id = 2')), { 2: '4 @3' }],
    ['upsert', (table) => table.upsert([row(2, 5)], { on: ['id'] }), { 2: '4 @3' }],
    [
      'a move to another partition',
      (table) => table.update({ set: { part: 'z' }, where: 'id = 2' }),
      { 2: '4 @3' },
    ],
  ])(
    'after %s, rows keep their ids, and only a changed one its new sequence number',
    async (_, change, changed) => {
      const { table } = await contested(properties)
      await change(table)
      expect(await lineageOf(table)).toEqual({ ...START, ...changed })
      await table.update(raise('id = 3'))
      expect(await lineageOf(table)).toEqual({ ...START, ...changed, 3: '5 @4' })
    },
  )

  test('a retry takes the ids and the sequence number of the attempt that lands', async () => {
    const { table, rival, interpose, wasted, folder } = await contested(properties)
    interpose(() => rival.append([row(14), row(15)]))
    await table.upsert([row(2, 5), row(4)], { on: ['id'] })
    const { 4: inserted, ...rest } = await lineageOf(table)
    expect(rest).toEqual({ ...START, 2: '4 @4', 14: '6 @3', 15: '7 @3' })
    expect(inserted).toBe(properties['write.merge.mode'] === 'copy-on-write' ? '11 @4' : '8 @4')
    expect([wasted(), onDisk(folder).snapshots.at(-1).firstRowId]).toEqual([[], 8n])
  })

  test('a transaction that lands on top of other commits hands out no id twice', async () => {
    const { table, rival, interpose, folder } = await contested(properties)
    interpose(() => rival.append([row(14), row(15)]))
    const inside = await table.transaction(async (draft) => {
      await draft.append([row(4), row(5)])
      await draft.update(raise('id IN (1, 4)'))
      await draft.update(raise('id IN (1, 2, 4)'))
      return lineageOf(draft, { where: 'id IN (3, 5)' })
    })
    expect(inside).toEqual({ 3: '5 @2', 5: 'null @null' })
    const lineage = await lineageOf(table)
    expect(lineage).toMatchObject({ ...START, 1: '3 @6', 2: '4 @6', 14: '6 @3', 15: '7 @3' })
    expect(new Set(rowIdsOf(lineage)).size).toBe(10)
    expect(Math.max(...rowIdsOf(lineage))).toBeLessThan(nextRowId(folder))
  })

  test('merging manifests changes no id', async () => {
    const { table } = await contested({ ...properties, 'commit.manifest.min-count-to-merge': '2' })
    await table.delete('id = 2')
    for (const id of [4, 5, 6]) await table.append([row(id)])
    const lineage = await lineageOf(table)
    expect(lineage).toMatchObject({ 1: '3 @2', 3: '5 @2', ...B })
    expect(new Set(rowIdsOf(lineage)).size).toBe(8)
    expect((await table.inspect.manifests()).some(({ existingFiles }) => existingFiles > 1)).toBe(true)
  })
})

test('branches and rollbacks never give an id out again', async () => {
  const { table, first } = await contested(V3)
  await table.createBranch('b')
  await table.append([row(4)], { branch: 'b' })
  await table.rollbackToSnapshot(first)
  await table.append([row(5)])
  expect(await lineageOf(table, { ref: 'b' })).toEqual({ ...START, 4: '6 @3' })
  expect(await lineageOf(table)).toEqual({ ...B, 5: '7 @4' })
})

test('appends that share a swap get ids of their own', async () => {
  const { table, folder } = await contested(V3)
  await Promise.all([4, 5, 6, 7].map((id) => table.append([row(id)])))
  expect(rowIdsOf(await lineageOf(table)).sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
  expect(nextRowId(folder)).toBe(10n)
})

describe.each([
  ['1', '@0', '@0', '@1'],
  ['2', '@2', '@1', '@3'],
])('a table upgraded from v%s', (version, inA, inB, next) => {
  const ends = { where: 'id IN (1, 4, 11)' }

  test('has no ids until its next commit, which gives them to every row', async () => {
    const { table, first, folder } = await contested({ 'format-version': version })
    await table.upgradeFormatVersion(3)
    expect([await lineageOf(table, ends), nextRowId(folder)]).toEqual([
      { 1: 'null @null', 11: 'null @null' },
      0n,
    ])
    await table.append([row(4)])
    expect(await lineageOf(table, ends)).toEqual({ 4: `0 ${next}`, 1: `1 ${inA}`, 11: `4 ${inB}` })
    expect(await lineageOf(table, { ...ends, snapshotId: first })).toEqual({ 11: 'null @null' })
    expect(nextRowId(folder)).toBe(7n)
  })

  test('gives the same files other ids on each branch', async () => {
    const { table } = await contested({ 'format-version': version })
    await table.createBranch('b')
    await table.upgradeFormatVersion(3)
    await table.append([row(4)], { branch: 'b' })
    await table.append([row(4)])
    const [branch, main] = [await lineageOf(table, { ref: 'b' }), await lineageOf(table)]
    expect([rowIdsOf(branch), rowIdsOf(main)]).toEqual([
      [1, 2, 3, 0, 4, 5, 6],
      [8, 9, 10, 7, 11, 12, 13],
    ])
  })

  test('numbers the rows of an append that began before the upgrade', async () => {
    const { table, rival, interpose } = await contested({ 'format-version': version })
    interpose(() => rival.upgradeFormatVersion(3))
    await table.append([row(4)])
    expect(await lineageOf(table, ends)).toEqual({ 4: `0 ${next}`, 1: `1 ${inA}`, 11: `4 ${inB}` })
  })

  test('keeps the ids that another commit gave to rows which we were rewriting', async () => {
    const { table, rival, interpose } = await contested({ 'format-version': version })
    await table.upgradeFormatVersion(3)
    interpose(() => rival.append([row(14)]))
    await table.delete('id = 2')
    expect(await lineageOf(table, ends)).toEqual({ 1: `1 ${inA}`, 11: `4 ${inB}` })
  })
})
