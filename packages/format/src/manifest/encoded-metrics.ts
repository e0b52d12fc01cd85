import { Cursor } from '../avro/cursor.js'
import type { PrimitiveType } from '../schema/types.js'
import { datumFromBytes } from '../values/binary-value.js'
import type { Datum } from '../values/datum.js'
import type { FileMetrics } from './model.js'

/** What a file's metrics say of one column. What is missing is unknown. */
export interface ColumnMetrics {
  readonly values: number | undefined
  readonly nulls: number | undefined
  readonly nans: number | undefined
  /** Whether a lower bound is recorded, even one that is no value of the type. */
  readonly isBounded: boolean
  readonly lower: Datum | undefined
  readonly upper: Datum | undefined
}

/** A file's metrics as its manifest holds them. Their structure has been checked, so no read of them throws. */
export class EncodedMetrics implements FileMetrics {
  #bytes: Buffer
  /** Where each map starts and ends, in the order of `FileMetrics`. A start of -1 is no map. */
  #spans: readonly number[]
  #decoded: FileMetrics | undefined

  constructor(bytes: Buffer, spans: readonly number[]) {
    this.#bytes = bytes
    this.#spans = spans
  }

  get columnSizes(): FileMetrics['columnSizes'] {
    return this.#maps().columnSizes
  }

  get valueCounts(): FileMetrics['valueCounts'] {
    return this.#maps().valueCounts
  }

  get nullCounts(): FileMetrics['nullCounts'] {
    return this.#maps().nullCounts
  }

  get nanCounts(): FileMetrics['nanCounts'] {
    return this.#maps().nanCounts
  }

  get lowerBounds(): FileMetrics['lowerBounds'] {
    return this.#maps().lowerBounds
  }

  get upperBounds(): FileMetrics['upperBounds'] {
    return this.#maps().upperBounds
  }

  /** Reads one column's, and builds no map. */
  column(id: number, type: PrimitiveType): ColumnMetrics {
    const cursor = new Cursor(this.#bytes)
    const isBounded = this.#find(cursor, LOWER, id)
    return {
      isBounded,
      lower: isBounded ? boundAt(cursor, type) : undefined,
      upper: this.#find(cursor, UPPER, id) ? boundAt(cursor, type) : undefined,
      values: this.#find(cursor, VALUES, id) ? countAt(cursor) : undefined,
      nulls: this.#find(cursor, NULLS, id) ? countAt(cursor) : undefined,
      nans: this.#find(cursor, NANS, id) ? countAt(cursor) : undefined,
    }
  }

  /** Each map's Avro encoding, which another manifest can take as it is. */
  encodings(): (Buffer | undefined)[] {
    return MAPS.map((map) => {
      const start = this.#spans[2 * map]!
      return start < 0 ? undefined : this.#bytes.subarray(start, this.#spans[2 * map + 1])
    })
  }

  /** Takes a copy of its bytes, so that it no longer keeps a whole block in memory. */
  detach(): void {
    const used = this.#spans.filter((at) => at >= 0)
    const start = Math.min(...used, this.#bytes.length)
    this.#bytes = Buffer.from(this.#bytes.subarray(start, Math.max(...used, 0)))
    this.#spans = this.#spans.map((at) => (at < 0 ? at : at - start))
  }

  /** Moves the cursor to a column's value in a map, if it has one. */
  #find(cursor: Cursor, map: number, id: number): boolean {
    cursor.at = this.#spans[2 * map]!
    if (cursor.at < 0) return false
    for (let left = cursor.runLength(); left > 0; left = left - 1 || cursor.runLength()) {
      if (cursor.number() === id) return true
      if (map >= LOWER) cursor.skipBytes()
      else cursor.skipNumbers(1)
    }
    return false
  }

  #maps(): FileMetrics {
    this.#decoded ??= {
      columnSizes: this.#map(SIZES, countAt),
      valueCounts: this.#map(VALUES, countAt),
      nullCounts: this.#map(NULLS, countAt),
      nanCounts: this.#map(NANS, countAt),
      lowerBounds: this.#map(LOWER, bytesAt),
      upperBounds: this.#map(UPPER, bytesAt),
    }
    return this.#decoded
  }

  #map<Value>(map: number, read: (cursor: Cursor) => Value | undefined): Map<number, Value> {
    const values = new Map<number, Value>()
    const cursor = new Cursor(this.#bytes, this.#spans[2 * map])
    if (cursor.at < 0) return values
    for (let left = cursor.runLength(); left > 0; left = left - 1 || cursor.runLength()) {
      const [id, value] = [cursor.number(), read(cursor)]
      if (value !== undefined) values.set(id, value)
    }
    return values
  }
}

const MAPS = [0, 1, 2, 3, 4, 5] as const
const [SIZES, VALUES, NULLS, NANS, LOWER, UPPER] = MAPS

function countAt(cursor: Cursor): number | undefined {
  const count = cursor.number()
  return Number.isNaN(count) ? undefined : count
}

function boundAt(cursor: Cursor, type: PrimitiveType): Datum | undefined {
  return datumFromBytes(type, cursor.bytes, cursor.skipBytes(), cursor.at)
}

function bytesAt(cursor: Cursor): Uint8Array {
  return Buffer.from(cursor.bytes.subarray(cursor.skipBytes(), cursor.at))
}

/** One column's part of a file's metrics, with its bounds as values of the type. */
export function columnMetrics(metrics: FileMetrics, id: number, type: PrimitiveType): ColumnMetrics {
  if (metrics instanceof EncodedMetrics) return metrics.column(id, type)
  const [lower, upper] = [metrics.lowerBounds.get(id), metrics.upperBounds.get(id)]
  return {
    isBounded: lower !== undefined,
    lower: lower && datumFromBytes(type, lower),
    upper: upper && datumFromBytes(type, upper),
    values: metrics.valueCounts.get(id),
    nulls: metrics.nullCounts.get(id),
    nans: metrics.nanCounts.get(id),
  }
}
