import { FirnlakeError, messageOf } from '../errors.js'
import { isFloating, type PrimitiveType, secondDigits, typeName } from '../schema/types.js'
import { datumCoercer, exactNumber, toUnits, wholeNumberFitter } from '../values/coerce.js'
import type { Datum } from '../values/datum.js'
import { type Exact, formatDecimal, parseExact, rescale } from '../values/decimal.js'
import { formatDatum } from '../values/json-value.js'
import { SECONDS_PER_DAY } from '../values/temporal.js'
import { constant, DOUBLE, exactType, LONG, type Scalar, STRING, scaleOf, strict } from './scalar.js'
import { invalidSql } from './scope.js'

/** Types of one family can be compared with each other. */
export function familyOf({ kind }: PrimitiveType): string {
  if (['int', 'long', 'float', 'double', 'decimal'].includes(kind)) return 'number'
  if (kind === 'date' || kind.startsWith('timestamp')) return 'instant'
  return kind === 'fixed' ? 'binary' : kind
}

/** The scalars, all in the one type that holds any of their values. */
export function unify(scalars: readonly Scalar[], what: string): Scalar[] {
  const types = scalars
    .filter(({ type, text }) => type.kind !== 'unknown' && text === undefined)
    .map(({ type }) => type)
  const [first] = types
  if (!first)
    return scalars.map((scalar) =>
      scalars.some(({ text }) => text !== undefined) ? convert(scalar, STRING) : scalar,
    )
  const odd = types.find((type) => familyOf(type) !== familyOf(first))
  if (odd) throw invalidSql(`${typeName(first)} and ${typeName(odd)} cannot be ${what}. Cast one of them`)

  let common = types.reduce((a, b) => ((secondDigits(b) ?? 0) > (secondDigits(a) ?? 0) ? b : a))
  if (familyOf(first) === 'number')
    common = types.some(isFloating) ? DOUBLE : exactType(Math.max(...types.map(scaleOf)))
  if (familyOf(first) === 'binary') common = { kind: 'binary' }
  return scalars.map((scalar) => convert(scalar, common))
}

/** The nearest count of 10^-`scale`, with halves going away from zero as in SQL. */
export function roundTo({ units, scale: from }: Exact, scale: number): bigint {
  const { floor } = rescale({ units: 2n * (units < 0n ? -units : units), scale: from }, scale)
  return ((floor + 1n) / 2n) * (units < 0n ? -1n : 1n)
}

/** A value of a number or instant type as an exact number, or as seconds. */
function exactly(type: PrimitiveType, value: Datum): Exact {
  if (type.kind === 'date') return { units: BigInt(value as number) * SECONDS_PER_DAY, scale: 0 }
  if (!isFloating(type)) return { units: BigInt(value as number), scale: secondDigits(type) ?? scaleOf(type) }
  const exact = exactNumber(value)
  if (exact) return exact
  throw new FirnlakeError('VALUE_OUT_OF_RANGE', `${value} is not an exact number; use a double column`)
}

/** A scalar in another type of its family that is at least as wide, or literal text in any type. */
export function convert(scalar: Scalar, type: PrimitiveType): Scalar {
  const from = scalar.type
  if (scalar.text !== undefined) {
    try {
      return constant(type, parser(type)(scalar.text))
    } catch (error) {
      throw invalidSql(messageOf(error))
    }
  }
  if (from.kind === 'unknown' || (from.kind === type.kind && scaleOf(from) === scaleOf(type)))
    return { ...scalar, type }
  if (isFloating(type)) {
    const scale = scaleOf(from)
    return strict(type, [scalar], (value: bigint) => Number(scale > 0 ? formatDecimal(value, scale) : value))
  }
  if (familyOf(type) === 'binary') return { ...scalar, type }
  return strict(type, [scalar], (value: Datum) => toUnits(type, exactly(from, value)).floor)
}

function parser(type: PrimitiveType): (text: string) => Datum {
  if (type.kind === 'binary') return (text) => Buffer.from(text)
  const [coerce, fit] = [datumCoercer(type), wholeNumberFitter(type)]
  return (text) => {
    if (type.kind === 'boolean' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true'
    const exact = familyOf(type) === 'number' ? parseExact(text.trim()) : undefined
    if (isFloating(type) && (exact || /^(NaN|-?Infinity)$/.test(text))) return coerce(Number(text))
    return exact ? fit(toUnits(type, exact), text) : coerce(text)
  }
}

/**
 * A scalar as a column of the type stores it. A decimal is rounded to the column's scale, as in SQL.
 * Any other loss is an error, unless `isCast` asks for it.
 */
export function storedAs(scalar: Scalar, type: PrimitiveType, isCast = false): Scalar {
  const from = scalar.type
  if (from.kind === 'unknown') return { ...scalar, type }
  if (scalar.text !== undefined && !isCast) return constant(type, datumCoercer(type)(scalar.text))
  if (familyOf(from) !== familyOf(type)) {
    if (isCast && type.kind === 'string')
      return strict(type, [scalar], (value: Datum) => formatDatum(from, value))
    if (isCast && from.kind === 'string') return strict(type, [scalar], parser(type))
    if (isCast && from.kind === 'boolean' && familyOf(type) === 'number')
      return storedAs(strict(LONG, [scalar], BigInt), type)
    throw new FirnlakeError(
      'INVALID_VALUE',
      `expected ${typeName(type)}, but the expression gives ${typeName(from)}`,
    )
  }
  if (isFloating(type)) return strict(type, [convert(scalar, DOUBLE)], datumCoercer(type))
  if (type.kind === 'fixed') return strict(type, [scalar], datumCoercer(type))
  if (familyOf(type) !== 'number' && familyOf(type) !== 'instant') return { ...scalar, text: undefined }

  const fit = wholeNumberFitter(type)
  const rounds = type.kind === 'decimal' || (isCast && familyOf(type) === 'number')
  return strict(type, [scalar], (value: Datum) => {
    const number = exactly(from, value)
    const { floor, exact } = rounds
      ? { floor: roundTo(number, scaleOf(type)), exact: true }
      : toUnits(type, number)
    const units = { floor, exact: exact || isCast }
    try {
      return fit(units, undefined)
    } catch {
      // Spelling the value out is slow, so it waits until there is an error to put it in.
      return fit(units, formatDatum(from, value).replace(/(\.\d*[1-9])0+$/, '$1'))
    }
  })
}
