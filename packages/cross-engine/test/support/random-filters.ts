import fc from 'fast-check'
import { sql } from 'firnlake'
import { duckValue, raw } from './duckdb.js'

const pick = fc.constantFrom
const quote = (text) => `'${text.replaceAll("'", "''")}'`

/** SQL in two spellings: `ours` is a template, and `theirs` is text for DuckDB. Plain text goes into both. */
function both(pieces, ...parts) {
  return {
    ours: sql(pieces, ...parts.map((part) => part.ours ?? raw(part))),
    theirs: String.raw(pieces, ...parts.map((part) => part.theirs ?? part)),
  }
}

const built = (parts, build) => fc.tuple(...parts).map((values) => build(...values))
const COMPARISON = pick('=', '=', '!=', '<>', '<', '<=', '>', '>=')
const NOT = pick('', 'NOT')
const isExact = (type) => /int|long|decimal/.test(type)
const isInstant = (type) => /date|timestamp/.test(type)
const isFloating = (type) => /float|double/.test(type)

function spelled(type, value) {
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString('hex')}'`
  if (isFloating(type) && !Number.isFinite(value)) return quote(String(value))
  if (isFloating(type)) return value.toExponential()
  return isExact(type) || type === 'boolean' ? String(value) : quote(value)
}

/** A value that the column may hold, bound or spelled out, or a constant that falls between such values. */
function constant({ type, values }) {
  const held = built([pick(...values), fc.boolean()], (value, isBound) => ({
    ours: isBound ? sql`${value}` : raw(spelled(type, value)),
    theirs: duckValue(type, value),
  }))
  const others = [held]
  if (isExact(type)) {
    others.push(
      built(
        [pick(...values), pick('+ 1.0', '- 1.0', '+ 0.5', '- 0.0005')],
        (value, step) => both`(${String(value)} ${step})`,
      ),
    )
    others.push(pick('2147483648', '-9223372036854775809', '0.001'))
  }
  if (isInstant(type) && !type.endsWith('_ns')) {
    const step = pick(
      '+ INTERVAL 1 DAY',
      '- INTERVAL 1 MONTH',
      "+ INTERVAL '1 hour'",
      '- INTERVAL 1 MICROSECOND',
    )
    others.push(built([pick(...values), step], (value, by) => both`(${type} ${quote(value)} ${by})`))
  }
  return fc.oneof(
    { arbitrary: held, weight: 12 },
    { arbitrary: fc.oneof(...others), weight: 6 },
    pick('NULL'),
  )
}

/** Expressions that keep a column's type or family, and that no value makes fail. */
function computed(column) {
  const { name, type } = column
  const forms = [
    built([constant(column)], (value) => both`coalesce(${name}, ${value})`),
    built([constant(column)], (value) => both`nullif(${name}, ${value})`),
    built([pick('least', 'greatest'), constant(column)], (f, value) => both`${f}(${name}, ${value})`),
    built([constant(column)], (value) => both`CASE WHEN id % 2 = 0 THEN ${name} ELSE ${value} END`),
  ]
  if (isExact(type))
    forms.push(pick(`(${name} % 7)`, `(${name} + 0.5)`, `abs(${name} - 1.0)`, `floor(${name} + 0.5)`))
  if (isFloating(type)) forms.push(pick(`-${name}`, `abs(${name})`, `floor(${name})`))
  if (type === 'string') forms.push(pick(`(${name} || 'a')`, `substring(${name}, 1, 16)`, `trim(${name})`))
  if (isInstant(type) && !type.endsWith('_ns'))
    forms.push(pick(`(${name} + INTERVAL 1 MONTH)`, `(${name} - INTERVAL 1 HOUR)`, `CAST(${name} AS date)`))
  return fc.oneof(...forms)
}

function likeTest(operand, { values }) {
  const prefix = built([pick(...values), pick(0, 1, 2, 3, 16, 17, 99)], (value, length) =>
    [...value].slice(0, length).join(''),
  )
  const text = (value) => ({ ours: raw(quote(value)), theirs: duckValue('string', value) })
  const ending = pick('%', '%', '', '_', '_%', '%a', '%%')
  return fc.oneof(
    built(
      [operand, NOT, prefix, ending],
      (left, not, start, end) => both`${left} ${not} LIKE ${text(start + end)}`,
    ),
    built(
      [operand, NOT, prefix, ending],
      (left, not, start, end) =>
        both`${left} ${not} LIKE ${text(start.replace(/[%_!]/g, '!$&') + end)} ESCAPE '!'`,
    ),
    built([operand, prefix], (left, start) => both`starts_with(${left}, ${text(start)})`),
  )
}

function columnTest(column, columns) {
  const twin = pick(...columns.filter(({ type }) => type === column.type).map(({ name }) => name))
  const operand = fc.oneof({ arbitrary: pick(column.name), weight: 5 }, computed(column))
  const value = fc.oneof({ arbitrary: constant(column), weight: 8 }, twin)
  const list = fc
    .array(value, { minLength: 1, maxLength: 4 })
    .map((items) => items.reduce((left, right) => both`${left}, ${right}`))
  const tests = [
    {
      arbitrary: built([operand, COMPARISON, value], (left, op, right) => both`${left} ${op} ${right}`),
      weight: 4,
    },
    built([value, COMPARISON, operand], (left, op, right) => both`${left} ${op} ${right}`),
    {
      arbitrary: built([operand, NOT, list], (left, not, items) => both`${left} ${not} IN (${items})`),
      weight: 2,
    },
    built(
      [operand, NOT, value, value],
      (left, not, low, high) => both`${left} ${not} BETWEEN ${low} AND ${high}`,
    ),
    built([fc.oneof(operand, pick('s')), NOT], (left, not) => both`${left} IS ${not} NULL`),
    built([operand, NOT, value], (left, not, right) => both`${left} IS ${not} DISTINCT FROM ${right}`),
  ]
  if (column.type === 'string') tests.push({ arbitrary: likeTest(operand, column), weight: 8 })
  if (column.type === 'boolean') tests.push(built([operand], (left) => both`${left}`))
  if (isFloating(column.type)) tests.push(built([operand], (left) => both`isnan(${left})`))
  return fc.oneof(...tests)
}

/** A condition on the columns of a `randomTable`. */
export function randomFilter(columns) {
  const leaf = fc.oneof(...columns.map((column) => columnTest(column, columns)))
  const nested = (depth) => {
    if (depth === 0) return leaf
    const inner = nested(depth - 1)
    return fc.oneof(
      { arbitrary: leaf, weight: 4 },
      built([inner], (operand) => both`NOT (${operand})`),
      built(
        [inner, NOT, pick('TRUE', 'FALSE', 'NULL')],
        (operand, not, what) => both`(${operand}) IS ${not} ${what}`,
      ),
      built([inner, pick('AND', 'OR', 'AND NOT'), inner], (left, op, right) => both`${left} ${op} ${right}`),
      built([inner, pick('AND', 'OR'), inner], (left, op, right) => both`(${left}) ${op} (${right})`),
    )
  }
  return nested(3)
}
