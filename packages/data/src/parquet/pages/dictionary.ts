import * as arrow from 'apache-arrow'
import { viewAs } from '../../arrow/column.js'
import { take, valueWidth } from '../../arrow/kernels.js'

// Below this a dictionary page costs more bytes and time than it saves.
const MIN_ROWS = 256
/** With more values, the indices are no smaller than what compression makes of the values themselves. */
const MAX_ENTRIES = 32_768
const MAX_BYTES = 2 ** 20
const MIN_USES = 4
/** Values that crowd one place of the table would make the search quadratic. */
const MAX_PROBES = 128

/** A column as its distinct values, and for each row the position of its value among them. */
export interface Dictionary {
  readonly entries: arrow.Data
  readonly indices: Int32Array
}

/** The dictionary of a column without nulls, if one pays. The search ends as soon as it is clear that none does. */
export function findDictionary(values: arrow.Data): Dictionary | undefined {
  const { length } = values
  if (length < MIN_ROWS || values.typeId === arrow.Type.Bool) return undefined
  const bytes = viewAs(Uint8Array, values.values)
  const offsets: Int32Array | undefined = values.valueOffsets
  const width = offsets ? 0 : valueWidth(values)

  const capacity = Math.min(MAX_ENTRIES, Math.floor(length / MIN_USES))
  const slotBits = 34 - Math.clz32(capacity)
  // A slot holds an entry's position, plus one.
  const slots = new Int32Array(2 ** slotBits)
  const firstRows = new Int32Array(capacity)
  const indices = new Int32Array(length)
  let entryCount = 0
  let entryBytes = 0

  for (let row = 0; row < length; row++) {
    const start = offsets ? offsets[row]! : row * width
    const size = offsets ? offsets[row + 1]! - start : width
    let slot = hashBytes(bytes, start, size) >>> (32 - slotBits)
    for (let probes = 0; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const other = firstRows[slots[slot]! - 1]!
      const otherStart = offsets ? offsets[other]! : other * width
      const isSameSize = !offsets || offsets[other + 1]! - otherStart === size
      if (isSameSize && areEqual(bytes, start, otherStart, size)) break
      if (++probes > MAX_PROBES) return undefined
    }
    if (slots[slot] === 0) {
      entryBytes += size
      if (entryCount === capacity || entryBytes > MAX_BYTES) return undefined
      firstRows[entryCount] = row
      slots[slot] = ++entryCount
    }
    indices[row] = slots[slot]! - 1
  }
  return { entries: take(values, firstRows.subarray(0, entryCount)), indices }
}

/** FNV-1a, then multiplied once more so that its high bits depend on all of the bytes. */
function hashBytes(bytes: Uint8Array, start: number, size: number): number {
  let hash = 0x811c9dc5 | 0
  for (let at = start; at < start + size; at++) hash = Math.imul(hash ^ bytes[at]!, 0x01000193)
  return Math.imul(hash ^ (hash >>> 15), 0x9e3779b1)
}

function areEqual(bytes: Uint8Array, a: number, b: number, size: number): boolean {
  for (let at = 0; at < size; at++) if (bytes[a + at] !== bytes[b + at]) return false
  return true
}
