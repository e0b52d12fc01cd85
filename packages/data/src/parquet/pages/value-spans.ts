import type * as arrow from 'apache-arrow'
import { viewAs } from '../../arrow/column.js'
import { valueWidth } from '../../arrow/kernels.js'

/** A column's values as spans of bytes, whatever their type, so that one loop can hash or compare them all. */
export class ValueSpans {
  readonly length: number
  readonly #bytes: Uint8Array
  readonly #view: DataView
  readonly #offsets: Int32Array

  /** Of the first `length` rows of a column that is neither nested nor boolean. */
  constructor(column: arrow.Data, length: number = column.length) {
    this.length = length
    this.#bytes = viewAs(Uint8Array, column.values)
    this.#view = new DataView(this.#bytes.buffer, this.#bytes.byteOffset, this.#bytes.length)
    this.#offsets = column.valueOffsets ?? evenOffsets(length, valueWidth(column))
  }

  at(row: number): Uint8Array {
    return this.#bytes.subarray(this.#offsets[row], this.#offsets[row + 1])
  }

  size(row: number): number {
    return this.#offsets[row + 1]! - this.#offsets[row]!
  }

  /** Its high bits depend on all of the bytes. */
  hash(row: number): number {
    const end = this.#offsets[row + 1]!
    let hash = 1
    let at = this.#offsets[row]!
    for (; at + 4 <= end; at += 4)
      hash = Math.imul((hash ^ (hash >>> 15)) + this.#view.getInt32(at, true), 0x9e3779b1)
    for (; at < end; at++) hash = Math.imul((hash ^ (hash >>> 15)) + this.#bytes[at]!, 0x9e3779b1)
    return hash
  }

  /** Orders two rows by their unsigned bytes. */
  compare(a: number, b: number): number {
    const view = this.#view
    const aStart = this.#offsets[a]!
    const bStart = this.#offsets[b]!
    const aSize = this.#offsets[a + 1]! - aStart
    const bSize = this.#offsets[b + 1]! - bStart
    const shared = Math.min(aSize, bSize)
    let at = 0
    while (at + 4 <= shared && view.getInt32(aStart + at, true) === view.getInt32(bStart + at, true)) at += 4
    for (; at < shared; at++) {
      const difference = view.getUint8(aStart + at) - view.getUint8(bStart + at)
      if (difference !== 0) return difference
    }
    return aSize - bSize
  }
}

function evenOffsets(length: number, width: number): Int32Array {
  const offsets = new Int32Array(length + 1)
  for (let row = 0; row <= length; row++) offsets[row] = row * width
  return offsets
}
