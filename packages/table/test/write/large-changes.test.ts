import { sql } from '@firnlake/firnlake'
import { DELTA_VECTORS, positionOf, writesOf } from '@firnlake/testkit/fixtures/formats'
import { counts, ICEBERG_MODES, POSITION_DELETES, tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { idsOf, times } from '@firnlake/testkit/fixtures/rows'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int', n: 'int' }
const numbered = (length, idOf, nOf) =>
  arrow.makeTable({
    id: Int32Array.from({ length }, (_, index) => idOf(index)),
    n: Int32Array.from({ length }, (_, index) => nOf(index)),
  })
const same = (index) => index

sampled(describe, ['copy-on-write', 'deletion vectors on Delta']).each([
  ...ICEBERG_MODES,
  ['deletion vectors on Delta', DELTA_VECTORS],
])('with %s', (_, modes) => {
  sampled(test, { oneIn: 2 }).each([
    ['one row group', '1000000'],
    ['several row groups', '30000'],
  ])('rows change on both sides of each boundary in a large file of %s', async (_, limit) => {
    const properties = { ...modes, 'write.parquet.row-group-limit': limit }
    const { table } = await tableWith({ schema, properties }, numbered(70_000, same, same))
    const from = positionOf((await writesOf(table))[0])
    await table.delete('id IN (0, 29999, 65536)')
    await table.update({ set: { n: sql`-n` }, where: 'id IN (30000, 65535, 65536, 65537)' })
    await table.upsert(
      [
        { id: 69_999, n: -69_999 },
        { id: 65_536, n: -65_536 },
      ],
      { on: ['id'] },
    )

    expect(await table.scan({ where: 'n = id' }).count()).toBe(69_993)
    expect(await idsOf(table, { where: 'n != id' })).toEqual([30_000, 65_535, 65_536, 65_537, 69_999])
    const changes = await table.changes({ from }).toArray()
    const values = (type) =>
      changes
        .filter((change) => change.type === type)
        .map(({ row }) => row.n)
        .sort((a, b) => a - b)
    expect(values('delete')).toEqual([0, 29_999, 30_000, 65_535, 65_536, 65_537, 69_999])
    expect(values('insert')).toEqual([-69_999, -65_537, -65_536, -65_535, -30_000])
  })

  test('an upsert of more keys than a filter could list joins them all', SWEEP, async () => {
    const { table } = await tableWith(
      { schema, properties: modes },
      numbered(140_000, same, () => 0),
    )
    const source = numbered(
      80_000,
      (index) => 159_999 - 2 * index,
      () => 1,
    )
    expect(await table.upsert(source, { on: ['id'] })).toMatchObject(
      counts({ inserted: 10_000, updated: 70_000 }),
    )
    expect(await table.scan().count()).toBe(150_000)
    expect(await table.scan({ where: 'n = id % 2' }).count()).toBe(150_000)
    await table.delete('id = 139998')
    expect(await idsOf(table, { where: 'id BETWEEN 139996 AND 140001' })).toEqual([
      139_996, 139_997, 139_999, 140_001,
    ])
  })
})

test.each([
  ['first', 0],
  ['last', 60_000],
])('a NaN that comes %s among many float keys hides no file', async (_, position) => {
  const { table } = await tableWith(
    { schema: { id: 'double', n: 'int' }, properties: POSITION_DELETES },
    ...[Number.NaN, 1, 59_999].map((id) => ({ id, n: 0 })),
  )
  const id = Float64Array.from(times(60_001, (index) => (index === position ? Number.NaN : index)))
  const result = await table.merge(arrow.makeTable({ id }), { on: ['id'], whenMatched: { delete: true } })
  expect(result).toMatchObject(counts({ deleted: 3 }))
})
