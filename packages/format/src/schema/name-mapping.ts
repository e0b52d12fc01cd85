import { FirnlakeError, messageOf } from '../errors.js'
import { JsonReader, parseJson } from '../json.js'

/** Field ids for one level of a file that was written without them. */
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
    return readMapping(new JsonReader({ fields: parseJson(text) }, 'mapping'))
  } catch (cause) {
    throw new FirnlakeError(
      'CORRUPT_METADATA',
      `The table property ${NAME_MAPPING_PROPERTY} is damaged: ${messageOf(cause)}. Correct or remove it.`,
      { cause },
    )
  }
}

function readMapping(parent: JsonReader): NameMapping {
  return parent.objects('fields').map((json) => ({
    id: json.optional('integer', 'field-id'),
    names: json.has('names') ? json.array('names').map(String) : [],
    fields: json.has('fields') ? readMapping(json) : undefined,
  }))
}
