import { getOrCreate } from '@firnlake/model/collections'
import * as arrow from 'apache-arrow'
import { type Batch, bitAt, validityOf, viewAs } from './column.js'
import { valueWidth } from './kernels.js'

// Rows are the same here if their bytes are, and a null is the same as a null. No value is ever decoded.
// A map's entries may be in any order, since neither format gives them one and engines do not keep it.

/** Says whether a row of one column is the same as a row of another. */
type RowComparison = (left: number, right: number) => boolean

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1)
  return product ^ (product >>> 15)
}

/** The values of a column without children, as words that each row has a span of. */
function wordsOf(column: arrow.Data): { words: ArrayLike<number>; startOf(row: number): number } {
  const { values, valueOffsets: offsets, offset, length } = column
  if (offsets) return { words: values, startOf: (row) => offsets[row] }
  if (column.typeId === arrow.Type.Null) return { words: [], startOf: () => 0 }
  if (column.typeId === arrow.Type.Bool) {
    return {
      words: Uint8Array.from({ length }, (_, row) => Number(bitAt(values, offset + row))),
      startOf: (row) => row,
    }
  }
  const width = valueWidth(column)
  const Word = width % 4 === 0 ? Int32Array : Uint8Array
  const perRow = width / Word.BYTES_PER_ELEMENT
  return { words: viewAs<Int32Array | Uint8Array>(Word, values), startOf: (row) => row * perRow }
}

/** A hash of each row, which is equal for rows that are the same. */
export function hashRows(column: arrow.Data): Int32Array {
  const { length, children, valueOffsets: offsets } = column
  const hashes = new Int32Array(length).fill(1)
  if (column.typeId === arrow.Type.Struct) {
    for (const inner of children.map(hashRows))
      for (let row = 0; row < length; row++) hashes[row] = mix(hashes[row]!, inner[row]!)
  } else if (length > 0) {
    const first = children[0] && offsets[0]
    const { words, startOf } = children[0]
      ? {
          words: hashRows(children[0].slice(first, offsets[length] - first)),
          startOf: (row: number) => offsets[row] - first,
        }
      : wordsOf(column)
    const isMap = column.typeId === arrow.Type.Map
    for (let row = 0, at = startOf(0); row < length; row++) {
      let hash = 1
      const end = startOf(row + 1)
      if (isMap) for (; at < end; at++) hash = (hash + words[at]!) | 0
      else for (; at < end; at++) hash = mix(hash, words[at]!)
      hashes[row] = hash
    }
  }
  const isValid = validityOf(column)
  for (let row = 0; isValid && row < length; row++) if (!isValid(row)) hashes[row] = 0
  return hashes
}

/** Compares the rows of two columns of one type. */
export function sameRows(left: arrow.Data, right: arrow.Data): RowComparison {
  const sameValues = valueComparison(left, right)
  const [isLeftValid, isRightValid] = [validityOf(left), validityOf(right)]
  if (!isLeftValid && !isRightValid) return sameValues
  return (a, b) => {
    const hasValue = isLeftValid?.(a) ?? true
    return hasValue === (isRightValid?.(b) ?? true) && (!hasValue || sameValues(a, b))
  }
}

/** How many rows, from the first, are the same in two batches. */
export function commonPrefix(left: Batch, right: Batch): number {
  return left.children.reduce(
    (limit, column, index) => {
      const other = right.children[index]!
      if (hasSameBytes(column, other, limit)) return limit
      const isSame = sameRows(column, other)
      let row = 0
      while (row < limit && isSame(row, row)) row++
      return row
    },
    Math.min(left.length, right.length),
  )
}

/** A shortcut for the first rows of flat columns, many times as fast as going row by row. False proves nothing. */
function hasSameBytes(left: arrow.Data, right: arrow.Data, length: number): boolean {
  if (left.children.length > 0 || left.typeId === arrow.Type.Bool || !left.values) return false
  const [ours, theirs] = [left, right].map((column) => {
    const { valueOffsets: offsets, values } = column
    const span = offsets ? [offsets[0], offsets[length]] : [0, length * valueWidth(column)]
    return viewAs(Uint8Array, values).subarray(...span)
  })
  if (Buffer.compare(ours!, theirs!) !== 0) return false
  const [a, b]: (Int32Array | undefined)[] = [left.valueOffsets, right.valueOffsets]
  for (let row = 1; a && b && row < length; row++) if (a[row]! - a[0]! !== b[row]! - b[0]!) return false
  const [isLeftValid, isRightValid] = [validityOf(left), validityOf(right)]
  for (let row = 0; (isLeftValid ?? isRightValid) && row < length; row++)
    if ((isLeftValid?.(row) ?? true) !== (isRightValid?.(row) ?? true)) return false
  return true
}

function valueComparison(left: arrow.Data, right: arrow.Data): RowComparison {
  const parts = left.children.map((child, index) => sameRows(child, right.children[index]!))
  if (left.typeId === arrow.Type.Struct) return (a, b) => parts.every((same) => same(a, b))
  const [ours, theirs] = [wordsOf(left), wordsOf(right)]
  const sameItem = parts[0] ?? ((a, b) => ours.words[a] === theirs.words[b])
  return (a, b) => {
    const [start, otherStart] = [ours.startOf(a), theirs.startOf(b)]
    const count = ours.startOf(a + 1) - start
    if (count !== theirs.startOf(b + 1) - otherStart) return false
    let item = 0
    while (item < count && sameItem(start + item, otherStart + item)) item++
    if (item === count || left.typeId !== arrow.Type.Map) return item === count

    const waiting = new Map<number, number[]>()
    for (const [at, hash] of hashRows(left.children[0]!.slice(start, count)).entries())
      getOrCreate(waiting, hash, () => []).push(start + at)
    return hashRows(right.children[0]!.slice(otherStart, count)).every((hash, at) => {
      const entries = waiting.get(hash) ?? []
      const twin = entries.findIndex((entry) => sameItem(entry, otherStart + at))
      return twin >= 0 && entries.splice(twin, 1)
    })
  }
}

/** The build side of a hash join. */
export class RowIndex {
  /** For each row, the first row that is the same: itself, unless it is a repeat. */
  readonly firsts: Int32Array
  readonly #rows: arrow.Data
  readonly #hashes: Int32Array
  /** Open addressing. Each slot holds a row, or -1. */
  readonly #slots: Int32Array

  constructor(rows: arrow.Data) {
    this.#rows = rows
    this.#hashes = hashRows(rows)
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(3 * rows.length + 2))).fill(-1)
    const same = sameRows(rows, rows)
    this.firsts = this.#hashes.map((hash, row) => {
      const slot = this.#slotFor(hash, row, same)
      if (this.#slots[slot]! < 0) this.#slots[slot] = row
      return this.#slots[slot]!
    })
  }

  /** For each of the rows, the first indexed row that is the same, or -1. */
  find(rows: arrow.Data): Int32Array {
    const same = sameRows(this.#rows, rows)
    const found = hashRows(rows)
    for (let row = 0; row < found.length; row++)
      found[row] = this.#slots[this.#slotFor(found[row]!, row, same)]!
    return found
  }

  #slotFor(hash: number, row: number, same: RowComparison): number {
    const last = this.#slots.length - 1
    for (let slot = mix(hash, 0) & last; ; slot = (slot + 1) & last) {
      const held = this.#slots[slot]!
      if (held < 0 || (this.#hashes[held] === hash && same(held, row))) return slot
    }
  }
}
