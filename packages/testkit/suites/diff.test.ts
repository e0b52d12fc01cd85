import { describe, expect, test, vi } from 'vitest'
import { naming } from '../fixtures/errors.js'
import { EVOLVING_FORMATS, FORMATS, inFormat, positionOf, selecting } from '../fixtures/formats.js'
import { MODES, tableWith } from '../fixtures/row-changes.js'
import { times } from '../fixtures/rows.js'
import { sampled } from '../sweep.js'

const schema = { id: 'int not null', name: 'string', n: 'int' }
const row = (id, name = `name ${id}`, n = id) => ({ id, name, n })
const sorted = async (diff) =>
  (await diff.toArray()).sort((a, b) => a.row.id - b.row.id || a.type.localeCompare(b.type))
const now = async (table) => positionOf((await table.history()).at(-1))

sampled(describe, { oneIn: 2 }).each(MODES)('with %s', (_, properties) => {
  test('the net changes of many commits, in both directions', async () => {
    const { table } = await tableWith({ schema, properties }, times(5, row))
    const from = await now(table)
    await table.append([row(5), row(6)])
    await table.delete('id IN (0, 6)')
    await table.update({ set: { name: 'x' }, where: 'id IN (1, 2)' })
    await table.update({ set: { name: 'name 2' }, where: 'id = 2' })
    await table.optimize()

    const diff = table.diff({ from, on: ['id'] })
    expect(await sorted(diff)).toEqual([
      { type: 'delete', row: row(0) },
      { type: 'update', row: row(1, 'x'), before: row(1), changedColumns: ['name'] },
      { type: 'insert', row: row(5) },
    ])
    const counts = {
      insertedRows: 1,
      updatedRows: 1,
      deletedRows: 1,
      changedColumns: { name: 1 },
      on: ['id'],
    }
    expect(await diff.summary()).toMatchObject(counts)
    expect(await sorted(table.diff({ from: await now(table), to: from }))).toEqual([
      { type: 'insert', row: row(0) },
      { type: 'delete', row: row(1, 'x') },
      { type: 'insert', row: row(1) },
      { type: 'delete', row: row(5) },
    ])
  })

  test('it reads only the files that differ, even across a compaction', async () => {
    const { table } = await tableWith(
      { schema, properties },
      ...times(6, (file) => times(500, (id) => row(500 * file + id))),
    )
    const from = await now(table)
    await table.delete('id = 7')
    const before = await table.diff({ from }).summary()
    await table.optimize()
    expect(before.filesRead).toBeLessThanOrEqual(2)
    expect(await table.diff({ from }).summary()).toEqual({ ...before, deletedRows: 1 })
    expect(await table.inspect.files()).toHaveLength(1)
  })
})

