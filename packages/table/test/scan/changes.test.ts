import { sql } from '@firnlake/firnlake'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { planScan } from '@firnlake/planner'
import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import {
  allowEvolution,
  DELTA,
  DELTA_MAPPED,
  DELTA_MODES,
  EVOLVING_FORMATS,
  namesOf,
  positionOf,
} from '@firnlake/testkit/fixtures/formats'
import { MODES, tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int', n: 'int' }
const rows = (...ids) => ids.map((id) => ({ id, n: id * 10 }))
const head = async (table) => positionOf((await table.history()).find(({ isCurrent }) => isCurrent))

/** Changes as text, such as `-1,10` for a deleted row. */
async function brief(changes) {
  return (await changes.toArray()).map(
    ({ type, row }) => `${type === 'insert' ? '+' : '-'}${Object.values(row)}`,
  )
}

sampled(describe, ['position deletes', 'copy-on-write on Delta']).each(MODES)('with %s', (_, properties) => {
  test('an update is a delete and then an insert, and rows that were carried over are left out', async () => {
    const { table } = await tableWith({ schema, properties })
    const first = await table.append(rows(1, 2, 3))
    const second = await table.update({ set: { n: 0 }, where: 'id = 2' })
    const third = await table.delete('id = 1')
    expect(await table.changes({ from: positionOf(first) }).toArray()).toEqual([
      { type: 'delete', ...namesOf(second), row: { id: 2, n: 20 } },
      { type: 'insert', ...namesOf(second), row: { id: 2, n: 0 } },
      { type: 'delete', ...namesOf(third), row: { id: 1, n: 10 } },
    ])
    expect(await brief(table.changes({ to: positionOf(second) }))).toEqual([
      '+1,10',
      '+2,20',
      '+3,30',
      '-2,20',
      '+2,0',
    ])
    expect(await brief(table.changes({ from: positionOf(third) }))).toEqual([])
  })

  test('a row is deleted only once, however its file changes afterwards', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2, 3))
    const from = await head(table)
    for (const where of ['id = 1', 'id <= 2', 'true']) await table.delete(where)
    expect(await brief(table.changes({ from }))).toEqual(['-1,10', '-2,20', '-3,30'])
  })

  test('equal rows cancel one for one', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 1, 1, 2, 3, 3))
    const from = await head(table)
    await table.overwrite(rows(1, 2, 2, 2), { where: 'id < 3' })
    expect(await brief(table.changes({ from }))).toEqual(['-1,10', '-1,10', '+2,20', '+2,20'])
  })

  test('where applies to the old and the new row apart, and select hides no change', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2, 3, 4))
    const from = await head(table)
    await table.update({ set: { n: sql`n + 10` }, where: 'id <= 3' })
    expect(await brief(table.changes({ from, where: 'n = 30' }))).toEqual(['-3,30', '+2,30'])
    expect(await brief(table.changes({ from, where: 'n > 20', select: ['id'] }))).toEqual(['-3', '+2', '+3'])
    expect(await brief(table.changes({ from, where: 'id = 1', select: ['id'] }))).toEqual(['-1', '+1'])
  })

  test('rows come in the schema of the last snapshot asked for', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2))
    const to = await head(table)
    await allowEvolution(table)
    await table.renameColumn('n', 'm')
    await table.widenColumn('m', 'long')
    await table.addColumn('n', 'string')
    await table.delete('id = 1')
    expect((await table.changes({ where: 'm = 10' }).toArray()).map(({ row }) => row)).toEqual([
      { id: 1, m: 10n, n: null },
      { id: 1, m: 10n, n: null },
    ])
    expect((await table.changes({ to }).toArray()).map(({ row }) => row)).toEqual(rows(1, 2))
  })
})

