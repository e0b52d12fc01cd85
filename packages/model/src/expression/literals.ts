import { FirnlakeError, messageOf, show } from '../errors.js'
import { type Field, isFloating, isTimestamp, type PrimitiveType, typeName } from '../schema/types.js'
import { datumCoercer, exactInstant, exactNumber, NON_FINITE, toUnits } from '../values/coerce.js'
import { compareDatums, type Datum, rangeOf, wholeDatum } from '../values/datum.js'
import { type Exact, parseExact, type Rounded } from '../values/decimal.js'
import { parseTimeOfDay } from '../values/temporal.js'
import { comparisonHolds, NEVER, type Predicate } from './predicate.js'
import type { Comparison, SqlNode } from './syntax.js'

/** A node that stands for a value. */
export type Literal = Extract<SqlNode, { kind: 'number' | 'value' }>

/** Where a literal falls among a column's possible values. */
type Placement =
  | { readonly at: Datum }
  | { readonly justAbove: Datum }
  /** The order of every possible value relative to the literal. */
  | { readonly allValues: -1 | 1 }

const BEYOND_ANY_RANGE = 10n ** 60n

/** The predicate for `field op literal`. `x < 1.5` on an int column is `x <= 1`; nothing is rounded away. */
export function compareWithLiteral(field: Field<PrimitiveType>, op: Comparison, literal: Literal): Predicate {
  const placement = place(field, literal)
  if (placement === null) return NEVER
  if ('at' in placement) return { kind: 'compare', field, op, value: placement.at }
  const anyValue: Predicate = { kind: 'notNull', field }
  if ('allValues' in placement) return comparisonHolds(op, placement.allValues) ? anyValue : NEVER
  if (op === '=' || op === '!=') return op === '=' ? NEVER : anyValue
  return { kind: 'compare', field, op: op === '<' || op === '<=' ? '<=' : '>', value: placement.justAbove }
}

/** The predicate for `field IN (…)`, or for `NOT IN`, which a null in the list makes unknown. */
export function memberOfLiterals(
  field: Field<PrimitiveType>,
  items: readonly Literal[],
  member: boolean,
): Predicate {
  const placements = items.map((item) => place(field, item))
  if (!member && placements.includes(null)) return NEVER
  const values = distinctSorted(placements.flatMap((each) => (each && 'at' in each ? [each.at] : [])))
  if (values.length === 0) return member ? NEVER : { kind: 'notNull', field }
  return { kind: member ? 'in' : 'notIn', field, values }
}

/** The values in ascending order, each once. */
export function distinctSorted(values: readonly Datum[]): Datum[] {
  const sorted = values.toSorted(compareDatums)
  return sorted.filter((value, index) => index === 0 || compareDatums(sorted[index - 1]!, value) !== 0)
}

function place(field: Field<PrimitiveType>, literal: Literal): Placement | null {
  if (literal.kind === 'value' && literal.value === null) return null
  try {
    return placeValue(field.type, literal)
  } catch (cause) {
    const shown = literal.kind === 'number' ? show(literal.text).slice(1, -1) : show(literal.value)
    throw new FirnlakeError(
      'INVALID_FILTER',
      `Cannot compare the ${typeName(field.type)} column ${show(field.name)} with ${shown}: ${messageOf(cause)}.`,
      { column: field.name },
    )
  }
}

function placeValue(type: PrimitiveType, literal: Literal): Placement {
  const value = literal.kind === 'number' ? Number(literal.text) : literal.value
  if (isFloating(type)) {
    const isText = typeof value === 'string' && (NON_FINITE.test(value) || parseExact(value))
    const number = isText || typeof value === 'bigint' ? Number(value) : value
    // Beyond float's range, rounding would turn a finite literal into an infinity.
    const overflows = typeof number === 'number' && !Number.isFinite(Math.fround(number))
    return { at: overflows ? number : datumCoercer(type)(number) }
  }
  const exact = exactValue(type, literal)
  if (exact) return placeUnits(type, toUnits(type, exact))
  return { at: datumCoercer(type.kind === 'fixed' ? { kind: 'binary' } : type)(value) }
}

function exactValue(type: PrimitiveType, literal: Literal): Exact | undefined {
  const isNumeric = type.kind === 'int' || type.kind === 'long' || type.kind === 'decimal'
  if (literal.kind === 'number') return isNumeric ? parseExact(literal.text) : undefined
  const { value } = literal
  if (type.kind === 'time') return typeof value === 'string' ? parseTimeOfDay(value) : undefined
  if (type.kind === 'date' || isTimestamp(type)) return exactInstant(value)
  if (!isNumeric) return undefined
  if (value === Infinity || value === -Infinity)
    return { units: BEYOND_ANY_RANGE * BigInt(Math.sign(value)), scale: 0 }
  // The coercer refuses such a number for a long, since it may have lost digits already.
  if (type.kind === 'long' && Number.isInteger(value) && !Number.isSafeInteger(value)) return undefined
  return exactNumber(value)
}

function placeUnits(type: PrimitiveType, { floor, exact }: Rounded): Placement {
  const [least, greatest] = rangeOf(type)
  if (floor < least) return { allValues: 1 }
  if (floor > greatest) return { allValues: -1 }
  return exact ? { at: wholeDatum(type, floor) } : { justAbove: wholeDatum(type, floor) }
}
