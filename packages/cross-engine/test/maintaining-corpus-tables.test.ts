import { join } from 'node:path'
import { openCatalog, openTable, rebuildCatalog, sql } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'
import { CORPUS, cases, copyCase } from './support/corpus.js'
import { sharedWarehouse } from './support/warehouse.js'

const hasWrongSizes = ({ features }) => features.includes('wrong-file-size')
// Its source lacks the manifest list of this old snapshot.
const INCOMPLETE = { 'equality-deletes': [7342794868382145167n] }
const { folder } = sharedWarehouse()

function openCase({ path, metadata, recordedLocation, extraLocations = {} }) {
  const home = join(CORPUS, path)
  const extras = Object.entries(extraLocations).map(([from, to]) => [from, join(home, to)])
  return openTable(join(home, metadata), {
    relocate: { [recordedLocation]: home, ...Object.fromEntries(extras) },
  })
}

async function rowsOf(table, options) {
  const spell = (_, value) =>
    typeof value === 'bigint' ? `${value}n` : value instanceof Map ? [...value] : value
  return (await table.scan({ timestamps: 'string', ...options }).toArray())
    .map((row) => JSON.stringify(row, spell))
    .sort()
}

test.each(cases)('verify finds in $name only what is known to be wrong', async (each) => {
  const { problems } = await (await openCase(each)).verify({ deep: true })
  const others = problems.filter(({ message }) => !message.includes('bytes, where the table recorded'))
  expect(others.map(({ snapshotId }) => snapshotId)).toEqual(INCOMPLETE[each.name] ?? [])
  expect(problems.length > others.length).toBe(hasWrongSizes(each))
})

// BigQuery's table records two unrelated folders, which only the relocate option can join.
const whole = cases.filter(
  (each) => !hasWrongSizes(each) && !INCOMPLETE[each.name] && each.name !== 'bigquery',
)

test.each(whole)('a copy of $name keeps its rows through rebuild, a sort and a vacuum', async (each) => {
  const warehouse = join(folder, each.name)
  copyCase(each, join(warehouse, 'db', 't'))
  expect(await rebuildCatalog(warehouse)).toMatchObject([
    { name: 'db.t', doubts: [expect.stringContaining('no record of its name')] },
  ])

  const catalog = await openCatalog(warehouse, { durable: false })
  onTestFinished(() => catalog.close())
  const [table, expected] = [await catalog.loadTable('db.t'), await rowsOf(await openCase(each))]
  expect(await rowsOf(table)).toEqual(expected)
  const { name } = (await table.schema()).fields.find(({ type }) => typeof type === 'string') ?? {}
  await table.optimize({ sortBy: name && [`"${name}" desc`] })
  await table.vacuum({ olderThan: Date.now() + 1000, force: true })
  expect([await rowsOf(table), (await table.verify({ deep: true })).problems]).toEqual([expected, []])
  expect((await table.inspect.files()).filter(({ content }) => content !== 'data')).toEqual([])
})

test.each(whole)('a copy of $name loses only the erased rows, in every snapshot', async (each) => {
  const warehouse = join(folder, `erased-${each.name}`)
  copyCase(each, join(warehouse, 'db', 't'))
  await rebuildCatalog(warehouse)
  const catalog = await openCatalog(warehouse, { durable: false })
  onTestFinished(() => catalog.close())
  const table = await catalog.loadTable('db.t')
  const [{ fields }, [row]] = [await table.schema(), await table.scan({ timestamps: 'string' }).toArray()]
  const key = fields.find(({ name, type }) => typeof type === 'string' && row?.[name] != null)
  const where = key ? sql`${sql.column(key.name)} = ${row[key.name]}` : sql`false`
  const others = await rowsOf(table, { where: sql`(${where}) IS NOT TRUE` })
  const ids = (await table.history()).map(({ snapshotId }) => snapshotId)
  const history = () => Promise.all(ids.map((snapshotId) => rowsOf(table, { snapshotId })))
  const [before, count] = [await history(), await table.scan({ where }).count()]

  expect(await table.erase(where)).toMatchObject({ currentRows: count })
  expect([await rowsOf(table), (await table.verify({ deep: true })).problems]).toEqual([others, []])
  for (const [index, rows] of (await history()).entries()) {
    const left = new Set(rows)
    expect(rows).toEqual(before[index].filter((text) => left.has(text)))
    const lost = before[index].filter((text) => !left.has(text))
    expect(new Set(lost.map((text) => JSON.stringify(JSON.parse(text)[key.name]))).size).toBeLessThan(2)
  }
})
