import { FirnlakeError } from '@firnlake/model/errors'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import {
  childrenOf,
  type Field,
  isFloating,
  isPrimitive,
  type PrimitiveType,
  secondDigits,
  type Type,
  typeName,
} from '@firnlake/model/schema/types'
import { raising } from '../duckdb/errors.js'
import { quoteName } from '../syntax/tokens.js'
import { duckType, textConstant } from './duck-types.js'

// DuckDB's casts round 1.5 to 2, cut a timestamp down to its date, and drop the members that a struct lacks.
// What goes into a table must not change unseen, so each cast comes with a test for what it would lose.

/** How closely a value must fit. To `store` it, it may be rounded to the column's precision. As a merge `key`, it may not. `as-is` leaves it alone. */
export type Fit = 'store' | 'key' | 'as-is'

const TIMESTAMPS = ['timestamp', 'timestamptz', 'timestamp_ns', 'timestamptz_ns']
/** The kinds of number. */
const NUMBERS = ['int', 'long', 'float', 'double', 'decimal']
/** Types convert within their family, and to and from text. */
const FAMILIES = [NUMBERS, ['date', ...TIMESTAMPS], ['binary', 'fixed']]

/** SQL for a value as a column's type, which fails if the value does not fit it. */
export function assigned(value: string, from: Type, { name, type }: Field, fit: Fit): string {
  if (fit === 'as-is') return value
  // A column has no collation, and a value that kept one would be compared and sorted by it on its way there.
  const collation = type.kind === 'string' ? ' COLLATE "binary"' : ''
  const cast = `CAST(${forCast(value, from, type)} AS ${duckType(type)})${collation}`
  const test = misfit(value, from, type, { column: name, fit, depth: 0 })
  if (!test) return cast
  const [before, after] = [
    `Cannot write to column ${quoteName(name)}: the ${kindName(from)} `,
    ` does not fit ${kindName(type)} as it is. Correct it, or say how to convert it, with round or CAST.`,
  ].map(textConstant)
  return `CASE WHEN ${test} THEN ${raising('INVALID_VALUE', `${before} || left(CAST(${value} AS VARCHAR), 80) || ${after}`)} ELSE ${cast} END`
}

/** The value in a type from which DuckDB casts it as the API converts it. */
function forCast(value: string, from: Type, to: Type): string {
  const as = (type: string): string => `CAST(${value} AS ${type})`
  // A zone in the text moves the time to UTC. DuckDB would drop the zone.
  if (from.kind === 'string' && to.kind === 'timestamp') return as('TIMESTAMPTZ')
  if (from.kind === 'string' && to.kind === 'timestamp_ns') return as('TIMESTAMPTZ_NS')
  // DuckDB has no direct cast between these two.
  if (from.kind === 'timestamptz_ns' && to.kind === 'timestamp') return as('TIMESTAMP_NS')
  // The double 1.005 is rounded as it is written, to 1.01. DuckDB would round its binary value, to 1.00.
  return isFloating(from) && to.kind === 'decimal' ? as('VARCHAR') : value
}

interface Place {
  readonly column: string
  readonly fit: Fit
  readonly depth: number
}

/** SQL that is true for a value that does not fit, or `undefined` if all do. */
function misfit(value: string, from: Type, to: Type, place: Place): string | undefined {
  if (duckType(from) === duckType(to)) return undefined
  if (isPrimitive(from) && isPrimitive(to)) return primitiveMisfit(value, from, to, place.fit)
  // The type of a bare NULL says nothing, so even types that never convert are judged by their values.
  if (from.kind !== to.kind) return `${value} IS NOT NULL`
  const [sources, targets] = [childrenOf(from), childrenOf(to)]
  const tests = sources.flatMap((source, index) => {
    if (from.kind === 'struct') {
      const member = `struct_extract_at(${value}, ${index + 1})`
      return misfit(member, source.type, memberFor(sources, index, targets, place).type, place) ?? []
    }
    const items = from.kind === 'list' ? value : `${index === 0 ? 'map_keys' : 'map_values'}(${value})`
    const item = `item${place.depth}`
    const test = misfit(item, source.type, targets[index]!.type, { ...place, depth: place.depth + 1 })
    return test ? `list_contains(list_transform(${items}, lambda ${item}: ${test}), true)` : []
  })
  return tests.length > 0 ? `(${tests.join(' OR ')})` : undefined
}

