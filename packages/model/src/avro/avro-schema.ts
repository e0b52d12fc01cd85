import type { Json, JsonObject } from '../json.js'
import { type Field, hasZone, secondDigits, type Type } from '../schema/types.js'
import { decimalWidth } from '../values/decimal.js'

/** The Avro record for Iceberg fields, with the field ids that readers match by: https://iceberg.apache.org/spec/#avro */
export function avroRecord(name: string, fields: readonly Field[]): JsonObject {
  const taken = new Set<string>()
  const avroFields = fields.map((field) => {
    let legal = legalName(field.name)
    while (taken.has(legal)) legal += '_'
    taken.add(legal)
    return {
      name: legal,
      type: avroFieldType(field),
      default: field.required ? undefined : null,
      'field-id': field.id,
      'iceberg-field-name': legal === field.name ? undefined : field.name,
    }
  })
  return { type: 'record', name, fields: avroFields }
}

/** A name that Avro allows, escaped the way other engines do it. */
export function legalName(name: string): string {
  return name
    .replace(/^\d/, '_$&')
    .replace(/[^A-Za-z0-9_]/gu, (character) => `_x${character.codePointAt(0)!.toString(16).toUpperCase()}`)
}

function avroFieldType(field: Field): Json {
  const type = avroType(field.type, field.id)
  return field.required || type === 'null' ? type : ['null', type]
}

function avroType(type: Type, id: number): Json {
  switch (type.kind) {
    case 'boolean':
    case 'int':
    case 'long':
    case 'float':
    case 'double':
    case 'string':
      return type.kind
    case 'binary':
      return 'bytes'
    case 'unknown':
    case 'opaque':
      return 'null'
    case 'date':
      return { type: 'int', logicalType: 'date' }
    case 'time':
      return { type: 'long', logicalType: 'time-micros' }
    case 'timestamp':
    case 'timestamptz':
    case 'timestamp_ns':
    case 'timestamptz_ns': {
      const logicalType = secondDigits(type) === 9 ? 'timestamp-nanos' : 'timestamp-micros'
      return { type: 'long', logicalType, 'adjust-to-utc': hasZone(type) }
    }
    case 'uuid':
      return { type: 'fixed', name: `uuid_${id}`, size: 16, logicalType: 'uuid' }
    case 'fixed':
      return { type: 'fixed', name: `fixed_${id}`, size: type.length }
    case 'decimal': {
      const { precision, scale } = type
      const size = decimalWidth(precision)
      return { type: 'fixed', name: `decimal_${id}`, size, logicalType: 'decimal', precision, scale }
    }
    case 'struct':
      return avroRecord(`r${id}`, type.fields)
    case 'list':
      return { type: 'array', items: avroFieldType(type.element), 'element-id': type.element.id }
    case 'map': {
      const items = avroRecord(`k${type.key.id}_v${type.value.id}`, [type.key, type.value])
      return { type: 'array', logicalType: 'map', items }
    }
  }
}
