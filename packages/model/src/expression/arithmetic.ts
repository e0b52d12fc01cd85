import { FirnlakeError } from '../errors.js'
import { LIMITS } from '../limits.js'
import { type Field, isFloating, type PrimitiveType, typeName } from '../schema/types.js'
import { MS_IN } from '../units.js'
import { toUnits } from '../values/coerce.js'
import { type Datum, rangeOf, wholeDatum } from '../values/datum.js'
import { floorDivide } from '../values/decimal.js'
import { addMonths } from '../values/temporal.js'
import { convert, familyOf, nearestIn, unify, withAllDigits } from './conversions.js'
import {
  type DatumReader,
  exactType,
  LONG,
  type Ratio,
  type Scalar,
  scaleOf,
  strict,
  tooManyDigits,
} from './scalar.js'
import { invalidSql } from './scope.js'

/** SQL's operators on numbers. */
export type Operator = '+' | '-' | '*' | '/' | '%'

/** A quotient keeps as many digits as any decimal column could want. */
const QUOTIENT_SCALE = 40
/** More months than lie between any two dates. */
const MAX_MONTHS = 2 ** 31
const MICROS_PER_DAY = 86_400_000_000n

const TOO_LARGE = 10n ** BigInt(LIMITS.computedDigits)
const TOO_SMALL = -TOO_LARGE

function bounded(units: bigint): bigint {
  if (units < TOO_LARGE && units > TOO_SMALL) return units
  throw tooManyDigits()
}

function nonZero<Divisor extends number | bigint>(divisor: Divisor): Divisor {
  if (Number(divisor) !== 0) return divisor
  throw new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    'a row divides by zero; write nullif(divisor, 0) to get null there',
  )
}

// The same operators serve both numbers and bigints.
const OPERATORS: Record<Operator, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / nonZero(b),
  '%': (a, b) => a % nonZero(b),
}
const RATIO_OPERATORS: Record<Operator, (left: Ratio, right: Ratio) => Ratio> = {
  '+': ([a, b], [c, d]) => [a * d + c * b, b * d],
  '-': ([a, b], [c, d]) => [a * d - c * b, b * d],
  '*': ([a, b], [c, d]) => [a * c, b * d],
  '/': ([a, b], [c, d]) => [a * d, b * nonZero(c)],
  '%': ([a, b], [c, d]) => [(a * d) % (nonZero(c) * b), b * d],
}

/** `left op right`. Division keeps its fraction, as in Spark and DuckDB. */
export function arithmetic(op: Operator, left: Scalar, right: Scalar): Scalar {
  const isDays = ({ type }: Scalar): boolean => ['int', 'long', 'unknown'].includes(type.kind)
  if (op === '+' && right.type.kind === 'date' && isDays(left)) return arithmetic(op, right, left)
  if (left.type.kind === 'date' && isDays(right) && (op === '+' || op === '-')) {
    return strict(left.type, [left, right], (day: number, days: number | bigint) =>
      movedTime(left.type, BigInt(day) + BigInt(op === '+' ? days : -days)),
    )
  }
  const both = unify([left, right], `combined with ${op}`)
  const { type } = both[0]!
  if (type.kind === 'unknown') return both[0]!
  if (type.kind === 'date' && op === '-') return strict(LONG, both, (a: number, b: number) => BigInt(a - b))
  if (familyOf(type) !== 'number') {
    const remedy =
      type.kind === 'string' ? 'Join text with ||' : 'Move a time with + INTERVAL 1 DAY and the like'
    throw invalidSql(`${op} takes numbers, and not ${typeName(type)}. ${remedy}`)
  }

  const apply = OPERATORS[op]
  if (isFloating(type)) return strict(type, both, (a: number, b: number) => nearestIn(type, apply(a, b)))

  // Each side keeps its own scale here, or a product's would double with every factor.
  const sides = [left, right].map((side) => withAllDigits(side, type))
  if (op === '/' || sides.some((side) => side.compileRatio)) return quotient(op, sides)
  if (op !== '*') return strict(type, both, apply)
  const factors = sides.map((side) => convert(side, exactType(scaleOf(side.type))))
  return strict(
    exactType(scaleOf(factors[0]!.type) + scaleOf(factors[1]!.type)),
    factors,
    (a: bigint, b: bigint) => bounded(a * b),
  )
}

