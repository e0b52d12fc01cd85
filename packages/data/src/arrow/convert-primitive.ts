import { isAscii, isUtf8 } from 'node:buffer'
import { FirnlakeError } from '@firnlake/model/errors'
import { isFloating, type PrimitiveType, secondDigits, typeName } from '@firnlake/model/schema/types'
import { datumCoercer, toUnits, wholeNumberFitter } from '@firnlake/model/values/coerce'
import { type Datum, rangeOf } from '@firnlake/model/values/datum'
import { type Exact, formatDecimal } from '@firnlake/model/values/decimal'
import { formatTimestamp } from '@firnlake/model/values/temporal'
import * as arrow from 'apache-arrow'
import { arrowType } from './arrow-types.js'
import { type RowTest, viewAs } from './column.js'
import { DatumBuilder } from './datum-builder.js'
import { datumReader, decimalReader } from './datum-reader.js'

const { DataType } = arrow
const SECONDS_PER_DAY = 86_400n

/**
 * A column in the type's own Arrow type, without copying if it has the right bytes already. Values that
 * would not survive are passed to `reject`. Only the rows that `isLive` are looked at.
 */
export function convertPrimitive(
  type: PrimitiveType,
  source: arrow.Data,
  isLive: RowTest | undefined,
  reject: (row: number, error: unknown) => never,
): arrow.Data {
  const target = arrowType(type)
  if (hasSameBytes(type, source) && holdsOnlyLegalValues(type, source)) {
    const { offset, length, nullCount, valueOffsets, values, nullBitmap } = source
    const buffers = [valueOffsets, values && viewAs(target.ArrayType, values), nullBitmap]
    return new arrow.Data(target, offset, length, nullCount, buffers as never)
  }
  const read = convertingReader(type, source)
  const builder = new DatumBuilder(type)
  let row = 0
  try {
    for (; row < source.length; row++) builder.add(isLive?.(row) === false ? null : read(row))
  } catch (error) {
    reject(row, error)
  }
  return builder.finish()
}

function hasSameBytes(type: PrimitiveType, { type: source }: arrow.Data): boolean {
  if (DataType.isInt(source))
    return source.isSigned && source.bitWidth === { int: 32, long: 64 }[type.kind as string]
  if (DataType.isFloat(source)) return type.kind === ['half', 'float', 'double'][source.precision]
  if (DataType.isDecimal(source))
    return type.kind === 'decimal' && source.bitWidth === 128 && source.scale === type.scale
  if (DataType.isDate(source)) return type.kind === 'date' && source.unit === arrow.DateUnit.DAY
  if (DataType.isTime(source)) return type.kind === 'time' && source.unit === arrow.TimeUnit.MICROSECOND
  if (DataType.isTimestamp(source)) return type.kind !== 'time' && secondDigits(type) === source.unit * 3
  if (DataType.isFixedSizeBinary(source)) {
    return type.kind === 'uuid'
      ? source.byteWidth === 16
      : type.kind === 'fixed' && source.byteWidth === type.length
  }
  if (DataType.isUtf8(source)) return type.kind === 'string'
  if (DataType.isBinary(source)) return type.kind === 'binary'
  return DataType.isBool(source) && type.kind === 'boolean'
}

/** Arrow does not enforce these. A null row may hold anything, and merely sends the column the slow way. */
function holdsOnlyLegalValues(type: PrimitiveType, source: arrow.Data): boolean {
  const { length, values, valueOffsets: offsets } = source
  if (type.kind === 'string') return isText(values, offsets, length)
  if (type.kind !== 'decimal' && type.kind !== 'time') return true
  const [least, greatest] = rangeOf(type)
  const read = type.kind === 'decimal' ? decimalReader(source) : wholeReader(source, 64)
  for (let row = 0; row < length; row++) {
    const value = read(row)
    if (value < least || value > greatest) return false
  }
  return true
}

function isText(values: Uint8Array, offsets: Int32Array, length: number): boolean {
  const end = offsets[length] ?? 0
  const bytes = values.subarray(offsets[0], end)
  if (isAscii(bytes)) return true
  // No value may start inside a character.
  for (let row = 1; row < length; row++)
    if (offsets[row]! < end && (values[offsets[row]!]! & 0xc0) === 0x80) return false
  return isUtf8(bytes)
}

