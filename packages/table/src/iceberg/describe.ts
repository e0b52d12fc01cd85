import { currentSchema, partitioningOf, type TableState } from '@firnlake/format'
import { defaultSortOrder, formatSortField, formatTerm } from '@firnlake/format/internal'
import { describeSchema, type TableDescription } from '../description.js'

/** Describes a table's latest version. */
export function describeTable({ name, metadataLocation, metadata }: TableState): TableDescription {
  const schema = currentSchema(metadata)
  return {
    name,
    format: 'iceberg',
    uuid: metadata.tableUuid ?? null,
    formatVersion: metadata.newerFormatVersion ?? metadata.formatVersion,
    location: metadata.location,
    metadataLocation,
    schema: describeSchema(schema),
    partitionBy: partitioningOf(metadata).spec.fields.map((field) => formatTerm(field, schema)),
    sortBy: defaultSortOrder(metadata).fields.map((field) => formatSortField(field, schema)),
    properties: { ...metadata.properties },
    currentSnapshotId: metadata.currentSnapshotId ?? null,
  }
}