describe.each(FORMATS)('on %s', (_, properties) => {
  test('where and select apply to both versions', async () => {
    const { table } = await tableWith({ schema, properties }, times(4, row))
    const from = await now(table)
    await table.update({ set: { n: 9 }, where: 'id < 2' })
    await table.update({ set: { name: 'x' }, where: 'id = 3' })
    expect(await sorted(table.diff({ from, select: ['name'], on: ['id'] }))).toEqual([
      {
        type: 'update',
        row: { name: 'x', id: 3 },
        before: { name: 'name 3', id: 3 },
        changedColumns: ['name'],
      },
    ])
    expect(await sorted(table.diff({ from, where: 'n = 1', on: ['id'] }))).toEqual([
      { type: 'delete', row: row(1) },
    ])
  })

  test('versions are named by id, by time or as a scan names them, and stay as they were at first use', async () => {
    const { table } = await tableWith({ schema, properties }, [row(1)])
    const first = (await table.history()).at(-1)
    await new Promise((resolve) => setTimeout(resolve, 5))
    const second = await table.append([row(2)])
    for (const from of [
      positionOf(first),
      String(positionOf(first)),
      selecting(first),
      { asOf: first.timestamp },
    ])
      expect(await table.diff({ from, to: { ref: 'main' } }).toArray()).toEqual([
        { type: 'insert', row: row(2) },
      ])
    for (const [commit, id] of [
      [first, 1],
      [second, 2],
    ])
      expect(await table.diff({ commit: positionOf(commit) }).toArray()).toEqual([
        { type: 'insert', row: row(id) },
      ])
    expect(await table.diff({ from: positionOf(second) }).toArray()).toEqual([])
    const all = table.diff()
    expect(await all.summary()).toMatchObject({ insertedRows: 2, deletedRows: 0 })
    await table.append([row(3)])
    expect(await all.toArray()).toHaveLength(2)
  })

  test('repeated rows count, and nested values and NaN are compared whole', async () => {
    const nested = {
      id: 'int',
      x: 'double',
      tags: { list: 'string' },
      geo: { struct: { lat: 'double', note: 'string' } },
    }
    const [a, b] = [
      { id: 1, x: Number.NaN, tags: ['a', null], geo: null },
      { id: 2, x: 0, tags: [], geo: { lat: 1, note: null } },
    ]
    const { table } = await tableWith({ schema: nested, properties }, [a, a, a, b])
    const from = await now(table)
    const changed = { ...b, tags: null, geo: { lat: 1, note: '' } }
    await table.overwrite([a, changed])
    expect(await sorted(table.diff({ from, on: ['id'] }))).toEqual([
      { type: 'delete', row: a },
      { type: 'delete', row: a },
      { type: 'update', row: changed, before: b, changedColumns: ['tags', 'geo'] },
    ])
  })

  test('a replacement with other columns shows the old rows whole', async () => {
    const { table, catalog } = await tableWith({ schema: { id: 'int', a: 'string' }, properties }, [
      { id: 1, a: 'old' },
    ])
    const from = await now(table)
    const definition = inFormat({ schema: { b: 'string', id: 'int', a: 'boolean' }, properties })
    const next = await catalog.createTable('db.t', { ...definition, replace: true })
    await next.append([{ id: 2, a: true, b: 'new' }])
    expect(await sorted(next.diff({ from }))).toEqual([
      { type: 'delete', row: { id: 1, a: null, b: null, 'a (dropped)': 'old' } },
      { type: 'insert', row: { id: 2, a: true, b: 'new', 'a (dropped)': null } },
    ])
  })

  test('bad options name the cause', async () => {
    const { table } = await tableWith({ schema: { id: 'int', tags: { list: 'string' } }, properties }, [
      { id: 1 },
    ])
    for (const [options, error] of [
      [{ form: 1 }, naming('INVALID_ARGUMENT', 'no option "form"')],
      [{ from: 'yesterday' }, naming('INVALID_ARGUMENT', '{ asOf }')],
      [{ from: new Date() }, naming('INVALID_ARGUMENT', '{ asOf }')],
      [{ to: {} }, naming('INVALID_ARGUMENT', 'to needs')],
      [{ from: 12345 }, { code: 'SNAPSHOT_NOT_FOUND' }],
      [{ from: 1, commit: 1 }, naming('INVALID_ARGUMENT', 'either')],
      [{ on: 'id' }, naming('INVALID_ARGUMENT', "['id']")],
      [{ on: ['key'] }, naming('UNKNOWN_COLUMN', 'db.t')],
      [{ on: ['tags'] }, naming('INVALID_ARGUMENT', 'cannot be a key')],
      [{ signal: AbortSignal.abort() }, { code: 'ABORTED' }],
    ])
      await expect(table.diff(options).toArray()).rejects.toMatchObject(error)
  })
})

describe.each(EVOLVING_FORMATS)('as the schema changes on %s', (_, properties) => {
  test('a change of columns changes no row, however the files are rewritten', async () => {
    const wide = { ...schema, geo: { struct: { lat: 'float', gone: 'int' } } }
    const old = (id) => ({ ...row(id), geo: { lat: 1.5, gone: 1 } })
    const { table } = await tableWith({ schema: wide, properties }, times(3, old))
    const from = await now(table)
    await table.renameColumn('name', 'title')
    await table.widenColumn('id', 'long')
    await table.widenColumn('geo.lat', 'double')
    await table.dropColumn('geo.gone')
    await table.dropColumn('n')
    await table.addColumn('extra', 'string')
    await table.delete('id = 0')
    await table.update({ set: { extra: 'filled' }, where: 'id = 1' })

    const read = (id, extra, n) => ({ id: BigInt(id), title: `name ${id}`, geo: { lat: 1.5 }, extra, n })
    const diff = table.diff({ from, on: ['id'] })
    expect(await diff.toArray()).toEqual([
      { type: 'update', row: read(1, 'filled', null), before: read(1, null, 1), changedColumns: ['extra'] },
      { type: 'delete', row: read(0, null, 0) },
    ])
    expect(await diff.columns()).toMatchObject([
      { name: 'id', type: 'long', change: 'altered', before: { name: 'id', type: 'int' } },
      { name: 'title', change: 'altered', before: { name: 'name', type: 'string' } },
      { name: 'geo', type: 'struct<lat: double>', change: 'altered' },
      { name: 'extra', change: 'added' },
      { name: 'n', change: 'dropped' },
    ])
    const back = table.diff({
      from: await now(table),
      to: from,
      on: ['id'],
      where: 'id < 5 AND extra IS DISTINCT FROM title',
    })
    expect(await back.summary()).toMatchObject({ insertedRows: 1, updatedRows: 1, deletedRows: 0 })
  })
})

