import * as arrow from 'apache-arrow'
import { makeColumn, viewAs } from '../../arrow/column.js'
import { valueWidth } from '../../arrow/kernels.js'
import { Converted, Physical, Repetition, type SchemaElement } from '../metadata/footer.js'

// Only decimals have other bytes in Parquet than in Arrow: they are narrowed to fit, and big-endian if fixed.
// https://github.com/apache/parquet-format/blob/master/LogicalTypes.md#decimal

const DECIMAL_BYTES = 16

/** DuckDB, which writes the result of every query, gives these types only their older annotation. */
const OLDER_ANNOTATIONS = new Map<number | undefined, SchemaElement['logicalType']>([
  [Converted.utf8, { string: {} }],
  [Converted.date, { date: {} }],
  [Converted.int32, { integer: { bitWidth: 32, signed: true } }],
  [Converted.int64, { integer: { bitWidth: 64, signed: true } }],
])

/** The Arrow type of a column that is not nested. `undefined` for the rarer annotations, which the library reads. */
export function flatType(element: SchemaElement): arrow.DataType | undefined {
  const { type, typeLength = 0, logicalType, convertedType, repetition, childCount } = element
  if (childCount || (repetition !== Repetition.optional && repetition !== Repetition.required))
    return undefined
  const is = (physical: number, found: arrow.DataType): arrow.DataType | undefined =>
    type === physical ? found : undefined
  const { string, date, time, timestamp, decimal, integer, uuid } =
    logicalType ?? OLDER_ANNOTATIONS.get(convertedType) ?? {}

  if (string) return is(Physical.bytes, new arrow.Utf8())
  if (date) return is(Physical.int32, new arrow.DateDay())
  if (time?.unit?.micros) return is(Physical.int64, new arrow.TimeMicrosecond())
  if (timestamp?.unit?.micros || timestamp?.unit?.nanos) {
    const unit = timestamp.unit.micros ? arrow.TimeUnit.MICROSECOND : arrow.TimeUnit.NANOSECOND
    return is(Physical.int64, new arrow.Timestamp(unit, timestamp.adjustedToUtc ? 'UTC' : null))
  }
  if (decimal) {
    const { scale, precision } = decimal
    const fits = type === Physical.fixed ? typeLength > 0 && typeLength <= DECIMAL_BYTES : isInteger(element)
    return fits && scale >= 0 && precision >= Math.max(1, scale) && precision <= 38
      ? new arrow.Decimal(scale, precision, 128)
      : undefined
  }
  if (uuid) return typeLength === 16 ? is(Physical.fixed, storedType(element)!) : undefined
  if (integer?.signed && integer.bitWidth >= 32)
    return is(integer.bitWidth === 32 ? Physical.int32 : Physical.int64, storedType(element)!)
  return logicalType || convertedType !== undefined ? undefined : storedType(element)
}

/** The Arrow type whose bytes are those of a column's physical type. */
export function storedType({ type, typeLength = 0 }: SchemaElement): arrow.DataType | undefined {
  switch (type) {
    case Physical.boolean:
      return new arrow.Bool()
    case Physical.int32:
      return new arrow.Int32()
    case Physical.int64:
      return new arrow.Int64()
    case Physical.float:
      return new arrow.Float32()
    case Physical.double:
      return new arrow.Float64()
    case Physical.bytes:
      return new arrow.Binary()
    default:
      return type === Physical.fixed && typeLength > 0 ? new arrow.FixedSizeBinary(typeLength) : undefined
  }
}

function isInteger({ type }: SchemaElement): boolean {
  return type === Physical.int32 || type === Physical.int64
}

/** Decimals without nulls, as the element stores them. */
export function narrowDecimals({ values, length }: arrow.Data, element: SchemaElement): arrow.Data {
  const type = storedType(element)!
  const width = element.typeLength ?? type.ArrayType.BYTES_PER_ELEMENT
  const [wide, narrow] = [viewAs(Uint8Array, values), new Uint8Array(length * width)]
  for (let byte = 0; byte < width; byte++) {
    const place = isInteger(element) ? byte : width - 1 - byte
    for (let row = 0; row < length; row++) narrow[row * width + place] = wide[row * DECIMAL_BYTES + byte]!
  }
  return makeColumn(type, length, { values: narrow })
}

/** The reverse of `narrowDecimals`. */
export function widenDecimals(stored: arrow.Data, element: SchemaElement, type: arrow.DataType): arrow.Data {
  const { length } = stored
  const width = valueWidth(stored)
  const [narrow, wide] = [viewAs(Int8Array, stored.values), new Int8Array(length * DECIMAL_BYTES)]
  for (let byte = 0; byte < DECIMAL_BYTES; byte++) {
    const kept = Math.min(byte, width - 1)
    const place = isInteger(element) ? kept : width - 1 - kept
    // Past the stored bytes, each one repeats the sign.
    const shift = byte < width ? 0 : 7
    for (let row = 0; row < length; row++)
      wide[row * DECIMAL_BYTES + byte] = narrow[row * width + place]! >> shift
  }
  return makeColumn(type, length, { values: wide })
}
