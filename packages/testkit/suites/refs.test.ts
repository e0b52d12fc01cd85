import { describe, expect, test } from 'vitest'
import { exactRowsOf, idsOf } from '../fixtures/rows.js'
import { expectRefused, metadataOf, sharedTable } from '../fixtures/shared-table.js'
import { sampled } from '../sweep.js'

const refNamed = async (table, name) => (await table.inspect.refs()).find((ref) => ref.name === name)

async function withTwoCommits() {
  const shared = await sharedTable({ id: 'int' })
  const { snapshotId: first } = await shared.table.append([{ id: 1 }])
  const { snapshotId: second } = await shared.table.append([{ id: 2 }])
  return { ...shared, first, second }
}

test('a tag names the current snapshot, or one chosen by id, ref or time, and stays there', async () => {
  const { table, other, first } = await withTwoCommits()
  await table.createTag('now')
  await table.createTag('by id', { snapshotId: first })
  await table.createTag('__proto__', { ref: 'by id' })
  await table.createTag('by/time 💰', { asOf: (await table.history())[0].timestamp })
  await table.append([{ id: 3 }])
  expect(await idsOf(other, { ref: 'now' })).toEqual([1, 2])
  for (const ref of ['by id', '__proto__', 'by/time 💰']) expect(await idsOf(other, { ref })).toEqual([1])
})

test('a branch takes every kind of write, and main sees none', async () => {
  const { table, second } = await withTwoCommits()
  const branch = 'work'
  await table.createBranch(branch)
  await table.append([{ id: 3 }], { branch })
  await table.delete('id = 1', { branch })
  const { snapshotId } = await table.update({ set: { id: 20 }, where: 'id = 2', branch })
  expect(await idsOf(table, { ref: branch })).toEqual([3, 20])
  expect([await idsOf(table), await idsOf(table, { asOf: new Date() })]).toEqual([
    [1, 2],
    [1, 2],
  ])
  expect((await table.inspect.refs()).map((ref) => ref.snapshotId)).toEqual([second, snapshotId])
})

test('a tag is read in its own schema, and a branch in the current one', async () => {
  const { table, first } = await withTwoCommits()
  await table.createTag('tag', { snapshotId: first })
  await table.createBranch('branch', { snapshotId: first })
  await table.renameColumn('id', 'key')
  expect(await exactRowsOf(table, { ref: 'tag' })).toEqual([{ id: 1 }])
  expect(await exactRowsOf(table, { ref: 'branch' })).toEqual([{ key: 1 }])
})

test('a branch of an empty table starts empty, and can be published', async () => {
  const { table } = await sharedTable({ id: 'int' }, { version: 3 })
  await table.createBranch('load')
  expect([await idsOf(table, { ref: 'load' }), (await table.describe()).currentSnapshotId]).toEqual([
    [],
    null,
  ])
  const { snapshotId } = await table.append([{ id: 1 }], { branch: 'load' })
  expect(await table.fastForward('main', 'load')).toMatchObject({ snapshotId, previousSnapshotId: null })
  expect(await idsOf(table)).toEqual([1])
})

test('a dropped ref leaves its snapshot, and frees its name', async () => {
  const { table } = await withTwoCommits()
  await table.createBranch('x')
  const { snapshotId } = await table.append([{ id: 3 }], { branch: 'x' })
  await table.dropBranch('x')
  await table.createTag('x', { snapshotId })
  await table.dropTag('x')
  await expect(idsOf(table, { ref: 'x' })).rejects.toMatchObject({ code: 'REF_NOT_FOUND' })
  expect(await idsOf(table, { snapshotId })).toEqual([1, 2, 3])
  expect(Object.keys((await metadataOf(table)).refs)).toEqual(['main'])
})

