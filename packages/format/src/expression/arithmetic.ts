import { FirnlakeError } from '../errors.js'
import { isFloating, typeName } from '../schema/types.js'
import { toUnits } from '../values/coerce.js'
import { wholeDatum } from '../values/datum.js'
import { floorDivide } from '../values/decimal.js'
import { addMonths } from '../values/temporal.js'
import { convert, familyOf, unify } from './conversions.js'
import { exactType, LONG, type Scalar, scaleOf, strict } from './scalar.js'
import { invalidSql } from './scope.js'

/** SQL's operators on numbers. */
export type Operator = '+' | '-' | '*' | '/' | '%'

/** A quotient keeps as many digits as any decimal column could want. */
const QUOTIENT_SCALE = 40
const MICROS = {
  microsecond: 1n,
  millisecond: 1000n,
  second: 10n ** 6n,
  minute: 60n * 10n ** 6n,
  hour: 3600n * 10n ** 6n,
  day: 86_400n * 10n ** 6n,
  week: 604_800n * 10n ** 6n,
}

function nonZero<Divisor extends number | bigint>(divisor: Divisor): Divisor {
  if (Number(divisor) !== 0) return divisor
  throw new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    'a row divides by zero; write nullif(divisor, 0) to get null there',
  )
}

/** `left op right`. Division keeps its fraction, as in Spark and DuckDB. */
export function arithmetic(op: Operator, left: Scalar, right: Scalar): Scalar {
  const isDays = right.type.kind === 'int' || right.type.kind === 'long'
  if (left.type.kind === 'date' && isDays && (op === '+' || op === '-')) {
    return strict(
      left.type,
      [left, right],
      (day: number, days: bigint) => day + Number(op === '+' ? days : -days),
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

  // The same operators serve both numbers and bigints.
  if (op === '+') return strict(type, both, (a: number, b: number) => a + b)
  if (op === '-') return strict(type, both, (a: number, b: number) => a - b)
  if (op === '%') return strict(type, both, (a: number, b: number) => a % nonZero(b))
  if (op === '*') {
    const product = isFloating(type) ? type : exactType(2 * scaleOf(type))
    return strict(product, both, (a: number, b: number) => a * b)
  }
  if (isFloating(type)) return strict(type, both, (a: number, b: number) => a / nonZero(b))
  const shift = 10n ** BigInt(QUOTIENT_SCALE)
  return strict(exactType(QUOTIENT_SCALE), both, (a: bigint, b: bigint) => (a * shift) / nonZero(b))
}

/** A date or timestamp moved by an interval. A month after January 31 is the end of February. */
export function addInterval(instant: Scalar, sign: 1 | -1, amount: string, unitName: string): Scalar {
  const unit = unitName.toLowerCase().replace(/s$/, '')
  const micros = Object.hasOwn(MICROS, unit) ? MICROS[unit as keyof typeof MICROS] : undefined
  if (!/^[+-]?\d{1,15}$/.test(amount) || !(micros || unit === 'month' || unit === 'year')) {
    throw invalidSql(
      'an interval is a whole number of years, months, weeks, days, hours, minutes, seconds, milliseconds or microseconds',
    )
  }
  const needsClock =
    instant.text !== undefined || (instant.type.kind === 'date' && (micros ?? MICROS.day) < MICROS.day)
  const start = needsClock ? convert(instant, { kind: 'timestamp' }) : instant
  const { type } = start
  if (type.kind === 'unknown') return start
  if (familyOf(type) !== 'instant')
    throw invalidSql(`an interval moves a date or timestamp, and not ${typeName(type)}`)

  const count = BigInt(amount) * BigInt(sign)
  const inUnits = (length: bigint): bigint => toUnits(type, { units: length, scale: 6 }).floor
  const perDay = inUnits(MICROS.day)
  return strict(type, [start], (value: number | bigint) => {
    if (micros) return wholeDatum(type, BigInt(value) + inUnits(count * micros))
    const day = Number(floorDivide(BigInt(value), perDay))
    const moved = addMonths(day, Number(count) * (unit === 'year' ? 12 : 1))
    return wholeDatum(type, BigInt(value) + BigInt(moved - day) * perDay)
  })
}
