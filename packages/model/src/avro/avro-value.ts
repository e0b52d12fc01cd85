import { show } from '../errors.js'
import { type PrimitiveType, typeName } from '../schema/types.js'
import { datumCoercer, UUID } from '../values/coerce.js'
import { type Datum, promoteDatum } from '../values/datum.js'
import { decimalWidth, fromTwosComplement, MAX_DECIMAL_BYTES, toTwosComplement } from '../values/decimal.js'

/** A datum as avsc encodes it. */
export function datumToAvro(type: PrimitiveType, value: Datum | null): Datum | null {
  if (value === null) return null
  if (type.kind === 'decimal') return toTwosComplement(value as bigint, decimalWidth(type.precision))
  return typeof value === 'object' ? Buffer.from(value) : value
}

/** A value that avsc decoded, as a datum of a type that may have been widened since. Any other value throws. */
export function datumFromAvro(type: PrimitiveType, value: Datum | null): Datum | null {
  const datum = value === null ? null : asDatum(type, value)
  if (datum !== undefined) return datum
  throw new Error(`it holds ${show(value)} in place of a value of type ${typeName(type)}`)
}

function asDatum(type: PrimitiveType, value: Datum): Datum | undefined {
  const bytes = value instanceof Buffer ? value : undefined
  const isNumeric = typeof value === 'number' || typeof value === 'bigint'
  switch (type.kind) {
    case 'unknown':
      return bytes ?? (typeof value === 'object' ? undefined : value)
    case 'boolean':
      return typeof value === 'boolean' ? value : undefined
    case 'int':
    case 'date':
      return isNumeric && (Number(value) | 0) === Number(value) ? Number(value) : undefined
    case 'float':
    case 'double':
      return isNumeric ? Number(value) : undefined
    case 'string':
      return typeof value === 'string' ? value : bytes?.toString()
    case 'uuid':
      if (typeof value === 'string') return UUID.test(value) ? datumCoercer(type)(value) : undefined
      return bytes?.length === 16 ? bytes : undefined
    case 'fixed':
    case 'binary':
      return bytes
    case 'decimal':
      return bytes && bytes.length <= MAX_DECIMAL_BYTES ? fromTwosComplement(bytes) : undefined
    default: {
      const whole = isNumeric ? BigInt(promoteDatum(type, value) as number | bigint) : undefined
      return whole !== undefined && BigInt.asIntN(64, whole) === whole ? whole : undefined
    }
  }
}
