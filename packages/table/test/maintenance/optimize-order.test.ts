import { EVOLVING_FORMATS } from '@firnlake/testkit/fixtures/formats'
import { exactRowsOf } from '@firnlake/testkit/fixtures/rows'
import { keptTable, range } from '@firnlake/testkit/fixtures/upkeep'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const SIDE = 128

/** A square of points, scattered so that every file spans both columns. Their ranges and types differ. */
async function scatteredTable(properties) {
  const { table } = await keptTable({
    schema: { id: 'int', x: 'long', at: { struct: { y: 'string' } } },
    properties,
  })
  const points = range(SIDE * SIDE).map((id) => {
    const cell = (id * 7919) % (SIDE * SIDE)
    const y = `y${String(cell % SIDE).padStart(3, '0')}`
    return { id, x: BigInt(Math.floor(cell / SIDE)) * 10n ** 12n, at: { y } }
  })
  for (const part of range(4)) await table.append(points.filter(({ id }) => id % 4 === part))
  return { table, points }
}

/** The share of the files that a filter on each column has to read. */
async function sharesRead(table) {
  const shares = []
  for (const where of ['x = 40000000000000', "at.y = 'y040'"]) {
    const { filesToRead, filesSkipped } = await table.scan({ where }).explain()
    shares.push(filesToRead / (filesToRead + filesSkipped))
  }
  return shares
}

describe.each(EVOLVING_FORMATS)('%s', (_, properties) => {
  test('a sort lets a filter on its column skip nearly every file', SWEEP, async () => {
    const { table, points } = await scatteredTable(properties)
    await table.optimize({ sortBy: ['x'], targetFileBytes: 4096 })
    const [x, y] = await sharesRead(table)
    expect(x).toBeLessThan(0.15)
    expect(y).toBeGreaterThan(0.9)
    expect(await exactRowsOf(table)).toEqual(points)
  })

  test('a Z-order lets a filter on either column skip most files', async () => {
    const { table, points } = await scatteredTable(properties)
    await table.optimize({ zOrderBy: ['x', 'at.y'], targetFileBytes: 4096 })
    expect(Math.max(...(await sharesRead(table)))).toBeLessThan(0.5)
    expect(await exactRowsOf(table)).toEqual(points)
  })

  test('a Z-order takes nulls, NaN, bytes and a column of one value', async () => {
    const { table } = await keptTable({
      schema: { id: 'int', x: 'double', b: 'binary', on: 'boolean' },
      properties,
    })
    const rows = [null, Number.NaN, -0, Number.POSITIVE_INFINITY, 1.5].map((x, id) => ({
      id,
      x,
      b: id % 2 ? null : Uint8Array.of(255 - id),
      on: null,
    }))
    await table.append(rows)
    expect((await table.optimize({ zOrderBy: ['x', 'b', 'on'] })).addedFiles).toBe(1)
    expect(await exactRowsOf(table)).toEqual(rows)
  })
})

test.each([
  ['the table’s order', {}, [4, 3, 2, 1], 1],
  ['the same order, spelt out', { sortBy: ['id desc'] }, [4, 3, 2, 1], 1],
  ['another order', { sortBy: ['v nulls last', 'id'] }, [3, 2, 4, 1], null],
])('a file in %s says which order it has', async (_, options, ids, sortOrderId) => {
  const { table } = await keptTable({ sortBy: ['id desc'] })
  await table.append([{ id: 1 }, { id: 3, v: 1 }])
  await table.append([2, 4].map((id) => ({ id, v: 2 })))
  await table.optimize(options)
  expect((await table.scan().toArray()).map(({ id }) => id)).toEqual(ids)
  expect(await table.inspect.files()).toMatchObject([{ sortOrderId }])
})

test('a sort that spills keeps row lineage, writes one file, and leaves nothing else', SWEEP, async () => {
  const { table, storage, strays } = await keptTable({ properties: { 'format-version': '3' } })
  const part = 'x'.repeat(100_000)
  for (const ids of [range(260), range(260, 260), range(10, 520)])
    await table.append(ids.map((id) => ({ id, part })))
  expect((await table.optimize({ sortBy: ['id desc'] })).addedFiles).toBe(1)

  expect(storage.targets('delete').filter((path) => path.endsWith('-spill.parquet'))).toHaveLength(2)
  const rows = await table.scan({ select: ['id', '_row_id', '_last_updated_sequence_number'] }).toArray()
  expect(rows.map(Object.values)).toEqual(
    range(530)
      .reverse()
      .map((id) => [id, BigInt(id), BigInt(Math.floor(id / 260) + 1)]),
  )
  expect(await strays()).toEqual([])
})
