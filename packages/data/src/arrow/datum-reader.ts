import { constants } from 'node:buffer'
import { asBuffer } from '@firnlake/model/bytes'
import { FirnlakeError } from '@firnlake/model/errors'
import type { DatumReader } from '@firnlake/model/expression/scalar'
import { type Field, isPrimitive, type PrimitiveType } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import type * as arrow from 'apache-arrow'
import { bitAt, findColumnView, viewAs } from './column.js'

/** Reads the non-null rows of a column in its `arrowType`. Bytes come as views of the column's memory. */
export function datumReader(type: PrimitiveType, column: arrow.Data): (row: number) => Datum {
  const { values, valueOffsets: offsets, offset, stride } = column
  switch (type.kind) {
    case 'boolean':
      return (row) => bitAt(values, offset + row)
    case 'decimal':
      return decimalReader(column)
    case 'string': {
      const bytes = asBuffer(values)
      return (row) => {
        const start: number = offsets[row]
        const end: number = offsets[row + 1]
        if (end - start <= constants.MAX_STRING_LENGTH) return bytes.toString(undefined, start, end)
        throw new FirnlakeError(
          'VALUE_OUT_OF_RANGE',
          `A text of ${end - start} bytes is past the limit of a JavaScript string, which is 512 MiB. Read it with toArrow().`,
        )
      }
    }
    case 'binary':
      return (row) => values.subarray(offsets[row], offsets[row + 1])
    case 'uuid':
    case 'fixed':
      return (row) => values.subarray(row * stride, (row + 1) * stride)
    default:
      return (row) => values[row]
  }
}

/** Reads the unscaled values of an Arrow decimal column of any width. */
export function decimalReader({ values, stride: words }: arrow.Data): (row: number) => bigint {
  const [signed, unsigned] = [viewAs(Int32Array, values), viewAs(Uint32Array, values)]
  return (row) => {
    const first = row * words
    let top = first + words - 1
    // Most values are small, and their upper words only repeat the sign.
    while (top > first && signed[top] === signed[top - 1]! >> 31) top--
    let value = BigInt(signed[top]!)
    while (top > first) value = (value << 32n) | BigInt(unsigned[--top]!)
    return value
  }
}

/** Reads a field of a batch, nulls included. A nested value reads as `true`, which says only that it is there. */
export function fieldReader(batch: arrow.Data, fields: readonly Field[], { id, type }: Field): DatumReader {
  const { column, isValid } = findColumnView(batch, fields, id)!
  const read = isPrimitive(type) ? datumReader(type, column) : () => true
  return isValid ? (row) => (isValid(row) ? read(row) : null) : read
}
