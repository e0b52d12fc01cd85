export { newMetadataLocation, nextMetadataFile } from './commit/next-metadata.js'
export type { Attempt, Change, Operation, Requirement, Update } from './commit/operation.js'
export { rewriteManifests } from './commit/rewrite-manifests.js'
export { prepareSnapshot, type SnapshotOperation } from './commit/snapshot-operation.js'
export { TableDraft } from './commit/table-draft.js'
export { type ErrorCode, type ErrorDetails, FirnlakeError } from './errors.js'
export type { ColumnEdit, ColumnPosition } from './evolution/column-edits.js'
export { editPartitioning } from './evolution/evolve-partitioning.js'
export { editColumn } from './evolution/evolve-schema.js'
export { setSortOrder, updateProperties, upgradeFormatVersion } from './evolution/evolve-settings.js'
export { bindFilter } from './expression/bind.js'
export type { Predicate } from './expression/predicate.js'
export { type Filter, SqlFragment, sql } from './expression/sql-template.js'
export { readManifestList } from './manifest/manifest-list.js'
export { readManifest } from './manifest/manifest-reader.js'
export type {
  ContentFile,
  FileMetrics,
  ListedFile,
  ManifestEntry,
  ManifestFile,
  PartitionSummary,
} from './manifest/model.js'
export {
  type HistoryContent,
  memoryHistory,
  type TableHistory,
  type TableState,
  wholeHistory,
} from './metadata/history.js'
export {
  type MetadataFile,
  type ParsedMetadata,
  parseMetadataFile,
} from './metadata/metadata-file.js'
export { encodeMetadataFile } from './metadata/metadata-sections.js'
export { newTableMetadata, type TableDefinition } from './metadata/new-table.js'
export { dataFolder, type Isolation, metadataFolder } from './metadata/properties.js'
export { MAIN_BRANCH, type Snapshot, type SnapshotLogEntry, type SnapshotRef } from './metadata/snapshot.js'
export { currentSchema, partitioningOf, type TableMetadata } from './metadata/table-metadata.js'
export type { Partition, PartitionField, Partitioning, PartitionSpec } from './partition/partition-spec.js'
export type { SortField, SortOrder } from './partition/sort-order.js'
export { type Transform, transformer } from './partition/transform.js'
export { type Runtime, systemRuntime } from './runtime.js'
export type { ColumnPath } from './schema/columns.js'
export {
  type Field,
  type ListType,
  type MapType,
  type PrimitiveType,
  parsePrimitiveType,
  type Schema,
  type StructType,
  type Type,
  typeName,
} from './schema/types.js'
export { LocalStorage } from './storage/local-storage.js'
export { type Moves, relocatedStorage } from './storage/relocated-storage.js'
export { StagedFiles } from './storage/staged-files.js'
export type {
  ByteRange,
  FileStatus,
  FileTail,
  FileWriter,
  FoundFile,
  ObjectStore,
  PublishOptions,
  Storage,
} from './storage/storage.js'
export { datumFromBytes, datumToBytes } from './values/binary-value.js'
export type { Datum } from './values/datum.js'
