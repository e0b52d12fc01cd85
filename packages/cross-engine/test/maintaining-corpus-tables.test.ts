import { join } from 'node:path'
import { openCatalog, openTable, rebuildCatalog } from 'firnlake'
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

async function rowsOf(table) {
  const spell = (_, value) =>
    typeof value === 'bigint' ? `${value}n` : value instanceof Map ? [...value] : value
  return (await table.scan({ timestamps: 'string' }).toArray())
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
test.each(cases.filter((each) => !hasWrongSizes(each) && !INCOMPLETE[each.name] && each.name !== 'bigquery'))(
  'a copy of $name keeps its rows through rebuild, a sort and a vacuum',
  async (each) => {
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
  },
)