function quotient(op: Operator, sides: readonly Scalar[]): Scalar {
  const scale = Math.max(QUOTIENT_SCALE, ...sides.map(({ type }) => scaleOf(type)))
  const shift = 10n ** BigInt(scale)
  const compileRatio = (readerOf: (field: Field) => DatumReader): ((row: number) => Ratio | null) => {
    const [left, right] = sides.map((side) => side.compileRatio?.(readerOf) ?? overOne(side, readerOf))
    return (row) => {
      const [a, b] = [left!(row), right!(row)]
      const ratio = a && b && RATIO_OPERATORS[op](a, b)
      return ratio && [bounded(ratio[0]), bounded(ratio[1])]
    }
  }
  return {
    type: exactType(scale),
    fields: [...new Set(sides.flatMap(({ fields }) => fields))],
    compileRatio,
    compile(readerOf) {
      const read = compileRatio(readerOf)
      return (row) => {
        const ratio = read(row)
        return ratio && (ratio[0] * shift) / ratio[1]
      }
    },
  }
}

/** Reads an exact number as a ratio: 1.25 gives 125 over 100. */
function overOne(scalar: Scalar, readerOf: (field: Field) => DatumReader): (row: number) => Ratio | null {
  const [read, one] = [scalar.compile(readerOf), 10n ** BigInt(scaleOf(scalar.type))]
  return (row) => {
    const units = read(row)
    return units === null ? null : [BigInt(units as number | bigint), one]
  }
}

function beyondRange(type: PrimitiveType): never {
  throw new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    `a time is moved outside the range of ${typeName(type)}; move it by less`,
  )
}

/** Unlike numbers, times are checked at every step: the calendar counts in doubles, and needs them exact. */
function movedTime(type: PrimitiveType, units: bigint): Datum {
  const [least, greatest] = rangeOf(type)
  return units < least || units > greatest ? beyondRange(type) : wholeDatum(type, units)
}

/** A date or timestamp moved by an interval. A month after January 31 is the end of February. */
export function addInterval(instant: Scalar, sign: 1 | -1, amount: string, unitName: string): Scalar {
  const unit = unitName.toLowerCase().replace(/s$/, '')
  const isFixed = unit !== 'nanosecond' && Object.hasOwn(MS_IN, unit)
  const micros = isFixed ? BigInt(1000 * MS_IN[unit as keyof typeof MS_IN]) : undefined
  if (!/^[+-]?\d{1,15}$/.test(amount) || !(micros || unit === 'month' || unit === 'year')) {
    throw invalidSql(
      'an interval is a whole number of years, months, weeks, days, hours, minutes, seconds, milliseconds or microseconds',
    )
  }
  const needsClock =
    instant.text !== undefined ||
    (instant.type.kind === 'date' && (micros ?? MICROS_PER_DAY) < MICROS_PER_DAY)
  const start = needsClock ? convert(instant, { kind: 'timestamp' }) : instant
  const { type } = start
  if (type.kind === 'unknown') return start
  if (familyOf(type) !== 'instant')
    throw invalidSql(`an interval moves a date or timestamp, and not ${typeName(type)}`)

  const count = BigInt(amount) * BigInt(sign)
  const inUnits = (length: bigint): bigint => toUnits(type, { units: length, scale: 6 }).floor
  const perDay = inUnits(MICROS_PER_DAY)
  const months = Number(count) * (unit === 'year' ? 12 : 1)
  return strict(type, [start], (value: number | bigint) => {
    if (micros) return movedTime(type, BigInt(value) + inUnits(count * micros))
    if (Math.abs(months) > MAX_MONTHS) beyondRange(type)
    const day = Number(floorDivide(BigInt(value), perDay))
    const moved = addMonths(day, months)
    return movedTime(type, BigInt(value) + BigInt(moved - day) * perDay)
  })
}
