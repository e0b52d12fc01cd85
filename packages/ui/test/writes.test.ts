import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { beforeSwap, watchedStorage } from '@firnlake/testkit/faults/watched-storage'
import { openCore } from '@firnlake/testkit/fixtures/backend'
import { EVOLVING_FORMATS, inFormat } from '@firnlake/testkit/fixtures/formats'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'
import { idOf, served } from './support/served.js'

/** A table of three commits, which the server reaches through watched storage, and `table` as another process would. */
async function servedTable(format) {
  const [{ catalog, folder }, storage] = [await openTestCatalog(), watchedStorage()]
  const table = await catalog.createTable('db.t', { schema: { id: 'int' }, format })
  const commits = []
  for (const id of [1, 2, 3]) commits.push(idOf(await table.append([{ id }])))
  const { call } = await served({ catalog: catalogOn(await openCore(folder, { storage })) })
  const state = async () => ({
    ids: (await table.scan().toArray()).map(({ id }) => id).sort(),
    tags:
      format === 'delta'
        ? []
        : (await table.inspect.refs()).flatMap(({ name }) => (name === 'main' ? [] : name)),
  })
  return { table, storage, commits, call, state }
}

describe.each([
  ['iceberg', 'rollback', { ids: [1, 2], tags: [] }],
  ['iceberg', 'revert', { ids: [1, 3, 4], tags: [] }],
  ['iceberg', 'tag', { ids: [1, 2, 3, 4], tags: ['v1'] }],
  ['delta', 'rollback', { ids: [1, 2], tags: [] }],
  ['delta', 'revert', { ids: [1, 3, 4], tags: [] }],
])('on %s, a %s', (format, kind, outcome) => {
  test.each(['before it starts', 'just before its swap'])(
    'is refused if another commit lands %s, and lands after a new preview',
    async (moment) => {
      const { table, storage, commits, call, state } = await servedTable(format)
      const request = { table: 'db.t', write: { kind, commit: commits[1], on: [], name: 'v1' } }
      const { stamp } = await call('preview', request)
      const rival = () => table.append([{ id: 4 }])
      if (moment === 'before it starts') await rival()
      else beforeSwap(storage, rival)

      await expect(call('apply', { ...request, stamp })).rejects.toMatchObject({ code: 'COMMIT_CONFLICT' })
      expect(await state()).toEqual({ ids: [1, 2, 3, 4], tags: [] })
      await call('apply', { ...request, stamp: (await call('preview', request)).stamp })
      expect(await state()).toEqual(outcome)
    },
  )
})

test("a rollback is refused if another's rollback lands just before its swap", async () => {
  const { table, storage, commits, call, state } = await servedTable('iceberg')
  const request = { table: 'db.t', write: { kind: 'rollback', commit: commits[1] } }
  const { stamp } = await call('preview', request)
  beforeSwap(storage, () => table.rollbackToSnapshot(commits[0]))
  await expect(call('apply', { ...request, stamp })).rejects.toMatchObject({ code: 'COMMIT_CONFLICT' })
  expect((await state()).ids).toEqual([1])
})

test('a rollback on Delta Lake is recorded as a restore', async () => {
  const { commits, call } = await servedTable('delta')
  const request = { table: 'db.t', write: { kind: 'rollback', commit: commits[0] } }
  await call('apply', { ...request, stamp: (await call('preview', request)).stamp })
  const { items } = await call('timeline', { table: 'db.t', limit: 2 })
  expect(items).toMatchObject([
    { operation: 'RESTORE', before: commits[2], notes: [`restores version ${commits[0]}`] },
    { isMain: false, notes: [expect.stringContaining('undone')] },
  ])
})

test.each(EVOLVING_FORMATS)(
  "on %s, a revert's preview has the rows that it commits, after columns were renamed and dropped",
  async (_, properties) => {
    const { catalog, call } = await served()
    const schema = { id: 'int', n: 'int', gone: 'int' }
    const table = await catalog.createTable('db.t', inFormat({ schema, properties }))
    const from = idOf(await table.append([1, 2].map((id) => ({ id, n: 0, gone: 0 }))))
    const changed = [1, 2].map((id) => ({ id, n: id - 1, gone: 9 }))
    const to = idOf(await table.upsert(changed, { on: ['id'] }))
    await table.renameColumn('id', 'key')
    await table.dropColumn('gone')

    const range = { table: 'db.t', from, to, asRevert: true }
    const { suggested: on } = await call('diffKey', range)
    const { items } = await call('diffRows', { ...range, on })
    expect(items).toEqual([{ type: 'update', cells: ['2', '0'], before: { 1: '1' } }])
    const request = { table: 'db.t', write: { kind: 'revert', commit: to, on } }
    const { stamp, revert } = await call('preview', request)
    expect(revert).toMatchObject({ insertedRows: 0, updatedRows: 1, deletedRows: 0 })
    await call('apply', { ...request, stamp })
    expect(await table.scan({ where: 'n = 0' }).count()).toBe(2)
  },
)

test('identifier fields are suggested under the names that they had', async () => {
  const { catalog, call } = await served()
  const schema = { sku: 'int not null' }
  const table = await catalog.createTable('db.t', { schema })
  await table.setIdentifierFields(['sku'])
  const to = idOf(await table.append([{ sku: 1 }]))
  await table.renameColumn('sku', 'code')
  expect((await call('diffKey', { table: 'db.t', from: null, to })).suggested).toEqual(['sku'])
})

test('the revert of a first commit is previewed as the deletion of its rows', async () => {
  const { commits, call } = await servedTable('iceberg')
  const range = { table: 'db.t', from: null, to: commits[0], asRevert: true, on: [] }
  expect((await call('diffRows', range)).items).toEqual([{ type: 'delete', cells: ['1'] }])
  expect(await call('diffSummary', range)).toMatchObject({ insertedRows: 0, deletedRows: 1 })
})
