import type { PrimitiveType } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import type * as arrow from 'apache-arrow'
import { arrowType, fixedWidth } from './arrow-types.js'
import { type ColumnParts, makeBitmap, makeColumn } from './column.js'
import { requireAddressable } from './sizes.js'

/** Remembers which rows of a growing column are null. */
export class NullTracker {
  readonly #nullRows: number[] = []
  length = 0

  add(isValid: boolean): void {
    if (!isValid) this.#nullRows.push(this.length)
    this.length++
  }

  validity(): Uint8Array | undefined {
    if (this.#nullRows.length === 0) return undefined
    const bitmap = new Uint8Array((this.length + 7) >> 3).fill(0xff)
    for (const row of this.#nullRows) bitmap[row >> 3]! &= ~(1 << (row & 7))
    return bitmap
  }
}

/** Builds a primitive column. Each value is copied as it is added, so its source may be reused. */
export class DatumBuilder {
  readonly #type: PrimitiveType
  readonly #nulls = new NullTracker()
  /** The bytes of each value, or 0 if they vary. Booleans take a byte until `finish`. */
  readonly #width: number
  readonly #ends: number[] = [0]
  #bytes = Buffer.allocUnsafeSlow(256)
  #view = new DataView(this.#bytes.buffer)
  #size = 0

  constructor(type: PrimitiveType) {
    this.#type = type
    this.#width = widthOf(type)
  }

  get byteSize(): number {
    return this.#size + (this.#width ? 0 : 4 * this.#ends.length)
  }

  add(value: Datum | null): void {
    this.#nulls.add(value !== null)
    const at = this.#size
    const width = this.#width
    if (typeof value === 'string') {
      this.#reserve(value.length > 1024 ? Buffer.byteLength(value) : value.length * 3)
      this.#size += this.#bytes.write(value, at)
    } else if (value instanceof Uint8Array) {
      this.#reserve(value.length)
      this.#bytes.set(value, at)
      this.#size += value.length
    } else {
      this.#reserve(width)
      if (value === null) this.#bytes.fill(0, at, at + width)
      else this.#writeNumber(value, at)
      this.#size += width
    }
    if (width === 0) this.#ends.push(this.#size)
  }

  /** With `required`, the nulls only fill rows that a null struct hides, and are not recorded. */
  finish(required = false): arrow.Data {
    const { length } = this.#nulls
    const values = this.#bytes.subarray(0, this.#size)
    const validity = required ? undefined : this.#nulls.validity()
    let parts: ColumnParts = { values }
    if (this.#type.kind === 'unknown') parts = {}
    else if (this.#type.kind === 'boolean') parts = { values: makeBitmap(length, (row) => values[row] === 1) }
    else if (this.#width === 0) parts = { values, offsets: Int32Array.from(this.#ends) }
    return makeColumn(arrowType(this.#type), length, { ...parts, validity })
  }

  #writeNumber(value: boolean | number | bigint, at: number): void {
    const view = this.#view
    if (typeof value === 'bigint') {
      view.setBigInt64(at, value, true)
      if (this.#width === 16) view.setBigInt64(at + 8, value >> 64n, true)
    } else if (typeof value === 'boolean') view.setUint8(at, Number(value))
    else if (this.#type.kind === 'double') view.setFloat64(at, value, true)
    else if (this.#type.kind === 'float') view.setFloat32(at, value, true)
    else view.setInt32(at, value, true)
  }

  #reserve(extra: number): void {
    if (this.#size + extra <= this.#bytes.length) return
    requireAddressable(this.#size + extra)
    const doubled = Math.min(this.#bytes.length * 2, 2 ** 31 - 1)
    const grown = Buffer.allocUnsafeSlow(Math.max(this.#size + extra, doubled))
    this.#bytes.copy(grown, 0, 0, this.#size)
    this.#bytes = grown
    this.#view = new DataView(grown.buffer)
  }
}

function widthOf(type: PrimitiveType): number {
  if (type.kind === 'string' || type.kind === 'binary') return 0
  return type.kind === 'unknown' ? 1 : fixedWidth(arrowType(type))
}
