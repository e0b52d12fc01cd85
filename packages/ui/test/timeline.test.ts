import { thin, thinningSoon, writeAsWriter } from '@firnlake/testkit/fixtures/consumers'
import { EVOLVING_FORMATS, FORMATS, inFormat } from '@firnlake/testkit/fixtures/formats'
import { keptTable } from '@firnlake/testkit/fixtures/upkeep'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { LaneAssigner } from '../src/timeline/lanes.js'
import { idOf, served } from './support/served.js'

test('in any tree of commits, the line from each leads unbroken to its parent', () => {
  // Few enough to stay within the lanes that are drawn apart.
  const trees = fc.array(fc.nat(), { minLength: 1, maxLength: 8 })
  const linesLeadToParents = fc.property(trees, fc.nat(), (picks, head) => {
    const parents = picks.map((pick, id) => (id === 0 ? undefined : pick % id))
    const main = new Set()
    for (let id = head % picks.length; id !== undefined; id = parents[id]) main.add(id)
    const [assigner, rows] = [new LaneAssigner(), []]
    for (let id = picks.length - 1; id >= 0; id--)
      rows[id] = assigner.commit(String(id), parents[id]?.toString(), main.has(id))
    for (const [id, { own, passing, outgoing }] of rows.entries()) {
      expect(own === 0).toBe(main.has(id))
      expect(passing).not.toContain(own)
      const end = rows.findLastIndex((row, below) => below < id && !row.passing.includes(outgoing))
      if (id > 0) expect([end, rows[end].incoming.includes(outgoing)]).toEqual([parents[id], true])
    }
  })
  fc.assert(linesLeadToParents, { seed: 1, numRuns: 300 })
})

test.each(EVOLVING_FORMATS)(
  'on %s, each change to the columns is found, even one that was undone',
  async (_, properties) => {
    const { catalog, call } = await served()
    const table = await catalog.createTable('db.t', inFormat({ schema: { id: 'int' }, properties }))
    const steps = [
      () => table.addColumn('brief', 'string'),
      () => table.dropColumn('brief'),
      () => table.append([{ id: 1, merged: 'x' }], { mergeSchema: true }),
      () => table.widenColumn('id', 'long'),
      () => table.renameColumn('merged', 'note'),
    ]
    for (const step of steps) {
      for (const id of [1, 2]) await table.append([{ id }])
      await step()
    }
    const changes = await call('schemaChanges', { table: 'db.t' })
    expect(changes.map(({ columns }) => columns)).toMatchObject([
      [{ change: 'altered', name: 'note', before: { name: 'merged' } }],
      [{ change: 'altered', type: 'long', before: { type: 'int' } }],
      [{ change: 'added', name: 'merged' }],
      [{ change: 'dropped', name: 'brief' }],
      [{ change: 'added', name: 'brief' }],
    ])
  },
)

test.each(FORMATS)(
  'on %s, a commit after a thinned gap is compared with the last one kept',
  async (_, properties) => {
    const { catalog, table, clock } = await keptTable({ properties: thinningSoon(properties, 3) })
    await writeAsWriter(table, 70)
    clock.time += 7_200_000
    await thin(table, clock)
    const { call } = await served({ catalog })
    const { items } = await call('timeline', { table: table.name, limit: 200 })
    const gap = items.findIndex(({ followsThinned }) => followsThinned)
    const { id, before } = items[gap]
    expect(before).toBe(items[gap + 1].id)
    expect(items.filter(({ isMain, notes }) => !isMain || notes.length > 0)).toEqual([])
    const { insertedRows } = await call('diffSummary', { table: table.name, from: before, to: id, on: [] })
    expect(insertedRows).toBeGreaterThan(1)
  },
)

test('a commit whose parent has expired says so, and the expired one is not found', async () => {
  const { catalog, call } = await served()
  const table = await catalog.createTable('db.t', { schema: { id: 'int' } })
  const [first, second] = [idOf(await table.append([{ id: 1 }])), idOf(await table.append([{ id: 2 }]))]
  expect(await call('commit', { table: 'db.t', commit: second })).toMatchObject({ isBeforeKept: true })
  await table.expireSnapshots({ olderThan: new Date(Date.now() + 1000), force: true })
  expect(await call('commit', { table: 'db.t', commit: second })).toMatchObject({ isBeforeKept: false })
  await expect(call('commit', { table: 'db.t', commit: first })).rejects.toMatchObject({
    code: 'SNAPSHOT_NOT_FOUND',
  })
})

test('the suggested key is the identifier fields, or else a column named id', async () => {
  const { catalog, call } = await served()
  const table = await catalog.createTable('db.t', { schema: { ID: 'int', sku: 'string not null' } })
  const range = { table: 'db.t', from: null, to: idOf(await table.append([{ sku: 'a' }])) }
  expect((await call('diffKey', range)).suggested).toEqual(['ID'])
  await table.setIdentifierFields(['sku'])
  expect((await call('diffKey', range)).suggested).toEqual(['sku'])
})

test('a manifest of another snapshot is refused, and not shown as having no files', async () => {
  const { catalog, call } = await served()
  const table = await catalog.createTable('db.t', { schema: { id: 'int' } })
  const at = idOf(await table.append([{ id: 1 }]))
  await table.append([{ id: 2 }])
  const [{ path: manifest }] = await table.inspect.manifests()
  expect((await call('files', { table: 'db.t', manifest })).total).toBe(1)
  await expect(call('files', { table: 'db.t', at, manifest })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
  })
})

test('replacing an Iceberg table is one commit, which is compared with what it replaced', async () => {
  const { catalog, call } = await served()
  const table = await catalog.createTable('db.t', { schema: { id: 'int' } })
  const first = idOf(await table.append([{ id: 1 }]))
  await catalog.sql('CREATE OR REPLACE TABLE db.t AS SELECT 2 AS id')
  await table.restore({ snapshotId: first })
  expect((await call('timeline', { table: 'db.t', limit: 9 })).items).toMatchObject([
    { kind: 'set current', to: first },
    { kind: 'commit', before: first, notes: ['replaces the table'] },
    { id: first, before: null },
  ])
})
