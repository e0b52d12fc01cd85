import { FirnlakeError } from '@firnlake/format'
import * as arrow from 'apache-arrow'
import { byteSize } from './column.js'

/** About the most that one step of a job copies. A number of rows is no bound: 65,536 of 32 KiB make 2 GiB. */
export const STEP_BYTES = 64 * 1024 * 1024

/** Refuses a column that Arrow's 32-bit offsets cannot address, since they would wrap around silently. */
export function requireAddressable(size: number): void {
  if (size < 2 ** 31) return
  throw new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    'A column would hold more than 2 GiB in one piece, which is the limit. Use smaller values, or fewer rows in each call.',
  )
}

/** The rows in consecutive slices, each of a single row or of at most `maxBytes`. Nothing is copied. */
export function* slicesWithin<Kind extends arrow.DataType>(
  rows: arrow.Data<Kind>,
  maxBytes: number,
): Generator<arrow.Data<Kind>> {
  if (rows.length > 1 && byteSize(rows) > maxBytes) {
    const half = rows.length >> 1
    yield* slicesWithin(rows.slice(0, half), maxBytes)
    yield* slicesWithin(rows.slice(half, rows.length - half), maxBytes)
  } else yield rows
}

/**
 * Cuts a list of items into steps of `STEP_BYTES`, or of one item that is larger. An empty list is one step.
 * A step's items are weighed only when it is asked for, so `bytesOf` can learn from the steps before.
 */
export function* stepsOver(
  length: number,
  bytesOf: (index: number) => number,
): Generator<readonly [start: number, end: number]> {
  let start = 0
  let bytes = 0
  for (let index = 0; index < length; index++) {
    bytes += bytesOf(index)
    if (bytes <= STEP_BYTES || index === start) continue
    yield [start, index]
    start = index
    bytes = bytesOf(index)
  }
  yield [start, length]
}

/** Returns the function that gives about the bytes of a column's rows from `start` up to `end`. */
export function spanSizer(column: arrow.Data): (start: number, end: number) => number {
  const inner = column.children.map(spanSizer)
  const offsets: Int32Array | undefined = column.valueOffsets
  if (offsets) {
    const [ofItems = (start: number, end: number): number => end - start] = inner
    return (start, end) => 4 * (end - start) + (end > start ? ofItems(offsets[start]!, offsets[end]!) : 0)
  }
  if (column.typeId === arrow.Type.Struct)
    return (start, end) => inner.reduce((sum, sizeOf) => sum + sizeOf(start, end), 0)
  const width = column.stride * (column.values?.BYTES_PER_ELEMENT ?? 0)
  return (start, end) => width * (end - start)
}
