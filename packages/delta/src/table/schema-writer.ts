import { isDeepStrictEqual } from 'node:util'
import type { ColumnNaming } from '@firnlake/data/parquet/parquet-schema'
import { getOrCreate } from '@firnlake/model/collections'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from '@firnlake/model/json'
import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { childrenOf, type Field, type Type, typeName } from '@firnlake/model/schema/types'
import { COLUMN_KEYS, type ColumnFacts, PLAIN_TYPES } from './schema-reader.js'
import { quoted } from './text-limits.js'

const SUBSTITUTE_TYPES: Readonly<Record<string, string>> = {
  time: 'string or long',
  uuid: 'string',
  fixed: 'binary',
}
/** Spark's SQL names for the types that a schema names otherwise. */
const SQL_NAMES = new Map([
  ['byte', 'tinyint'],
  ['short', 'smallint'],
  ['integer', 'int'],
  ['long', 'bigint'],
])

/**
 * Writes a table's next schema. Existing columns keep their physical names, and new ones get theirs on first use.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#writer-requirements-for-column-mapping
 */
export class SchemaWriter {
  readonly #facts: Map<number, ColumnFacts>
  readonly #isMapped: boolean
  readonly #runtime: Runtime
  /** The highest column id in any schema that this writer has written. */
  maxColumnId = 0

  constructor(known: ReadonlyMap<number, ColumnFacts>, isMapped: boolean, runtime: Runtime) {
    this.#facts = new Map(known)
    this.#isMapped = isMapped
    this.#runtime = runtime
  }

  /** Names columns in data files. Without column mapping they get no ids, which could only mislead a reader. */
  readonly naming: ColumnNaming = (field, isPart) => {
    const { physicalName, narrowType, isInUserType } = this.#factsOf(field, isPart)
    const bitWidth = narrowType && (narrowType === 'byte' ? 8 : 16)
    const hasId = this.#isMapped && !isPart && !isInUserType
    return { name: physicalName, fieldId: hasId ? field.id : undefined, bitWidth }
  }

