import { asBuffer } from '../bytes.js'
import { type Json, unspelled } from '../json.js'
import { hasZone, isFloating, type PrimitiveType, secondDigits } from '../schema/types.js'
import { datumCoercer, NON_FINITE } from './coerce.js'
import type { Datum } from './datum.js'
import { formatDecimal } from './decimal.js'
import { formatDate, formatTimeOfDay, formatTimestamp } from './temporal.js'

/** A value as text, in the spelling of the spec's JSON single-value form. */
export function formatDatum(type: PrimitiveType, value: Datum): string {
  if (typeof value === 'object') {
    const hex = asBuffer(value).toString('hex')
    return type.kind === 'uuid' ? hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : hex
  }
  if (type.kind === 'date') return formatDate(value as number)
  if (type.kind === 'decimal') return formatDecimal(value as bigint, type.scale)
  const digits = secondDigits(type)
  if (digits === undefined) return String(value)
  if (type.kind === 'time') return formatTimeOfDay(value as bigint, digits)
  return formatTimestamp(value as bigint, digits) + (hasZone(type) ? '+00:00' : '')
}

/** Reads a value as a default stores it: https://iceberg.apache.org/spec/#json-single-value-serialization */
export function datumFromJson(type: PrimitiveType, stored: Json): Datum {
  const json = unspelled(stored)
  const coerce = datumCoercer(type)
  if (isFloating(type) && (typeof json === 'bigint' || NON_FINITE.test(String(json)))) {
    return coerce(Number(json))
  }
  const isHex = typeof json === 'string' && /^([0-9a-f]{2})*$/i.test(json)
  return coerce(isHex && (type.kind === 'binary' || type.kind === 'fixed') ? Buffer.from(json, 'hex') : json)
}

/** A value in the spec's JSON single-value form. */
export function datumToJson(type: PrimitiveType, value: Datum): Json {
  const isBare =
    typeof value === 'boolean' ||
    type.kind === 'int' ||
    type.kind === 'long' ||
    (isFloating(type) && Number.isFinite(value))
  return isBare ? (value as Json) : formatDatum(type, value)
}
