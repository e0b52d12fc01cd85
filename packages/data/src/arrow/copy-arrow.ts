import type * as arrow from 'apache-arrow'

type ArrowInput = arrow.Table | arrow.RecordBatch

/** `Buffer`'s own `slice` shares its memory. */
const slice: (start?: number, end?: number) => unknown = Uint8Array.prototype.slice

/** A user's Arrow data in memory of its own, whatever its types. Dictionaries and the buffers behind views stay shared. */
export function copyArrow(source: ArrowInput): ArrowInput {
  // The data may come from another copy of the library, whose parts ours would not accept.
  const Kind = source.constructor as new (schema: arrow.Schema, rows: unknown) => ArrowInput
  return new Kind(
    source.schema,
    'batches' in source ? source.batches.map(copyArrow) : copyColumn(source.data),
  )
}

function copyColumn(column: arrow.Data): arrow.Data {
  const { type, offset, length, nullCount, valueOffsets: offsets, typeIds } = column
  if (length === 0 || typeIds) return column
  // A slice of a column of text or lists still holds the items of the whole column.
  const [first, start, end] = offsets ? [offsets[0], Number(offsets[0]), Number(offsets[length])] : []
  const buffers = [
    offsets?.subarray(0, length + 1).map((each: number) => each - first),
    column.values && slice.call(column.values, start, end),
    column.nullBitmap && slice.call(column.nullBitmap),
  ]
  const children = column.children.map((child) =>
    copyColumn(offsets ? child.slice(start!, end! - start!) : child),
  )
  return column.clone(type, offset, length, nullCount, buffers as never, children)
}
