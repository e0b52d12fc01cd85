import { floorDivide } from '@firnlake/model/values/decimal'
import * as arrow from 'apache-arrow'
import { UUID_EXTENSION } from '../arrow/arrow-types.js'
import { Converted, Physical, type SchemaElement } from './metadata/footer.js'

// Where the library would read a leaf wrongly, it gets a stand-in type, and the right one is restored after.

const INT96_BYTES = 12
const JULIAN_DAY_OF_EPOCH = 2_440_588
const NANOS_PER_DAY = 86_400_000_000_000n

/** The element as parquet-wasm is to see it. The library would overflow on INT96 times outside 1677 to 2262. */
export function standIn(element: SchemaElement): SchemaElement {
  const { logicalType } = element
  if (element.type === Physical.int96) return { ...element, type: Physical.fixed, typeLength: INT96_BYTES }
  if (logicalType?.enum) return { ...element, convertedType: Converted.utf8, logicalType: undefined }
  return logicalType && Object.keys(logicalType).length === 0
    ? { ...element, logicalType: undefined }
    : element
}

/** Turns INT96 leaves into timestamps and marks UUID leaves. `leaves` are the elements of the struct's leaves. */
export function restoreLeafTypes(
  struct: arrow.Data<arrow.Struct>,
  leaves: readonly SchemaElement[],
  inNanoseconds?: ReadonlySet<SchemaElement>,
): arrow.Data<arrow.Struct> {
  if (!leaves.some(({ type, logicalType }) => type === Physical.int96 || logicalType?.uuid)) return struct
  let nextLeaf = 0

  const restore = (field: arrow.Field, column: arrow.Data): [arrow.Field, arrow.Data] => {
    const inner: arrow.Field[] = column.type.children ?? []
    if (inner.length === 0) {
      const leaf = leaves[nextLeaf++]!
      const { type, logicalType } = leaf
      if (logicalType?.uuid)
        return [field.clone({ metadata: new Map([...field.metadata, UUID_EXTENSION]) }), column]
      if (type !== Physical.int96) return [field, column]
      const timestamps = fromInt96(column, inNanoseconds?.has(leaf) ?? false)
      return [field.clone({ type: timestamps.type }), timestamps]
    }
    // In a table without rows, Arrow leaves out the data of nested fields.
    const parts = inner.map((child, index) =>
      restore(child, column.children[index] ?? arrow.makeData({ type: child.type })),
    )
    const fields = parts.map(([part]) => part)
    let type: arrow.DataType = new arrow.Struct(fields)
    if (column.typeId === arrow.Type.List) type = new arrow.List(fields[0]!)
    if (column.typeId === arrow.Type.Map) type = new arrow.Map_(fields[0] as never)
    const children = parts.map(([, part]) => part)
    return [
      field.clone({ type }),
      column.clone(type, column.offset, column.length, column.nullCount, undefined, children),
    ]
  }
  return restore(new arrow.Field('table', struct.type), struct)[1] as arrow.Data<arrow.Struct>
}

/** An INT96 is the nanoseconds into a day, and then that day's Julian number. */
function fromInt96(column: arrow.Data, keepNanos: boolean): arrow.Data {
  const bytes: Uint8Array = column.values
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  const values = BigInt64Array.from({ length: column.length }, (_, row) => {
    const days = view.getInt32(row * INT96_BYTES + 8, true) - JULIAN_DAY_OF_EPOCH
    const nanos = BigInt(days) * NANOS_PER_DAY + view.getBigInt64(row * INT96_BYTES, true)
    return keepNanos ? nanos : floorDivide(nanos, 1000n)
  })
  const type = keepNanos ? new arrow.TimestampNanosecond('UTC') : new arrow.TimestampMicrosecond('UTC')
  return new arrow.Data(type, column.offset, column.length, column.nullCount, [
    undefined,
    values,
    column.nullBitmap,
  ] as never)
}
