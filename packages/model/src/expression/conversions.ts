import { isUtf8 } from 'node:buffer'
import { asBuffer } from '../bytes.js'
import { FirnlakeError, messageOf } from '../errors.js'
import { isFloating, type PrimitiveType, secondDigits, typeName } from '../schema/types.js'
import {
  datumCoercer,
  exactInstant,
  exactNumber,
  NON_FINITE,
  toUnits,
  wholeNumberFitter,
} from '../values/coerce.js'
import type { Datum } from '../values/datum.js'
import { type Exact, formatDecimal, parseExact, type Rounded, rescale } from '../values/decimal.js'
import { formatDatum } from '../values/json-value.js'
import { SECONDS_PER_DAY } from '../values/temporal.js'
import {
  constant,
  DOUBLE,
  exactConstant,
  exactType,
  FLOAT,
  LONG,
  type Scalar,
  STRING,
  scaleOf,
  strict,
} from './scalar.js'
import { invalidSql } from './scope.js'

/** Types of one family can be compared with each other. */
export function familyOf({ kind }: PrimitiveType): string {
  if (['int', 'long', 'float', 'double', 'decimal'].includes(kind)) return 'number'
  if (kind === 'date' || kind.startsWith('timestamp')) return 'instant'
  return kind === 'fixed' ? 'binary' : kind
}

/** The scalars, all in the one type that holds any of their values. */
export function unify(given: readonly Scalar[], what: string): Scalar[] {
  const isTyped = ({ type, text }: Scalar): boolean => type.kind !== 'unknown' && text === undefined
  const first = given.find(isTyped)?.type
  if (!first) {
    const hasText = given.some(({ text }) => text !== undefined)
    return given.map((scalar) => (hasText ? convert(scalar, STRING) : scalar))
  }
  const scalars = given.map((scalar) => withAllDigits(scalar, first))
  const types = scalars.filter(isTyped).map(({ type }) => type)
  const odd = types.find((type) => familyOf(type) !== familyOf(first))
  if (odd) throw invalidSql(`${typeName(first)} and ${typeName(odd)} cannot be ${what}. Cast one of them`)

  let common = types.reduce((a, b) => ((secondDigits(b) ?? 0) > (secondDigits(a) ?? 0) ? b : a))
  if (types.some(isFloating)) common = floatingType(scalars)
  else if (familyOf(first) === 'number')
    common = exactType(types.reduce((most, type) => Math.max(most, scaleOf(type)), 0))
  if (familyOf(first) === 'binary') common = { kind: 'binary' }
  return scalars.map((scalar) => convert(scalar, common))
}

/** Beside a float, `0.1` means the float that a row stores for 0.1. */
function floatingType(scalars: readonly Scalar[]): PrimitiveType {
  const suitsFloat = ({ type, fields, isLiteral }: Scalar): boolean =>
    type.kind === 'float' || (fields.length === 0 && (type.kind !== 'double' || isLiteral === true))
  return scalars.some(({ type }) => type.kind === 'float') && scalars.every(suitsFloat) ? FLOAT : DOUBLE
}

/** Reads literal text as a number or instant without losing digits: beside an int, `'1.5'` is 1.5. Other scalars are unchanged. */
export function withAllDigits(scalar: Scalar, beside: PrimitiveType): Scalar {
  if (scalar.text === undefined || isFloating(beside)) return scalar
  const exact = exactText(beside, scalar.text)
  if (!exact) return scalar
  if (familyOf(beside) === 'number') return exactConstant(exact)
  const wider: PrimitiveType[] = [beside, { kind: 'timestamp' }, { kind: 'timestamp_ns' }]
  return convert(scalar, wider.find((type) => toUnits(type, exact).exact) ?? beside)
}

function exactText(type: PrimitiveType, text: string): Exact | undefined {
  if (familyOf(type) === 'number') return parseExact(text.trim())
  return familyOf(type) === 'instant' ? exactInstant(text.trim()) : undefined
}

/** A result in a floating type. A result beyond float's range stays finite, so that storing it is an error. */
export function nearestIn(type: PrimitiveType, value: number): number {
  return type.kind === 'float' && Number.isFinite(Math.fround(value)) ? Math.fround(value) : value
}

/** The number with the fewest digits that is stored as this value: 0.1 for the float 0.10000000149. */
function shortest(type: PrimitiveType, value: number): number {
  for (let digits = 1; type.kind === 'float' && digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits))
    if (Math.fround(candidate) === value) return candidate
  }
  return value
}

