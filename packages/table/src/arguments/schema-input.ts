import { schemaFromArrow } from '@firnlake/data/arrow/arrow-types'
import { FirnlakeError, messageOf, show } from '@firnlake/model/errors'
import { type Json, JsonReader } from '@firnlake/model/json'
import { requireSchemaDepth } from '@firnlake/model/limits'
import { readSchema } from '@firnlake/model/schema/schema-json'
import { type Field, parsePrimitiveType, type Schema, type Type } from '@firnlake/model/schema/types'
import type * as arrow from 'apache-arrow'

/** A column in the short form: a type name that may end in `not null`, or a nested type. */
export type ColumnType =
  | string
  | { readonly list: ColumnType; readonly required?: boolean }
  | { readonly struct: ShortSchema; readonly required?: boolean }
  | { readonly map: readonly [key: ColumnType, value: ColumnType]; readonly required?: boolean }

/** Columns by name, as in `{ id: 'long not null', tags: { list: 'string' } }`. */
export interface ShortSchema {
  readonly [column: string]: ColumnType
}

/** A type in Iceberg's schema JSON. */
export type IcebergType =
  | string
  | { readonly type: 'struct'; readonly fields: readonly IcebergField[] }
  | {
      readonly type: 'list'
      readonly 'element-id': number
      readonly 'element-required': boolean
      readonly element: IcebergType
    }
  | {
      readonly type: 'map'
      readonly 'key-id': number
      readonly key: IcebergType
      readonly 'value-id': number
      readonly 'value-required': boolean
      readonly value: IcebergType
    }

/** A field in Iceberg's schema JSON. */
export interface IcebergField {
  readonly id: number
  readonly name: string
  readonly required: boolean
  readonly type: IcebergType
  readonly doc?: string
  readonly 'initial-default'?: unknown
  readonly 'write-default'?: unknown
}

/** A schema in Iceberg's own JSON form. */
export interface IcebergSchema {
  readonly type: 'struct'
  readonly 'schema-id'?: number
  readonly 'identifier-field-ids'?: readonly number[]
  readonly fields: readonly IcebergField[]
}

/** Any way to state a table's columns. */
export type SchemaInput = ShortSchema | IcebergSchema | arrow.Schema

const TYPE_NAMES =
  'boolean, int, long, float, double, decimal(P,S), date, time, timestamp, timestamptz, string, uuid, fixed[N], binary, { list }, { struct } and { map }'

/** Reads any form of schema. The table gives the fields their real ids. */
export function toSchema(input: SchemaInput): Schema {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) {
    throw new FirnlakeError(
      'INVALID_SCHEMA',
      `A schema is an object such as { id: 'long' }, but got ${show(input)}.`,
    )
  }
  if (!Array.isArray(input.fields)) {
    return { schemaId: 0, fields: Object.entries(input).map(([name, type]) => toField([name], type)) }
  }
  if ('metadata' in input && input.metadata instanceof Map) return schemaFromArrow(input as arrow.Schema)
  try {
    // https://iceberg.apache.org/spec/#schemas
    return readSchema(new JsonReader(input as Json, 'schema'))
  } catch (cause) {
    if (cause instanceof FirnlakeError) throw cause
    throw new FirnlakeError('INVALID_SCHEMA', `The schema is not valid Iceberg JSON: ${messageOf(cause)}.`, {
      cause,
    })
  }
}

/** Reads one column of the short form, named by its path. */
export function toField(path: readonly string[], column: ColumnType): Field {
  requireSchemaDepth(path)
  const name = path.at(-1)!
  const reject = (): never => {
    const dotted = path.join('.')
    throw new FirnlakeError(
      'INVALID_SCHEMA',
      `Column ${show(dotted)} cannot have ${typeof column === 'string' ? `the type ${show(column)}` : 'that type'}. The types are ${TYPE_NAMES}.`,
      { column: dotted },
    )
  }
  if (typeof column === 'string') {
    const typeText = column.trim().replace(/\snot\s+null$/i, '')
    const required = typeText !== column.trim()
    return { id: 0, name, required, type: parsePrimitiveType(typeText) ?? reject() }
  }
  if (typeof column !== 'object' || column === null) return reject()
  const { required = false, ...nested } = column
  if (Object.keys(nested).length !== 1 || typeof required !== 'boolean') return reject()

  const inner = (innerName: string, type: ColumnType): Field => toField([...path, innerName], type)
  let type: Type | undefined
  if ('list' in column) type = { kind: 'list', element: inner('element', column.list) }
  else if ('map' in column && Array.isArray(column.map) && column.map.length === 2) {
    type = {
      kind: 'map',
      key: { ...inner('key', column.map[0]), required: true },
      value: inner('value', column.map[1]),
    }
  } else if ('struct' in column && typeof column.struct === 'object' && column.struct !== null) {
    type = {
      kind: 'struct',
      fields: Object.entries(column.struct).map(([member, memberType]) => inner(member, memberType)),
    }
  }
  return { id: 0, name, required, type: type ?? reject() }
}
