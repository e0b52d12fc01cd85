import { groupBy } from '@firnlake/model/collections'
import { show } from '@firnlake/model/errors'
import { stringifyJson } from '@firnlake/model/json'
import { columnsById, withFreshIds } from '@firnlake/model/schema/columns'
import {
  NAME_MAPPING_PROPERTY,
  type NameMapping,
  nameMappingToJson,
} from '@firnlake/model/schema/name-mapping'
import type { TableDefinition } from '@firnlake/model/schema/table-definition'
import {
  canPromote,
  childrenOf,
  type Field,
  isPrimitive,
  type Schema,
  typeName,
} from '@firnlake/model/schema/types'
import {
  highestFieldId,
  isPart,
  isTimestampOf,
  REWRITE_FIRST,
  type RefuseConversion,
  type StoredColumn,
} from './survey.js'

/**
 * How an Iceberg table finds a Delta table's columns in its files: by their field ids, or else by a name mapping.
 * https://iceberg.apache.org/spec/#column-projection
 */
export function icebergColumns(
  schema: Schema,
  stored: readonly StoredColumn[],
  refuse: RefuseConversion,
): Required<Pick<TableDefinition, 'schema' | 'lastColumnId' | 'properties'>> {
  const nameOf = ({ field, name }: StoredColumn): string =>
    show((field && columnsById(schema).get(field.id)?.name) ?? name)
  for (const each of stored) {
    const { field, type, fieldId, fileHasIds, path } = each
    if (field && isPrimitive(type) && !canPromote(type, field.type, 2) && !isTimestampOf(type, field.type))
      refuse(
        `column ${nameOf(each)} was widened from ${typeName(type)} to ${typeName(field.type)}, which Iceberg does not allow. ${REWRITE_FIRST}`,
      )
    if (field && fileHasIds && fieldId === undefined)
      refuse(
        `column mapping gave ${nameOf(each)} no field id in ${path}, and Iceberg needs one for every part of a list or map. Append its rows to a new table instead`,
      )
  }

  const numbered = stored.filter(({ fieldId }) => fieldId !== undefined)
  const live = numbered.filter(({ field }) => field)
  const [byStoredId, byField] = [
    groupBy(numbered, ({ fieldId }) => fieldId),
    groupBy(live, ({ field }) => field!.id),
  ]
  for (const group of [...byStoredId.values(), ...byField.values()]) {
    const other = group.find(
      ({ field, fieldId }) => field?.id !== group[0]!.field?.id || fieldId !== group[0]!.fieldId,
    )
    if (other) refuse(`its files disagree on the field id of column ${nameOf(other)}. ${REWRITE_FIRST}`)
  }
  let lastColumnId = highestFieldId(stored)
  const ids = new Map(live.map(({ field, fieldId }) => [field!.id, fieldId!]))
  const fields = withFreshIds(schema.fields, ({ id }) => ids.set(id, ids.get(id) ?? ++lastColumnId).get(id)!)

  const unnumbered = groupBy(
    stored.filter((each) => !each.fileHasIds && !isPart(each)),
    ({ parent }) => parent?.id,
  )
  const mappingOf = (level: readonly Field[], parent: Field | undefined): NameMapping => {
    const found = unnumbered.get(parent?.id) ?? []
    const namesOf = (field: Field | undefined): string[] => [
      ...new Set(found.flatMap((each) => (each.field?.id === field?.id ? each.name : []))),
    ]
    const known = level.map((field) => ({
      id: ids.get(field.id),
      names: [
        ...new Set([
          ...namesOf(field),
          ...(found.some(({ name }) => name === field.name) ? [] : [field.name]),
        ]),
      ],
      fields: isPrimitive(field.type) ? undefined : mappingOf(childrenOf(field.type), field),
    }))
    // A dropped column keeps its name under an id of its own, so that a new one of that name starts out null.
    return [...known, ...namesOf(undefined).map((name) => ({ id: ++lastColumnId, names: [name] }))]
  }
  const mapping =
    unnumbered.size > 0 ? stringifyJson(nameMappingToJson(mappingOf(schema.fields, undefined))) : undefined
  // Delta Lake's void is the type unknown, which came with version 3.
  const hasVoid = [...columnsById(schema).values()].some(({ field }) => field.type.kind === 'unknown')
  return {
    schema: { schemaId: 0, fields },
    lastColumnId,
    properties: {
      ...(mapping && { [NAME_MAPPING_PROPERTY]: mapping }),
      ...(hasVoid && { 'format-version': '3' }),
    },
  }
}