/** The nearest count of 10^-`scale`, with halves going away from zero as in SQL. */
export function roundTo({ units, scale: from }: Exact, scale: number): bigint {
  const { floor } = rescale({ units: 2n * (units < 0n ? -units : units), scale: from }, scale)
  return ((floor + 1n) / 2n) * (units < 0n ? -1n : 1n)
}

/** A value of a number or instant type as an exact number, or as seconds. */
export function exactly(type: PrimitiveType, value: Datum): Exact {
  if (type.kind === 'date') return { units: BigInt(value as number) * SECONDS_PER_DAY, scale: 0 }
  if (!isFloating(type)) return { units: BigInt(value as number), scale: secondDigits(type) ?? scaleOf(type) }
  // A large whole number prints with zeros in place of its last digits.
  const exact = exactNumber(
    Number.isInteger(value) ? BigInt(value as number) : shortest(type, value as number),
  )
  if (exact) return exact
  throw new FirnlakeError('VALUE_OUT_OF_RANGE', `${value} is not an exact number; use a double column`)
}

/** A scalar in another type of its family that is at least as wide, or literal text in any type. */
export function convert(scalar: Scalar, type: PrimitiveType): Scalar {
  const from = scalar.type
  if (scalar.text !== undefined) {
    try {
      return constant(type, textParser(type)(scalar.text))
    } catch (error) {
      throw invalidSql(messageOf(error))
    }
  }
  if (from.kind === 'unknown' || (from.kind === type.kind && scaleOf(from) === scaleOf(type)))
    return { ...scalar, type }
  if (isFloating(type)) {
    const scale = scaleOf(from)
    return strict(type, [scalar], (value: bigint) =>
      nearestIn(type, Number(scale > 0 ? formatDecimal(value, scale) : value)),
    )
  }
  if (familyOf(type) === 'binary') return { ...scalar, type }
  return strict(type, [scalar], (value: Datum) => toUnits(type, exactly(from, value)).floor)
}

/** The function that reads text as a value of the type. Only a cast may round it. */
export function textParser(type: PrimitiveType, isCast = false): (text: string) => Datum {
  if (type.kind === 'binary') return (text) => Buffer.from(text)
  const [coerce, fit] = [datumCoercer(type), wholeNumberFitter(type)]
  return (text) => {
    if (type.kind === 'boolean' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true'
    const exact = exactText(type, text)
    if (isFloating(type) && (exact || NON_FINITE.test(text))) return coerce(Number(text))
    return exact ? fit(isCast ? cutTo(type, exact) : toUnits(type, exact), text) : coerce(text)
  }
}

/** Drops the digits that a type cannot hold: a number is rounded, and a time is cut. */
function cutTo(type: PrimitiveType, value: Exact): Rounded {
  const floor = familyOf(type) === 'number' ? roundTo(value, scaleOf(type)) : toUnits(type, value).floor
  return { floor, exact: true }
}

/** A value as text. A quotient has no scale of its own, so it ends at its last digit. */
function spell({ type, compileRatio }: Scalar, value: Datum): string {
  if (typeof value === 'object' && type.kind !== 'uuid') {
    if (isUtf8(value)) return asBuffer(value).toString()
    throw new FirnlakeError('INVALID_VALUE', 'the bytes are not UTF-8 text; keep them as binary')
  }
  const text = formatDatum(type, isFloating(type) ? shortest(type, value as number) : value)
  return compileRatio ? text.replace(/\.?(?<!0)0+$/, '') : text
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
      return strict(type, [scalar], (value: Datum) => spell(scalar, value))
    if (isCast && from.kind === 'string') return strict(type, [scalar], textParser(type, true))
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

  const fit = wholeNumberFitter(type, (value: Datum) => spell(scalar, value))
  const toStored = isCast || type.kind === 'decimal' ? cutTo : toUnits
  return strict(type, [scalar], (value: Datum) => {
    if (
      !isCast &&
      isFloating(from) &&
      Number.isInteger(value) &&
      !Number.isSafeInteger(value) &&
      type.kind !== 'int'
    ) {
      throw new FirnlakeError(
        'VALUE_OUT_OF_RANGE',
        `the double ${value} is beyond 2^53 and may have lost digits; cast its operands to long, or the result if that is meant`,
      )
    }
    return fit(toStored(type, exactly(from, value)), value)
  })
}
