import { isJsonObject, type Json, type JsonObject, parseJson } from '../json.js'
import {
  type Field,
  isOversized,
  type PrimitiveType,
  parsePrimitiveType,
  secondDigits,
  type Type,
} from '../schema/types.js'
import type { Datum } from '../values/datum.js'
import { datumFromAvro } from './avro-value.js'
import { openAvroFile } from './container.js'
import { recordType, shortName } from './record-type.js'

/** The id of a field that has no id in its file. */
export const NO_FIELD_ID = -1

/** An Avro data file in its own schema. */
export interface AvroRows {
  readonly fields: readonly Field[]
  /** Structs are objects, lists arrays, maps arrays of pairs, and the rest datums. */
  readonly rows: Iterable<unknown>
}

/** An Avro type as an Iceberg type, and the conversion of its non-null values. */
interface Mapped {
  readonly type: Type
  convert(value: never): unknown
}

const PLAIN_TYPES: Readonly<Record<string, PrimitiveType>> = {
  null: { kind: 'unknown' },
  boolean: { kind: 'boolean' },
  int: { kind: 'int' },
  long: { kind: 'long' },
  float: { kind: 'float' },
  double: { kind: 'double' },
  bytes: { kind: 'binary' },
  fixed: { kind: 'binary' },
  string: { kind: 'string' },
  enum: { kind: 'string' },
}

/** Reads an Avro file of rows or deletes. Damage throws, possibly only while the rows are iterated. */
export async function readAvroRows(bytes: Uint8Array, path: string): Promise<AvroRows> {
  const file = await openAvroFile(bytes, path)
  const records = file.records<never>(recordType(file.schema, () => undefined))
  const { type, convert } = mapType(parseJson(file.schema), new Map())
  if (type.kind !== 'struct') throw new Error('its schema is not a record')
  function* rows(): Generator<unknown> {
    for (const record of records) yield convert(record)
  }
  return { fields: type.fields, rows: rows() }
}

type Definitions = Map<string, Mapped>
type MappedField = { readonly field: Field; convert(value: unknown): unknown }

function mapField(
  name: string,
  id: Json | undefined,
  schema: Json | undefined,
  named: Definitions,
): MappedField {
  const { type, convert } = mapType(schema, named)
  return {
    field: { id: typeof id === 'number' ? id : NO_FIELD_ID, name, required: false, type },
    convert: (value) => (value === null ? null : convert(value as never)),
  }
}

function mapType(schema: Json | undefined, named: Definitions): Mapped {
  if (Array.isArray(schema)) {
    const branches = schema.filter((branch) => branch !== 'null')
    if (branches.length > 1) throw new Error('it has a union of several types, which Iceberg does not allow')
    return mapType(branches[0] ?? 'null', named)
  }
  if (!isJsonObject(schema)) return named.get(shortName(schema)) ?? mapPrimitive({ type: schema })
  const mapped = mapNested(schema, named) ?? mapPrimitive(schema)
  if (schema.name !== undefined) named.set(shortName(schema.name), mapped)
  return mapped
}

function mapNested(schema: JsonObject, named: Definitions): Mapped | undefined {
  if (schema.type === 'record') {
    const members = (schema.fields as JsonObject[]).map((json) =>
      mapField(String(json['iceberg-field-name'] ?? json.name), json['field-id'], json.type, named),
    )
    return {
      type: { kind: 'struct', fields: members.map(({ field }) => field) },
      convert: (record: Record<string, unknown>) =>
        Object.fromEntries(
          members.map(({ field, convert }, index) => [field.name, convert(record[`_${index}`])]),
        ),
    }
  }
  if (schema.type === 'map') {
    const key = mapField('key', schema['key-id'], 'string', named)
    const value = mapField('value', schema['value-id'], schema.values, named)
    return {
      type: { kind: 'map', key: key.field, value: value.field },
      convert: (map: object) => Object.entries(map).map(([name, item]) => [name, value.convert(item)]),
    }
  }
  if (schema.type !== 'array') return undefined
  const { field: element, convert } = mapField('element', schema['element-id'], schema.items, named)
  const [key, value] =
    schema.logicalType === 'map' && element.type.kind === 'struct' ? element.type.fields : []
  if (!key || !value)
    return { type: { kind: 'list', element }, convert: (items: unknown[]) => items.map(convert) }
  const toPair = (entry: Record<string, unknown>): unknown[] => [entry[key.name], entry[value.name]]
  return {
    type: { kind: 'map', key, value },
    convert: (items: unknown[]) => items.map((item) => toPair(convert(item) as Record<string, unknown>)),
  }
}

function mapPrimitive(schema: JsonObject): Mapped {
  const plain = Object.hasOwn(PLAIN_TYPES, String(schema.type)) ? PLAIN_TYPES[String(schema.type)] : undefined
  const logical = logicalType(schema)
  const type = logical && !isOversized(logical) ? logical : plain
  if (!type) throw new Error(`it has the unknown type ${String(schema.type)}`)
  const isMillis = secondDigits(type) !== undefined && String(schema.logicalType).endsWith('-millis')
  return {
    type,
    convert: (value: Datum) => (isMillis ? BigInt(value as number) * 1000n : datumFromAvro(type, value)),
  }
}

function logicalType({
  type,
  logicalType: name = '',
  precision,
  scale,
  size,
}: JsonObject): PrimitiveType | undefined {
  if (name === 'decimal') return parsePrimitiveType(`decimal(${precision},${scale ?? 0})`)
  if (name === 'date' || name === 'uuid') return { kind: name }
  if (name === 'time-micros' || name === 'time-millis') return { kind: 'time' }
  // With or without a zone the values are the same, and the table's schema says which it is.
  if (/^(local-)?timestamp-(micros|millis)$/.test(String(name))) return { kind: 'timestamp' }
  if (/^(local-)?timestamp-nanos$/.test(String(name))) return { kind: 'timestamp_ns' }
  return type === 'fixed' ? { kind: 'fixed', length: Number(size) } : undefined
}
