import type { FirnlakeError } from '@firnlake/model/errors'
import { applyColumnEdit, type ColumnEdit, illegalChange } from '@firnlake/model/evolution/column-edits'
import { validateSchema } from '@firnlake/model/evolution/validate-schema'
import { requireSchemaDepth } from '@firnlake/model/limits'
import { columnsById, listColumns, withIdsAfter } from '@firnlake/model/schema/columns'
import type { Field, Schema } from '@firnlake/model/schema/types'
import type { LogPlace } from '../protocol/log-files.js'
import { type DefiningActions, definitionOf, listedNames } from './definition.js'
import { type Redefinition, redefinition, withSchema } from './redefine.js'
import { SchemaWriter } from './schema-writer.js'
import { type Configuration, deltaSettings, STATS_COLUMNS } from './settings.js'
import { quoted } from './text-limits.js'
import { requireWritable } from './writability.js'

/** Delta schemas are validated by the rules of this Iceberg format version. */
const RULES_VERSION = 3

/** A writer for the schema that follows this one. */
export function schemaWriterFor(place: LogPlace, table: DefiningActions): SchemaWriter {
  const { facts, mappingMode } = definitionOf(place, table)
  return new SchemaWriter(facts, mappingMode !== 'none', place.runtime)
}

/** Gives a table other fields, which `writer` has named. */
export function replaceFields(
  place: LogPlace,
  table: DefiningActions,
  fields: readonly Field[],
  writer: SchemaWriter,
): Redefinition {
  for (const { path } of listColumns(fields)) requireSchemaDepth(path.map(({ name }) => name))
  const { schema, partitioning } = definitionOf(place, table)
  // Another engine's schema may break our rules already, and must still be able to change.
  if (isValid(schema.fields)) validateFields(fields)
  const partitionColumns = partitioning.spec.fields.map(({ sourceId, name }) => {
    const kept = fields.find(({ id }) => id === sourceId)
    if (!kept) throw illegalChange('drop', name, 'the table is partitioned by it')
    return kept.name
  })
  if (partitionColumns.length === fields.length && fields.length < schema.fields.length) {
    const { name } = schema.fields.find(({ id }) => !fields.some((field) => field.id === id))!
    throw illegalChange('drop', name, 'Delta Lake needs a column that the table is not partitioned by')
  }
  const configuration = followColumns(table.metadata.configuration, schema, fields)
  const metadata = { ...table.metadata, partitionColumns, configuration }
  return redefinition(place, table, withSchema(metadata, fields, writer))
}

/** Makes the list of statistics columns follow renames and drops. Spark refuses to alter a table with a stale list. */
function followColumns(
  configuration: Configuration,
  before: Schema,
  fields: readonly Field[],
): Configuration {
  const list = configuration[STATS_COLUMNS]
  if (list === undefined) return configuration
  const after = columnsById({ fields })
  const pairs = listedNames(list).flatMap((listed) => {
    const old = listColumns(before.fields).find(({ name }) => name.toLowerCase() === listed)
    return old ? { old, now: after.get(old.field.id) } : []
  })
  if (pairs.every(({ old, now }) => old.name === now?.name)) return configuration
  const names = pairs.flatMap(({ now }) => now?.path.map(({ name }) => quoted(name)).join('.') ?? [])
  return { ...configuration, [STATS_COLUMNS]: names.join(',') }
}

/** Applies one edit to the schema. No data file changes, so renaming and dropping need column mapping. */
export function editColumn(place: LogPlace, table: DefiningActions, edit: ColumnEdit): Redefinition {
  const { schema, lastColumnId, partitioning, mappingMode, configuration } = requireWritable(place, table)
  const needs = (property: string): FirnlakeError =>
    illegalChange(
      edit.kind,
      [edit.column].flat().join('.'),
      `a Delta Lake table needs the property ${property} for that. Set it first; not every engine can then read the table`,
    )
  const rules = {
    formatVersion: RULES_VERSION,
    lastColumnId,
    partitionSpecs: [partitioning.spec],
    widensDates: true,
  } as const
  const fields = applyColumnEdit(schema, edit, rules)
  if ((edit.kind === 'rename' || edit.kind === 'drop') && mappingMode === 'none')
    throw needs("delta.columnMapping.mode = 'name'")
  if (edit.kind === 'widen' && !deltaSettings.widensTypes(configuration))
    throw needs("delta.enableTypeWidening = 'true'")
  if (edit.kind === 'add') validateFields(withIdsAfter(0, [edit.field]))

  const writer = schemaWriterFor(place, table)
  const widened = edit.kind === 'widen' && listColumns(fields).find(({ field }) => field.type === edit.type)
  if (widened) writer.widen(columnsById(schema).get(widened.field.id)!.field)
  const isSame = writer.write(fields) === schemaWriterFor(place, table).write(schema.fields)
  return isSame ? {} : replaceFields(place, table, fields, writer)
}

/** Raises `INVALID_SCHEMA` for fields that no table of ours may have. */
export function validateFields(fields: readonly Field[]): void {
  validateSchema({ schemaId: 0, fields }, RULES_VERSION)
}

function isValid(fields: readonly Field[]): boolean {
  try {
    validateFields(fields)
    return true
  } catch {
    return false
  }
}
