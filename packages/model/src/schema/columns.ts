import { getOrCreate } from '../collections.js'
import { FirnlakeError, show } from '../errors.js'
import { childrenOf, type Field, isPrimitive, type Schema, withChildren } from './types.js'

/** A field, with the path to it from the top of the schema. */
export interface Column {
  readonly field: Field
  /** From the top-level field down to `field` itself. */
  readonly path: readonly Field[]
  /** The names along the path, joined by dots. */
  readonly name: string
  /** Whether it lies inside a list or map, so that a row has any number of its values. */
  readonly repeated: boolean
}

/** A column's dotted name, or the parts of it where a name holds a dot. */
export type ColumnPath = string | readonly string[]

const indexes = new WeakMap<readonly Field[], ReadonlyMap<number, Column>>()
const nameIndexes = new WeakMap<readonly Field[], ReadonlyMap<string, number>>()

/** Every field at any depth, parents first. */
export function listColumns(fields: readonly Field[], parent?: Column): Column[] {
  return fields.flatMap((field) => {
    const column: Column = {
      field,
      path: [...(parent?.path ?? []), field],
      name: parent ? `${parent.name}.${field.name}` : field.name,
      repeated: parent !== undefined && (parent.repeated || parent.field.type.kind !== 'struct'),
    }
    return [column, ...listColumns(childrenOf(field.type), column)]
  })
}

/** The fields that have no fields inside them, in the order in which Parquet stores them. */
export function leafColumns(fields: readonly Field[]): Column[] {
  return listColumns(fields).filter(({ field }) => childrenOf(field.type).length === 0)
}

/** Every field at any depth, by id. */
export function columnsById({ fields }: Pick<Schema, 'fields'>): ReadonlyMap<number, Column> {
  return getOrCreate(
    indexes,
    fields,
    () => new Map(listColumns(fields).map((column) => [column.field.id, column])),
  )
}

/** Every field's id by the names that Iceberg Java knows it by. Those include `points.x` for `points.element.x`. */
export function idsByName({ fields }: Pick<Schema, 'fields'>): ReadonlyMap<string, number> {
  return getOrCreate(nameIndexes, fields, () => {
    const columns = [...columnsById({ fields }).values()]
    const shortName = ({ path }: Column): string =>
      path
        .filter((field, depth) => {
          const parent = path[depth - 1]?.type
          const isInner = parent && parent.kind !== 'struct' && childrenOf(parent).at(-1) === field
          return !isInner || field.type.kind !== 'struct' || depth === path.length - 1
        })
        .map(({ name }) => name)
        .join('.')
    return new Map([
      ...columns.map((column) => [shortName(column), column.field.id] as const),
      ...columns.map(({ name, field }) => [name, field.id] as const),
    ])
  })
}

/**
 * The column that a user means: by dotted name, or by the parts of one. Letter case matters only where
 * two columns differ in nothing else.
 */
export function findColumn(schema: Pick<Schema, 'fields'>, name: ColumnPath): Column | undefined {
  const columns = [...columnsById(schema).values()]
  const matches = (fold: (text: string) => string): Column[] =>
    columns.filter((column) =>
      typeof name === 'string'
        ? fold(column.name) === fold(name)
        : column.path.length === name.length &&
          column.path.every((field, depth) => fold(field.name) === fold(name[depth]!)),
    )
  const exact = matches((text) => text).sort((a, b) => a.path.length - b.path.length)
  if (exact.length > 0) return exact[0]
  const folded = matches((text) => text.toLowerCase())
  return folded.length === 1 ? folded[0] : undefined
}

/** Like `findColumn`, but raises `UNKNOWN_COLUMN`. */
export function requireColumn(schema: Pick<Schema, 'fields'>, name: ColumnPath): Column {
  const column = findColumn(schema, name)
  if (column) return column
  const dotted = typeof name === 'string' ? name : name.join('.')
  throw new FirnlakeError(
    'UNKNOWN_COLUMN',
    `There is no column ${show(dotted)}. The columns are ${listNames(schema.fields)}.`,
    { column: dotted },
  )
}

/** The names of fields, for a message. */
export function listNames(fields: readonly Field[]): string {
  const names = fields.slice(0, 20).map((field) => show(field.name))
  return names.join(', ') + (fields.length > names.length ? ` and ${fields.length - names.length} more` : '')
}

/** Only the chosen fields, whole, with the structs around them. A list or map is never cut apart. */
export function pruneFields(fields: readonly Field[], ids: ReadonlySet<number>): Field[] {
  return fields.flatMap((field) => {
    if (ids.has(field.id)) return [field]
    const kept = pruneFields(childrenOf(field.type), ids)
    if (kept.length === 0) return []
    return [field.type.kind === 'struct' ? { ...field, type: withChildren(field.type, kept) } : field]
  })
}

/** The fields, with those of another schema that they lack added as optional, at any depth. */
export function withMissingFields(fields: readonly Field[], others: readonly Field[]): readonly Field[] {
  const unmatched = new Map(others.map((other) => [other.id, other]))
  const merged = fields.map((field) => {
    const other = unmatched.get(field.id)?.type
    unmatched.delete(field.id)
    if (other?.kind !== field.type.kind || isPrimitive(other)) return field
    return {
      ...field,
      type: withChildren(field.type, withMissingFields(childrenOf(field.type), childrenOf(other))),
    }
  })
  return [...merged, ...Array.from(unmatched.values(), (field) => ({ ...field, required: false }))]
}

/** The fields with fresh ids from `nextId`: a level's fields first and then their children, as other engines number them. */
export function withFreshIds(fields: readonly Field[], nextId: (old: Field) => number): Field[] {
  const numbered = fields.map((field) => ({ ...field, id: nextId(field) }))
  return numbered.map((field) => ({
    ...field,
    type: withChildren(field.type, withFreshIds(childrenOf(field.type), nextId)),
  }))
}

/** The fields with ids that count on from `lastId`. */
export function withIdsAfter(lastId: number, fields: readonly Field[]): Field[] {
  let id = lastId
  return withFreshIds(fields, () => ++id)
}

/** Raises `UNSUPPORTED_FEATURE` if any of the fields has a type that we cannot read or write. */
export function requireSupportedTypes(fields: readonly Field[]): void {
  for (const { field, name } of columnsById({ fields }).values()) {
    if (field.type.kind !== 'opaque') continue
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Column ${show(name)} has the type ${field.type.name}, which firnlake cannot read or write. A scan can leave it out with "select".`,
      { column: name },
    )
  }
}
