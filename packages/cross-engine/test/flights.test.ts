import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { readParquet } from 'firnlake'
import { beforeAll, expect, test } from 'vitest'
import { longsAsText } from './support/peer.js'
import { pyiceberg } from './support/pyiceberg.js'
import { sharedWarehouse } from './support/warehouse.js'

const SOURCE = fileURLToPath(
  new URL('../node_modules/vega-datasets/data/flights-3m.parquet', import.meta.url),
)
const ROWS_PER_COMMIT = 1_000_000
const FILTER = "date >= '2001-03-01T00:00:00' and date < '2001-04-01T00:00:00' and origin = 'SFO'"
const TOTALS = 'count(*) AS flights, sum(delay)::BIGINT AS delay, sum(distance)::BIGINT AS distance'

const { folder, open } = sharedWarehouse()
const catalog = await open()
const source = await readParquet(SOURCE)
const table = await catalog.createTable('db.flights', { schema: source.schema, partitionBy: ['month(date)'] })
const snapshotIds = []
const expected = {}

/** The next `count` rows of a stream, keeping what is left of a batch for the next call. */
function splitter(batches) {
  let rest = null
  return async function* take(count) {
    for (let wanted = count; wanted > 0; ) {
      const batch = rest ?? (await batches.next()).value
      rest = batch.numRows > wanted ? batch.slice(wanted) : null
      yield rest ? batch.slice(0, wanted) : batch
      wanted -= batch.numRows
    }
  }
}

async function totals(options = {}) {
  const sums = { flights: 0n, delay: 0n, distance: 0n }
  for await (const batch of table.scan({ select: ['delay', 'distance'], ...options })) {
    sums.flights += BigInt(batch.numRows)
    for (const name of ['delay', 'distance']) {
      for (const value of batch.getChild(name)) sums[name] += value ?? 0n
    }
  }
  return sums
}

beforeAll(async () => {
  const take = splitter(source[Symbol.asyncIterator]())
  while (snapshotIds.length < 3) snapshotIds.push((await table.append(take(ROWS_PER_COMMIT))).snapshotId)
})

beforeAll(async () => {
  const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' }
  const instance = await DuckDBInstance.create(':memory:', settings)
  const connection = await instance.connect()
  const query = async (columns, rest = '') => {
    const text = `SELECT ${columns} FROM read_parquet($path, file_row_number = true) ${rest}`
    return (await connection.runAndReadAll(text, { path: SOURCE })).getRowObjectsJS()
  }
  try {
    Object.assign(expected, {
      all: (await query(TOTALS))[0],
      first: (await query(TOTALS, `WHERE file_row_number < ${ROWS_PER_COMMIT}`))[0],
      filtered: (await query(TOTALS, `WHERE ${FILTER}`))[0],
      months: await query(
        "datediff('month', DATE '1970-01-01', date)::INT AS month, count(*)::INT AS flights",
        'GROUP BY ALL',
      ),
      worst: await query('date, delay, distance, origin, destination', 'WHERE delay > 1200'),
    })
  } finally {
    connection.closeSync()
    instance.closeSync()
  }
})

test('counts and sums agree with DuckDB on the source file', async () => {
  expect(await table.scan().count()).toBe(3_000_000)
  expect(await totals()).toEqual(expected.all)
})

test('each month has its own files', async () => {
  const counts = {}
  for (const { partition, recordCount } of await table.scan().plan()) {
    counts[partition.date_month] = (counts[partition.date_month] ?? 0) + recordCount
  }
  expect(counts).toEqual(Object.fromEntries(expected.months.map(({ month, flights }) => [month, flights])))
})

test('a filter reads one month, and agrees with DuckDB', async () => {
  const files = await table.scan({ where: FILTER }).plan()
  expect(new Set(files.map(({ partition }) => partition.date_month))).toEqual(new Set([31 * 12 + 2]))
  expect(await totals({ where: FILTER })).toEqual(expected.filtered)
})

test('whole rows agree with DuckDB', async () => {
  expect(expected.worst.length).toBeGreaterThan(0)
  expect(new Set(await table.scan({ where: 'delay > 1200' }).toArray())).toEqual(new Set(expected.worst))
})

test('an old snapshot reads back', async () => {
  expect(await totals({ snapshotId: snapshotIds[0] })).toEqual(expected.first)
})

test('a rollback and its undoing show in both engines', async () => {
  const pyicebergTotals = (...filters) =>
    pyiceberg(
      folder,
      `
      import pyarrow.compute as pc
      def totals(row_filter):
          data = catalog.load_table("db.flights").scan(row_filter, ("delay", "distance")).to_arrow()
          return {"flights": str(len(data)), **{name: str(pc.sum(data[name])) for name in data.column_names}}
      return [totals(row_filter) for row_filter in args]`,
      filters,
    )

  const { previousSnapshotId } = await table.rollbackToSnapshot(snapshotIds[0])
  expect(previousSnapshotId).toBe(snapshotIds[2])
  expect(await totals()).toEqual(expected.first)
  expect(await pyicebergTotals('true')).toEqual(longsAsText([expected.first]))

  await table.setCurrentSnapshot(previousSnapshotId)
  expect(await totals()).toEqual(expected.all)
  expect(await pyicebergTotals('true', FILTER)).toEqual(longsAsText([expected.all, expected.filtered]))
})