function wholeReader({ values }: arrow.Data, bitWidth: number): (row: number) => bigint {
  const [wide, narrow] = [viewAs(BigInt64Array, values), viewAs(Int32Array, values)]
  return bitWidth === 64 ? (row) => wide[row]! : (row) => BigInt(narrow[row]!)
}

function convertingReader(type: PrimitiveType, source: arrow.Data): (row: number) => Datum {
  const exact = exactReader(type, source)
  if (exact) {
    const fit = wholeNumberFitter(type)
    const isInstant = type.kind === 'date' || type.kind.startsWith('timestamp')
    const describe = ({ units, scale }: Exact): string =>
      isInstant ? formatTimestamp(units, scale) : formatDecimal(units, scale)
    return (row) => {
      const value = exact(row)
      const units = toUnits(type, value)
      try {
        return fit(units, undefined)
      } catch {
        // Spelling the value out is slow, so it waits until there is an error to put it in.
        return fit(units, describe(value))
      }
    }
  }
  const plain = plainReader(type, source)
  const coerce = datumCoercer(type)
  if (plain) return (row) => coerce(plain(row))
  return () => {
    throw new FirnlakeError(
      'INVALID_VALUE',
      `expected ${typeName(type)}, but the Arrow column is ${String(source.type)}`,
    )
  }
}

/** For Arrow's scaled numbers, when they measure the same thing as the type. */
function exactReader(type: PrimitiveType, source: arrow.Data): ((row: number) => Exact) | undefined {
  const from = source.type
  const scaled =
    (read: (row: number) => bigint, scale: number, factor = 1n) =>
    (row: number) => ({
      units: read(row) * factor,
      scale,
    })
  if (type.kind === 'time')
    return DataType.isTime(from) ? scaled(wholeReader(source, from.bitWidth), from.unit * 3) : undefined
  if (type.kind === 'date' || secondDigits(type)) {
    if (DataType.isTimestamp(from)) return scaled(wholeReader(source, 64), from.unit * 3)
    if (!DataType.isDate(from)) return undefined
    const isDays = from.unit === arrow.DateUnit.DAY
    return isDays ? scaled(wholeReader(source, 32), 0, SECONDS_PER_DAY) : scaled(wholeReader(source, 64), 3)
  }
  const isNumber = type.kind === 'decimal' || type.kind === 'int' || type.kind === 'long'
  return isNumber && DataType.isDecimal(from) ? scaled(decimalReader(source), from.scale) : undefined
}

/** For Arrow values that are also values of a row object. */
function plainReader(type: PrimitiveType, source: arrow.Data): ((row: number) => unknown) | undefined {
  const { type: from, values } = source
  if (DataType.isFloat(from) && from.precision === arrow.Precision.HALF)
    return (row) => arrow.util.uint16ToFloat64(values[row])
  if (DataType.isInt(from) || DataType.isFloat(from)) return (row) => values[row]
  if (DataType.isBool(from)) return datumReader({ kind: 'boolean' }, source)
  if (DataType.isFixedSizeBinary(from)) return datumReader({ kind: 'fixed', length: from.byteWidth }, source)
  if (DataType.isDecimal(from) && isFloating(type)) {
    const read = decimalReader(source)
    return (row) => Number(formatDecimal(read(row), from.scale))
  }
  if (!DataType.isUtf8(from) && !DataType.isBinary(from)) return undefined

  // Old Parquet writers store text without saying that it is text.
  const bytesAt = datumReader({ kind: 'binary' }, source)
  if (DataType.isBinary(from) ? type.kind !== 'string' : type.kind === 'binary') return bytesAt
  const textAt = datumReader({ kind: 'string' }, source)
  return (row) => {
    if (isUtf8(bytesAt(row) as Uint8Array)) return textAt(row)
    throw new FirnlakeError('INVALID_VALUE', 'expected text, but got bytes that are not UTF-8')
  }
}
