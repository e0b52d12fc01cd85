import {
  type ColumnEdit,
  type Field,
  FirnlakeError,
  type Schema,
  type TableDefinition,
} from '@firnlake/format'
import {
  applyColumnEdit,
  columnsById,
  illegalChange,
  invalidProperty,
  listColumns,
  newUuid,
  parseTerm,
  requireSchemaDepth,
  show,
  validateProperties,
  validateSchema,
  withFreshIds,
} from '@firnlake/format/internal'
import type { Actions, Metadata } from '../log/actions.js'
import type { LogPlace } from '../log/log-files.js'
import { type DefiningActions, definitionOf, listedNames, typeChangesOf } from './definition.js'
import { BASE_PROTOCOL, requireWriterProtocol, SUPPORTED_FEATURES, withFeatures } from './protocol.js'
import type { DeltaSchema } from './schema-reader.js'
import { SchemaWriter } from './schema-writer.js'
import {
  type Configuration,
  deltaSettings,
  MAX_COLUMN_ID,
  requireKnownSpelling,
  STATS_COLUMNS,
  TIMESTAMPS_SINCE,
} from './settings.js'
import { requireWritable, unsupportedProperty } from './writability.js'

/** The actions that change a definition. Neither is there if it stays the same. */
export type Redefinition = Pick<Actions, 'protocol' | 'metadata'>

const FEATURE_PREFIX = 'delta.feature.'
/** Other engines take these as requests. Here the protocol follows from the features in use. */
const PROTOCOL_KEYS = /^delta\.(feature\.|min(Reader|Writer)Version$)/
/** Iceberg's rules for schemas at this version are those that we keep for Delta's. */
const RULES_VERSION = 3

/** The actions of a new table's first commit. With `existing`, for files that are there already, the fields keep their ids. */
export function defineTable(
  place: LogPlace,
  { schema, partitionBy = [], sortBy = [], properties = {} }: TableDefinition,
  existing?: Pick<DeltaSchema, 'facts' | 'lastColumnId'>,
): DefiningActions {
  if (sortBy.length > 0)
    throw onlyIceberg('A sort order', 'Sort a Delta Lake table with optimize({ sortBy })')
  if (schema.identifierFieldIds?.length)
    throw onlyIceberg('A list of identifier fields', 'Name the keys in each upsert')
  const fields = existing ? schema.fields : withFreshIds(schema.fields, counter())
  validateSchema({ schemaId: 0, fields }, RULES_VERSION)
  const empty: Metadata = {
    id: newUuid(place.runtime),
    format: { provider: 'parquet', options: {} },
    schemaString: '',
    partitionColumns: partitionColumnsOf(partitionBy, { schemaId: 0, fields }),
    createdTime: place.runtime.now(),
    configuration: {},
  }
  const configuration = withProperties({}, properties, [])
  const isMapped = deltaSettings.mappingMode(configuration) !== 'none'
  const writer = new SchemaWriter(existing?.facts ?? new Map(), isMapped, place.runtime)
  if (isMapped && existing) writer.maxColumnId = existing.lastColumnId
  const metadata = withSchema({ ...empty, configuration }, fields, writer)
  return {
    metadata,
    protocol: protocolFor(place, { protocol: BASE_PROTOCOL, metadata }, requestedFeatures(properties)),
  }
}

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
  if (isValid(schema)) validateSchema({ schemaId: 0, fields }, RULES_VERSION)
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

