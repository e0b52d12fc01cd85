import type { PrimitiveType } from '../schema/types.js'
import { datumCoercer } from '../values/coerce.js'
import type { Datum } from '../values/datum.js'
import { promoteDatum } from '../values/datum.js'
import { decimalWidth, fromTwosComplement, toTwosComplement } from '../values/decimal.js'

/** A datum as avsc encodes it. */
export function datumToAvro(type: PrimitiveType, value: Datum | null): Datum | null {
  if (value === null) return null
  if (type.kind === 'decimal') return toTwosComplement(value as bigint, decimalWidth(type.precision))
  return typeof value === 'object' ? Buffer.from(value) : value
}

/** A value that avsc decoded, as a datum of a type that may have been widened since. */
export function datumFromAvro(type: PrimitiveType, value: Datum | null): Datum | null {
  if (type.kind === 'decimal' && value instanceof Uint8Array) return fromTwosComplement(value)
  if (type.kind === 'uuid' && typeof value === 'string') return datumCoercer(type)(value)
  if (type.kind === 'string' && value instanceof Buffer) return value.toString()
  return value === null ? null : promoteDatum(type, value)
}
