import { replaceFields } from '@firnlake/format/evolution/evolve-schema'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import { isDelta } from '@firnlake/testkit/fixtures/formats'
import {
  counts,
  ICEBERG_MODES,
  MODES,
  modeProperties,
  POSITION_DELETES,
  tableWith,
} from '@firnlake/testkit/fixtures/row-changes'
import { idsOf, times, tuplesOf } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int', x: 'int' }
const rows = (...values) => values.map((x, index) => ({ id: index + 1, x }))
const MERGING = { 'commit.manifest.min-count-to-merge': '2' }

sampled(describe, ['position deletes', 'deletion vectors on Delta']).each(MODES)(
  'with %s',
  (_, properties) => {
    sampled(test, { oneIn: 3 }).each([
      ['x != 5', [null, 5], [1, 2]],
      ['x NOT IN (5)', [null, 5], [1, 2]],
      ['x != 6', [null, 5], [1]],
      ['x = 20', [20, null], [2]],
      ['x NOT IN (1, 2)', [1, 3, null], [1, 3]],
      ['NOT (x IN (1, 2) AND id > 0)', [1, 3, null], [1, 3]],
      ['x NOT IN (1, NULL)', [1, 3, null], [1, 2, 3]],
    ])('a delete where %s over %j keeps the rows for which it is not true', async (where, values, kept) => {
      for (const partitionBy of [[], ['x']]) {
        const { table } = await tableWith({ schema, properties, partitionBy }, rows(...values))
        await table.delete(where)
        expect(await idsOf(table)).toEqual(kept)
      }
    })

    test.each([
      ['x != 3', [1, 3]],
      ['x = 3', [2]],
      ['x <= 3', [2]],
    ])('a delete where %s sees the NaN that the bounds leave out', async (where, kept) => {
      const { table } = await tableWith(
        { schema: { id: 'int', x: 'double' }, properties },
        rows(3, Number.NaN, 3),
      )
      await table.delete(where)
      expect(await idsOf(table)).toEqual(kept)
    })

    sampled(test, { oneIn: 3 }).each([
      ...(isDelta(properties) ? [] : [['a truncated partition', ['truncate(2, x)'], 'hello', 'help']]),
      ...[16, 32, 64].map((length) => [
        `a bound of ${length} letters`,
        [],
        `${'a'.repeat(length)}b`,
        `${'a'.repeat(length)}c`,
      ]),
    ])('%s cannot prove that a whole file matches', async (_, partitionBy, gone, kept) => {
      for (const where of [`x = '${gone}'`, `starts_with(x, '${gone}')`, `x < '${kept}'`]) {
        const { table } = await tableWith(
          { schema: { id: 'int', x: 'string' }, properties, partitionBy },
          rows(gone, kept),
        )
        await table.delete(where)
        expect(await tuplesOf(table)).toEqual([[2, kept]])
      }
    })

    test('a file without metrics is read, not dropped or skipped', async () => {
      const bare = {
        ...properties,
        ...(isDelta(properties)
          ? { 'delta.dataSkippingNumIndexedCols': '0' }
          : { 'write.metadata.metrics.default': 'none' }),
      }
      const { table } = await tableWith({ schema, properties: bare }, rows(1, null))
      await table.delete('x IS NULL')
      expect(await idsOf(table)).toEqual([1])
    })

    test("positions count from the file's start, and the limit comes last", async () => {
      const grouped = { ...properties, 'write.parquet.row-group-limit': '10' }
      const { table } = await tableWith(
        { schema, properties: grouped },
        times(40, (id) => ({ id })),
      )
      await table.delete('id IN (30, 32)')
      await table.delete('id = 0')
      expect(await idsOf(table, { where: 'id >= 29', limit: 3 })).toEqual([29, 31, 33])
      expect(await idsOf(table, { where: 'id >= 30', limit: 2 })).toEqual([31, 33])
      expect(await idsOf(table, { limit: 2 })).toEqual([1, 2])
    })
  },
)

