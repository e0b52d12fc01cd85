import { groupBy } from '@firnlake/model/collections'
import { show } from '@firnlake/model/errors'
import { canPromote } from '@firnlake/model/evolution/column-edits'
import type { TableDefinition } from '@firnlake/model/evolution/table-definition'
import { stringifyJson } from '@firnlake/model/json'
import { columnsById, withFreshIds } from '@firnlake/model/schema/columns'
import {
  NAME_MAPPING_PROPERTY,
  type NameMapping,
  nameMappingToJson,
} from '@firnlake/model/schema/name-mapping'
import { childrenOf, type Field, isPrimitive, type Schema, typeName } from '@firnlake/model/schema/types'
import {
  isPart,
  isTimestampOf,
  RESERVED_IDS,
  REWRITE_FIRST,
  type RefuseConversion,
  type Sighting,
} from './survey.js'

/** How an Iceberg table finds a Delta table's columns in its files: by the ids that they have, or else by a name mapping. */
export function icebergColumns(
  schema: Schema,
  sightings: readonly Sighting[],
  refuse: RefuseConversion,
): Required<Pick<TableDefinition, 'schema' | 'lastColumnId' | 'properties'>> {
  const nameOf = ({ field, name }: Sighting): string =>
    show((field && columnsById(schema).get(field.id)?.name) ?? name)
  for (const each of sightings) {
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

  const numbered = sightings.filter(({ fieldId }) => fieldId !== undefined)
  for (const group of [
    ...groupBy(numbered, ({ fieldId }) => fieldId).values(),
    ...groupBy(
      numbered.filter(({ field }) => field),
      ({ field }) => field!.id,
    ).values(),
  ]) {
    const other = group.find(
      ({ field, fieldId }) => field?.id !== group[0]!.field?.id || fieldId !== group[0]!.fieldId,
    )
    if (other) refuse(`its files disagree on the field id of column ${nameOf(other)}. ${REWRITE_FIRST}`)
  }
  let lastColumnId = numbered.reduce(
    (most, { fieldId = 0 }) => Math.max(most, fieldId < RESERVED_IDS ? fieldId : 0),
    0,
  )
  const ids = new Map(numbered.flatMap(({ field, fieldId }) => (field ? [[field.id, fieldId!]] : [])))
  const fields = withFreshIds(schema.fields, ({ id }) => ids.set(id, ids.get(id) ?? ++lastColumnId).get(id)!)

  const unnumbered = groupBy(
    sightings.filter((each) => !each.fileHasIds && !isPart(each)),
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
