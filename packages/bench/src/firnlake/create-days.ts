import { type ContentFile, datumToBytes, type PrimitiveType } from '@firnlake/format'
import { openCatalog } from 'firnlake'
import { ROWS_PER_APPEND } from '../events.js'
import type { Request } from '../operations.js'
import { commitEntries } from './append-entries.js'
import { SCHEMA, TABLE_NAME } from './events-table.js'

const DAY_MICROS = 86_400_000_000
const FIRST_DAY = Date.UTC(2024, 0, 1) / 86_400_000
const AMOUNT_FIELD = 4
const TYPES = Object.values(SCHEMA).map((kind): PrimitiveType => ({ kind }))

/** The entry of a file of `events`, with all the statistics that a writer would record. */
function entry(folder: string, index: number, filesEach: number): ContentFile {
  const day = FIRST_DAY + Math.floor(index / filesEach)
  const micros = (part: number): bigint =>
    BigInt(day * DAY_MICROS + Math.floor((((index % filesEach) + part) * DAY_MICROS) / filesEach))
  const [id, name] = [BigInt(index * ROWS_PER_APPEND), crypto.randomUUID()]
  const noise = Number.parseInt(name.slice(0, 8), 16) % 1000
  const lower = [id, micros(0), noise, noise / 100, 'BR', `order-0${name.slice(-9)}`]
  const lastId = id + BigInt(ROWS_PER_APPEND - 1)
  const upper = [
    lastId,
    micros(1) - 1n,
    99_000 + noise,
    990 + noise / 100,
    'US',
    `order-f${name.slice(-12, -3)}`,
  ]
  const byColumn = <Value>(value: (column: number) => Value): Map<number, Value> =>
    new Map(TYPES.map((_, column) => [column + 1, value(column)]))
  return {
    content: 'data',
    path: `${folder}/ts_day=${new Date(day * 86_400_000).toISOString().slice(0, 10)}/${name}.parquet`,
    format: 'parquet',
    specId: 0,
    partition: [day],
    recordCount: ROWS_PER_APPEND,
    sizeInBytes: 4096 + noise,
    splitOffsets: [4],
    metrics: {
      columnSizes: byColumn((column) => 300 + ((noise * (column + 1)) % 500)),
      valueCounts: byColumn(() => ROWS_PER_APPEND),
      nullCounts: byColumn(() => 0),
      nanCounts: new Map([[AMOUNT_FIELD, 0]]),
      lowerBounds: byColumn((column) => datumToBytes(TYPES[column]!, lower[column]!)),
      upperBounds: byColumn((column) => datumToBytes(TYPES[column]!, upper[column]!)),
    },
  }
}

/** Creates `events`, partitioned by day, with one manifest of absent files for each day. */
export async function createDays({ folder, days, filesEach }: Request<'createDays'>): Promise<void> {
  const catalog = await openCatalog(folder, { durable: false })
  const properties = { 'commit.manifest-merge.enabled': 'false' }
  await catalog.createTable(TABLE_NAME, { schema: SCHEMA, partitionBy: ['day(ts)'], properties })
  await catalog.close()
  await commitEntries({ folder, commits: days, filesEach }, (data, index) => entry(data, index, filesEach))
}