describe.each(ICEBERG_MODES)('with %s', (_, properties) => {
  const timed = { schema: { id: 'int', x: 'timestamptz' }, properties, partitionBy: ['day(x)'] }
  const [early, late] = [new Date('2024-03-10T01:00Z'), new Date('2024-03-10T23:00Z')]

  test.each([[['id']], [['x']]])('an upsert on %j in a table by day leaves one row', async (on) => {
    const { table } = await tableWith(timed, rows(early, late))
    await table.upsert(on[0] === 'id' ? { id: 1, x: late } : { id: 0, x: early }, { on })
    expect(await tuplesOf(table)).toEqual([on[0] === 'id' ? [1, late] : [0, early], [2, late]])
  })

  test('a row from before the partitioning changed is deleted', async () => {
    const { table } = await tableWith(timed, rows(early, late))
    await table.replacePartitionField('day(x)', 'hour(x)')
    await table.delete('id = 1')
    expect(await idsOf(table, { where: "x >= '2024-03-10'" })).toEqual([2])
    const deletes = (await table.inspect.files()).filter(({ content }) => content !== 'data')
    expect(deletes.map(({ specId }) => specId)).toEqual(
      properties['write.delete.mode'] === 'merge-on-read' ? [0] : [],
    )
  })

  test('rows are changed in files whose partition column has been dropped', async () => {
    const { table, core } = await tableWith(timed, rows(early, early, early, early), { id: 5, x: late })
    await table.dropPartitionField('day(x)')
    // As another engine would drop it. `dropColumn` refuses to in merge-on-read mode.
    await core.commit(table.name, {
      plan: async ({ metadata }) => replaceFields(metadata, currentSchema(metadata).fields.slice(0, 1)),
    })
    await table.delete('id IN (1, 5)')
    await table.update({ set: { id: 6 }, where: 'id = 2' })
    expect(await tuplesOf(table)).toEqual([[3], [4], [6]])
  })

  test('rows under an equality delete are not counted, matched or brought back', async () => {
    const { table, core } = await tableWith({ schema, properties }, rows(1, 2, 3, 4))
    await commitForeign(core, { equality: [{ id: 1 }, { id: 2 }] })
    expect(await table.update({ set: { x: 0 }, where: 'id <= 3' })).toMatchObject(counts({ updated: 1 }))
    expect(await table.upsert({ id: 1, x: 9 }, { on: ['id'] })).toMatchObject(counts({ inserted: 1 }))
    expect(await tuplesOf(table)).toEqual([
      [1, 9],
      [3, 0],
      [4, 4],
    ])
    expect(await table.delete('true')).toMatchObject(counts({ deleted: 3 }))
  })

  test('a position delete file for several data files keeps serving the others', async () => {
    const { table, core } = await tableWith({ schema }, rows(1, 2, 3), [{ id: 4 }, { id: 5 }])
    const paths = (await table.scan().plan()).map(({ path }) => path).sort()
    await commitForeign(core, { positions: paths.map((file_path) => ({ file_path, pos: 0 })) })
    const { 'format-version': version, ...set } = properties
    await table.upgradeFormatVersion(Number(version))
    await table.updateProperties({ set })
    await table.delete('id = 2')
    expect(await idsOf(table)).toEqual([3, 5])
    expect(await table.delete('id <= 3')).toMatchObject(counts({ deleted: 1 }))
    expect(await idsOf(table)).toEqual([5])
  })
})

test('files from version 1 keep sequence number 0 through a merge, so that deletes reach them', async () => {
  const properties = { ...modeProperties(1, 'merge-on-read'), ...MERGING }
  const { table, core } = await tableWith({ schema, properties }, rows(1, 2), rows(3, 4))
  await table.upgradeFormatVersion(2)
  await commitForeign(core, { equality: [{ x: 1 }] })
  await table.delete('x = 3')
  expect((await table.inspect.manifests()).filter(({ content }) => content === 'data')).toHaveLength(1)
  const data = (await table.inspect.files()).filter(({ content }) => content === 'data')
  expect(data.map(({ sequenceNumber }) => sequenceNumber)).toEqual([0, 0])
  expect(await tuplesOf(table)).toEqual([
    [2, 2],
    [2, 4],
  ])
})

describe('an equality delete', () => {
  test('spares a row of its own commit, and later ones', async () => {
    const { table, core } = await tableWith({ schema }, { id: 1, x: 1 })
    await commitForeign(core, { equality: [{ id: 1 }], data: [{ id: 1, x: 2 }] })
    await table.append({ id: 1, x: 3 })
    expect(await tuplesOf(table)).toEqual([
      [1, 2],
      [1, 3],
    ])
  })

  test.each([
    [1, [2, 3]],
    [null, [1, 2]],
  ])('of %s takes only that, also once its column is dropped', async (x, kept) => {
    const { table, core } = await tableWith({ schema }, rows(1, 2, null))
    await commitForeign(core, { equality: [{ x }] })
    expect(await idsOf(table)).toEqual(kept)
    await table.dropColumn('x')
    await table.addColumn('x', 'int')
    expect(await idsOf(table)).toEqual(kept)
    await table.update({ set: { x: 1 } })
    expect(await tuplesOf(table)).toEqual(kept.map((id) => [id, 1]))
  })

  test('still reaches a file whose manifest is rewritten or merged', async () => {
    const { table, core } = await tableWith({ schema, properties: MERGING }, rows(1, 2), { id: 3 }, { id: 4 })
    await commitForeign(core, { equality: [{ id: 1 }] })
    await table.delete('id = 3')
    await table.append({ id: 5 })
    expect(await idsOf(table)).toEqual([2, 4, 5])
  })

  test('reaches every partition if it has none, and otherwise only its own', async () => {
    const { table, core } = await tableWith({ schema, partitionBy: ['x'] }, [...rows(1, 1), ...rows(2, 2)])
    await commitForeign(core, { equality: [{ id: 1, x: 1 }] })
    await table.dropPartitionField('x')
    await commitForeign(core, { equality: [{ id: 2 }] })
    expect(await tuplesOf(table)).toEqual([[1, 2]])
  })
})

test('a rollback brings deleted rows back, and a later delete does not build on the undone one', async () => {
  const { table } = await tableWith({ schema, properties: POSITION_DELETES })
  const { snapshotId } = await table.append(rows(1, 2, 3))
  await table.delete('id = 1')
  await table.rollbackToSnapshot(snapshotId)
  await table.delete('id = 2')
  expect(await idsOf(table)).toEqual([1, 3])
})
