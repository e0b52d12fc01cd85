// Loads 3 million real flights in several commits, then queries them, travels back and rolls back.
// The data is from the US Bureau of Transportation Statistics, by way of the vega-datasets package.
import assert from 'node:assert/strict'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openCatalog, readParquet } from 'firnlake'

const ROWS_PER_COMMIT = 750_000
const FILE = fileURLToPath(new URL('node_modules/vega-datasets/data/flights-3m.parquet', import.meta.url))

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

const warehouse = await mkdtemp(join(tmpdir(), 'firnlake-'))
const catalog = await openCatalog(warehouse)
const source = await readParquet(FILE)
const flights = await catalog.createTable('air.flights', {
  schema: source.schema,
  partitionBy: ['month(date)'],
})

for await (const batches of inCommits(source)) {
  await step('Append, rows', async () => Number((await flights.append(batches)).summary['added-records']))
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

await catalog.close()
await rm(warehouse, { recursive: true })
