import { sql } from '@firnlake/firnlake'
import { DELTA, DELTA_VECTORS, isDelta, selecting } from '@firnlake/testkit/fixtures/formats'
import {
  COPY_ON_WRITE,
  counts,
  DELETION_VECTORS,
  ICEBERG_MODES,
  MODES,
  modeProperties,
  POSITION_DELETES,
  tableWith,
} from '@firnlake/testkit/fixtures/row-changes'
import { idsOf, rowsOf, times, tuplesOf } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int', a: 'int', b: 'int' }
const rows = (...ids) => ids.map((id) => ({ id, a: id * 10, b: id * 100 }))

sampled(describe, ['deletion vectors', 'copy-on-write on Delta']).each(MODES)('with %s', (_, properties) => {
  test('a delete removes the matching rows, and earlier snapshots keep them', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2, 3))
    const before = await table.append(rows(4, 5))
    expect(await table.delete(sql`id IN (${2}, ${4})`)).toMatchObject(counts({ deleted: 2 }))
    expect(await table.delete('id <= 2')).toMatchObject(counts({ deleted: 1 }))
    expect(await rowsOf(table)).toEqual(rows(3, 5))
    expect(await table.scan().count()).toBe(2)
    expect(await rowsOf(table, selecting(before))).toEqual(rows(1, 2, 3, 4, 5))
  })

  test('a row is deleted by its file and position, apart from its twin', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 1), rows(1))
    const [{ _file }] = await table.scan({ select: ['_file'] }).toArray()
    expect(await table.delete(sql`_file = ${_file} AND _pos = 1`)).toMatchObject(counts({ deleted: 1 }))
    expect(await idsOf(table)).toEqual([1, 1])
  })

  test('the expressions of an update see each row as it was', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2))
    const result = await table.update({ set: { a: sql`b`, b: sql`a + ${1}` }, where: 'a = 20' })
    expect(result).toMatchObject(counts({ updated: 1 }))
    expect(await rowsOf(table)).toEqual([...rows(1), { id: 2, a: 200, b: 21 }])
  })

  test('text in an update is a value, never an expression', async () => {
    const { table } = await tableWith({ schema: { id: 'int', note: 'string' }, properties }, [{ id: 1 }])
    await table.update({ set: { note: 'id + 1' } })
    expect(await tuplesOf(table)).toEqual([[1, 'id + 1']])
  })

  test('an update moves a row to the partition of its new value', async () => {
    const partitionBy = [isDelta(properties) ? 'a' : 'truncate(100, a)']
    const { table } = await tableWith({ schema, properties, partitionBy }, rows(1, 2))
    await table.update({ set: { a: 250 }, where: 'id = 2' })
    const plan = await table.scan({ where: 'a >= 200' }).plan()
    expect(plan.map(({ partition }) => Object.values(partition))).toEqual([[isDelta(properties) ? 250 : 200]])
    expect(await idsOf(table, { where: 'a < 200' })).toEqual([1])
  })

  test('an expression is not computed for rows that are deleted or do not match', async () => {
    const { table } = await tableWith({ schema, properties }, [
      { id: 1, a: 0 },
      { id: 2, a: 0 },
      { id: 3, a: 5 },
    ])
    await table.delete('id = 1')
    await table.update({ set: { b: sql`10 / a` }, where: 'id != 2' })
    expect(await tuplesOf(table)).toEqual([
      [2, 0, null],
      [3, 5, 2],
    ])
  })

  test('every row that an update applies to is counted, in whichever file a value first differs', async () => {
    for (const differing of [1, 2]) {
      const { table } = await tableWith({ schema, properties }, rows(1), rows(2))
      const source = rows(1, 2).map((row) => (row.id === differing ? { ...row, a: 0 } : row))
      expect(await table.upsert(source, { on: ['id'] })).toMatchObject(counts({ updated: 2 }))
    }
  })

  test('a rewritten row keeps digits that a row object would lose', async () => {
    const ts = '2024-03-10T10:00:00.000001'
    const { table } = await tableWith(
      { schema: { id: 'int', ts: 'timestamp' }, properties },
      times(3, (id) => ({ id, ts })),
    )
    await table.delete('id = 0')
    await table.update({ set: { id: 9 }, where: 'id = 1' })
    expect(await tuplesOf(table, { timestamps: 'string' })).toEqual([
      [2, ts],
      [9, ts],
    ])
  })

  test('progress counts the files read and the rows changed', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2), rows(3, 4), rows(5))
    const reports = []
    await table.delete('id BETWEEN 2 AND 4', { onProgress: (progress) => reports.push(progress) })
    expect(reports).toEqual([
      { rows: 1, filesRead: 1, filesTotal: 2 },
      { rows: 3, filesRead: 2, filesTotal: 2 },
    ])
  })
})

