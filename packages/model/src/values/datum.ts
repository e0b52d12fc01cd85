import { asBuffer } from '../bytes.js'
import type { PrimitiveType } from '../schema/types.js'

/**
 * One non-null value of a primitive type, as the format stores it:
 *
 * - `number` for int, float, double, and date (days since 1970)
 * - `bigint` for long, time and timestamps (in the type's unit), and decimal (unscaled)
 * - `Uint8Array` for uuid, fixed and binary
 */
export type Datum = boolean | number | bigint | string | Uint8Array

/** SQL's order for two values of one type: NaN is the greatest and equals itself, and -0 equals 0. */
export function compareDatums(a: Datum, b: Datum): number {
  if (typeof a === 'string') return compareStrings(a, b as string)
  if (typeof a === 'object') return Buffer.compare(a, b as Uint8Array)
  if (a < b) return -1
  if (a > b) return 1
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b))
}

/** The order that lower and upper bounds follow: as `compareDatums`, but -0 comes before 0. */
export function compareBounds(a: Datum, b: Datum): number {
  return compareDatums(a, b) || Number(Object.is(b, -0)) - Number(Object.is(a, -0))
}

/** The order of UTF-8 bytes. JavaScript's `<` puts characters beyond U+FFFF before U+E000. */
function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length)
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return a.codePointAt(i)! - b.codePointAt(i)!
  }
  return a.length - b.length
}

/** A `Map` key that is the same for values of one type that SQL finds equal. */
export function datumKey(value: Datum): boolean | number | bigint | string {
  return typeof value === 'object' ? asBuffer(value).toString('latin1') : value
}

/** A `Map` key that is the same only for identical tuples, such as one partition's values. */
export function tupleKey(values: readonly (Datum | null)[]): string {
  let key = ''
  for (const value of values) {
    const text = value === null ? undefined : Object.is(value, -0) ? '-0' : String(datumKey(value))
    key += text === undefined ? '-' : `${text.length}:${text}`
  }
  return key
}

const INT_RANGE = [-(2n ** 31n), 2n ** 31n - 1n] as const
const LONG_RANGE = [-(2n ** 63n), 2n ** 63n - 1n] as const

/** The least and greatest stored value of a type that is stored as a whole number. */
export function rangeOf(type: PrimitiveType): readonly [bigint, bigint] {
  if (type.kind === 'int' || type.kind === 'date') return INT_RANGE
  if (type.kind === 'time') return [0n, 86_399_999_999n]
  if (type.kind !== 'decimal') return LONG_RANGE
  const greatest = 10n ** BigInt(type.precision) - 1n
  return [-greatest, greatest]
}

/** A whole number within the type's range as that type's datum. */
export function wholeDatum(type: PrimitiveType, value: bigint): number | bigint {
  return type.kind === 'int' || type.kind === 'date' ? Number(value) : value
}

/** A value from before its column was widened to `type`, as a value of that type. */
export function promoteDatum(type: PrimitiveType, value: Datum): Datum {
  if (typeof value !== 'number') return value
  if (type.kind === 'long') return BigInt(value)
  if (type.kind === 'timestamp') return BigInt(value) * 86_400_000_000n
  return type.kind === 'timestamp_ns' ? BigInt(value) * 86_400_000_000_000n : value
}
