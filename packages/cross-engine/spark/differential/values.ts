// The model holds a row or struct as an object by field id, a list as an array, and a map as an array of pairs.
import { allOptional, sparkType } from './fields.js'

export function randomValue(random, field) {
  const { type, children, pool, required, isNeverNull } = field
  if (!required && !isNeverNull && random.chance(0.15)) return null
  if (type === 'struct') return randomStruct(random, children)
  if (type === 'list') return random.several(0, 3, () => randomValue(random, children[0]))
  if (type !== 'map') return random.pick(pool)
  const keys = new Set(random.several(0, 3, () => random.pick(children[0].pool)))
  return [...keys].map((key) => [key, randomValue(random, children[1])])
}

export const randomStruct = (random, fields) =>
  Object.fromEntries(fields.map((field) => [field.id, randomValue(random, field)]))

/** A struct's member. One that was written before the field was added has the field's default. */
export function memberOf(struct, field) {
  const value = field.id in struct ? struct[field.id] : (field.fallback ?? null)
  return field.type === 'long' && value !== null ? BigInt(value) : value
}

/** A value as firnlake takes and gives it. */
export function ourValue({ type, children }, value) {
  if (value === null) return null
  if (type === 'struct') return ourRow(children, value)
  if (type === 'list') return value.map((element) => ourValue(children[0], element))
  if (type === 'map')
    return new Map(value.map((pair) => pair.map((part, at) => ourValue(children[at], part))))
  return type === 'long' ? BigInt(value) : value
}

export const ourRow = (fields, row) =>
  Object.fromEntries(fields.map((field) => [field.name, ourValue(field, memberOf(row, field))]))

const hex = (bytes) => `X'${Buffer.from(bytes).toString('hex')}'`

/** A value in Spark's SQL. */
export function sparkValue(field, value) {
  return `CAST(${value === null ? 'NULL' : uncast(field, value)} AS ${sparkType(allOptional(field))})`
}

function uncast({ type, children }, value) {
  if (type === 'struct')
    return `struct(${children.map((child) => sparkValue(child, memberOf(value, child)))})`
  if (type === 'list') return `array(${value.map((element) => sparkValue(children[0], element))})`
  if (type === 'map')
    return `map(${value.flatMap((pair) => pair.map((part, at) => sparkValue(children[at], part)))})`
  if (type === 'string' || value instanceof Uint8Array) return hex(value)
  return `'${Object.is(value, -0) ? '-0.0' : value}'`
}

/** A query that gives the rows. */
export function sparkRows(fields, rows) {
  const tuples = rows.map((row) => `(${fields.map((field) => sparkValue(field, memberOf(row, field)))})`)
  return `SELECT * FROM VALUES ${tuples.join(', ')} AS given(${fields.map(({ name }) => `\`${name}\``)})`
}

/** Orders two values of a primitive type as SQL does: NaN is the greatest number, and -0 equals 0. */
export function compare(type, a, b) {
  if (/string|binary|fixed/.test(type)) return Buffer.compare(Buffer.from(a), Buffer.from(b))
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b)
  const [left, right] = [a, b].map((value) =>
    type.startsWith('decimal') ? BigInt(value.replace('.', '')) : value,
  )
  return left < right ? -1 : Number(left > right)
}
