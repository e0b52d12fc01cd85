import type { Json, JsonObject, JsonReader } from '../json.js'
import { type Field, parsePrimitiveType, type Schema, type Type, typeName } from './types.js'

/** Reads a schema from its JSON form. */
export function readSchema(json: JsonReader): Schema {
  json.value('type')
  return {
    schemaId: json.optional('integer', 'schema-id') ?? 0,
    fields: json.objects('fields').map(readField),
    identifierFieldIds: json.optional('integers', 'identifier-field-ids'),
    extra: json.rest(),
  }
}

function readField(json: JsonReader): Field {
  return {
    id: json.integer('id'),
    name: json.string('name'),
    required: json.boolean('required'),
    type: readType(json, 'type'),
    doc: json.optional('string', 'doc'),
    initialDefault: json.value('initial-default') ?? undefined,
    writeDefault: json.value('write-default') ?? undefined,
    extra: json.rest(),
  }
}

function readType(parent: JsonReader, key: string): Type {
  const name = parent.value(key)
  if (typeof name === 'string') return parsePrimitiveType(name) ?? { kind: 'opaque', name }

  const json = parent.object(key)
  const part = (name: string, required: boolean): Field => ({
    id: json.integer(`${name}-id`),
    name,
    required,
    type: readType(json, name),
  })
  switch (json.oneOf('type', ['struct', 'list', 'map'])) {
    case 'struct':
      return { kind: 'struct', fields: json.objects('fields').map(readField), extra: json.rest() }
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
    'initial-default': field.initialDefault,
    'write-default': field.writeDefault,
    ...field.extra,
  }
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
