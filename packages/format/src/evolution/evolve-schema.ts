import { show } from '@firnlake/model/errors'
import { applyColumnEdit, type ColumnEdit, illegalChange } from '@firnlake/model/evolution/column-edits'
import { stringifyJson } from '@firnlake/model/json'
import { columnsById, idsByName, pruneFields } from '@firnlake/model/schema/columns'
import {
  followNameMapping,
  NAME_MAPPING_PROPERTY,
  nameMappingOf,
  nameMappingToJson,
} from '@firnlake/model/schema/name-mapping'
import type { Field, Schema } from '@firnlake/model/schema/types'
import { schemaFingerprint } from '../metadata/fingerprints.js'
import {
  currentSchema,
  defaultSortOrder,
  partitioningOf,
  type TableMetadata,
} from '../metadata/table-metadata.js'
import { COLUMN_PROPERTY_PREFIXES } from '../metadata/validate-properties.js'
import {
  type Change,
  NO_CHANGE,
  type Operation,
  propertyUpdates,
  redefine,
  type Update,
} from '../update/operation.js'
import { mindingSourcelessSpecs } from './sourceless-specs.js'

/**
 * The operation for one edit. It is applied to the schema as each attempt finds it, so edits never undo each other.
 * https://iceberg.apache.org/spec/#schema-evolution
 */
export function editColumn(edit: ColumnEdit): Operation {
  return {
    async plan(table, attempt) {
      const { metadata } = table
      const change = replaceFields(metadata, applyColumnEdit(currentSchema(metadata), edit, metadata))
      return mindingSourcelessSpecs(table, change, attempt.files.storage)
    },
  }
}

/** The change that makes these the table's fields. It refuses to drop a column that partitions, sorts or identifies rows. */
export function replaceFields(metadata: TableMetadata, fields: readonly Field[]): Change {
  const before = currentSchema(metadata)
  const schemaId = metadata.schemas.reduce((most, known) => Math.max(most, known.schemaId), 0) + 1
  const schema: Schema = { ...before, schemaId, fields }
  const wanted = schemaFingerprint(schema)
  if (schemaFingerprint(before) === wanted) return NO_CHANGE

  requireUsedColumns(metadata, before, schema)
  const existing = metadata.schemas.find((known) => schemaFingerprint(known) === wanted)
  return redefine(metadata, [
    ...(existing ? [] : [{ action: 'add-schema', schema } as const]),
    { action: 'set-current-schema', schemaId: existing?.schemaId ?? schemaId },
    ...followColumnProperties(metadata, before, schema),
    ...followMapping(metadata, before, schema),
  ])
}

function requireUsedColumns(metadata: TableMetadata, before: Schema, after: Schema): void {
  const uses: (readonly [number | undefined, string])[] = [
    ...partitioningOf(metadata).spec.fields.map(({ sourceId, name, transform }) => {
      const remedy =
        transform.kind === 'void' && metadata.formatVersion === 1
          ? 'Format version 1 keeps a dropped field, so upgrade the table and drop'
          : 'Drop'
      return [
        sourceId,
        `the partition field ${show(name)} comes from it. ${remedy} that field first`,
      ] as const
    }),
    ...defaultSortOrder(metadata).fields.map(
      ({ sourceId }) => [sourceId, 'the table is sorted by it. Change the sort order first'] as const,
    ),
    ...(before.identifierFieldIds ?? []).map((id) => [id, "it identifies the table's rows"] as const),
  ]
  for (const [id = -1, reason] of uses) {
    const column = columnsById(before).get(id)
    if (column && !columnsById(after).has(id)) throw illegalChange('drop', column.name, reason)
  }
}

/** Adds new and renamed columns to the name mapping, or they would read as null in files that other engines add. */
function followMapping({ properties }: TableMetadata, before: Schema, after: Schema): Update[] {
  const newlyNamed = [...columnsById(after)].flatMap(([id, { field }]) =>
    columnsById(before).get(id)?.field.name === field.name ? [] : id,
  )
  const fields = pruneFields(after.fields, new Set(newlyNamed))
  const mapping = fields.length > 0 ? nameMappingOf(properties) : undefined
  if (!mapping) return []
  const text = stringifyJson(nameMappingToJson(followNameMapping(mapping, fields)))
  return [{ action: 'set-properties', updates: { [NAME_MAPPING_PROPERTY]: text } }]
}

/** Properties that name a column must follow it, or other engines refuse to write to the table. */
function followColumnProperties({ properties }: TableMetadata, before: Schema, after: Schema): Update[] {
  const removals: string[] = []
  const set: [string, string][] = []
  for (const [key, value] of Object.entries(properties)) {
    const prefix = COLUMN_PROPERTY_PREFIXES.find((each) => key.startsWith(each))
    if (!prefix) continue
    const name = key.slice(prefix.length)
    const id = idsByName(before).get(name)
    if (id === undefined || idsByName(after).get(name) === id) continue
    removals.push(key)
    const renamed = columnsById(after).get(id)?.name
    if (renamed !== undefined) set.push([prefix + renamed, value])
  }
  return propertyUpdates(set, removals)
}