describe('retention', () => {
  const retention = { maxRefAgeMs: 2 ** 40, minSnapshotsToKeep: 3, maxSnapshotAgeMs: 1000 }

  test("is written in the spec's words, and outlasts writes and moves", async () => {
    const { table, first } = await withTwoCommits()
    await table.createBranch('b', { snapshotId: first, ...retention })
    await table.fastForward('b', 'main')
    await table.append([{ id: 3 }], { branch: 'b' })
    await table.createBranch('b', { snapshotId: first, replace: true, minSnapshotsToKeep: 5 })
    const expected = { name: 'b', type: 'branch', snapshotId: first, ...retention, minSnapshotsToKeep: 5 }
    expect(await refNamed(table, 'b')).toEqual(expected)
    expect((await metadataOf(table)).refs.b).toEqual({
      'snapshot-id': Number(first),
      type: 'branch',
      'max-ref-age-ms': 2 ** 40,
      'min-snapshots-to-keep': 5,
      'max-snapshot-age-ms': 1000,
    })
  })

  test('can be set on main, and setting it again commits nothing', async () => {
    const { table, second } = await withTwoCommits()
    const set = () => table.createBranch('main', { replace: true, minSnapshotsToKeep: 2 })
    expect([await set(), await set()]).toEqual([{ committed: true }, { committed: false }])
    expect(await refNamed(table, 'main')).toMatchObject({ snapshotId: second, minSnapshotsToKeep: 2 })
    expect(await table.inspect.history()).toHaveLength(2)
  })
})

sampled(test, { oneIn: 3 }).each([
  ['createTag', ['tag'], 'REF_EXISTS', 'replace: true'],
  ['createTag', ['branch', { replace: true }], 'REF_EXISTS', 'drop it first'],
  ['createTag', ['main'], 'INVALID_ARGUMENT', 'main'],
  ['createTag', [''], 'INVALID_ARGUMENT', 'name'],
  ['createTag', ['x', { snapshotId: 1 }], 'SNAPSHOT_NOT_FOUND', '1'],
  ['createTag', ['x', { minSnapshotsToKeep: 1 }], 'INVALID_ARGUMENT', 'minSnapshotsToKeep'],
  ['createBranch', ['x', { maxRefAgeMs: 0 }], 'INVALID_ARGUMENT', 'at least 1'],
  ['createBranch', ['main', { replace: true, maxRefAgeMs: 1 }], 'INVALID_ARGUMENT', 'never expires'],
  ['dropBranch', ['main'], 'INVALID_ARGUMENT', 'cannot be dropped'],
  ['dropBranch', ['tag'], 'INVALID_ARGUMENT', 'is a tag'],
  ['dropTag', ['x'], 'REF_NOT_FOUND', '"x"'],
  ['fastForward', ['tag', 'main'], 'INVALID_ARGUMENT', 'is a tag'],
  ['fastForward', ['main', 'x'], 'REF_NOT_FOUND', '"x"'],
  ['append', [[{ id: 3 }], { branch: 'tag' }], 'INVALID_ARGUMENT', 'is a tag'],
  ['append', [[{ id: 3 }], { branch: 'x' }], 'REF_NOT_FOUND', '"x"'],
])('%s %j is refused', async (call, args, code, words) => {
  const shared = await withTwoCommits()
  await shared.table.createTag('tag')
  await shared.table.createBranch('branch')
  await expectRefused(shared, (table) => table[call](...args), code, words)
})

test('an empty table has nothing to tag', async () => {
  const shared = await sharedTable({ id: 'int' })
  await expectRefused(shared, (table) => table.createTag('t'), 'SNAPSHOT_NOT_FOUND', 'Write to it first')
})

test('of two writers that create one ref, the first keeps it', async () => {
  const { table, other, race, first } = await withTwoCommits()
  race(() => other.createTag('v1', { snapshotId: first }))
  await expect(table.createTag('v1')).rejects.toMatchObject({ code: 'REF_EXISTS' })
  expect(await idsOf(table, { ref: 'v1' })).toEqual([1])
})

test('a write does not bring back a branch that was dropped meanwhile', async () => {
  const { table, other, race } = await withTwoCommits()
  await table.createBranch('b')
  race(() => other.dropBranch('b'))
  await expect(table.append([{ id: 3 }], { branch: 'b' })).rejects.toMatchObject({ code: 'REF_NOT_FOUND' })
  expect(await refNamed(table, 'b')).toBeUndefined()
})
