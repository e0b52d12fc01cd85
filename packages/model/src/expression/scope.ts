import { FirnlakeError, show } from '../errors.js'
import {
  type Column,
  type ColumnPath,
  findColumn,
  requireColumn,
  requireSupportedTypes,
} from '../schema/columns.js'
import { METADATA_COLUMNS } from '../schema/metadata-columns.js'
import { type Field, isPrimitive, type PrimitiveType, type Schema } from '../schema/types.js'

/** What the names in an expression stand for. */
export interface Scope {
  /** The column with that name, or `UNKNOWN_COLUMN`. */
  column(path: ColumnPath): Column
  /** What `now()` gives. */
  readonly nowMs: number
}

/** The scope of one table's columns, and of the metadata columns whose names it has not taken. */
export function scopeOf(schema: Pick<Schema, 'fields'>): Scope {
  const column = (path: ColumnPath): Column =>
    findColumn(schema, path) ?? findColumn({ fields: METADATA_COLUMNS }, path) ?? requireColumn(schema, path)
  return { column, nowMs: Date.now() }
}

/** The error for SQL that parses, but that cannot be applied to the columns. */
export function invalidSql(problem: string, column?: string): FirnlakeError {
  return new FirnlakeError('INVALID_FILTER', `Cannot use the SQL: ${problem}.`, { column })
}

/** Completes the clause that an expression raised for a row or a constant, which does not know where it is used. */
export function inCondition({ code, message }: FirnlakeError): FirnlakeError {
  return new FirnlakeError(code, `Cannot apply the condition: ${message.replace(/\.$/, '')}.`)
}

/** The field that a name stands for, which must have one value in each row. */
export function fieldIn(scope: Scope, path: readonly string[]): Field {
  const { field, name, repeated } = scope.column(path)
  if (repeated)
    throw invalidSql(`${show(name)} is inside a list or map, which expressions cannot reach`, name)
  requireSupportedTypes([field])
  return field
}

/** Like `fieldIn`, for a field whose values can be compared. */
export function leafIn(scope: Scope, path: readonly string[]): Field<PrimitiveType> {
  const field = fieldIn(scope, path)
  if (isPrimitive(field.type)) return { ...field, type: field.type }
  throw invalidSql(`${show(field.name)} is a ${field.type.kind}, which only IS NULL can test`, field.name)
}
