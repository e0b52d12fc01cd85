export { type ErrorCode, type ErrorDetails, FirnlakeError } from '@firnlake/model/errors'
export type { ColumnEdit, ColumnPosition } from '@firnlake/model/evolution/column-edits'
export { bindFilter } from '@firnlake/model/expression/bind'
export type { Predicate } from '@firnlake/model/expression/predicate'
export { type Filter, SqlFragment, sql } from '@firnlake/model/expression/sql-template'
export type { ContentFile, FileMetrics } from '@firnlake/model/files/content-file'
export type { ListedFile, ManifestEntry } from '@firnlake/model/files/manifest-entry'
export type {
  Partition,
  PartitionField,
  Partitioning,
  PartitionSpec,
} from '@firnlake/model/partition/partition-spec'
export type { SortField, SortOrder } from '@firnlake/model/partition/sort-order'
export { type Transform, transformer } from '@firnlake/model/partition/transform'
export type { Isolation } from '@firnlake/model/properties/table-properties'
export { type Runtime, systemRuntime } from '@firnlake/model/runtime'
export type { ColumnPath } from '@firnlake/model/schema/columns'
export type { TableDefinition } from '@firnlake/model/schema/table-definition'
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
} from '@firnlake/model/schema/types'
export { LocalStorage } from '@firnlake/model/storage/local-storage'
export { type Moves, relocatedStorage } from '@firnlake/model/storage/relocated-storage'
export { StagedFiles } from '@firnlake/model/storage/staged-files'
export type {
  ByteRange,
  FileStatus,
  FileTail,
  FileWriter,
  FoundFile,
  ObjectStore,
  PublishOptions,
  Storage,
} from '@firnlake/model/storage/storage'
export { datumFromBytes, datumToBytes } from '@firnlake/model/values/binary-value'
export type { Datum } from '@firnlake/model/values/datum'
export { editPartitioning } from './evolution/evolve-partitioning.js'
export { editColumn } from './evolution/evolve-schema.js'
export { setSortOrder, updateProperties, upgradeFormatVersion } from './evolution/evolve-settings.js'
export type { ManifestFile, PartitionSummary } from './manifest/manifest-file.js'
export { readManifestList } from './manifest/manifest-list.js'
export { readManifest } from './manifest/manifest-reader.js'
export { newMetadataLocation } from './metadata/file-names.js'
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
export { newTableMetadata } from './metadata/new-table.js'
export { MAIN_BRANCH, type Snapshot, type SnapshotLogEntry, type SnapshotRef } from './metadata/snapshot.js'
export {
  currentSchema,
  dataFolder,
  metadataFolder,
  partitioningOf,
  type TableMetadata,
} from './metadata/table-metadata.js'
export { prepareSnapshot, type SnapshotOperation } from './snapshot/prepare-snapshot.js'
export { rewriteManifests } from './snapshot/rewrite-manifests.js'
export { nextMetadataFile } from './update/next-metadata.js'
export type { Attempt, Change, Operation, Requirement, Update } from './update/operation.js'
export { TableDraft } from './update/table-draft.js'
