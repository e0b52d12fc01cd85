import type { ValueRange } from '@firnlake/model/expression/might-match'
import { type PrimitiveType, secondDigits } from '@firnlake/model/schema/types'
import { datumFromBytes } from '@firnlake/model/values/binary-value'
import type { Datum } from '@firnlake/model/values/datum'
import { type Chunk, Converted, Physical, type SchemaElement } from './metadata/footer.js'

const UNSIGNED_CONVERTED_TYPES = new Set<number>([
  Converted.uint8,
  Converted.uint16,
  Converted.uint32,
  Converted.uint64,
])

/** What a chunk's statistics say of its values, read as the table's type. They never count NaNs. */
export function chunkValueRange(
  type: PrimitiveType,
  element: SchemaElement,
  { statistics, valueCount }: Chunk,
): ValueRange {
  const { min, max, nullCount } = statistics ?? {}
  const lower = min && statisticValue(type, element, min)
  const upper = max && statisticValue(type, element, max)
  const isUsable = !Number.isNaN(lower) && !Number.isNaN(upper)
  const mayHaveValue = nullCount !== valueCount
  return {
    ...(isUsable && { lower, upper }),
    mayHaveNull: nullCount !== 0,
    mayHaveNaN: mayHaveValue,
    mayHaveValue,
  }
}

/** A bound counts only if the file stores the column the way that the type would read it. */
function statisticValue(type: PrimitiveType, element: SchemaElement, bytes: Uint8Array): Datum | undefined {
  const { type: physical, logicalType, convertedType = -1 } = element
  const isInteger = physical === Physical.int32 || physical === Physical.int64
  const isDecimal = logicalType?.decimal !== undefined || convertedType === Converted.decimal
  if (isDecimal !== (type.kind === 'decimal')) return undefined
  if (logicalType?.integer?.signed === false || UNSIGNED_CONVERTED_TYPES.has(convertedType)) return undefined

  const digits = secondDigits(type)
  if (digits) {
    const unit = (logicalType?.timestamp ?? logicalType?.time)?.unit
    const isMicros = convertedType === Converted.timeMicros || convertedType === Converted.timestampMicros
    const matches = digits === 9 ? unit?.nanos : (unit?.micros ?? isMicros)
    return physical === Physical.int64 && matches ? datumFromBytes(type, bytes) : undefined
  }
  switch (type.kind) {
    case 'decimal':
      if ((logicalType?.decimal?.scale ?? element.scale ?? 0) !== type.scale) return undefined
      return datumFromBytes(type, isInteger ? Buffer.from(bytes).reverse() : bytes)
    case 'boolean':
      return physical === Physical.boolean ? datumFromBytes(type, bytes) : undefined
    case 'int':
    case 'long':
    case 'date':
      return isInteger ? datumFromBytes(type, bytes) : undefined
    case 'float':
    case 'double':
      return physical === Physical.float || physical === Physical[type.kind]
        ? datumFromBytes(type, bytes)
        : undefined
    default:
      return physical === Physical.bytes || physical === Physical.fixed
        ? datumFromBytes(type, bytes)
        : undefined
  }
}
