import { createHash } from 'node:crypto'
import { sql } from '@firnlake/firnlake'
import { DELTA_VECTORS, deleteFileCount, namesOf } from '@firnlake/testkit/fixtures/formats'
import {
  counts,
  DELETION_VECTORS,
  ICEBERG_MODES,
  MODES,
  POSITION_DELETES,
  tableWith,
} from '@firnlake/testkit/fixtures/row-changes'
import { idsOf, times } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const rows = (...ids) => ids.map((id) => ({ id, p: id % 2 }))
const schema = { id: 'int', p: 'int' }

/** A call's result, and the bytes that it read from each of the table's data files, oldest first. */
async function measure({ table, storage }, call) {
  const paths = (await table.scan().plan()).map(({ path }) => path)
  const bytes = paths.map(() => 0)
  const { read } = storage
  storage.read = async (path, range) => {
    const content = await read(path, range)
    if (paths.includes(path)) bytes[paths.indexOf(path)] += content.length
    return content
  }
  const result = await call(table)
  storage.read = read
  return { result, bytes, opened: bytes.map((count) => count > 0) }
}

sampled(describe, ['copy-on-write', 'deletion vectors on Delta']).each(MODES)('with %s', (_, properties) => {
  sampled(test, { oneIn: 3 }).each([
    ['a delete by partition', (table) => table.delete('p = 1'), [2, 4, 6]],
    ['a delete by bounds', (table) => table.delete('id > 4'), [1, 2, 3, 4]],
    ['a delete of everything', (table) => table.delete('true'), []],
    ['an overwrite', (table) => table.overwrite(rows(8), { where: 'p = 0' }), [1, 3, 5, 8]],
    ['replacing a partition', (table) => table.replacePartitions(rows(8)), [1, 3, 5, 8]],
  ])('%s drops whole files without opening any', async (_, call, ids) => {
    const setUp = await tableWith({ schema, properties, partitionBy: ['p'] }, rows(1, 2, 3, 4), rows(5, 6))
    const { result, bytes } = await measure(setUp, call)
    expect(bytes).toEqual([0, 0, 0, 0])
    expect(result.deletedRows).toBe(6 - ids.filter((id) => id !== 8).length)
    expect(await deleteFileCount(setUp.table)).toBe(0)
    expect(await idsOf(setUp.table)).toEqual(ids)
  })

  test('a delete opens only the file that its condition cuts through', async () => {
    const setUp = await tableWith({ schema, properties }, rows(1, 2), rows(3, 4), rows(5, 6))
    expect((await measure(setUp, (table) => table.delete('id <= 3'))).opened).toEqual([false, true, false])
  })

  test('a file whose rows all turn out to match is dropped, not emptied', async () => {
    const { table } = await tableWith({ schema, properties }, rows(1, 2, 3))
    await table.delete('id = 2')
    expect(await table.delete('id % 2 = 1')).toMatchObject(counts({ deleted: 2 }))
    expect(await table.inspect.files()).toEqual([])
  })

  test('an upsert opens only the files whose bounds hold one of its keys', async () => {
    const setUp = await tableWith({ schema, properties }, rows(1, 2), rows(3, 4), rows(5, 6))
    const { opened } = await measure(setUp, (table) =>
      table.upsert(
        [
          { id: 1, p: 9 },
          { id: 6, p: 9 },
        ],
        { on: ['id'] },
      ),
    )
    expect(opened).toEqual([true, false, true])
  })

  test('an upsert reads only the keys of a file that does not change, and leaves it in place', async () => {
    const noise = (id) => createHash('shake256', { outputLength: 4000 }).update(String(id)).digest()
    const file = (first) => times(500, (index) => ({ id: first + 2 * index, blob: noise(first + 2 * index) }))
    const setUp = await tableWith({ schema: { id: 'int', blob: 'binary' }, properties }, file(0), file(1))
    const [, odd] = await setUp.table.scan().plan()
    const { bytes } = await measure(setUp, (table) => table.upsert({ id: 500, blob: null }, { on: ['id'] }))
    expect(bytes[1]).toBeGreaterThan(0)
    expect(bytes[1]).toBeLessThan(odd.sizeInBytes / 10)
    expect(await setUp.table.scan().plan()).toContainEqual(odd)
  })

  sampled(test, { oneIn: 3 }).each([
    ['a delete outside the bounds', (table) => table.delete('id = 9')],
    ['a delete within the bounds', (table) => table.delete('id = 3')],
    ['a delete of a deleted row', (table) => table.delete('id = 2')],
    ['an update of no row', (table) => table.update({ set: { p: 5 }, where: 'id = 3' })],
    ['an update to the same values', (table) => table.update({ set: { p: sql`id % 2` } })],
    ['an upsert of no rows', (table) => table.upsert([], { on: ['id'] })],
    ['an upsert of the same rows', (table) => table.upsert(rows(1, 4, 5), { on: ['id'] })],
    ['an upsert of keys alone', (table) => table.upsert({ id: 1 }, { on: ['id'] })],
    [
      'a merge that no clause takes',
      (table) => table.merge(rows(1, 9), { on: ['id'], whenMatched: { where: 'false', delete: true } }),
    ],
    ['an overwrite of nothing with nothing', (table) => table.overwrite([], { where: 'id = 3' })],
    ['replacing no partition', (table) => table.replacePartitions([])],
  ])('%s makes no snapshot and no file', async (_, call) => {
    const { table, traceless } = await tableWith({ schema, properties }, rows(1, 2, 4), rows(5))
    const last = await table.delete('id = 2')
    expect(await traceless(() => call(table))).toEqual({
      ...counts({}),
      committed: false,
      ...namesOf(last),
      summary: {},
    })
  })
})

test.each([
  ['position deletes', POSITION_DELETES],
  ['a deletion vector', DELETION_VECTORS],
  ['a deletion vector on Delta', DELTA_VECTORS],
])('a file with %s is dropped unopened, and only its live rows are counted', async (_, properties) => {
  const setUp = await tableWith({ schema, properties }, rows(1, 2, 3))
  await setUp.table.delete('id = 2')
  const { result, bytes } = await measure(setUp, (table) => table.delete('id > 0'))
  expect(bytes).toEqual([0])
  expect(result).toMatchObject(counts({ deleted: 2 }))
  expect(await setUp.table.inspect.files()).toEqual([])
})

test('a table without a snapshot has nothing to delete, and takes an upsert', async () => {
  const { table } = await tableWith({ schema })
  expect(await table.delete('true')).toMatchObject({ committed: false, snapshotId: null })
  expect(await table.upsert(rows(1), { on: ['id'] })).toMatchObject(counts({ inserted: 1 }))
})

describe.each(ICEBERG_MODES)('with %s', (_, properties) => {
  test('an upsert opens only the bucket of its key', async () => {
    const setUp = await tableWith(
      { schema, properties, partitionBy: ['bucket(4, id)'] },
      rows(...times(100, (id) => id)),
    )
    const { opened } = await measure(setUp, (table) => table.upsert({ id: 50, p: 9 }, { on: ['id'] }))
    expect(opened.sort()).toEqual([false, false, false, true])
  })
})