describe('on Iceberg', () => {
  test('branches that have parted are compared by the identifier fields', async () => {
    const { table } = await tableWith({ schema }, times(3, row))
    await table.setIdentifierFields(['id'])
    await table.createBranch('audit')
    await table.update({ set: { n: 7 }, where: 'id = 1', branch: 'audit' })
    await table.delete('id = 2')
    await table.createTag('v1')
    expect(await sorted(table.diff({ from: { ref: 'v1' }, to: { ref: 'audit' } }))).toEqual([
      { type: 'update', row: row(1, 'name 1', 7), before: row(1), changedColumns: ['n'] },
      { type: 'insert', row: row(2) },
    ])
  })

  test('identifier fields serve for commits from before they were set', async () => {
    const { table } = await tableWith({ schema }, [row(1)])
    const { snapshotId } = await table.update({ set: { n: 7 } })
    await table.setIdentifierFields(['id'])
    expect(await table.diff({ commit: snapshotId }).summary()).toMatchObject({ updatedRows: 1, on: ['id'] })
  })

  test("old rows have a new column's default", async () => {
    const { table } = await tableWith({ schema, properties: { 'format-version': '3' } }, times(3, row))
    const from = await now(table)
    await table.addColumn('kind', 'string', { default: 'plain' })
    await table.delete('id = 0')
    expect(await table.diff({ from }).toArray()).toEqual([
      { type: 'delete', row: { ...row(0), kind: 'plain' } },
    ])
  })

  test('it opens no manifest that both versions have', async () => {
    const { table, storage } = await tableWith({ schema }, ...times(4, (id) => [row(id)]))
    const from = await now(table)
    const shared = (await table.inspect.manifests()).map(({ path }) => path)
    await table.delete('id = 0')
    const read = vi.spyOn(storage, 'read')
    expect(await table.diff({ from }).toArray()).toEqual([{ type: 'delete', row: row(0) }])
    expect(read.mock.calls.filter(([path]) => shared.includes(path))).toHaveLength(1)
  })

  test('an empty table has no differences', async () => {
    const { table } = await tableWith({ schema })
    expect(await table.diff().toArray()).toEqual([])
  })
})

test.each(FORMATS)(
  "on %s, the order of a map's entries is no change, at any depth",
  async (_, properties) => {
    const map = { map: ['string', 'int'] }
    const nested = { top: map, struct: { struct: { map } }, list: { list: map }, map: { map: ['int', map] } }
    const { table } = await tableWith({ schema: { id: 'int', ...nested }, properties })
    const rowWith = (id, object, order = (entries) => entries) => {
      const top = new Map(order(Object.entries(object)))
      const map = new Map(order([1, 2].map((key) => [key, top])))
      return { id, top, struct: { map: top }, list: [null, top], map }
    }
    const reversed = (entries) => entries.toReversed()
    const object = { a: 1, b: 2, c: null }
    const from = positionOf(await table.append(times(3, (id) => rowWith(id, object))))
    const swapped = rowWith(1, { a: 2, b: 1, c: null }, reversed)
    await table.overwrite([rowWith(2, object, reversed), swapped, rowWith(0, object, reversed)])
    expect(await table.diff({ from }).summary()).toMatchObject({ insertedRows: 1, deletedRows: 1 })
    expect(await table.diff({ from, on: ['id'] }).toArray()).toMatchObject([
      { row: { id: 1 }, changedColumns: Object.keys(nested) },
    ])

    const last = await table.overwrite([{ ...rowWith(1, { a: 2, b: 1, c: null }), list: [] }], {
      where: 'id = 1',
    })
    const { changedColumns } = await table.diff({ commit: positionOf(last), on: ['id'] }).summary()
    expect(changedColumns).toEqual({ list: 1 })
  },
)
