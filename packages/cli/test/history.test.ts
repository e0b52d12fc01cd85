import { DELTA, FORMATS } from '@firnlake/testkit/fixtures/formats'
import { appendEach, keptTable, MERGE_ON_READ, range } from '@firnlake/testkit/fixtures/upkeep'
import { expect, test } from 'vitest'
import { drawGraph } from '../src/output/graph.js'
import { json, output } from './support/command-line.js'

/** The graph without its header and times, with a letter for each snapshot. */
async function graphOf({ folder, table }, ...flags) {
  const ids = (await table.history()).map(({ snapshotId }) => String(snapshotId))
  const lines = (await output(folder, 'history', 'db.t', ...flags)).trimEnd().split('\n').slice(1)
  return lines.map((line) =>
    line
      .replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/, '')
      .replace(/\d{10,}/g, (id) => 'ABCDEFGH'[ids.indexOf(id)])
      .replace(/(?<=\S) +(?=[^ │○●])/g, ' '),
  )
}

test('history draws branches, tags and rollbacks', async () => {
  const kept = await keptTable()
  const { table, folder, clock } = kept
  expect(await output(folder, 'history', 'db.t')).toBe('db.t has no snapshot yet.\n')
  const [a] = await appendEach(table, [1])
  await table.createBranch('audit')
  const [b, c] = await appendEach(table, [2, 3])
  await table.createTag('v1')
  await appendEach(table, [4], { branch: 'audit' })
  clock.time += 1000
  await table.rollbackToSnapshot(b)
  await table.delete('id = 1')
  expect(await graphOf(kept)).toEqual([
    '● A append +1',
    '├─╮',
    '● │ B append +1',
    '├─┼─○ C append +1 tag v1, rolled back',
    '│ ○ D append +1 branch audit',
    '│ to B rollback from C',
    '● E delete -1 current, branch main',
  ])
  expect(await json(folder, 'history', 'db.t')).toMatchObject([
    { snapshot_id: String(a), refs: [] },
    { parent_id: String(a) },
    { refs: ['v1'], state: 'not an ancestor' },
    { refs: ['audit'] },
    { refs: ['main'], state: 'current', summary: { operation: 'delete' } },
  ])

  await table.setCurrentSnapshot(c)
  expect(await graphOf(kept, '--limit', '1')).toEqual([
    expect.stringMatching(/○ E delete -1$/),
    expect.stringMatching(/^ +to C set current from E$/),
  ])
})

test('history of a table whose oldest snapshots have expired', async () => {
  const kept = await keptTable()
  await appendEach(kept.table, [1])
  await kept.table.createTag('old')
  await appendEach(kept.table, [2, 3, 4])
  await kept.table.expireSnapshots({ ...kept.everything(), retainLast: 2 })
  expect(await graphOf(kept)).toEqual([
    '  ○ A append +1 tag old',
    '● B append +1',
    '● C append +1 current, branch main',
  ])
})

test('history of a Delta table shows what its restores undid', async () => {
  const kept = await keptTable({ properties: DELTA })
  await appendEach(kept.table, [1, 2, 3])
  await kept.table.restore({ version: 1 })
  expect((await graphOf(kept)).slice(2)).toEqual([
    '├─○ 2 WRITE +1 undone by version 4',
    '│ ○ 3 WRITE +1 undone by version 4',
    '● 4 RESTORE -2 current, restores version 1',
  ])
  await kept.table.restore({ version: 3 })
  expect((await graphOf(kept)).slice(2)).toEqual([
    '├─╮',
    '● │ 2 WRITE +1',
    '● │ 3 WRITE +1',
    '│ ○ 4 RESTORE -2 restores version 1, undone by version 5',
    '● 5 RESTORE +2 current, restores version 3',
  ])
})

test('--format table, csv and jsonl list the commits without the graph', async () => {
  const { folder, table } = await keptTable()
  await appendEach(table, [1])
  const columns = [
    'snapshot_id',
    'committed_at',
    'operation',
    'added_rows',
    'total_rows',
    'parent_id',
    'state',
    ...['inserted_rows', 'updated_rows', 'deleted_rows', 'net_rows', 'message', 'author'],
  ]
  const firstLine = async (format) =>
    (await output(folder, 'history', 'db.t', '--format', format)).split('\n')[0]
  expect((await firstLine('table')).split(/ +/)).toEqual(columns.filter((name) => name !== 'added_rows'))
  expect((await firstLine('csv')).split(',')).toEqual(columns)
  expect(Object.keys(JSON.parse(await firstLine('jsonl')))).toEqual(columns)
})

test.each([...FORMATS, ['merge-on-read', MERGE_ON_READ]])(
  'history counts rows and not files, on %s',
  async (_, properties) => {
    const kept = await keptTable({ properties })
    const { folder, table } = kept
    await table.append(range(1000).map((id) => ({ id })))
    const script = `DELETE FROM db.t WHERE id < 3; SET message = 'a\u001b[2J\nb'; SET author = NULL; UPDATE db.t SET v = 1 WHERE id = 5`
    await output(folder, 'sql', script, '--message', 'test rows', '--author', 'ada')
    await output(folder, 'optimize', 'db.t', '--sort-by', 'id', '-m', 'tidy')
    const [deleted, updated, optimized] = (await graphOf(kept)).slice(-3)
    expect(deleted).toMatch(/ -3 "test rows" by ada$/)
    expect(updated).toMatch(/ ~1 "a\\u001b\[2J\\nb"$/)
    expect(optimized).toMatch(/(replace|OPTIMIZE) current.* "tidy"$/)
    expect((await json(folder, 'history', 'db.t')).at(-3)).toMatchObject({
      ...(table.format === 'delta' ? { removed_rows: 3 } : { total_rows: 997 }),
      added_rows: 0,
      inserted_rows: 0,
      deleted_rows: 3,
      net_rows: -3,
      message: 'test rows',
      author: 'ada',
    })
  },
)

test('history shows an erasure, and no total that it has made wrong', async () => {
  const kept = await keptTable({ properties: MERGE_ON_READ })
  await kept.table.append(range(10).map((id) => ({ id })))
  await kept.table.delete('id < 3')
  await kept.table.erase('id IN (1, 5)')
  expect((await graphOf(kept)).at(-1)).toContain('replace erased 1')
  expect((await json(kept.folder, 'history', 'db.t')).map((each) => each.total_rows)).toEqual([8, null, null])
})

test('many rollbacks to one snapshot take one lane between them', () => {
  const children = Array.from({ length: 50 }, (_, at) => ({ id: `${at}`, parent: 'root', isMain: at === 49 }))
  const lines = drawGraph([{ id: 'root', isMain: true }, ...children]).map(({ line }) => line)
  expect(lines).toEqual(['●', ...Array(49).fill('├─○'), '●'])
})
