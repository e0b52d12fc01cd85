export { type AvroRows, NO_FIELD_ID, readAvroRows } from './avro/avro-rows.js'
export { asBuffer, startsWithBytes, totalLength } from './bytes.js'
export { type AppendContext, branchHead, prepareAppend, type SnapshotOperation } from './commit/append.js'
export { newMetadataLocation, nextMetadataFile } from './commit/next-metadata.js'
export {
  type Attempt,
  type Change,
  moveBranch,
  NO_CHANGE,
  type Operation,
  type Requirement,
  type Update,
} from './commit/operation.js'
export { writeEmptySnapshot } from './commit/snapshot-writer.js'
export { requireSameTable, TableDraft } from './commit/table-draft.js'
export { mapConcurrently } from './concurrency.js'
export {
  abortError,
  type ErrorCode,
  type ErrorDetails,
  FirnlakeError,
  hasCode,
  messageOf,
  show,
  throwIfAborted,
} from './errors.js'
export { bindFilter } from './expression/bind.js'
export { likePrefix, matchesLike, prefixPattern } from './expression/like.js'
export { distinctSorted } from './expression/literals.js'
export { constantRange, mightMatch, type ValueRange } from './expression/might-match.js'
export {
  ALWAYS,
  type ColumnTest,
  combine,
  comparisonHolds,
  complement,
  type Predicate,
  referencedIds,
} from './expression/predicate.js'
export { type Filter, SqlFragment, sql } from './expression/sql-template.js'
export { isJsonObject, type Json, type JsonObject, JsonReader, parseJson, stringifyJson } from './json.js'
export { readManifestList } from './manifest/manifest-list.js'
export { encrypted, readManifest } from './manifest/manifest-reader.js'
export type {
  ContentFile,
  FileMetrics,
  ManifestEntry,
  ManifestFile,
  PartitionSummary,
} from './manifest/model.js'
export { POSITION_DELETE_FIELDS } from './manifest/model.js'
export {
  type Ancestor,
  type HistoryContent,
  type LogInterval,
  memoryHistory,
  type TableHistory,
  type TableState,
  walkAncestry,
} from './metadata/history.js'
export {
  approximateSize,
  damagedMetadata,
  encodeMetadataFile,
  type FileLayout,
  type MetadataFile,
  type ParsedMetadata,
  parseMetadataFile,
  splitMetadataFile,
} from './metadata/metadata-file.js'
export { readTableMetadata, tableMetadataToJson } from './metadata/metadata-json.js'
export { newTableMetadata, type TableDefinition } from './metadata/new-table.js'
export {
  dataFolder,
  metadataFolder,
  metricsMode,
  type ParquetCodec,
  settings,
} from './metadata/properties.js'
export {
  MAIN_BRANCH,
  readSnapshot,
  readSnapshotRef,
  type Snapshot,
  type SnapshotLogEntry,
  type SnapshotRef,
  snapshotRefToJson,
  snapshotToJson,
} from './metadata/snapshot.js'
export {
  currentSchema,
  partitioningOf,
  schemasByRecency,
  type TableMetadata,
} from './metadata/table-metadata.js'
export { partitionFolders } from './partition/partition-path.js'
export type { Partition, PartitionField, Partitioning, PartitionSpec } from './partition/partition-spec.js'
export { formatTerm } from './partition/partition-terms.js'
export type { SortField, SortOrder } from './partition/sort-order.js'
export { canTransform, type Transform, transformer, transformName } from './partition/transform.js'
export { newUuid, type Runtime, randomFraction, systemRuntime } from './runtime.js'
export {
  type Column,
  columnsById,
  listColumns,
  listNames,
  pruneFields,
  requireColumn,
  requireSupportedTypes,
  withFreshIds,
  withMissingFields,
} from './schema/columns.js'
export { type MappedField, type NameMapping, nameMappingOf } from './schema/name-mapping.js'
export { readSchema, schemaToJson } from './schema/schema-json.js'
export {
  childrenOf,
  type Field,
  hasZone,
  isFloating,
  isPrimitive,
  type ListType,
  type MapType,
  type PrimitiveType,
  parsePrimitiveType,
  type Schema,
  type StructType,
  secondDigits,
  type Type,
  typeName,
  withChildren,
} from './schema/types.js'
export { LocalStorage } from './storage/local-storage.js'
export {
  canonicalLocation,
  escapeSegment,
  fileNameOf,
  isSamePlace,
  joinLocation,
  localPath,
  schemeOf,
  toLocation,
} from './storage/location.js'
export { relocatedStorage } from './storage/relocated-storage.js'
export { deleteQuietly, StagedFiles } from './storage/staged-files.js'
export type { ByteRange, FileStatus, FileWriter, Storage } from './storage/storage.js'
export { datumFromBytes, datumToBytes } from './values/binary-value.js'
export { datumCoercer, exactInstant, toUnits, wholeNumberFitter } from './values/coerce.js'
export {
  compareBounds,
  compareDatums,
  type Datum,
  datumKey,
  rangeOf,
  tupleKey,
  wholeDatum,
} from './values/datum.js'
export {
  decimalWidth,
  type Exact,
  floorDivide,
  formatDecimal,
  fromTwosComplement,
  rescale,
} from './values/decimal.js'
export { datumFromJson, formatDatum } from './values/json-value.js'
export { formatTimestamp } from './values/temporal.js'
export { truncateUpperBound, truncateValue } from './values/truncate.js'
