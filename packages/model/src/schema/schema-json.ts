import { type Json, type JsonObject, type JsonReader, unspelled } from '../json.js'
import { SpelledNumber } from '../json-numbers.js'
import { requireSchemaDepth } from '../limits.js'
import {
  type Field,
  isFloating,
  isOversized,
  isPrimitive,
  parsePrimitiveType,
  type Schema,
  type Type,
  typeName,
} from './types.js'

/** Reads a schema from its JSON form: https://iceberg.apache.org/spec/#schemas */
export function readSchema(json: JsonReader): Schema {
  json.value('type')
  return {
    schemaId: json.optional('integer', 'schema-id') ?? 0,
    fields: json.objects('fields').map((field) => readField(field, [])),
    identifierFieldIds: json.optional('integers', 'identifier-field-ids'),
    extra: json.rest(),
  }
}

function readField(json: JsonReader, parents: readonly string[]): Field {
  const type = readType(json, 'type', [...parents, json.string('name')])
  return {
    id: json.integer('id'),
    name: json.string('name'),
    required: json.boolean('required'),
    type,
    doc: json.optional('string', 'doc'),
    initialDefault: readDefault(type, json.kept('initial-default')),
    writeDefault: readDefault(type, json.kept('write-default')),
    extra: json.rest(),
  }
}

function readDefault(type: Type, json: Json | undefined): Json | undefined {
  return (isPrimitive(type) ? unspelled(json) : json) ?? undefined
}

function readType(parent: JsonReader, key: string, path: readonly string[]): Type {
  requireSchemaDepth(path)
  const name = parent.value(key)
  if (typeof name === 'string') {
    const type = parsePrimitiveType(name)
    return type && !isOversized(type) ? type : { kind: 'opaque', name }
  }

  const json = parent.object(key)
  const part = (name: string, required: boolean): Field => ({
    id: json.integer(`${name}-id`),
    name,
    required,
    type: readType(json, name, [...path, name]),
  })
  switch (json.oneOf('type', ['struct', 'list', 'map'])) {
    case 'struct': {
      const fields = json.objects('fields').map((field) => readField(field, path))
      return { kind: 'struct', fields, extra: json.rest() }
    }
    case 'list':
      return { kind: 'list', element: part('element', json.boolean('element-required')), extra: json.rest() }
    case 'map':
      return {
        kind: 'map',
        key: part('key', true),
        value: part('value', json.boolean('value-required')),
        extra: json.rest(),
      }
  }
}

/** A schema in its JSON form. */
export function schemaToJson(schema: Schema): JsonObject {
  return {
    type: 'struct',
    'schema-id': schema.schemaId,
    'identifier-field-ids': schema.identifierFieldIds,
    fields: schema.fields.map(fieldToJson),
    ...schema.extra,
  }
}

function fieldToJson(field: Field): JsonObject {
  return {
    id: field.id,
    name: field.name,
    required: field.required,
    type: typeToJson(field.type),
    doc: field.doc,
    'initial-default': defaultToJson(field.type, field.initialDefault),
    'write-default': defaultToJson(field.type, field.writeDefault),
    ...field.extra,
  }
}

/** Iceberg Java refuses a whole table if the default of a float or double is written as an integer. */
function defaultToJson(type: Type, json: Json | undefined): Json | undefined {
  if (!isFloating(type) || (typeof json !== 'number' && typeof json !== 'bigint')) return json
  const value = Number(json)
  if (Number.isNaN(value)) return 'NaN'
  // It was parsed from a number too large for a double.
  if (!Number.isFinite(value)) return new SpelledNumber(`${Math.sign(value)}e999`)
  const text = Object.is(value, -0) ? '-0' : String(value)
  return /[.e]/.test(text) ? value : new SpelledNumber(`${text}.0`)
}

function typeToJson(type: Type): Json {
  switch (type.kind) {
    case 'struct':
      return { type: 'struct', fields: type.fields.map(fieldToJson), ...type.extra }
    case 'list':
      return {
        type: 'list',
        'element-id': type.element.id,
        'element-required': type.element.required,
        element: typeToJson(type.element.type),
        ...type.extra,
      }
    case 'map':
      return {
        type: 'map',
        'key-id': type.key.id,
        key: typeToJson(type.key.type),
        'value-id': type.value.id,
        'value-required': type.value.required,
        value: typeToJson(type.value.type),
        ...type.extra,
      }
    default:
      return typeName(type)
  }
}
