import { FirnlakeError, show } from '../errors.js'
import { finerNanos } from '../exact-date.js'
import { type PrimitiveType, secondDigits, typeName } from '../schema/types.js'
import { type Datum, rangeOf, wholeDatum } from './datum.js'
import { type Exact, parseExact, type Rounded, rescale } from './decimal.js'
import { parseInstant, parseTimeOfDay, SECONDS_PER_DAY } from './temporal.js'

/** A UUID as text. */
export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i
/** The text of the floating values that have no digits. */
export const NON_FINITE = /^(NaN|-?Infinity)$/

/**
 * Returns the function that turns a user's non-null value into a datum of the type, losing nothing.
 * It raises `INVALID_VALUE` or `VALUE_OUT_OF_RANGE` with half a sentence, to which the caller adds the row and column.
 */
export function datumCoercer(type: PrimitiveType): (value: unknown) => Datum {
  const refuse = (value: unknown, wanted: string): never => {
    throw new FirnlakeError('INVALID_VALUE', `expected ${typeName(type)} (${wanted}), but got ${show(value)}`)
  }
  const fit = wholeNumberFitter(type)

  switch (type.kind) {
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? value : refuse(value, 'true or false'))
    case 'int':
    case 'long':
      return (value) => {
        if (typeof value === 'bigint') return fit({ floor: value, exact: true }, value)
        if (typeof value !== 'number' || !Number.isInteger(value)) return refuse(value, 'a whole number')
        if (type.kind === 'int' && (value | 0) === value) return value | 0
        if (type.kind === 'long' && !Number.isSafeInteger(value)) {
          throw new FirnlakeError(
            'VALUE_OUT_OF_RANGE',
            `the number ${value} is beyond 2^53 and may have lost digits; pass a bigint`,
          )
        }
        return fit({ floor: BigInt(value), exact: true }, value)
      }
    case 'float':
    case 'double':
      return (value) => {
        const exactBigint = typeof value === 'bigint' && Number.isSafeInteger(Number(value))
        if (typeof value !== 'number' && !exactBigint) return refuse(value, 'a number')
        const number = type.kind === 'float' ? Math.fround(Number(value)) : Number(value)
        if (Number.isFinite(number) || !Number.isFinite(value)) return number
        throw new FirnlakeError('VALUE_OUT_OF_RANGE', `${value} is too large for float; use a double column`)
      }
    case 'decimal':
      return (value) => fit(toUnits(type, exactNumber(value) ?? refuse(value, "text such as '9.99'")), value)
    case 'time':
      return (value) => {
        const seconds = typeof value === 'string' ? parseTimeOfDay(value) : undefined
        return fit(toUnits(type, seconds ?? refuse(value, "text such as '22:31:08.5'")), value)
      }
    case 'date':
      return (value) =>
        fit(toUnits(type, exactInstant(value) ?? refuse(value, "text such as '2024-03-10'")), value)
    case 'timestamp':
    case 'timestamptz':
    case 'timestamp_ns':
    case 'timestamptz_ns':
      return (value) => {
        const seconds = exactInstant(value) ?? refuse(value, "a Date, or text such as '2024-03-10T10:00:00Z'")
        return fit(toUnits(type, seconds), value)
      }
    case 'string':
      return (value) => {
        if (typeof value !== 'string') return refuse(value, 'text')
        return value.isWellFormed() ? value : refuse(value, 'text without a lone surrogate')
      }
    case 'uuid':
      return (value) => {
        if (typeof value === 'string' && UUID.test(value))
          return Buffer.from(value.replaceAll('-', ''), 'hex')
        if (value instanceof Uint8Array && value.length === 16) return value
        return refuse(value, "text such as 'f79c3e09-677c-4bbd-a479-3f349cb785e7'")
      }
    case 'fixed':
      return (value) =>
        value instanceof Uint8Array && value.length === type.length
          ? value
          : refuse(value, `a Uint8Array of ${type.length} bytes`)
    case 'binary':
      return (value) => (value instanceof Uint8Array ? value : refuse(value, 'a Uint8Array'))
    case 'unknown':
      return (value) => refuse(value, 'only null')
  }
}

/**
 * Returns the check that a count of the type's units is whole and within its range. `describe` turns the original
 * value into what an error shows, and is called only for an error, since it may be slow.
 */
export function wholeNumberFitter<Original = unknown>(
  type: PrimitiveType,
  describe: (original: Original) => unknown = (original) => original,
): (units: Rounded, original: Original) => Datum {
  const [least, greatest] = rangeOf(type)
  return ({ floor, exact }, original) => {
    if (floor < least || floor > greatest) {
      throw new FirnlakeError(
        'VALUE_OUT_OF_RANGE',
        `${show(describe(original))} is outside the range of ${typeName(type)}; correct it or use a wider type`,
      )
    }
    if (exact) return wholeDatum(type, floor)
    const excess = type.kind === 'date' ? 'has a time of day in UTC, which' : 'has more digits than'
    const rounding = original instanceof Date ? 'cut it with new Date(date.getTime())' : 'round it first'
    const remedy = type.kind === 'date' ? "cannot hold; pass text such as '2024-03-10'" : `holds; ${rounding}`
    throw new FirnlakeError(
      'INVALID_VALUE',
      `${show(describe(original))} ${excess} ${typeName(type)} ${remedy}`,
    )
  }
}

/** A number, or a count of seconds, in the units that the type stores. */
export function toUnits(type: PrimitiveType, value: Exact): Rounded {
  if (type.kind === 'date') return rescale(value, 0, SECONDS_PER_DAY)
  return rescale(value, type.kind === 'decimal' ? type.scale : (secondDigits(type) ?? 0))
}

/** The number that a `number`, `bigint` or text spells. */
export function exactNumber(value: unknown): Exact | undefined {
  if (typeof value === 'bigint') return { units: value, scale: 0 }
  return typeof value === 'string' || typeof value === 'number' ? parseExact(String(value)) : undefined
}

/** Seconds since the epoch for a `Date` or ISO 8601 text. A `Date` gives microseconds, or nanoseconds if it has them. */
export function exactInstant(value: unknown): Exact | undefined {
  if (typeof value === 'string') return parseInstant(value)
  if (!(value instanceof Date) || Number.isNaN(value.getTime())) return undefined
  const [ms, nanos] = [BigInt(value.getTime()), finerNanos(value)]
  if (nanos === 0) return { units: ms * 1000n, scale: 6 }
  if (nanos % 1000 === 0) return { units: ms * 1000n + BigInt(nanos / 1000), scale: 6 }
  return { units: ms * 1_000_000n + BigInt(nanos), scale: 9 }
}
