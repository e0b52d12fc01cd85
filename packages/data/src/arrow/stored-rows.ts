import * as arrow from 'apache-arrow'

/**
 * How many of a column's first rows its buffers hold, for a column in a plain layout. Arrow checks none of
 * this, and itself lengthens a table's short columns with nulls that have no bytes under them.
 */
export function storedRows(column: arrow.Data): number {
  const { typeId, length, values, children } = column
  switch (typeId) {
    case arrow.Type.Struct:
      return children.reduce((least, child) => Math.min(least, child.length), length)
    case arrow.Type.List:
    case arrow.Type.Map:
      return rowsWithin(column.valueOffsets, length, children[0]?.length ?? 0)
    case arrow.Type.Utf8:
    case arrow.Type.Binary:
      return rowsWithin(column.valueOffsets, length, values.length)
    case arrow.Type.Bool:
      return Math.min(length, Math.max(0, 8 * values.length - column.offset))
    default:
      return values ? Math.min(length, Math.floor(values.length / column.stride)) : length
  }
}

/** How many rows have offsets that rise, and stay within `size`. */
function rowsWithin(offsets: Int32Array, length: number, size: number): number {
  const last = offsets[0]! >= 0 ? Math.min(length, offsets.length - 1) : 0
  let row = 0
  while (row < last && offsets[row]! <= offsets[row + 1]! && offsets[row + 1]! <= size) row++
  return row
}
