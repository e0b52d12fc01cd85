import { getOrCreate } from '@firnlake/model/collections'
import { FirnlakeError } from '@firnlake/model/errors'
import * as arrow from 'apache-arrow'
import { byteSize, viewAs } from './column.js'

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

/** The rows in consecutive slices, each of a single row or of at most `maxBytes` in a plain layout. Nothing is copied. */
export function* slicesWithin<Kind extends arrow.DataType>(
  rows: arrow.Data<Kind>,
  maxBytes: number,
): Generator<arrow.Data<Kind>> {
  if (rows.length > 1 && byteSize(rows) + sharedBytes(rows) > maxBytes) {
    const half = rows.length >> 1
    yield* slicesWithin(rows.slice(0, half), maxBytes)
    yield* slicesWithin(rows.slice(half, rows.length - half), maxBytes)
  } else yield rows
}

/** What rows gain when their dictionaries and views become plain values: a million may share one long text. */
function sharedBytes(column: arrow.Data): number {
  const { type, length, valueOffsets: offsets, children } = column
  if (column.dictionary || isView(type)) {
    const entries = column.dictionary && entrySizes(column.dictionary)
    const sizeAt = entries ? (row: number) => entries[Number(column.values[row])] ?? 0 : valueSizer(column)
    let bytes = 0
    for (let row = 0; row < length; row++) bytes += sizeAt(row)
    return bytes
  }
  if (!mayShare(type)) return 0
  const [start, end] = [Number(offsets?.[0] ?? 0), Number(offsets?.[length] ?? 0)]
  return children.reduce(
    (sum, child) => sum + sharedBytes(offsets ? child.slice(start, end - start) : child),
    0,
  )
}

function isView(type: arrow.DataType): boolean {
  return arrow.DataType.isUtf8View(type) || arrow.DataType.isBinaryView(type)
}

function mayShare(type: arrow.DataType): boolean {
  const fields: arrow.Field[] = type.children ?? []
  return type.typeId === arrow.Type.Dictionary || isView(type) || fields.some((field) => mayShare(field.type))
}

/** Many batches share a dictionary. */
const knownEntrySizes = new WeakMap<arrow.Vector, readonly number[]>()

function entrySizes(dictionary: arrow.Vector): readonly number[] {
  return getOrCreate(knownEntrySizes, dictionary, () =>
    dictionary.data.flatMap((chunk) => {
      const sizeAt = valueSizer(chunk)
      return Array.from({ length: chunk.length }, (_, row) => sizeAt(row))
    }),
  )
}

function valueSizer(column: arrow.Data): (row: number) => number {
  if (isView(column.type)) {
    // A view is four words, of which the first is its value's length.
    const words = viewAs(Uint32Array, column.values)
    return (row) => words[4 * row] ?? 0
  }
  const offsets = column.children.length === 0 ? column.valueOffsets : undefined
  return offsets
    ? (row) => Number(offsets[row + 1]) - Number(offsets[row])
    : (row) => byteSize(column.slice(row, 1))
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
