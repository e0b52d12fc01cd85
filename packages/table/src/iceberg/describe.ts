import { CORRECTED_PROPERTY } from '@firnlake/format/metadata/corrected-times'
import type { TableState } from '@firnlake/format/metadata/history'
import { currentSchema, defaultSortOrder, partitioningOf } from '@firnlake/format/metadata/table-metadata'
import { ANCESTORS_PROPERTY, LOG_PROPERTY } from '@firnlake/format/metadata/thinned-history'
import { formatTerm } from '@firnlake/model/partition/partition-terms'
import { formatSortField } from '@firnlake/model/partition/sort-terms'
import { describeSchema, type TableDescription } from '../adapter/description.js'

/** Describes a table's latest version. */
export function describeTable({ name, metadataLocation, metadata }: TableState): TableDescription {
  const schema = currentSchema(metadata)
  // These run to kilobytes, and `history` says what they hold.
  const {
    [ANCESTORS_PROPERTY]: _,
    [LOG_PROPERTY]: __,
    [CORRECTED_PROPERTY]: ___,
    ...properties
  } = metadata.properties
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
    properties,
    currentSnapshotId: metadata.currentSnapshotId ?? null,
  }
}
