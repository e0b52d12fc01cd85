import { openCatalog, sql } from '@firnlake/firnlake'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

async function setUp() {
  const { catalog, folder } = await openTestCatalog()
  const table = await catalog.createTable('db.t', { schema: { id: 'int', note: 'string' } })
  await table.append([{ id: 0 }])
  const ids = async (from = table) => (await from.scan().toArray()).map(({ id }) => id).sort()
  return { catalog, folder, table, ids }
}

describe('input that changes before the write is awaited', () => {
  test.each([
    ['append', {}, [0, 1]],
    ['upsert', { on: ['id'] }, [0, 1]],
    ['merge', { on: ['id'], whenNotMatched: { insert: '*' } }, [0, 1]],
    ['overwrite', {}, [1]],
    ['replacePartitions', {}, [1]],
  ])('%s writes a buffer that is emptied at once', async (method, options, expected) => {
    const { table, ids } = await setUp()
    const buffer = [{ id: 1 }]
    const written = table[method](buffer, options)
    buffer.length = 0
    await written
    expect(await ids()).toEqual(expected)
  })

  test('a row object can be reused', async () => {
    const { table, ids } = await setUp()
    const row = {}
    await Promise.all([1, 2, 3].map((id) => table.append([Object.assign(row, { id })])))
    expect(await ids()).toEqual([0, 1, 2, 3])
  })
})

test.each([
  ['update', [{ set: { note: 'x' } }, { where: 'id = 1' }]],
  ['rollbackToTimestamp', [new Date(), { branch: 'b' }]],
  ['dropColumn', ['note', 'id']],
  ['history', [{ limit: 1 }]],
])('%s refuses an argument too many', async (method, args) => {
  const { table } = await setUp()
  const before = await table.describe()
  await expect(table[method](...args)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
  expect(await table.describe()).toEqual(before)
})

test('closing waits for a write that has not been awaited', async () => {
  const { catalog, folder, table, ids } = await setUp()
  const writes = [table.append([{ id: 1 }]), table.delete('id = 0')]
  await catalog.close()
  await Promise.all(writes)
  expect(await ids(await (await openTestCatalog(folder)).catalog.loadTable('db.t'))).toEqual([1])
})

test('a transaction that keeps writing through the outer handle stops, and says why', async () => {
  const { table, ids } = await setUp()
  const attempt = table.transaction(async (inside) => {
    await inside.scan().toArray()
    await table.append([{ id: 1 }])
    await inside.append([{ id: 2 }])
  })
  await expect(attempt).rejects.toMatchObject({
    code: 'COMMIT_CONFLICT',
    message: expect.stringContaining('handle'),
  })
  expect(await ids()).toEqual([0, 1])
})

test('a cherry-pick does not repeat an idempotent write that the branch has', async () => {
  const { table, ids } = await setUp()
  const txn = { appId: 'a', version: 1 }
  await table.createBranch('b')
  const { snapshotId } = await table.append([{ id: 1 }], { txn, branch: 'b' })
  await table.append([{ id: 1 }], { txn })
  await expect(table.cherryPick(snapshotId)).rejects.toMatchObject({ code: 'COMMIT_CONFLICT' })
  expect(await ids()).toEqual([0, 1])
})

test('a follower of an idle table can be ended', async () => {
  const { table } = await setUp()
  const commits = table.follow({ pollMs: 3_600_000 })
  await commits.next()
  const waiting = commits.next()
  await commits.return()
  expect(await waiting).toEqual({ done: true, value: undefined })
})

test('thousands of templates can be joined one by one', SWEEP, async () => {
  const { table } = await setUp()
  const where = Array.from({ length: 20_000 }, (_, id) => sql`id = ${id}`).reduce((a, b) => sql`${a} OR ${b}`)
  expect(await table.scan({ where }).count()).toBe(1)
  expect(String(where)).toMatch(/^id = \? OR id/)
})

test.each([
  ['a filter', (table) => table.scan({ where: 'zz = 1' }).count()],
  ['an update', (table) => table.update({ set: { zz: 1 } })],
  ['a change of schema', (table) => table.dropColumn('zz')],
])('an unknown column in %s names its table', async (_, call) => {
  const { table } = await setUp()
  await expect(call(table)).rejects.toMatchObject({
    message: expect.stringContaining('db.t'),
    details: { table: 'db.t', column: 'zz' },
  })
})

test("SQLite's name for a database in memory makes no folder", async () => {
  await expect(openCatalog(':memory:')).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
})
