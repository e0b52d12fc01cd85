import { isJsonObject, type Json } from '@firnlake/model/json'
import { isPrimitive, type Type } from '@firnlake/model/schema/types'
import { datumFromJson } from '@firnlake/model/values/json-value'
import { toRowValue } from './row-reader.js'

/** Which of a field's two defaults applies: for rows written before it existed, or for new rows. */
export type DefaultUse = 'initialDefault' | 'writeDefault'

/** A default in the spec's JSON form, as the value that a row object would hold: https://iceberg.apache.org/spec/#default-values */
export function defaultValue(type: Type, json: Json | undefined, use: DefaultUse): unknown {
  if (json == null) return null
  if (isPrimitive(type)) return toRowValue(type, datumFromJson(type, json))
  const members = isJsonObject(json) ? json : {}
  const items = (list: Json | undefined, itemType: Type): unknown[] =>
    Array.isArray(list) ? list.map((item) => defaultValue(itemType, item, use)) : []
  switch (type.kind) {
    case 'struct':
      return Object.fromEntries(
        type.fields.map((field) => [
          field.name,
          defaultValue(field.type, members[field.id] ?? field[use], use),
        ]),
      )
    case 'list':
      return items(json, type.element.type)
    case 'map': {
      const values = items(members.values, type.value.type)
      return items(members.keys, type.key.type).map((key, index) => [key, values[index]])
    }
    case 'opaque':
      return null
  }
}
