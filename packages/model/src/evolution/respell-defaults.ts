import { getOrCreate } from '../collections.js'
import { bestEffort } from '../errors.js'
import type { Json } from '../json.js'
import {
  childrenOf,
  type Field,
  hasZone,
  isPrimitive,
  isTimestamp,
  type PrimitiveType,
  type Schema,
  withChildren,
} from '../schema/types.js'
import { datumFromJson, datumToJson } from '../values/json-value.js'

// Iceberg Java refuses a whole table if one default, in any of its schemas, is not spelled as its type demands.
// https://iceberg.apache.org/spec/#json-single-value-serialization

const DATE = String.raw`(\d{4}|\+\d{5,}|-\d{4,})-\d\d-\d\d`
const CLOCK = String.raw`\d\d:\d\d(:\d\d(\.\d{1,9})?)?`

const respelled = new WeakMap<Schema, Schema>()

/** The schema with its defaults as Java can read them, such as `"1.50"` for 1.5 in a decimal of scale 2. */
export function respellDefaults(schema: Schema): Schema {
  return getOrCreate(respelled, schema, () => ({ ...schema, fields: schema.fields.map(respellField) }))
}

function respellField(field: Field): Field {
  const { type, initialDefault, writeDefault } = field
  if (!isPrimitive(type)) return { ...field, type: withChildren(type, childrenOf(type).map(respellField)) }
  if (initialDefault === undefined && writeDefault === undefined) return field
  return {
    ...field,
    initialDefault: respell(type, initialDefault),
    writeDefault: respell(type, writeDefault),
  }
}

/** A default that Java can read already stays as it is, and so does one that we cannot. */
function respell(type: PrimitiveType, json: Json | undefined): Json | undefined {
  const form = textForm(type)
  if (json === undefined || !form || (typeof json === 'string' && new RegExp(`^${form}$`).test(json)))
    return json
  return bestEffort(() => datumToJson(type, datumFromJson(type, json))) ?? json
}

/** The pattern of the text that Java takes, for the types of which we take more. */
function textForm(type: PrimitiveType): string | undefined {
  if (type.kind === 'decimal')
    return String.raw`-?\d+${type.scale > 0 ? String.raw`\.\d{${type.scale}}` : ''}`
  if (type.kind === 'date') return DATE
  if (type.kind === 'time') return CLOCK
  if (isTimestamp(type)) return `${DATE}T${CLOCK}${hasZone(type) ? String.raw`(Z|\+00:00)` : ''}`
  return ['uuid', 'binary', 'fixed'].includes(type.kind) ? '[0-9A-Fa-f-]*' : undefined
}
