import { ByteCursor } from '@firnlake/model/avro/byte-cursor'
import type { FileMetrics } from '@firnlake/model/files/content-file'
import { type ColumnMetrics, LazyMetrics } from '@firnlake/model/files/lazy-metrics'
import type { PrimitiveType } from '@firnlake/model/schema/types'
import { datumFromBytes } from '@firnlake/model/values/binary-value'
import type { Datum } from '@firnlake/model/values/datum'

/** A file's metrics as its manifest holds them. Their structure has been checked, so no read of them throws. */
export class EncodedMetrics extends LazyMetrics {
  #bytes: Buffer
  /** From `#first` on, where each map starts and ends, in the order of `FileMetrics`. A start of -1 is no map. */
  #spans: Int32Array
  #first: number
  #columnsAsked = 0

  constructor(bytes: Buffer, spans: Int32Array, first: number) {
    super()
    this.#bytes = bytes
    this.#spans = spans
    this.#first = first
  }

  column(id: number, type: PrimitiveType): ColumnMetrics {
    const cursor = new ByteCursor(this.#bytes)
    if (++this.#columnsAsked > MAX_SEARCHED_COLUMNS && indexed?.metrics !== this) this.#index()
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
      const start = this.#spans[this.#first + 2 * map]!
      return start < 0 ? undefined : this.#bytes.subarray(start, this.#spans[this.#first + 2 * map + 1])
    })
  }

  /** Takes a copy of its bytes, so that it no longer keeps a whole block in memory. */
  detach(): void {
    const spans = this.#spans.subarray(this.#first, this.#first + 2 * MAPS.length)
    const used = spans.filter((at) => at >= 0)
    const start = Math.min(...used, this.#bytes.length)
    this.#bytes = Buffer.from(this.#bytes.subarray(start, Math.max(...used, 0)))
    this.#spans = spans.map((at) => (at < 0 ? at : at - start))
    this.#first = 0
    if (indexed?.metrics === this) indexed = undefined
  }

  /** Moves the cursor to a column's value in a map, if it has one. */
  #find(cursor: ByteCursor, map: number, id: number): boolean {
    if (indexed?.metrics === this) {
      cursor.at = indexed.places[map]!.get(id) ?? -1
      return cursor.at >= 0
    }
    cursor.at = this.#spans[this.#first + 2 * map]!
    if (cursor.at < 0) return false
    for (let left = cursor.runLength(); left > 0; left = left - 1 || cursor.runLength()) {
      if (cursor.number() === id) return true
      skipValue(cursor, map)
    }
    return false
  }

  #index(): void {
    const places = MAPS.map((map) => this.#map(map, (cursor) => skipValue(cursor, map)))
    indexed = { metrics: this, places }
  }

  protected decode(): FileMetrics {
    return {
      columnSizes: this.#map(SIZES, countAt),
      valueCounts: this.#map(VALUES, countAt),
      nullCounts: this.#map(NULLS, countAt),
      nanCounts: this.#map(NANS, countAt),
      lowerBounds: this.#map(LOWER, bytesAt),
      upperBounds: this.#map(UPPER, bytesAt),
    }
  }

  #map<Value>(map: number, read: (cursor: ByteCursor) => Value | undefined): Map<number, Value> {
    const values = new Map<number, Value>()
    const cursor = new ByteCursor(this.#bytes, this.#spans[this.#first + 2 * map])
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

/** Past this many columns a file's maps are indexed, since a search for each of hundreds takes quadratic time. */
const MAX_SEARCHED_COLUMNS = 16
/** Where each column's values lie, for the one file that a filter on many columns is now testing. */
let indexed: { readonly metrics: EncodedMetrics; readonly places: readonly Map<number, number>[] } | undefined

/** Moves past a value, and returns the offset at which it started. */
function skipValue(cursor: ByteCursor, map: number): number {
  const { at } = cursor
  if (map >= LOWER) cursor.skipBytes()
  else cursor.skipNumbers(1)
  return at
}

function countAt(cursor: ByteCursor): number | undefined {
  const count = cursor.number()
  return Number.isNaN(count) ? undefined : count
}

function boundAt(cursor: ByteCursor, type: PrimitiveType): Datum | undefined {
  return datumFromBytes(type, cursor.bytes, cursor.skipBytes(), cursor.at)
}

function bytesAt(cursor: ByteCursor): Uint8Array {
  return Buffer.from(cursor.bytes.subarray(cursor.skipBytes(), cursor.at))
}
