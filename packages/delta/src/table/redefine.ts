import { FirnlakeError } from '@firnlake/model/errors'
import { listColumns } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import type { Actions, Metadata } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { type DefiningActions, definitionOf } from './definition.js'
import type { SchemaWriter } from './schema-writer.js'
import { CLEAN_UP_PROPERTIES, deltaSettings, MAX_COLUMN_ID, TIMESTAMPS_SINCE } from './settings.js'
import { withFeatures } from './table-features.js'
import { typeChangesOf } from './type-widening.js'

/** The actions that change a definition. Neither is there if it stays the same. */
export type Redefinition = Pick<Actions, 'protocol' | 'metadata'>

/**
 * Puts an earlier definition back, but for the highest column id, the in-commit timestamp settings and retention. An
 * earlier, shorter retention would let the next vacuum delete versions that were to be kept.
 */
export function restoreDefinition(
  place: LogPlace,
  table: DefiningActions,
  earlier: DefiningActions,
): Redefinition {
  const now = table.metadata.configuration
  const lasting = [
    MAX_COLUMN_ID,
    'delta.enableInCommitTimestamps',
    ...Object.values(TIMESTAMPS_SINCE),
    ...CLEAN_UP_PROPERTIES,
  ]
  const configuration = Object.fromEntries([
    ...Object.entries(earlier.metadata.configuration).filter(([key]) => !lasting.includes(key)),
    ...Object.entries(now).filter(([key]) => lasting.includes(key)),
  ])
  return redefinition(place, table, { ...earlier.metadata, id: table.metadata.id, configuration })
}

/** The actions that give a table this metadata, and the protocol that it and the requested features need. */
export function redefinition(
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

/** Whether two `metaData` actions have the same id, description, schema, partition columns and properties. */
export function isSameMetadata(a: Metadata, b: Metadata): boolean {
  const spelling = ({ id, description, schemaString, partitionColumns, configuration }: Metadata): string =>
    JSON.stringify([id, description, schemaString, partitionColumns, Object.entries(configuration).sort()])
  return a === b || spelling(a) === spelling(b)
}

/** The metadata with these fields, and with the highest column id that `writer` has given out. */
export function withSchema(metadata: Metadata, fields: readonly Field[], writer: SchemaWriter): Metadata {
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

/** The protocol, raised to the features in use and those requested. The same object if it has them all. */
export function protocolFor(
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
    invariants: hasInvariants(schema.fields),
    materializePartitionColumns: deltaSettings.materializesPartitions(configuration),
    timestampNtz: listColumns(schema.fields).some(({ field }) => field.type.kind === 'timestamp'),
    deletionVectors: deltaSettings.writesVectors(configuration),
    typeWidening:
      deltaSettings.widensTypes(configuration) ||
      [...facts.values()].some((each) => typeChangesOf(each).length > 0),
    inCommitTimestamp: deltaSettings.inCommitTimestamps(configuration),
    v2Checkpoint: deltaSettings.checkpointPolicy(configuration) === 'v2',
  }
  // All are added at once: raising to a legacy writer version first would add every feature that it implies.
  return withFeatures(protocol, [
    ...Object.entries(uses).flatMap(([name, isUsed]) => (isUsed ? name : [])),
    ...requested,
  ])
}

/** To Spark, NOT NULL is an invariant, unless it is inside a list or map. */
export function hasInvariants(fields: readonly Field[]): boolean {
  return fields.some(
    ({ required, type }) => required || (type.kind === 'struct' && hasInvariants(type.fields)),
  )
}

/** The error for a part of a definition that Delta Lake has no place for. */
export function onlyIceberg(what: string, remedy: string): FirnlakeError {
  return new FirnlakeError('UNSUPPORTED_FEATURE', `${what} exists only for Iceberg tables. ${remedy}.`)
}
