import { join } from 'node:path'
import { openTable, sql } from 'firnlake'
import { describe, expect, test } from 'vitest'
import { CORPUS, cases, deltaCases, readJson } from './support/corpus.js'

// Tables written by other engines, with the rows that each snapshot or version must give. They are not ours to ship.
const byJson = (a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1)

/** A value of ours or of the corpus, in one spelling that ignores the order of map entries. */
function canonical(value) {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)))
    return String(value)
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex')
  if (Array.isArray(value)) return value.map(canonical)
  if (value instanceof Map) return { entries: canonical([...value]).sort(byJson) }
  if (Object.keys(value).join() === 'keys,values') {
    return canonical(new Map(value.keys.map((key, index) => [key, value.values[index]])))
  }
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, canonical(member)]))
}

function columnStats(rows, column, type) {
  const values = rows.map((row) => row[column]).filter((value) => value !== null)
  if (values.length === 0) return { nullCount: rows.length, min: null, max: null }
  const key = type.startsWith('decimal') ? Number : (value) => value
  const extreme = (sign) =>
    values.reduce((best, value) => ((key(value) < key(best) ? -1 : 1) === sign ? value : best))
  return { nullCount: rows.length - values.length, min: canonical(extreme(-1)), max: canonical(extreme(1)) }
}

test('the corpus is there', () => {
  expect(cases.length).toBeGreaterThanOrEqual(25)
  expect(deltaCases.length).toBeGreaterThanOrEqual(50)
})

describe.each([...cases, ...deltaCases])('$format $name', (each) => {
  const { path, metadata = '', recordedLocation, extraLocations = {}, expectFile } = each
  const folder = join(CORPUS, path)
  const extras = Object.entries(extraLocations).map(([from, to]) => [from, join(folder, to)])
  const relocate = recordedLocation && { [recordedLocation]: folder, ...Object.fromEntries(extras) }

  test.each(readJson(expectFile))('snapshot $snapshotId, version $version', async (expected) => {
    const table = await openTable(join(folder, metadata), { relocate })
    const scan = table.scan({
      ...(!expected.current && { snapshotId: expected.snapshotId, version: expected.version }),
      timestamps: 'string',
    })
    const rows = await scan.toArray()

    expect((await scan.toArrow()).schema.names).toEqual(expected.columns)
    expect(rows).toHaveLength(expected.rowCount)
    expect(await scan.count()).toBe(expected.rowCount)
    if (expected.rows) expect(canonical(rows).sort(byJson)).toEqual(canonical(expected.rows).sort(byJson))
    const { fields } = await table.schema()
    for (const [column, stats] of Object.entries(expected.stats ?? {})) {
      const { type } = fields.find(({ name }) => name === column)
      expect(columnStats(rows, column, type), column).toEqual(stats)
    }
  })

  const listed = readJson(expectFile).filter(({ rows }) => rows)
  const pairs = listed.flatMap((from) => listed.map((to) => [from, to])).filter(([from, to]) => from !== to)
  test.runIf(pairs.length > 0)("a diff leads from any version's rows to any other's", async () => {
    const table = await openTable(join(folder, metadata), { relocate })
    for (const [from, to] of pairs.slice(0, 60)) {
      const [start, end] = [from, to].map(({ snapshotId, version }) => version ?? snapshotId)
      const diff = table.diff({ from: start, to: end, on: [], timestamps: 'string' })
      const kept = (await diff.columns()).filter(({ name, change }) => !change && to.columns.includes(name))
      const texts = (rows) => rows.map((row) => JSON.stringify(kept.map(({ name }) => canonical(row[name]))))
      const found = await diff.toArray()
      const only = (wanted) => found.flatMap(({ type, row }) => (type === wanted ? row : []))
      expect(texts([...from.rows, ...only('insert')]).sort(), `${start} to ${end}`).toEqual(
        texts([...to.rows, ...only('delete')]).sort(),
      )
    }
  })

  test('a filter on each value finds the rows that hold it, whatever statistics the writer left', async () => {
    const table = await openTable(join(folder, metadata), { relocate })
    const rows = await table.scan({ timestamps: 'string' }).toArray()
    // That table's statistics were edited by hand, and give values to a column that its files lack.
    const isTruthful = ({ name }) => each.name !== 'parsed-stats' || name !== 'ts_col'
    const primitives = (await table.schema()).fields
      .filter(({ type }) => typeof type === 'string')
      .filter(isTruthful)
    expect(primitives.length > 0 || rows.length > 0).toBe(true)
    for (const { name } of primitives) {
      for (const value of new Set(rows.slice(0, rows.length > 200 ? 1 : 20).map((row) => row[name]))) {
        const where = value === null ? sql`${sql.column(name)} IS NULL` : sql`${sql.column(name)} = ${value}`
        const holding = rows.filter((row) => canonical(row[name]) === canonical(value))
        expect(await table.scan({ where }).count(), `${name} = ${value}`).toBe(holding.length)
      }
    }
  })
})