  /** Records a field's present type, before the field gets a wider one. */
  widen(field: Field): void {
    const facts = this.#facts.get(field.id)!
    this.#facts.set(field.id, {
      ...facts,
      narrowType: undefined,
      formerType: facts.narrowType ?? primitiveName(field),
    })
  }

  /** The `schemaString`. It raises `UNSUPPORTED_FEATURE` for what Delta Lake cannot express. */
  write(fields: readonly Field[]): string {
    return stringifyJson(this.#struct(fields))
  }

  #factsOf(field: Field, isPart: boolean): ColumnFacts {
    return getOrCreate(this.#facts, field.id, () => {
      if (childrenOf(field.type).length === 0) requireWritableType(field)
      return {
        physicalName: this.#isMapped && !isPart ? `col-${newUuid(this.#runtime)}` : field.name,
        metadata: {},
      }
    })
  }

  #struct(fields: readonly Field[]): JsonObject {
    const names = new Set<string>()
    for (const { name } of fields) {
      if (names.size < names.add(name.toLowerCase()).size) continue
      throw new FirnlakeError(
        'INVALID_SCHEMA',
        `Column ${show(name)} differs from another only in letter case, which Delta Lake ignores. Rename one.`,
        { column: name },
      )
    }
    return { type: 'struct', fields: fields.map((field) => this.#member(field)) }
  }

  #member(field: Field): JsonObject {
    const { id, name, required, doc, initialDefault, writeDefault } = field
    if (initialDefault !== undefined || writeDefault !== undefined)
      throw inexpressible(field, 'a default value')
    const { physicalName, metadata, json, isInUserType } = this.#factsOf(field, false)
    const { [COLUMN_KEYS.comment]: comment, [COLUMN_KEYS.sqlType]: sqlType } = metadata
    const isMapped = this.#isMapped && !isInUserType
    const changes: Json[] = [metadata[COLUMN_KEYS.typeChanges] ?? []].flat()
    const type = this.#type(field, [], changes)
    if (isMapped) this.maxColumnId = Math.max(this.maxColumnId, id)
    return {
      ...json,
      name,
      type,
      nullable: !required,
      metadata: {
        ...metadata,
        [COLUMN_KEYS.comment]: doc ?? (typeof comment === 'string' ? undefined : comment),
        // Spark takes this for the column's type, so it must follow a change inside the column.
        [COLUMN_KEYS.sqlType]:
          sqlType === undefined || isSameJson(type, json?.type) ? sqlType : this.#sqlType(field),
        [COLUMN_KEYS.typeChanges]: changes.length > 0 ? changes : undefined,
        ...(isMapped && { [COLUMN_KEYS.id]: id, [COLUMN_KEYS.physicalName]: physicalName }),
      },
    }
  }

  /**
   * A type change inside a list or map is recorded on the nearest struct field, with the path from there.
   * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#type-change-metadata
   */
  #type(field: Field, fieldPath: readonly string[], changes: Json[]): Json {
    const type = this.#plainType(field, fieldPath, changes)
    const before = this.#facts.get(field.id)?.typeJson
    if (!isJsonObject(before)) return type
    if (field.type.kind === 'opaque') return before
    if (before.type !== 'udt') return isJsonObject(type) ? { ...before, ...type } : type
    if (isSameJson(type, before.sqlType)) return before
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Column ${show(field.name)} has a user-defined type of Spark's, whose class decides what is in it. Add another column instead.`,
      { column: field.name },
    )
  }

  #plainType(field: Field, fieldPath: readonly string[], changes: Json[]): Json {
    const { type } = field
    const part = (inner: Field): Json => this.#type(inner, [...fieldPath, inner.name], changes)
    if (type.kind === 'struct') return this.#struct(type.fields)
    if (type.kind === 'list')
      return { type: 'array', elementType: part(type.element), containsNull: !type.element.required }
    if (type.kind === 'map')
      return {
        type: 'map',
        keyType: part(type.key),
        valueType: part(type.value),
        valueContainsNull: !type.value.required,
      }
    const { narrowType, formerType } = this.#factsOf(field, fieldPath.length > 0)
    const toType = narrowType ?? primitiveName(field)
    if (formerType && formerType !== toType)
      changes.push({ fromType: formerType, toType, fieldPath: fieldPath.join('.') || undefined })
    return toType
  }

  #sqlType(field: Field): string {
    const { kind } = field.type
    const inner = childrenOf(field.type).map(
      (each) => (kind === 'struct' ? `${quoted(each.name)}:` : '') + this.#sqlType(each),
    )
    if (inner.length > 0 || kind === 'struct') return `${kind === 'list' ? 'array' : kind}<${inner}>`
    const facts = this.#facts.get(field.id)
    const name = facts?.textType ?? facts?.narrowType ?? primitiveName(field)
    return SQL_NAMES.get(name) ?? name
  }
}

function isSameJson(a: Json, b: Json = null): boolean {
  return isDeepStrictEqual(parseJson(stringifyJson(a)), parseJson(stringifyJson(b)))
}

/** Delta's name for a field's type. */
export function primitiveName(field: Field): string {
  const name = field.type.kind === 'opaque' ? field.type.name : deltaName(field.type)
  if (name === undefined) requireWritableType(field)
  return name!
}

function deltaName(type: Type): string | undefined {
  return type.kind === 'decimal'
    ? typeName(type)
    : [...PLAIN_TYPES].find(([, kind]) => kind === type.kind)?.[0]
}

function requireWritableType(field: Field): void {
  const { type } = field
  if (type.kind !== 'unknown' && deltaName(type) !== undefined) return
  const instead = type.kind.startsWith('timestamp')
    ? type.kind.replace('_ns', '')
    : SUBSTITUTE_TYPES[type.kind]
  throw inexpressible(field, `the type ${typeName(type)}`, instead && `Use ${instead} instead`)
}

function inexpressible({ name }: Field, what: string, remedy = 'Leave it out'): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `Column ${show(name)} has ${what}, which only Iceberg tables can have. ${remedy}, or use an Iceberg table.`,
    { column: name },
  )
}