/** Spark refuses to change a table whose list of statistics columns names one that is gone. */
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
  const quoted = ({ name }: Field): string =>
    /^\w+$/.test(name) ? name : `\`${name.replaceAll('`', '``')}\``
  const names = pairs.flatMap(({ now }) => now?.path.map(quoted).join('.') ?? [])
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
  const rules = { formatVersion: RULES_VERSION, lastColumnId, partitionSpecs: [partitioning.spec] } as const
  const fields = applyColumnEdit(schema, edit, rules)
  if ((edit.kind === 'rename' || edit.kind === 'drop') && mappingMode === 'none')
    throw needs("delta.columnMapping.mode = 'name'")
  if (edit.kind === 'widen' && !deltaSettings.widensTypes(configuration))
    throw needs("delta.enableTypeWidening = 'true'")
  if (edit.kind === 'add')
    validateSchema({ schemaId: 0, fields: withFreshIds([edit.field], counter()) }, RULES_VERSION)

  const writer = schemaWriterFor(place, table)
  const widened = edit.kind === 'widen' && listColumns(fields).find(({ field }) => field.type === edit.type)
  if (widened) writer.widen(columnsById(schema).get(widened.field.id)!.field)
  const isSame = writer.write(fields) === schemaWriterFor(place, table).write(schema.fields)
  return isSame ? {} : replaceFields(place, table, fields, writer)
}

/** Sets and removes properties, and raises the protocol as far as they need. */
export function updateProperties(
  place: LogPlace,
  table: DefiningActions,
  set: Configuration,
  remove: readonly string[],
): Redefinition {
  requireWriterProtocol(place.name, table.protocol)
  const { schema, facts, mappingMode } = definitionOf(place, table)
  const configuration = withProperties(table.metadata.configuration, set, remove)
  const [was, mode] = [table.metadata.configuration, configuration].map(deltaSettings.mappingMode)
  let metadata: Metadata = { ...table.metadata, configuration }
  if (mode !== was || (mode !== mappingMode && Object.hasOwn(set, 'delta.columnMapping.mode'))) {
    // The files that are there have no ids, and names that a mapping can only keep.
    if (mappingMode !== 'none' || mode !== 'name')
      invalidProperty(
        'delta.columnMapping.mode',
        mode!,
        `${show(mappingMode)}: an existing table can only go from "none" to "name"`,
      )
    metadata = withSchema(metadata, schema.fields, new SchemaWriter(facts, true, place.runtime))
  }
  return redefinition(place, table, metadata, requestedFeatures(set))
}

/** Puts an earlier definition back. What must only ever grow, or is about the log itself, stays as it is now. */
export function restoreDefinition(
  place: LogPlace,
  table: DefiningActions,
  earlier: DefiningActions,
): Redefinition {
  const now = table.metadata.configuration
  const lasting = [MAX_COLUMN_ID, 'delta.enableInCommitTimestamps', ...Object.values(TIMESTAMPS_SINCE)]
  const configuration = Object.fromEntries([
    ...Object.entries(earlier.metadata.configuration).filter(([key]) => !lasting.includes(key)),
    ...Object.entries(now).filter(([key]) => lasting.includes(key)),
  ])
  return redefinition(place, table, { ...earlier.metadata, id: table.metadata.id, configuration })
}

function isValid(schema: Schema): boolean {
  try {
    validateSchema(schema, RULES_VERSION)
    return true
  } catch {
    return false
  }
}

function counter(): () => number {
  let last = 0
  return () => ++last
}

function redefinition(
  place: LogPlace,
  table: DefiningActions,
  metadata: Metadata,
  requested: readonly string[] = [],
): Redefinition {
  const protocol = protocolFor(place, { protocol: table.protocol, metadata }, requested)
  return {
    protocol: protocol === table.protocol ? undefined : protocol,
    metadata: isSameMetadata(metadata, table.metadata) ? undefined : metadata,
  }
}

/** Whether two actions define the same table, whichever way each was read or made. */
export function isSameMetadata(a: Metadata, b: Metadata): boolean {
  const spelling = ({ id, schemaString, partitionColumns, configuration }: Metadata): string =>
    JSON.stringify([id, schemaString, partitionColumns, Object.entries(configuration).sort()])
  return a === b || spelling(a) === spelling(b)
}

function withSchema(metadata: Metadata, fields: readonly Field[], writer: SchemaWriter): Metadata {
  const schemaString = writer.write(fields)
  const { configuration } = metadata
  const maxColumnId = Math.max(writer.maxColumnId, Number(configuration[MAX_COLUMN_ID]) || 0)
  return {
    ...metadata,
    schemaString,
    configuration:
      maxColumnId > 0 ? { ...configuration, [MAX_COLUMN_ID]: String(maxColumnId) } : configuration,
  }
}

