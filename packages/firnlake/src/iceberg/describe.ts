import {
  currentSchema,
  defaultSortOrder,
  formatSortField,
  formatTerm,
  parseJson,
  partitioningOf,
  schemaToJson,
  stringifyJson,
  type TableState,
} from '@firnlake/format'
import type { IcebergSchema } from '../schema-input.js'

/** A table's definition, and where it stands. */
export interface TableDescription {
  readonly name: string
  readonly uuid: string | null
  readonly formatVersion: number
  readonly location: string
  /** The current metadata file, which another engine can open or register. */
  readonly metadataLocation: string
  readonly schema: IcebergSchema
  /** As `createTable` takes it. */
  readonly partitionBy: readonly string[]
  readonly sortBy: readonly string[]
  readonly properties: Readonly<Record<string, string>>
  readonly currentSnapshotId: bigint | null
}

/** Describes a table's latest version. */
export function describeTable({ name, metadataLocation, metadata }: TableState): TableDescription {
  const schema = currentSchema(metadata)
  return {
    name,
    uuid: metadata.tableUuid ?? null,
    formatVersion: metadata.newerFormatVersion ?? metadata.formatVersion,
    location: metadata.location,
    metadataLocation,
    // Going through text leaves out absent members, and shares nothing with the catalog's cache.
    schema: parseJson(stringifyJson(schemaToJson(schema))) as unknown as IcebergSchema,
    partitionBy: partitioningOf(metadata).spec.fields.map((field) => formatTerm(field, schema)),
    sortBy: defaultSortOrder(metadata).fields.map((field) => formatSortField(field, schema)),
    properties: { ...metadata.properties },
    currentSnapshotId: metadata.currentSnapshotId ?? null,
  }
}