/** Members go by name, and those of `row(…)`, which have none, by position. */
function memberFor(sources: readonly Field[], index: number, targets: readonly Field[], place: Place): Field {
  const { name } = sources[index]!
  const isPositional = name === `_${index + 1}` && sources.length === targets.length
  const duckName = (fields: readonly Field[], at: number): string | undefined =>
    distinctNames(fields.map((each) => each.name.toLowerCase()))[at]
  const exact = targets.findIndex((each) => each.name === name)
  // DuckDB ignores letter case, so it would put a lone `Cat` into the `cat` before it.
  if (exact >= 0 && duckName(sources, index) !== duckName(targets, exact))
    throw new FirnlakeError(
      'INVALID_VALUE',
      `Cannot write to column ${quoteName(place.column)}: its struct has fields that differ from ${quoteName(name)} only in letter case. Give all its fields in order, with row(…).`,
      { column: place.column },
    )
  const target =
    targets[exact] ??
    targets.find((each) => each.name.toLowerCase() === name.toLowerCase()) ??
    (isPositional ? targets[index] : undefined)
  if (target) return target
  const names = targets.map((each) => each.name).join(', ')
  throw new FirnlakeError(
    'INVALID_VALUE',
    `Cannot write to column ${quoteName(place.column)}: its struct has no field ${quoteName(name)}. Its fields are ${names}.`,
    { column: place.column },
  )
}

function primitiveMisfit(value: string, from: PrimitiveType, to: PrimitiveType, fit: Fit): string {
  const [isText, isWhole] = [from.kind === 'string', to.kind === 'int' || to.kind === 'long']
  const hasBytes = [from, to].some((type) => duckType(type) === 'BLOB')
  const isRelated = FAMILIES.some((kinds) => kinds.includes(from.kind) && kinds.includes(to.kind))
  if (!isRelated && (hasBytes || !(isText || to.kind === 'string'))) return `${value} IS NOT NULL`

  const as = (type: string, what = value): string => `TRY_CAST(${what} AS ${type})`
  const converted = as(duckType(to), isText || isFloating(from) ? value : forCast(value, from, to))
  const mayRound = fit === 'store' && (isFloating(to) || to.kind === 'decimal')
  const tests = [`${converted} IS NULL`]
  if (isText && ['date', ...TIMESTAMPS].includes(to.kind))
    tests.push(`NOT isfinite(${to.kind === 'timestamptz_ns' ? as('TIMESTAMP_NS', converted) : converted})`)
  const digits = secondDigits(to)
  // A cast drops the digits of a second that the type lacks, and the zone of a time of day.
  if (isText && digits) {
    const lost = `\\.\\d{${digits}}\\d*[1-9]${to.kind === 'time' ? '|:.*[+-][0:]*[1-9]' : ''}`
    tests.push(`regexp_matches(CAST(${value} AS VARCHAR), '${lost}')`)
  }
  if (isText && (isWhole || (to.kind === 'decimal' && !mayRound)))
    tests.push(`${as('DECIMAL(38,18)')} != ${converted}`)
  else if (isText && to.kind === 'date') tests.push(`${as('TIMESTAMP')} != ${converted}`)
  // A join drops the text's zone, but the column would store the time in UTC, so the row would never match itself.
  else if (isText && fit === 'key' && (to.kind === 'timestamp' || to.kind === 'timestamp_ns'))
    tests.push(`${as('TIMESTAMP')} != ${as('TIMESTAMP', as('TIMESTAMPTZ'))}`)
  else if (isRelated && !mayRound)
    tests.push(
      `${as(duckType(from), isFloating(to) ? converted : forCast(converted, to, from))} IS DISTINCT FROM ${value}`,
    )
  return `(${value} IS NOT NULL AND (${tests.join(' OR ')}))`
}

function kindName(type: Type): string {
  return isPrimitive(type) ? typeName(type) : type.kind
}