function protocolFor(
  place: LogPlace,
  { protocol, metadata }: DefiningActions,
  requested: readonly string[],
): DefiningActions['protocol'] {
  const { configuration } = metadata
  const mapped = withFeatures(
    protocol,
    deltaSettings.mappingMode(configuration) === 'none' ? [] : ['columnMapping'],
  )
  const { schema, facts } = definitionOf(place, { protocol: mapped, metadata })
  const uses = {
    columnMapping: mapped !== protocol,
    appendOnly: deltaSettings.appendOnly(configuration),
    timestampNtz: listColumns(schema.fields).some(({ field }) => field.type.kind === 'timestamp'),
    deletionVectors: deltaSettings.writesVectors(configuration),
    typeWidening:
      deltaSettings.widensTypes(configuration) ||
      [...facts.values()].some((each) => typeChangesOf(each).length > 0),
    inCommitTimestamp: deltaSettings.inCommitTimestamps(configuration),
    v2Checkpoint: deltaSettings.checkpointPolicy(configuration) === 'v2',
  }
  // All at once, since going by a legacy version would bring along every feature that it implies.
  return withFeatures(protocol, [
    ...Object.entries(uses).flatMap(([name, isUsed]) => (isUsed ? name : [])),
    ...requested,
  ])
}

function withProperties(before: Configuration, set: Configuration, remove: readonly string[]): Configuration {
  const { key, feature } = unsupportedProperty(set) ?? {}
  if (key) throw unsupportedRequest(key, feature!)
  if (Object.hasOwn(set, 'format-version'))
    throw onlyIceberg(
      'The property format-version',
      "A Delta Lake table's protocol follows from its features",
    )
  for (const each of Object.keys(set)) requireKnownSpelling(each)
  const own = [MAX_COLUMN_ID, ...Object.values(TIMESTAMPS_SINCE)].find(
    (each) => Object.hasOwn(set, each) || remove.includes(each),
  )
  if (own)
    throw new FirnlakeError(
      'INVALID_ARGUMENT',
      `The table property ${own} is kept by the table itself. Leave it out.`,
    )
  const configuration = Object.fromEntries([
    ...Object.entries(before).filter(([each]) => !remove.includes(each)),
    ...Object.entries(set).filter(([each]) => !PROTOCOL_KEYS.test(each)),
  ])
  validateProperties(configuration)
  for (const read of Object.values(deltaSettings)) read(configuration)
  return configuration
}

function requestedFeatures(properties: Configuration): string[] {
  const keys = Object.keys(properties).filter((key) => key.startsWith(FEATURE_PREFIX))
  return keys.map((key) => {
    const name = key.slice(FEATURE_PREFIX.length)
    const feature = SUPPORTED_FEATURES.find((each) => each.toLowerCase() === name.toLowerCase())
    if (!feature) throw unsupportedRequest(key, `the feature ${name}`)
    return feature
  })
}

function unsupportedRequest(key: string, feature: string): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The table property ${key} asks for ${feature}, which firnlake does not support. Leave it out.`,
  )
}

function partitionColumnsOf(terms: readonly string[], schema: Schema): string[] {
  const names = terms.map((text) => {
    const { column, transform } = parseTerm(text, schema)
    if (transform.kind === 'identity' && column.path.length === 1) return column.name
    throw onlyIceberg(
      `Partitioning by ${text}`,
      'A Delta Lake table is partitioned by whole top-level columns, so add one that holds the value',
    )
  })
  const problem =
    new Set(names).size < names.length
      ? 'A partition column is listed twice. Keep one.'
      : names.length === schema.fields.length &&
        'Delta Lake needs at least one column that the table is not partitioned by. Add one, or leave one out.'
  if (problem) throw new FirnlakeError('INVALID_PARTITION_SPEC', problem)
  return names
}

function onlyIceberg(what: string, remedy: string): FirnlakeError {
  return new FirnlakeError('UNSUPPORTED_FEATURE', `${what} exists only for Iceberg tables. ${remedy}.`)
}