describe.each(ICEBERG_MODES)('with %s', (_, properties) => {
  sampled(test, { oneIn: 3 }).each([
    ['delete', (table, options) => table.delete('id = 1', options), [2]],
    ['update', (table, options) => table.update({ set: { id: 3 }, where: 'id = 1', ...options }), [2, 3]],
    [
      'upsert',
      (table, options) => table.upsert([{ id: 2, a: 0 }, { id: 3 }], { on: ['id'], ...options }),
      [1, 2, 3],
    ],
    [
      'merge',
      (table, options) => table.merge({ id: 2 }, { on: ['id'], whenMatched: { delete: true }, ...options }),
      [1],
    ],
    ['overwrite', (table, options) => table.overwrite(rows(3), { where: 'id = 2', ...options }), [1, 3]],
    ['replacePartitions', (table, options) => table.replacePartitions(rows(3), options), [3]],
  ])('%s on a branch reads and changes only that branch', async (_, write, expected) => {
    const { table } = await tableWith({ schema, properties }, rows(1))
    await table.createBranch('audit')
    await table.append(rows(2), { branch: 'audit' })
    await table.append(rows(7))
    const { snapshotId, summary } = await write(table, { branch: 'audit', summary: { job: '7' } })
    expect(summary.job).toBe('7')
    expect(await table.inspect.refs()).toMatchObject([{ name: 'audit', snapshotId }, { name: 'main' }])
    expect(await idsOf(table, { ref: 'audit' })).toEqual(expected)
    expect(await rowsOf(table)).toEqual(rows(1, 7))
  })
})

sampled(test, { oneIn: 3 }).each([
  ['copy-on-write', COPY_ON_WRITE, 'overwrite', ['data parquet 2']],
  ['merge-on-read in version 1', modeProperties(1, 'merge-on-read'), 'overwrite', ['data parquet 2']],
  ['position deletes', POSITION_DELETES, 'delete', ['data parquet 4', 'position-deletes parquet 2']],
  ['deletion vectors', DELETION_VECTORS, 'delete', ['data parquet 4', 'position-deletes puffin 2']],
  ['copy-on-write on Delta', DELTA, 'DELETE', ['data parquet 2']],
  [
    'deletion vectors on Delta',
    DELTA_VECTORS,
    'DELETE',
    ['data parquet 4', 'position-deletes deletion-vector 2'],
  ],
])('the files that two deletes leave with %s', async (_, properties, operation, expected) => {
  const { table } = await tableWith({ schema, properties }, rows(1, 2, 3, 4))
  await table.delete('id = 1')
  await table.delete('id = 3')
  expect((await table.history()).at(-1).operation).toBe(operation)
  const files = await table.inspect.files()
  expect(files.map((file) => `${file.content} ${file.format} ${file.recordCount}`).sort()).toEqual(expected)
})

test.each([
  ['delete', [true, false, false]],
  ['update', [false, true, false]],
  ['merge', [false, false, true]],
])('write.%s.mode applies to that operation alone', async (operation, expected) => {
  const properties = { [`write.${operation}.mode`]: 'merge-on-read' }
  const { table } = await tableWith({ schema, properties }, rows(1, 2, 3, 4, 5))
  const results = [
    await table.delete('id = 1'),
    await table.update({ set: { a: 0 }, where: 'id = 2' }),
    await table.upsert({ id: 3, a: 0 }, { on: ['id'] }),
  ]
  expect(results.map(({ summary }) => 'added-delete-files' in summary)).toEqual(expected)
})

test("after an upgrade, a deletion vector takes over from its file's position deletes", async () => {
  const { table } = await tableWith({ schema, properties: POSITION_DELETES }, rows(1, 2, 3))
  await table.delete('id = 1')
  await table.upgradeFormatVersion(3)
  expect((await table.delete('id = 2')).summary).toMatchObject({
    'added-dvs': '1',
    'removed-position-delete-files': '1',
    'total-delete-files': '1',
    'total-position-deletes': '2',
  })
  expect(await idsOf(table)).toEqual([3])
})
