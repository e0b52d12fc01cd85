import { isJsonObject, type Json, type JsonObject, JsonReader, parseVerbatimJson } from '@firnlake/model/json'
import { requireSchemaDepth } from '@firnlake/model/limits'
import { listColumns, withFreshIds } from '@firnlake/model/schema/columns'
import { type Field, type PrimitiveType, parsePrimitiveType, type Type } from '@firnlake/model/schema/types'
import { textTypesIn } from './text-limits.js'

// The schema's JSON: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#schema-serialization-format

/** The keys of a column's metadata that we act on. */
export const COLUMN_KEYS = {
  id: 'delta.columnMapping.id',
  physicalName: 'delta.columnMapping.physicalName',
  typeChanges: 'delta.typeChanges',
  comment: 'comment',
  sqlType: '__CHAR_VARCHAR_TYPE_STRING',
} as const

/** Our type for each Delta type without parameters. Where several share one, we write the first. */
export const PLAIN_TYPES: ReadonlyMap<string, PrimitiveType['kind']> = new Map([
  ['boolean', 'boolean'],
  ['integer', 'int'],
  ['short', 'int'],
  ['byte', 'int'],
  ['long', 'long'],
  ['float', 'float'],
  ['double', 'double'],
  ['date', 'date'],
  ['timestamp', 'timestamptz'],
  ['timestamp_ntz', 'timestamp'],
  ['string', 'string'],
  ['binary', 'binary'],
  ['void', 'unknown'],
])

/** What a Delta schema says of a field, beyond what a `Field` holds. */
export interface ColumnFacts {
  /** Its name in data files, statistics and partition values. */
  readonly physicalName: string
  readonly metadata: JsonObject
  /** As the schema has them, so that what we do not know of them is written back. A part of a list or map has only a type. */
  readonly json?: JsonObject
  readonly typeJson?: Json
  /** Whether it lies inside a user-defined type, where Spark maps no columns. */
  readonly isInUserType?: boolean
  /** For a `string` whose length is limited, such as `varchar(3)`. */
  readonly textType?: string
  /** For an `int` that has fewer bits. */
  readonly narrowType?: 'byte' | 'short'
  /** The Delta type that it is being widened from. */
  readonly formerType?: string
}

/** A table's columns. */
export interface DeltaSchema {
  readonly fields: readonly Field[]
  readonly facts: ReadonlyMap<number, ColumnFacts>
  readonly lastColumnId: number
}

/**
 * Reads a `schemaString`. Only column mapping gives ids, and never to the parts of lists and maps, so the
 * other fields are numbered here. Those numbers hold for this version of the schema alone.
 */
export function readDeltaSchema(text: string, isMapped: boolean, maxColumnId: number): DeltaSchema {
  const factsByField = new Map<Field, ColumnFacts>()
  const textTypes = new Map<string, string>()
  const keyOf = (path: readonly string[]): string => JSON.stringify(path).toLowerCase()
  const readField = (
    path: readonly string[],
    typeJson: Json | undefined,
    nullable: boolean,
    isInUserType: boolean,
    json?: JsonObject,
  ): Field => {
    requireSchemaDepth(path)
    const metadata = isJsonObject(json?.metadata) ? json.metadata : {}
    const name = path.at(-1)!
    const {
      [COLUMN_KEYS.id]: id,
      [COLUMN_KEYS.physicalName]: physicalName,
      [COLUMN_KEYS.comment]: doc,
      [COLUMN_KEYS.sqlType]: sqlType,
    } = metadata
    for (const [at, textType] of typeof sqlType === 'string' ? textTypesIn(sqlType, path) : [])
      textTypes.set(keyOf(at), textType)
    const field = {
      id: isMapped && Number.isSafeInteger(id) ? (id as number) : Number.NaN,
      name,
      required: !nullable,
      type: readType(path, typeJson, isInUserType),
      doc: typeof doc === 'string' ? doc : undefined,
    }
    factsByField.set(field, {
      physicalName: isMapped && typeof physicalName === 'string' ? physicalName : name,
      metadata,
      json,
      typeJson,
      isInUserType,
      textType: typeJson === 'string' ? textTypes.get(keyOf(path)) : undefined,
      narrowType: typeJson === 'byte' || typeJson === 'short' ? typeJson : undefined,
    })
    return field
  }

  const readType = (path: readonly string[], typeJson: Json | undefined, isInUserType: boolean): Type => {
    if (typeof typeJson === 'string') return readPrimitive(typeJson)
    const json = new JsonReader(typeJson, ['schema', ...path].join('.'))
    const part = (name: string, nullable: boolean): Field =>
      readField([...path, name], json.value(`${name}Type`), nullable, isInUserType)
    const kind = json.string('type')
    if (kind === 'array')
      return { kind: 'list', element: part('element', json.optional('boolean', 'containsNull') ?? true) }
    if (kind === 'map')
      return {
        kind,
        key: part('key', false),
        value: part('value', json.optional('boolean', 'valueContainsNull') ?? true),
      }
    if (kind === 'udt') return readType(path, json.value('sqlType'), true)
    if (kind !== 'struct') return { kind: 'opaque', name: kind }
    const fields = json.objects('fields').map((member) => {
      const nullable = member.optional('boolean', 'nullable') ?? true
      const [name, type] = [member.string('name'), member.value('type')]
      return readField([...path, name], type, nullable, isInUserType, {
        name,
        type,
        nullable,
        metadata: member.kept('metadata'),
        ...member.rest(),
      })
    })
    return { kind, fields }
  }

  const root = readType([], parseVerbatimJson(text), false)
  if (root.kind !== 'struct') throw new Error('its schema is not a struct')
  let lastColumnId = listColumns(root.fields).reduce(
    (most, { field }) => Math.max(most, field.id || 0),
    maxColumnId,
  )
  const facts = new Map<number, ColumnFacts>()
  const fields = withFreshIds(root.fields, (field) => {
    const id = Number.isNaN(field.id) ? ++lastColumnId : field.id
    if (facts.has(id)) throw new Error(`its schema gives two columns the id ${id}`)
    facts.set(id, factsByField.get(field)!)
    return id
  })
  return { fields, facts, lastColumnId }
}

/** A type that we cannot read is kept by name, so that a scan can leave its column out. */
export function readPrimitive(name: string): Type {
  const kind = PLAIN_TYPES.get(name)
  if (kind) return { kind } as PrimitiveType
  const decimal = /^decimal\((\d{1,2}), ?(\d{1,2})\)$/.test(name) ? parsePrimitiveType(name) : undefined
  return decimal?.kind === 'decimal' && decimal.precision <= 38 ? decimal : { kind: 'opaque', name }
}
