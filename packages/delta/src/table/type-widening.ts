import { isJsonObject, type JsonObject } from '@firnlake/model/json'
import { COLUMN_KEYS, type ColumnFacts, readPrimitive } from './schema-reader.js'

/** The changes of type that a column records. */
export function typeChangesOf({ metadata }: ColumnFacts): JsonObject[] {
  return [metadata[COLUMN_KEYS.typeChanges] ?? []].flat().filter(isJsonObject)
}

/** The protocol asks writers for 10 digits, or 20 for a long. An early Spark wrote fewer, and those tables read exactly. */
const INTEGER_DIGITS: Readonly<Record<string, number>> = { byte: 3, short: 5, integer: 10, long: 19 }
const WIDER: Readonly<Record<string, readonly string[]>> = {
  byte: ['short', 'integer', 'long', 'double'],
  short: ['integer', 'long', 'double'],
  integer: ['long', 'double'],
  float: ['double'],
  date: ['timestamp_ntz'],
}

/**
 * Whether a change keeps every value, so that older files can be read as the new type.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#type-widening
 */
export function isWidening({ fromType, toType }: JsonObject): boolean {
  const [from, to] = [readPrimitive(String(fromType)), readPrimitive(String(toType))]
  if (from.kind === 'unknown' || fromType === toType) return true
  if ([fromType, toType].every((name) => /^(string|(var)?char\(\d+\))$/.test(String(name)))) return true
  if (to.kind !== 'decimal')
    return Object.hasOwn(WIDER, String(fromType)) && WIDER[String(fromType)]!.includes(String(toType))
  const { precision, scale } =
    from.kind === 'decimal' ? from : { precision: INTEGER_DIGITS[String(fromType)] ?? Infinity, scale: 0 }
  return to.scale >= scale && to.precision - to.scale >= precision - scale
}
