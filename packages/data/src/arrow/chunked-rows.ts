import { firstIndexWhere, groupBy } from '@firnlake/model/collections'
import type { Batch } from './column.js'
import { concat, take } from './kernels.js'
import { spanSizer } from './sizes.js'

/** Batches of one schema, at least one, whose rows are numbered from end to end. One batch could hold only 2 GiB of a column. */
export class ChunkedRows {
  readonly length: number
  /** Each batch, and the number of its first row. */
  readonly chunks: readonly { readonly batch: Batch; readonly start: number }[]
  readonly #sizers: readonly ((start: number, end: number) => number)[]

  constructor(batches: readonly Batch[]) {
    let length = 0
    this.chunks = batches.map((batch) => {
      length += batch.length
      return { batch, start: length - batch.length }
    })
    this.length = length
    this.#sizers = batches.map(spanSizer)
  }

  /** About the bytes of a row, or 0 for row -1. */
  bytesOf(row: number): number {
    if (row < 0) return 0
    const chunk = this.#chunkOf(row)
    const at = row - this.chunks[chunk]!.start
    return this.#sizers[chunk]!(at, at + 1)
  }

  /** A copy of these rows, in this order. Row -1 gives nulls. */
  take(rows: Int32Array): Batch {
    if (this.chunks.length === 1 || rows.length === 0) return take(this.chunks[0]!.batch, rows)
    const placesByChunk = groupBy(rows.keys(), (place) => this.#chunkOf(rows[place]!))
    const order = new Int32Array(rows.length)
    let count = 0
    const parts = Array.from(placesByChunk, ([chunk, places]) => {
      const { batch, start } = this.chunks[chunk]!
      for (const place of places) order[place] = count++
      return take(
        batch,
        Int32Array.from(places, (place) => rows[place]! - start),
      )
    })
    const gathered = parts.length > 1 ? concat(parts) : parts[0]!
    return order.every((from, place) => from === place) ? gathered : take(gathered, order)
  }

  /** Row -1 counts as the first chunk's. */
  #chunkOf(row: number): number {
    const { chunks } = this
    return firstIndexWhere(chunks.length - 1, (index) => chunks[index + 1]!.start > row)
  }
}