describe.each(EVOLVING_FORMATS)('%s', (_, properties) => {
  test('select reaches into structs, and timestamps can keep every digit', async () => {
    const at = '2024-03-10T10:00:00.000001'
    const { table } = await tableWith(
      { schema: { s: { struct: { n: 'int', at: 'timestamp' } } }, properties },
      { s: { n: 1, at } },
    )
    await table.update({ set: { 's.n': 2 } })
    const changes = await table
      .changes({ select: ['s.at'], timestamps: 'string', where: 's.n > 0' })
      .toArray()
    expect(changes.map(({ type, row }) => [type, row])).toEqual(
      ['insert', 'delete', 'insert'].map((type) => [type, { s: { at } }]),
    )
  })

  test('a table without a snapshot has no changes, and each reading sees the latest', async () => {
    const { table } = await tableWith({ schema, properties })
    const changes = table.changes({ from: null })
    expect(await brief(changes)).toEqual([])
    await table.append(rows(1))
    expect(await brief(changes)).toEqual(['+1,10'])
  })
})

test("another engine's equality deletes come as whole rows", async () => {
  const { table, core } = await tableWith({ schema }, rows(1, 2, 3))
  const from = await head(table)
  await commitForeign(core, { equality: [{ id: 1 }, { id: 2 }, { id: 9 }], data: [{ id: 1, n: 0 }] })
  await commitForeign(core, { equality: [{ id: 2 }] })
  expect(await brief(table.changes({ from }))).toEqual(['-1,10', '-2,20', '+1,0'])
})

test('an equality delete shows in every file that it reaches, beside earlier ones', async () => {
  const { table, core } = await tableWith({ schema }, rows(1, 2), rows(3, 4), rows(5))
  await commitForeign(core, { equality: [{ id: 1 }] })
  const from = await head(table)
  await commitForeign(core, { equality: [{ id: 2 }, { id: 3 }, { id: 5 }] })
  expect((await brief(table.changes({ from }))).sort()).toEqual(['-2,20', '-3,30', '-5,50'])
})

test('a compaction has no changes, and none of its files is opened', async () => {
  const { table, core, storage } = await tableWith({ schema }, rows(1), rows(2))
  const from = await head(table)
  const state = await core.loadTable('db.t')
  const snapshot = await state.history.snapshot(from)
  const { tasks } = await planScan({ storage, table: state, snapshot, predicate: ALWAYS })
  await commitForeign(core, { data: rows(1, 2), removed: tasks, summary: { operation: 'replace' } })
  storage.calls.length = 0
  expect(await brief(table.changes({ from }))).toEqual([])
  expect(storage.targets('read').filter((path) => path.endsWith('.parquet'))).toEqual([])
})

test('rolled-back commits and other branches are left out', async () => {
  const { table } = await tableWith({ schema }, rows(1))
  const from = await head(table)
  await table.createBranch('audit')
  await table.append(rows(2), { branch: 'audit' })
  await table.append(rows(3))
  await table.rollbackToSnapshot(from)
  await table.append(rows(4))
  expect(await brief(table.changes({ from }))).toEqual(['+4,40'])
  expect(await brief(table.changes({ from, branch: 'audit' }))).toEqual(['+2,20'])
})

