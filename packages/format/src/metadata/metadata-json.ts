import { FirnlakeError } from '@firnlake/model/errors'
import { respellDefaults } from '@firnlake/model/evolution/respell-defaults'
import type { JsonObject, JsonReader } from '@firnlake/model/json'
import {
  FIRST_PARTITION_FIELD_ID,
  partitionSpecToJson,
  readPartitionFields,
  readPartitionSpec,
} from '@firnlake/model/partition/partition-spec'
import { readSortOrder, sortOrderToJson, UNSORTED } from '@firnlake/model/partition/sort-order'
import { readSchema, schemaToJson } from '@firnlake/model/schema/schema-json'
import { currentSchema, type TableMetadata } from './table-metadata.js'

/** Checks that a format version is one that we implement. */
export function requireFormatVersion(version: number): TableMetadata['formatVersion'] {
  if (version === 1 || version === 2 || version === 3) return version
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `Iceberg format version ${version} is not supported. firnlake implements versions 1, 2 and 3.`,
  )
}

/** Reads table metadata of any format version into the one model. https://iceberg.apache.org/spec/#table-metadata-and-snapshots */
export function readTableMetadata(json: JsonReader): TableMetadata {
  const formatVersion = requireFormatVersion(json.integer('format-version'))
  const isLegacy = (single: string, list: string): boolean => json.has(single) && !json.has(list)

  const schemas = isLegacy('schema', 'schemas')
    ? [readSchema(json.object('schema'))]
    : json.objects('schemas').map(readSchema)
  const partitionSpecs = isLegacy('partition-spec', 'partition-specs')
    ? [{ specId: 0, fields: readPartitionFields(json, 'partition-spec') }]
    : json.objects('partition-specs').map(readPartitionSpec)
  const sortOrders = json.has('sort-orders') ? json.objects('sort-orders').map(readSortOrder) : []
  const partitionIds = partitionSpecs.flatMap((spec) => spec.fields.map((field) => field.fieldId))
  const currentSnapshotId = json.optional('long', 'current-snapshot-id')
  const sinceVersion2 = (key: string, fallback: number): number =>
    formatVersion === 1 && !json.has(key) ? fallback : json.integer(key)

  const metadata: TableMetadata = {
    formatVersion,
    tableUuid: json.optional('string', 'table-uuid'),
    location: json.string('location'),
    lastSequenceNumber: sinceVersion2('last-sequence-number', 0),
    lastUpdatedMs: json.integer('last-updated-ms'),
    lastColumnId: json.integer('last-column-id'),
    schemas,
    currentSchemaId: sinceVersion2('current-schema-id', schemas.at(-1)?.schemaId ?? 0),
    partitionSpecs,
    defaultSpecId: sinceVersion2('default-spec-id', partitionSpecs.at(-1)?.specId ?? 0),
    lastPartitionId:
      json.optional('integer', 'last-partition-id') ??
      Math.max(FIRST_PARTITION_FIELD_ID - 1, ...partitionIds),
    sortOrders: sortOrders.length > 0 ? sortOrders : [UNSORTED],
    defaultSortOrderId: json.optional('integer', 'default-sort-order-id') ?? UNSORTED.orderId,
    properties: json.optional('stringMap', 'properties') ?? {},
    currentSnapshotId: currentSnapshotId === -1n ? undefined : currentSnapshotId,
    nextRowId: json.optional('long', 'next-row-id') ?? (formatVersion >= 3 ? 0n : undefined),
  }
  if (!currentSchema(metadata)) throw new TypeError('its current schema is not among its schemas')
  if (!partitionSpecs.some((spec) => spec.specId === metadata.defaultSpecId)) {
    throw new TypeError('its default partition spec is not among its specs')
  }
  return metadata
}

/** Table metadata in its JSON form. */
export function tableMetadataToJson(metadata: TableMetadata): JsonObject {
  const specs = metadata.partitionSpecs.map(partitionSpecToJson)
  return {
    'format-version': metadata.formatVersion,
    'table-uuid': metadata.tableUuid,
    location: metadata.location,
    'last-sequence-number': metadata.formatVersion > 1 ? metadata.lastSequenceNumber : undefined,
    'last-updated-ms': metadata.lastUpdatedMs,
    'last-column-id': metadata.lastColumnId,
    ...(metadata.formatVersion === 1 && {
      schema: schemaToJson(respellDefaults(currentSchema(metadata))),
      'partition-spec': specs.find((spec) => spec['spec-id'] === metadata.defaultSpecId)?.fields,
    }),
    'current-schema-id': metadata.currentSchemaId,
    schemas: metadata.schemas.map(respellDefaults).map(schemaToJson),
    'default-spec-id': metadata.defaultSpecId,
    'partition-specs': specs,
    'last-partition-id': metadata.lastPartitionId,
    'default-sort-order-id': metadata.defaultSortOrderId,
    'sort-orders': metadata.sortOrders.map(sortOrderToJson),
    properties: metadata.properties,
    // Older readers require the member, and know "none" only as -1.
    // https://iceberg.apache.org/spec/#assignment-of-snapshot-ids-and-current-snapshot-id
    'current-snapshot-id': metadata.currentSnapshotId ?? (metadata.formatVersion < 3 ? -1 : null),
    'next-row-id': metadata.nextRowId,
  }
}
