// A field is `{ id, name, type, required }`. A primitive one also has the `pool` that its values are drawn
// from, and maybe a `fallback`, its default. A struct, list or map has `children` instead.
import fc from 'fast-check'
import { VALUES } from '../../test/support/random-tables.js'

/** Spark has no type for `time` or nanoseconds, so it cannot open a table with either. */
const COMMON = Object.keys(VALUES).filter((type) => !/^time$|_ns$|uuid|fixed/.test(type))

/** The primitive types that an engine can declare. Spark reads a UUID as text and `fixed` as bytes. */
export function typesOf(format, engine) {
  if (format === 'delta') return engine === 'spark' ? [...COMMON, 'tinyint', 'smallint'] : COMMON
  return engine === 'spark' ? COMMON : [...COMMON, 'uuid', 'uuid', 'fixed[2]', 'fixed[2]']
}

/** What each type widens to. The decimals cross from one of Parquet's physical types to the next. */
export const WIDER = {
  int: 'long',
  float: 'double',
  'decimal(4,2)': 'decimal(12,2)',
  'decimal(12,2)': 'decimal(25,2)',
  'decimal(18,3)': 'decimal(38,3)',
}

const SMALL = {
  tinyint: fc.integer({ min: -128, max: 127 }),
  smallint: fc.integer({ min: -32768, max: 32767 }),
}
const NAMES = [
  'a',
  'b',
  'Upper',
  'größe',
  '名前',
  'имя',
  '💰',
  'select',
  '1st',
  'x-y',
  "it's",
  'element',
  'value',
]
/** Delta Lake allows these only under column mapping. */
const ODD_NAMES = ['two words', 'a,b', 'f(x)=y']

export function freeName({ random, model }, siblings) {
  const names = model.hasFieldIds ? [...NAMES, ...ODD_NAMES] : NAMES
  return random.pick(names.filter((name) => !siblings.some((field) => field.name === name)))
}

export function poolOf(random, type) {
  const pool = fc.sample(SMALL[type] ?? VALUES[type], {
    seed: random.below(2 ** 31),
    numRuns: 6,
    unbiased: true,
  })
  return type === 'timestamptz' ? pool.map((time) => `${time}+00:00`) : pool
}

/** `count` fields with different names. `nextType` gives each primitive type. */
export function randomFields(run, count, nextType, depth = 0) {
  const fields = []
  while (fields.length < count) fields.push(randomField(run, freeName(run, fields), nextType, depth))
  return fields
}

export function randomField(run, name, nextType, depth = 0) {
  const { random, model } = run
  const field = { id: ++model.lastId, name, required: random.chance(0.15) }
  const kind = random.chance(0.35 - 0.12 * depth) && random.pick(['struct', 'struct', 'list', 'map'])
  const inner = (role) => ({ ...randomField(run, role, nextType, depth + 1), required: false })
  if (kind === 'struct') {
    const children = randomFields(run, 2 + random.below(2), nextType, depth + 1)
    // On Delta Lake, Spark takes a null struct for a null in each of its required members.
    const isNeverNull = model.format === 'delta' && children.some((each) => each.required || each.isNeverNull)
    return { ...field, type: kind, children, isNeverNull }
  }
  if (kind === 'list') return { ...field, type: kind, children: [allOptional(inner('element'))] }
  if (kind === 'map') {
    const type = random.pick(['string', 'int', 'long', 'date', 'decimal(4,2)'])
    const key = { id: ++model.lastId, name: 'key', type, pool: poolOf(random, type) }
    return { ...field, type: kind, children: [key, allOptional(inner('value'))] }
  }
  const type = nextType()
  return { ...field, type, pool: poolOf(random, type) }
}

export const allOptional = (field) => ({
  ...field,
  required: false,
  isNeverNull: false,
  children: field.children?.map(allOptional),
})

/**
 * Every field at any depth, as `{ field, path, parents, siblings, isRepeated }`. The keys of maps, which
 * cannot change, are left out.
 */
export function everyField(fields, parents = []) {
  const isRepeated = parents.some(({ type }) => type !== 'struct')
  return fields.flatMap((field) => {
    const line = [...parents, field]
    const children = field.type === 'map' ? field.children.slice(1) : (field.children ?? [])
    const path = line.map(({ name }) => name)
    return [{ field, path, parents, siblings: fields, isRepeated }, ...everyField(children, line)]
  })
}

/** A field's type as firnlake takes it. */
export function ourType({ type, required, children }) {
  if (type === 'struct') return { struct: ourSchema(children), required }
  if (type === 'list') return { list: ourType(children[0]), required }
  if (type === 'map') return { map: children.map(ourType), required }
  return required ? `${type} not null` : type
}

export const ourSchema = (fields) => Object.fromEntries(fields.map((field) => [field.name, ourType(field)]))

const SPARK_TYPES = {
  long: 'bigint',
  timestamp: 'timestamp_ntz',
  timestamptz: 'timestamp',
  uuid: 'string',
  'fixed[2]': 'binary',
}

export const sparkName = (...path) => path.map((name) => `\`${name}\``).join('.')

export function sparkType({ type, children }) {
  if (type === 'struct') return `struct<${sparkColumns(children)}>`
  if (children) return `${type === 'list' ? 'array' : 'map'}<${children.map(sparkType)}>`
  return SPARK_TYPES[type] ?? type
}

export const sparkColumns = (fields) =>
  fields.map((field) => `${sparkName(field.name)} ${sparkType(field)}${field.required ? ' NOT NULL' : ''}`)