sampled(test, { oneIn: 3 }).each([
  ['a rolled-back start', ({ undone }) => ({ from: undone }), 'NOT_AN_ANCESTOR'],
  ['a start after the end', ({ first, last }) => ({ from: last, to: first }), 'NOT_AN_ANCESTOR'],
  ['an unknown start', () => ({ from: 1n }), 'SNAPSHOT_EXPIRED'],
  ['an unknown end', () => ({ to: 1n }), 'SNAPSHOT_NOT_FOUND'],
  ['an id that has lost digits', () => ({ from: 2 ** 60 }), 'INVALID_ARGUMENT'],
  ['both an end and a branch', ({ last }) => ({ to: last, branch: 'main' }), 'INVALID_ARGUMENT'],
  ['an unknown branch', () => ({ branch: 'nope' }), 'REF_NOT_FOUND'],
  ['an unknown option', () => ({ since: 1n }), 'INVALID_ARGUMENT'],
  ['an unknown column to select', () => ({ select: ['nope'] }), 'UNKNOWN_COLUMN'],
  ['a metadata column', () => ({ where: '_pos = 0' }), 'UNKNOWN_COLUMN'],
  ['a bad filter, with nothing to read', ({ last }) => ({ from: last, where: 'id =' }), 'INVALID_FILTER'],
  ['a signal that has fired', () => ({ signal: AbortSignal.abort() }), 'ABORTED'],
])('%s is an error', async (_, options, code) => {
  const { table } = await tableWith({ schema }, rows(1))
  const first = await head(table)
  const { snapshotId: undone } = await table.append(rows(2))
  await table.rollbackToSnapshot(first)
  const { snapshotId: last } = await table.append(rows(3))
  await expect(table.changes(options({ first, undone, last })).toArray()).rejects.toMatchObject({ code })
})

test('options that are not an object are an error', async () => {
  const { table } = await tableWith({ schema })
  await expect(table.changes(null).toArray()).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
})

describe.each(DELTA_MODES)('with %s', (_, properties) => {
  test('a compaction has no changes, and none of its files is opened', async () => {
    const { table, storage } = await tableWith({ schema, properties }, rows(1, 2), rows(3))
    const { version: from } = await table.delete('id = 2')
    expect((await table.optimize()).committed).toBe(true)
    storage.calls.length = 0
    expect(await brief(table.changes({ from }))).toEqual([])
    expect(storage.targets('read').filter((path) => path.endsWith('.parquet'))).toEqual([])
  })

  test('a restore comes as the changes that undo the commits since', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2))
    await table.delete('id = 1')
    const { version: from } = await table.append(rows(3))
    await table.restore({ version: 1 })
    expect(await brief(table.changes({ from }))).toEqual(['-3,30', '+1,10'])
  })
})

test.each([
  [{ from: 3 }, 'SNAPSHOT_NOT_FOUND'],
  [{ from: 2, to: 1 }, 'SNAPSHOT_NOT_FOUND'],
  [{ to: 3 }, 'SNAPSHOT_NOT_FOUND'],
  [{ from: -1 }, 'INVALID_ARGUMENT'],
  [{ to: 1, branch: 'main' }, 'INVALID_ARGUMENT'],
  [{ branch: 'nope' }, 'UNSUPPORTED_FEATURE'],
  [{ from: 2, where: 'id =' }, 'INVALID_FILTER'],
])('on Delta Lake, %o is an error', async (options, code) => {
  const { table } = await tableWith({ schema, properties: DELTA }, rows(1), rows(2))
  await expect(table.changes(options).toArray()).rejects.toMatchObject({ code })
})

test.each([
  ['a type', [], (table) => table.widenColumn('n', 'long'), 2n ** 40n],
  ['a partition’s type', ['n'], (table) => table.widenColumn('n', 'long'), 2n ** 40n],
  ['a column to required', [], (table) => table.makeColumnOptional('n'), null],
])(
  'rows that no longer fit, once a Delta restore has narrowed %s, are not called damaged',
  async (_, partitionBy, loosen, n) => {
    const definition = { schema: { id: 'int', n: 'int not null' }, properties: DELTA_MAPPED, partitionBy }
    const { table } = await tableWith(definition, rows(1))
    await loosen(table)
    await table.append({ id: 2, n })
    const { version, previousVersion } = await table.restore({ version: 1 })
    await table.append(rows(3))
    await expect(table.changes({ from: previousVersion }).toArray()).rejects.toMatchObject({
      code: 'UNSUPPORTED_FEATURE',
      message: expect.stringContaining(`across version ${version}`),
    })
    expect(await brief(table.changes({ to: previousVersion }))).toEqual(['+1,10', `+2,${n ?? ''}`])
    expect(await brief(table.changes({ from: version }))).toEqual(['+3,30'])
  },
)
