import type { Json, JsonObject } from '../json.js'
import { LIMITS } from '../limits.js'

/** The primitive types that take no parameters. */
export const PLAIN_KINDS = [
  'boolean',
  'int',
  'long',
  'float',
  'double',
  'date',
  'time',
  'timestamp',
  'timestamptz',
  'timestamp_ns',
  'timestamptz_ns',
  'string',
  'uuid',
  'binary',
  'unknown',
] as const

/** A type whose values are single, ordered values. `unknown` holds only nulls. */
export type PrimitiveType =
  | { [Kind in (typeof PLAIN_KINDS)[number]]: { readonly kind: Kind } }[(typeof PLAIN_KINDS)[number]]
  | DecimalType
  | { readonly kind: 'fixed'; readonly length: number }

/** A fixed-point number of `precision` digits, `scale` of them after the point. */
export interface DecimalType {
  readonly kind: 'decimal'
  readonly precision: number
  readonly scale: number
}

/** Named fields. */
export interface StructType {
  readonly kind: 'struct'
  readonly fields: readonly Field[]
  readonly extra?: JsonObject
}

/** A list, whose element is a field named `element`. */
export interface ListType {
  readonly kind: 'list'
  readonly element: Field
  readonly extra?: JsonObject
}

/** A map, whose key and value are fields named `key` and `value`. */
export interface MapType {
  readonly kind: 'map'
  readonly key: Field
  readonly value: Field
  readonly extra?: JsonObject
}

/** A type that we keep in the schema but cannot read or write: variant, geometry, geography. */
export interface OpaqueType {
  readonly kind: 'opaque'
  readonly name: string
}

/** Any Iceberg type: https://iceberg.apache.org/spec/#schemas-and-data-types */
export type Type = PrimitiveType | StructType | ListType | MapType | OpaqueType

/** A column, or a part of one. Its id identifies it for good; its name and position may change. */
export interface Field<Of extends Type = Type> {
  readonly id: number
  readonly name: string
  readonly required: boolean
  readonly type: Of
  readonly doc?: string
  /** The value in rows written before the field existed, in the spec's JSON form. */
  readonly initialDefault?: Json
  /** The value in new rows that leave the field out, in the spec's JSON form. */
  readonly writeDefault?: Json
  /** Members of the JSON that we do not know, kept for the engine that wrote them. */
  readonly extra?: JsonObject
}

/** One version of a table's columns. */
export interface Schema {
  readonly schemaId: number
  readonly fields: readonly Field[]
  readonly identifierFieldIds?: readonly number[]
  readonly extra?: JsonObject
}

/** Whether values of the type are single, ordered values. */
export function isPrimitive(type: Type): type is PrimitiveType {
  return type.kind !== 'struct' && type.kind !== 'list' && type.kind !== 'map' && type.kind !== 'opaque'
}

/** Whether the type asks for more digits or bytes than a column can have. Just computing the range of `decimal(1000000000,0)` would take minutes. */
export function isOversized(type: Type): boolean {
  if (type.kind === 'decimal') return Math.max(type.precision, type.scale) > 38
  return type.kind === 'fixed' && type.length > LIMITS.fixedBytes
}

/** Whether the type can hold NaN. */
export function isFloating(type: Type): boolean {
  return type.kind === 'float' || type.kind === 'double'
}

/** Whether the type is one of the four timestamps. */
export function isTimestamp(type: Type): boolean {
  return type.kind.startsWith('timestamp')
}

/** The digits after the second in a time or timestamp type, or `undefined` for any other type. */
export function secondDigits(type: Type): 6 | 9 | undefined {
  if (type.kind === 'time' || type.kind === 'timestamp' || type.kind === 'timestamptz') return 6
  return type.kind === 'timestamp_ns' || type.kind === 'timestamptz_ns' ? 9 : undefined
}

/** Whether the type is a timestamp that stands for an instant, not for a reading of a wall clock. */
export function hasZone(type: Type): boolean {
  return type.kind === 'timestamptz' || type.kind === 'timestamptz_ns'
}

/** The fields directly inside a type. */
export function childrenOf(type: Type): readonly Field[] {
  if (type.kind === 'struct') return type.fields
  if (type.kind === 'list') return [type.element]
  return type.kind === 'map' ? [type.key, type.value] : []
}

/** The type with other fields inside it, given in the order of `childrenOf`. */
export function withChildren(type: Type, children: readonly Field[]): Type {
  if (type.kind === 'struct') return { ...type, fields: children }
  if (type.kind === 'list') return { ...type, element: children[0]! }
  return type.kind === 'map' ? { ...type, key: children[0]!, value: children[1]! } : type
}

/** The type as the spec spells it, with nested types in angle brackets. */
export function typeName(type: Type): string {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`
    case 'fixed':
      return `fixed[${type.length}]`
    case 'opaque':
      return type.name
    case 'struct':
      return `struct<${type.fields.map((field) => `${field.name}: ${typeName(field.type)}`).join(', ')}>`
    case 'list':
      return `list<${typeName(type.element.type)}>`
    case 'map':
      return `map<${typeName(type.key.type)}, ${typeName(type.value.type)}>`
    default:
      return type.kind
  }
}

/** The primitive type of that name, or `undefined`. */
export function parsePrimitiveType(name: string): PrimitiveType | undefined {
  const text = name.trim().toLowerCase()
  const kind = PLAIN_KINDS.find((plain) => plain === text)
  if (kind) return { kind }
  const decimal = /^decimal\s*\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(text)
  if (decimal) return { kind: 'decimal', precision: Number(decimal[1]), scale: Number(decimal[2]) }
  const fixed = /^fixed\s*(?:\[\s*(\d+)\s*\]|\(\s*(\d+)\s*\))$/.exec(text)
  return fixed ? { kind: 'fixed', length: Number(fixed[1] ?? fixed[2]) } : undefined
}

/** Whether every value of one type is also a value of the other: https://iceberg.apache.org/spec/#schema-evolution */
export function canPromote(from: Type, to: Type, formatVersion: number): boolean {
  if (from.kind === 'decimal' && to.kind === 'decimal')
    return to.scale === from.scale && to.precision >= from.precision
  if (from.kind === 'unknown') return isPrimitive(to)
  if (from.kind === 'date' && (to.kind === 'timestamp' || to.kind === 'timestamp_ns'))
    return formatVersion >= 3
  const isWider =
    (from.kind === 'int' && to.kind === 'long') || (from.kind === 'float' && to.kind === 'double')
  return isWider || (isPrimitive(from) && typeName(from) === typeName(to))
}
