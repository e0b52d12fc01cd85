import { FirnlakeError, messageOf, show } from '../errors.js'
import { LIMITS, requireSchemaDepth } from '../limits.js'
import { type Column, columnsById, listColumns } from '../schema/columns.js'
import { LINEAGE_COLUMNS } from '../schema/metadata-columns.js'
import {
  isFloating,
  isOversized,
  isPrimitive,
  parsePrimitiveType,
  type Schema,
  secondDigits,
  typeName,
} from '../schema/types.js'
import { datumFromJson } from '../values/json-value.js'

/** Raises `INVALID_SCHEMA` unless every engine could use the schema in a table of that format version. */
export function validateSchema(schema: Schema, formatVersion: number): void {
  if (schema.fields.length === 0)
    throw new FirnlakeError('INVALID_SCHEMA', 'A table needs at least one column.')
  const names = new Set<string>()
  const ids = new Set<number>()
  for (const column of listColumns(schema.fields)) {
    requireSchemaDepth(column.path.map(({ name }) => name))
    if (names.has(column.name)) rejectColumn(column, 'appears twice. Give each column a name of its own')
    if (ids.has(column.field.id)) rejectColumn(column, `shares the id ${column.field.id} with another field`)
    names.add(column.name)
    ids.add(column.field.id)
    const problem = typeProblem(column, formatVersion) ?? defaultProblem(column)
    if (problem) rejectColumn(column, problem)
  }
  for (const id of schema.identifierFieldIds ?? []) validateIdentifier(schema, id)
}

function typeProblem({ field, path }: Column, formatVersion: number): string | undefined {
  const type = (field.type.kind === 'opaque' && parsePrimitiveType(field.type.name)) || field.type
  if (path.length === 1 && LINEAGE_COLUMNS.some(({ name }) => name === field.name) && formatVersion >= 3) {
    return 'has a name that format version 3 keeps for row lineage. Rename it'
  }
  if (field.name === '' || !field.name.isWellFormed()) return 'needs a name of valid, non-empty text'
  if (type.kind === 'decimal' && (type.precision < 1 || isOversized(type) || type.scale > type.precision)) {
    return `cannot be ${typeName(type)}: the precision runs from 1 to 38, and the scale from 0 to the precision`
  }
  if (type.kind === 'fixed' && (type.length < 1 || isOversized(type))) {
    return `cannot be ${typeName(type)}: the length runs from 1 to the limit of ${LIMITS.fixedBytes} bytes`
  }
  if (type.kind === 'opaque' && !/^(variant$|geometry|geography)/.test(type.name)) {
    return `has the type ${show(type.name)}, which Iceberg does not have`
  }
  if (type.kind === 'struct' && type.fields.length === 0) return 'is a struct without fields. Give it one'
  if (type.kind === 'unknown' && field.required) return 'has the type unknown, and so cannot be required'
  if (formatVersion < 3 && (type.kind === 'unknown' || secondDigits(type) === 9)) {
    return `has the type ${type.kind}, which needs format version 3. Create the table with the property 'format-version': '3', or upgrade it`
  }
  return undefined
}

function defaultProblem({ field }: Column): string | undefined {
  try {
    for (const value of [field.initialDefault, field.writeDefault]) {
      if (value !== undefined && isPrimitive(field.type)) datumFromJson(field.type, value)
    }
    return undefined
  } catch (error) {
    return `has an unusable default: ${messageOf(error)}`
  }
}

/** https://iceberg.apache.org/spec/#identifier-field-ids */
function validateIdentifier(schema: Schema, id: number): void {
  const column = columnsById(schema).get(id)
  if (!column) throw new FirnlakeError('INVALID_SCHEMA', `The identifier field ${id} is not in the schema.`)
  const { type } = column.field
  if (!isPrimitive(type) || isFloating(type) || column.repeated || column.path.some((f) => !f.required)) {
    rejectColumn(column, 'identifies rows, so it must be a required primitive other than float and double')
  }
}

/** Raises `INVALID_SCHEMA` for a column. */
export function rejectColumn(column: Column, problem: string): never {
  throw new FirnlakeError('INVALID_SCHEMA', `Column ${show(column.name)} ${problem}.`, {
    column: column.name,
  })
}
