import { withFreshIds } from '@firnlake/model/schema/columns'
import { childrenOf, type Field, type Type, withChildren } from '@firnlake/model/schema/types'
import type * as arrow from 'apache-arrow'
import { schemaFromArrow } from '../arrow/arrow-types.js'
import { isRecord } from '../arrow/input-shapes.js'

const MAX_DEPTH = 100
const SCALAR_TYPES: Readonly<Record<string, Type>> = {
  boolean: { kind: 'boolean' },
  bigint: { kind: 'long' },
  // The next value may have a fraction, and a long could never be widened to hold it.
  number: { kind: 'double' },
  string: { kind: 'string' },
}

/** A table's fields, which grow by an optional column for each that the data has and they lack. */
export class GrowingFields {
  /** The same array for as long as nothing is added. */
  fields: readonly Field[]
  #lastId: number

  constructor(fields: readonly Field[], lastColumnId: number) {
    this.fields = fields
    this.#lastId = lastColumnId
  }

  addFromRow(row: unknown): void {
    const type = typeOf(row, [])
    if (type?.kind === 'struct') this.#add(type.fields)
  }

  addFromArrow(schema: arrow.Schema): void {
    this.#add(schemaFromArrow(schema).fields)
  }

  #add(found: readonly Field[]): void {
    this.fields = union(
      this.fields,
      found,
      (field) => withFreshIds([optional(field)], () => ++this.#lastId)[0]!,
    )
  }
}

/** Matches by name. Where the types of two fields disagree the first type is kept, and the write later refuses the value. */
function union(
  fields: readonly Field[],
  found: readonly Field[],
  adopt: (field: Field) => Field,
): readonly Field[] {
  let merged = fields
  for (const other of found) {
    const index = merged.findIndex(({ name }) => name === other.name)
    const field = merged[index]
    if (field) {
      const type = unionOfTypes(field.type, other.type, adopt)
      if (type !== field.type) merged = merged.with(index, { ...field, type })
    } else if (
      other.type.kind !== 'unknown' &&
      !merged.some(({ name }) => name.toLowerCase() === other.name.toLowerCase())
    ) {
      merged = [...merged, adopt(other)]
    }
  }
  return merged
}

function unionOfTypes(type: Type, other: Type, adopt: (field: Field) => Field): Type {
  // A row may give a map as an object, whose members are then its values.
  const values =
    type.kind === 'map' && other.kind === 'struct'
      ? other.fields.map((field) => ({ ...field, name: 'value' }))
      : undefined
  if (type.kind !== other.kind && !values) return type
  const children = childrenOf(type)
  const grown = union(children, values ?? childrenOf(other).slice(type.kind === 'map' ? 1 : 0), adopt)
  return grown === children ? type : withChildren(type, grown)
}

/** Existing rows have no value for a new column, or for anything in it. */
function optional(field: Field): Field {
  const { type } = field
  const children = childrenOf(type).map((child) =>
    type.kind === 'map' && child === type.key ? child : optional(child),
  )
  return { ...field, required: false, type: withChildren(type, children) }
}

/** The type of a value in a row, or `undefined` for one that does not show its type, such as null or `[]`. */
function typeOf(value: unknown, parents: readonly object[]): Type | undefined {
  if (typeof value !== 'object' || value === null) return SCALAR_TYPES[typeof value]
  // A value that holds itself has no type, and following it would never end.
  if (parents.length > MAX_DEPTH || parents.includes(value)) return undefined
  if (value instanceof Date) return { kind: 'timestamptz' }
  if (value instanceof Uint8Array) return { kind: 'binary' }
  const path = [...parents, value]
  const fieldOf = (name: string, values: Iterable<unknown>, required = false): Field | undefined => {
    let type: Type | undefined
    for (const item of values) {
      const found = typeOf(item, path)
      type = type && found ? unionOfTypes(type, found, (field) => field) : (type ?? found)
    }
    return type && { id: 0, name, required, type }
  }
  if (Array.isArray(value)) {
    const element = fieldOf('element', value)
    return element && { kind: 'list', element }
  }
  if (value instanceof Map) {
    const [key, item] = [fieldOf('key', value.keys(), true), fieldOf('value', value.values())]
    return key && item && { kind: 'map', key, value: item }
  }
  const fields = isRecord(value)
    ? Object.entries(value).flatMap(([name, member]) => fieldOf(name, [member]) ?? [])
    : []
  return fields.length > 0 ? { kind: 'struct', fields } : undefined
}
