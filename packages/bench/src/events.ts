import { writeFileSync } from 'node:fs'
import * as arrow from 'apache-arrow'
import type { Totals } from './operations.js'

export const ROWS_PER_APPEND = 100

const START_MS = Date.UTC(2024, 0, 1)
const COUNTRIES = ['US', 'DE', 'FR', 'GB', 'JP', 'BR', 'IN', 'CA'] as const

/** One of 2^32 values that depends only on the row and column, so that any run makes the same rows. */
function random(id: number, column: number): number {
  let bits = Math.imul(id * 8 + column + 1, 0x9e3779b9)
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b)
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
  return (bits ^ (bits >>> 16)) >>> 0
}

const userId = (id: number): number => random(id, 0) % 100_000
const cents = (id: number): number => random(id, 1) % 100_000
const country = (id: number): string => COUNTRIES[random(id, 2) % COUNTRIES.length]!
const note = (id: number): string =>
  `order-${(random(id, 3) * 256 + (random(id, 4) % 256)).toString(16).padStart(10, '0')}`

function eventBatch(ids: readonly number[], extraCents = 0): arrow.RecordBatch {
  const { length } = ids
  const micros = BigInt64Array.from(ids, (id) => BigInt(START_MS + id * 1296) * 1000n)
  const text = (value: (id: number) => string): arrow.Data =>
    arrow.vectorFromArray(ids.map(value), new arrow.Utf8()).data[0]!
  const columns: Record<string, arrow.Data> = {
    id: arrow.makeData({ type: new arrow.Int64(), data: BigInt64Array.from(ids, (id) => BigInt(id)) }),
    ts: arrow.makeData({ type: new arrow.TimestampMicrosecond('UTC'), data: micros }),
    user_id: arrow.makeData({ type: new arrow.Int32(), data: Int32Array.from(ids, userId) }),
    amount: arrow.makeData({
      type: new arrow.Float64(),
      data: Float64Array.from(ids, (id) => (cents(id) + extraCents) / 100),
    }),
    country: text(country),
    note: text(note),
  }
  const fields = Object.entries(columns).map(([name, { type }]) => new arrow.Field(name, type, true))
  const children = Object.values(columns)
  return new arrow.RecordBatch(
    new arrow.Schema(fields),
    arrow.makeData({ type: new arrow.Struct(fields), length, children }),
  )
}

/** Writes the first rows of `events` as an Arrow file, so that every engine gets the very same input. */
export function writeEvents(file: string, batches: number, rowsEach: number): void {
  const idsOf = (batch: number): number[] =>
    Array.from({ length: rowsEach }, (_, row) => batch * rowsEach + row)
  writeBatches(
    file,
    Array.from({ length: batches }, (_, batch) => eventBatch(idsOf(batch))),
  )
}

/** Writes an upsert for the first `rows`: `count` of them spread evenly, and as many new ones, each with a cent more. */
export function writeUpsert(file: string, rows: number, count: number): void {
  const stride = Math.floor(rows / count)
  const changed = Array.from({ length: count }, (_, index) => index * stride + (random(index, 5) % stride))
  writeBatches(file, [eventBatch([...changed, ...changed.map((_, index) => rows + index)], 1)])
}

function writeBatches(file: string, batches: arrow.RecordBatch[]): void {
  writeFileSync(file, arrow.RecordBatchFileWriter.writeAll(batches).toUint8Array(true))
}

/** The totals of a table that holds each of the first rows of `events` once. */
export function expectedTotals(rows: number): Totals {
  const sum = (value: (id: number) => number): number => {
    let total = 0
    for (let id = 0; id < rows; id++) total += value(id)
    return total
  }
  return { rows, distinctIds: rows, idSum: sum((id) => id), userIdSum: sum(userId), centsSum: sum(cents) }
}
