import { FirnlakeError, messageOf, show } from '../errors.js'
import { type Json, JsonReader, parseJson } from '../json.js'
import { LIMITS } from '../limits.js'
import { childrenOf, type Field } from './types.js'

/** Field ids for one level of a file that was written without them: https://iceberg.apache.org/spec/#column-projection */
export type NameMapping = readonly MappedField[]

/** The names under which a field may appear in such files. */
export interface MappedField {
  readonly id?: number
  readonly names: readonly string[]
  readonly fields?: NameMapping
}

/** The table property that holds the mapping. */
export const NAME_MAPPING_PROPERTY = 'schema.name-mapping.default'

/** The mapping in a table's properties, if it has one. */
export function nameMappingOf(properties: Readonly<Record<string, string>>): NameMapping | undefined {
  const text = properties[NAME_MAPPING_PROPERTY]
  if (text === undefined) return undefined
  try {
    return readMapping(new JsonReader({ fields: parseJson(text) }, 'mapping'), 1)
  } catch (cause) {
    throw new FirnlakeError(
      'CORRUPT_METADATA',
      `The table property ${NAME_MAPPING_PROPERTY} is damaged: ${messageOf(cause)}. Correct or remove it.`,
      { cause },
    )
  }
}

function readMapping(parent: JsonReader, level: number): NameMapping {
  const fields = parent.objects('fields')
  if (fields.length > 0 && level > LIMITS.schemaDepth)
    throw new TypeError(`it nests deeper than the limit of ${LIMITS.schemaDepth} levels`)
  return fields.map((json) => ({
    id: json.optional('integer', 'field-id'),
    names: json.has('names') ? json.array('names').map(String) : [],
    fields: json.has('fields') ? readMapping(json, level + 1) : undefined,
  }))
}

/** The mapping, with the fields' present names added to it. Raises an error for a name that is already mapped to another field. */
export function extendNameMapping(mapping: NameMapping, fields: readonly Field[]): NameMapping {
  return withNames(mapping, fields, (name) => {
    throw new FirnlakeError(
      'INVALID_SCHEMA',
      `Files added earlier may use the name ${show(name)} for a column that has since been renamed or dropped, so a file without field ids would be misread. Append its rows instead.`,
      { column: name },
    )
  })
}

/** The mapping after a change of schema. A name that is already mapped to another field keeps that mapping. */
export function followNameMapping(mapping: NameMapping, fields: readonly Field[]): NameMapping {
  return withNames(mapping, fields, () => {})
}

function withNames(
  mapping: NameMapping,
  fields: readonly Field[],
  onTaken: (name: string) => void,
): NameMapping {
  const extended = [...mapping]
  for (const { id, name, type } of fields) {
    const isTaken = mapping.some((other) => other.id !== id && other.names.includes(name))
    if (isTaken) onTaken(name)
    const index = extended.findIndex((known) => known.id === id)
    if (isTaken && index < 0) continue
    const { names = [], fields: inner = [] } = extended[index] ?? {}
    const children = childrenOf(type)
    extended[index < 0 ? extended.length : index] = {
      id,
      names: isTaken ? names : [...new Set([...names, name])],
      fields: children.length > 0 ? withNames(inner, children, onTaken) : undefined,
    }
  }
  return extended
}

/** A mapping in its JSON form: https://iceberg.apache.org/spec/#name-mapping-serialization */
export function nameMappingToJson(mapping: NameMapping): Json {
  return mapping.map(({ id, names, fields }) => ({
    'field-id': id,
    names,
    fields: fields && nameMappingToJson(fields),
  }))
}
