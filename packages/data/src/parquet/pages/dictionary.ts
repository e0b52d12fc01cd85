import * as arrow from 'apache-arrow'
import { take } from '../../arrow/kernels.js'
import { ValueSpans } from './value-spans.js'

/** Below this a dictionary page costs more bytes and time than it saves. */
export const MIN_DICTIONARY_ROWS = 256
/** With more values, the indices are no smaller than what compression makes of the values themselves. */
const MAX_ENTRIES = 32_768
const MAX_BYTES = 2 ** 20
const MIN_USES = 4
/** A sample of 2,048 rows drawn from `MAX_ENTRIES` values has about 64 repeats. With under half of that, we give up early. */
const [SAMPLE_ROWS, MIN_SAMPLE_REPEATS] = [2048, 32]
/** Values that crowd one place of the table would make the search quadratic. */
const MAX_PROBES = 128

/** A column as its distinct values, and for each row the position of its value among them. */
export interface Dictionary {
  readonly entries: arrow.Data
  readonly indices: Int32Array
}

/** The dictionary of a column without nulls, or `undefined` as soon as it is clear that a dictionary would not pay. */
export function findDictionary(values: arrow.Data): Dictionary | undefined {
  const { length } = values
  if (length < MIN_DICTIONARY_ROWS || values.typeId === arrow.Type.Bool) return undefined
  const isLong = length > MIN_USES * SAMPLE_ROWS
  if (isLong && !distinctRows(new ValueSpans(values, SAMPLE_ROWS), SAMPLE_ROWS - MIN_SAMPLE_REPEATS))
    return undefined
  const found = distinctRows(new ValueSpans(values), Math.min(MAX_ENTRIES, Math.floor(length / MIN_USES)))
  return found && { entries: take(values, found.firstRows), indices: found.indices }
}

/** The first row with each value, unless there are more than `capacity`. */
function distinctRows(
  spans: ValueSpans,
  capacity: number,
): { firstRows: Int32Array; indices: Int32Array } | undefined {
  const shift = Math.clz32(capacity) - 2
  // Open addressing. A slot holds an entry's position, or -1.
  const slots = new Int32Array(2 ** (32 - shift)).fill(-1)
  const firstRows = new Int32Array(capacity)
  const indices = new Int32Array(spans.length)
  let count = 0
  let bytes = 0
  for (let row = 0; row < spans.length; row++) {
    let slot = spans.hash(row) >>> shift
    for (let probes = 0; slots[slot]! >= 0 && spans.compare(row, firstRows[slots[slot]!]!) !== 0; probes++) {
      if (probes > MAX_PROBES) return undefined
      slot = (slot + 1) & (slots.length - 1)
    }
    if (slots[slot]! < 0) {
      bytes += spans.size(row)
      if (count === capacity || bytes > MAX_BYTES) return undefined
      firstRows[count] = row
      slots[slot] = count++
    }
    indices[row] = slots[slot]!
  }
  return { firstRows: firstRows.subarray(0, count), indices }
}
