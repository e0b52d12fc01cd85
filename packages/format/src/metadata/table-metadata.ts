import { FirnlakeError } from '@firnlake/model/errors'
import {
  bindPartitioning,
  type Partitioning,
  type PartitionSpec,
} from '@firnlake/model/partition/partition-spec'
import { type SortOrder, UNSORTED } from '@firnlake/model/partition/sort-order'
import type { Schema } from '@firnlake/model/schema/types'
import { isRelative, joinLocation, resolveLocation } from '@firnlake/model/storage/location'
import { FENCE } from '@firnlake/model/storage/vacuum-fence'

/**
 * The part of a metadata file whose size does not depend on the table's history. Snapshots, the snapshot
 * log and refs are behind `TableHistory`, so that nothing has to load them all. https://iceberg.apache.org/spec/#table-metadata-fields
 */
export interface TableMetadata {
  readonly formatVersion: 1 | 2 | 3
  /** The real version of a newer file that was read as version 3, only to show its schema and history. */
  readonly newerFormatVersion?: number
  /** Only version 1 may lack it. */
  readonly tableUuid: string | undefined
  readonly location: string
  readonly lastSequenceNumber: number
  readonly lastUpdatedMs: number
  readonly lastColumnId: number
  readonly schemas: readonly Schema[]
  readonly currentSchemaId: number
  readonly partitionSpecs: readonly PartitionSpec[]
  readonly defaultSpecId: number
  readonly lastPartitionId: number
  readonly sortOrders: readonly SortOrder[]
  readonly defaultSortOrderId: number
  readonly properties: Readonly<Record<string, string>>
  readonly currentSnapshotId: bigint | undefined
  /** Version 3 only. */
  readonly nextRowId: bigint | undefined
}

/** The schema that new rows are written in. */
export function currentSchema(metadata: TableMetadata): Schema {
  return metadata.schemas.find((schema) => schema.schemaId === metadata.currentSchemaId)!
}

/** Every schema, the current one first and then the newest: where to look for a column that may be gone. */
export function schemasByRecency(metadata: TableMetadata): Schema[] {
  return [currentSchema(metadata), ...metadata.schemas.toSorted((a, b) => b.schemaId - a.schemaId)]
}

/** A partition spec with the types of its values. Without an id, the spec that new files are written in. */
export function partitioningOf(metadata: TableMetadata, specId = metadata.defaultSpecId): Partitioning {
  const spec = metadata.partitionSpecs.find((candidate) => candidate.specId === specId)
  if (spec) return bindPartitioning(spec, schemasByRecency(metadata))
  throw new FirnlakeError(
    'CORRUPT_METADATA',
    `A manifest of the table at ${metadata.location} uses partition spec ${specId}, which its metadata lacks. Restore an earlier metadata file.`,
  )
}

/** The order that new files are written in. */
export function defaultSortOrder({ sortOrders, defaultSortOrderId }: TableMetadata): SortOrder {
  return sortOrders.find(({ orderId }) => orderId === defaultSortOrderId) ?? UNSORTED
}

/** The properties that name a folder. The last two are older names of the first, which Iceberg Java no longer writes by, nor do we. */
export const FOLDER_PROPERTIES = [
  'write.data.path',
  'write.metadata.path',
  'write.folder-storage.path',
  'write.object-storage.path',
] as const

/** Where a table's new data files go. https://iceberg.apache.org/spec/#path-construction */
export function dataFolder({ location, properties }: TableMetadata): string {
  const path = properties['write.data.path']
  return path === undefined ? joinLocation(location, 'data') : resolveLocation(path, location)
}

/** What says where a table or view keeps its files. */
export type Placement = Pick<TableMetadata, 'location' | 'properties'>

/** Where new metadata files, manifest lists and manifests go. */
export function metadataFolder({ location, properties }: Placement): string {
  const path = properties['write.metadata.path']
  return path === undefined ? joinLocation(location, 'metadata') : resolveLocation(path, location)
}

/**
 * Absolute values for those folder properties that are relative. The specification takes them from the table's
 * location, but Iceberg Java 1.12 takes them from its working folder.
 */
export function absoluteFolders(
  properties: TableMetadata['properties'],
  location: string,
): Record<string, string> {
  const relative = isRelative(location)
    ? []
    : FOLDER_PROPERTIES.filter((key) => typeof properties[key] === 'string' && isRelative(properties[key]))
  return Object.fromEntries(relative.map((key) => [key, resolveLocation(properties[key]!, location)]))
}

/** The time up to which a vacuum may be deleting this table's orphan files, or 0. See `vacuum-fence.ts`. */
export function fenceOf({ properties }: TableMetadata): number {
  return Number(properties[FENCE]) || 0
}

/** The table property that holds the time of the last erasure. */
export const ERASED_PROPERTY = 'firnlake.erased-at-ms'

/** When rows were last erased, or 0. Whatever was read of the table's snapshots before then is out of date. */
export function erasedMs({ properties }: Pick<TableMetadata, 'properties'>): number {
  return Number(properties[ERASED_PROPERTY]) || 0
}
