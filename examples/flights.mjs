// Loads 3 million real flights in several commits, then queries them, travels back and rolls back. A table of airports
// then has a bad night, which is left in examples/warehouse for `firnlake ui`.
// The data is from the US Bureau of Transportation Statistics, by way of the vega-datasets package.
import assert from 'node:assert/strict'
import { rm } from 'node:fs/promises'
import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { importFiles, openCatalog, readParquet, sql } from 'firnlake'

const ROWS_PER_COMMIT = 750_000
const beside = (path) => fileURLToPath(new URL(path, import.meta.url))
const DATA = beside('node_modules/vega-datasets/data')

async function step(label, work) {
  const start = performance.now()
  const outcome = await work()
  const elapsed = `${Math.round(performance.now() - start)} ms`
  console.log(`${label.padEnd(46)} ${outcome.toLocaleString('en-US').padStart(20)} ${elapsed.padStart(9)}`)
  return outcome
}

async function* inCommits(batches) {
  let commit = []
  for await (const batch of batches) {
    commit.push(batch)
    if (commit.reduce((rows, { numRows }) => rows + numRows, 0) < ROWS_PER_COMMIT) continue
    yield commit
    commit = []
  }
  if (commit.length > 0) yield commit
}

const warehouse = beside('warehouse')
await rm(warehouse, { recursive: true, force: true })
const catalog = await openCatalog(warehouse)
const source = await readParquet(`${DATA}/flights-3m.parquet`)
const flights = await catalog.createTable('air.flights', {
  schema: source.schema,
  partitionBy: ['month(date)'],
})

for await (const batches of inCommits(source)) {
  const append = () => flights.append(batches, { author: 'ingest', message: 'Load flights' })
  await step('Append, rows', async () => Number((await append()).summary['added-records']))
}
const count = (options) => flights.scan(options).count()
assert.equal(await step('Rows now', count), source.rowCount)

const where = "date >= '2001-03-01' AND date < '2001-04-01' AND origin = 'SFO' AND delay > 120"
await step('Flights from SFO in March, over 2 hours late', () => count({ where }))
await step('  files read for that', async () => {
  return `${(await flights.scan({ where }).plan()).length} of ${(await flights.scan().plan()).length}`
})

const [first, ...later] = await flights.history()
const firstRows = await step('Rows at the first snapshot', () => count({ snapshotId: first.snapshotId }))
await step('Roll back to snapshot', async () =>
  String((await flights.rollbackToSnapshot(first.snapshotId)).snapshotId),
)
assert.equal(await step('Rows now', count), firstRows)
await step('Undo that, to snapshot', async () => {
  return String((await flights.setCurrentSnapshot(later.at(-1).snapshotId)).snapshotId)
})
assert.equal(await step('Rows now', count), source.rowCount)

const place = { name: 'string', city: 'string', state: 'string', country: 'string' }
const airports = await catalog.createTable('air.airports', {
  schema: { iata: 'string not null', ...place, latitude: 'double', longitude: 'double' },
})
await airports.setIdentifierFields(['iata'])
await importFiles(catalog, 'air.airports', [`${DATA}/airports.csv`], {
  author: 'ingest',
  message: 'Import airports',
})
await airports.createTag('as-published')

await airports.createBranch('lower-48')
await airports.delete("state IN ('AK', 'HI')", {
  branch: 'lower-48',
  author: 'maps',
  message: 'Leave out two states',
})

const { currentSnapshotId: sound } = await airports.describe()
await airports.delete("state <> 'CA'", { author: 'cleanup-job', message: 'Remove closed airports' })
await airports.rollbackToSnapshot(sound)

const update = (author, message, where, set) => airports.update({ author, message, where, set })
const bad = await update('geo-job', 'Fix coordinates', "state = 'CO'", {
  latitude: sql`longitude`,
  longitude: sql`latitude`,
})
await update('support', 'Fill in Hilton Head', "iata = 'HHH'", { city: 'Hilton Head Island', state: 'SC' })
await airports.delete("country <> 'USA'", { author: 'support', message: 'Remove airports abroad' })
await step('Airports that a bad job moved', () => bad.updatedRows)
await step(
  '  that a revert would put back',
  async () => (await airports.revert(bad.snapshotId, { dryRun: true })).updatedRows,
)

await catalog.convertTable('air.airports', 'air.airports_delta')
await catalog.close()

const [command, folder] = [beside('../dist/cli/main.js'), warehouse].map((path) => relative('.', path))
console.log(`
To find that job in the timeline of air.airports, and revert it in your browser:

  node ${command} --catalog ${folder} ui --write`)
