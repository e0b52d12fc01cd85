export { type AvroRows, NO_FIELD_ID, readAvroRows } from './avro/avro-rows.js'
export { zstandardCapacity } from './avro/zstandard.js'
export { asBuffer, startsWithBytes, totalLength } from './bytes.js'
export { firstIndexWhere, groupBy, pack } from './collections.js'
export { applyToMetadata } from './commit/apply-update.js'
export { moveTable } from './commit/move-table.js'
export { newMetadataLocation, nextMetadataFile } from './commit/next-metadata.js'
export {
  type Attempt,
  branchHead,
  type Change,
  ID_REQUIREMENTS,
  moveBranch,
  NO_CHANGE,
  type Operation,
  type Requirement,
  redefine,
  type Update,
} from './commit/operation.js'
export { rewriteManifests } from './commit/rewrite-manifests.js'
export { prepareSnapshot, type SnapshotOperation } from './commit/snapshot-operation.js'
export { writeEmptySnapshot } from './commit/snapshot-writer.js'
export { isComputedMember } from './commit/summary.js'
export {
  ancestorOutside,
  committedState,
  inSequence,
  requireSameTable,
  TableDraft,
  uncommittedSnapshots,
} from './commit/table-draft.js'
export { ownTxnVersions, syncTxnProperties, txnSummary, txnVersionAt } from './commit/txn-versions.js'
export { abortable, mapConcurrently, mapInSteps, sharingThread } from './concurrency.js'
export {
  abortError,
  aboutTable,
  type ErrorCode,
  type ErrorDetails,
  FirnlakeError,
  hasCode,
  messageOf,
  retriesExhausted,
  show,
  throwIfAborted,
  unlessMissing,
} from './errors.js'
export {
  applyColumnEdit,
  type ColumnEdit,
  type ColumnPosition,
  canPromote,
  illegalChange,
} from './evolution/column-edits.js'
export { editPartitioning } from './evolution/evolve-partitioning.js'
export { editColumn, replaceFields } from './evolution/evolve-schema.js'
export { setSortOrder, updateProperties, upgradeFormatVersion } from './evolution/evolve-settings.js'
export { bindFilter } from './expression/bind.js'
export { bindScalar, likePattern } from './expression/bind-scalar.js'
export { storedAs, textParser } from './expression/conversions.js'
export { likePrefix, matchesLike, prefixPattern } from './expression/like.js'
export { distinctSorted } from './expression/literals.js'
export { constantRange, mightMatch, type ValueRange } from './expression/might-match.js'
export { parseSql } from './expression/parser.js'
export {
  ALWAYS,
  type ColumnTest,
  combine,
  comparisonHolds,
  complement,
  NEVER,
  type Predicate,
  referencedIds,
} from './expression/predicate.js'
export { constant, constantValue, type DatumReader, type Scalar, STRING } from './expression/scalar.js'
export { fieldIn, invalidSql, type Scope, scopeOf } from './expression/scope.js'
export { type Filter, partsOf, SqlFragment, sql } from './expression/sql-template.js'
export { scanToken } from './expression/tokens.js'
export { isJsonObject, type Json, type JsonObject, JsonReader, parseJson, stringifyJson } from './json.js'
export { LIMITS, requireSchemaDepth } from './limits.js'
export { type ColumnMetrics, columnMetrics, LazyMetrics } from './manifest/lazy-metrics.js'
export { readManifestList } from './manifest/manifest-list.js'
export { type EntryFilter, encrypted, mayHaveLiveFiles, readManifest } from './manifest/manifest-reader.js'
export { countEntries } from './manifest/manifest-writer.js'
export type {
  ContentFile,
  EntryOutline,
  FileFacts,
  FileMetrics,
  ManifestEntry,
  ManifestFile,
  PartitionSummary,
} from './manifest/model.js'
export {
  fileKey,
  type ListedFile,
  onlyDataFile,
  POSITION_DELETE_FIELDS,
  partitionKey,
  renumbering,
} from './manifest/model.js'
export {
  type Ancestor,
  type HistoryContent,
  type LogInterval,
  memoryHistory,
  requireKnownVersion,
  type TableHistory,
  type TableState,
  walkAncestry,
  wholeHistory,
} from './metadata/history.js'
export {
  approximateSize,
  damagedMetadata,
  encodeMetadataFile,
  type FileLayout,
  type MetadataFile,
  type ParsedMetadata,
  parseMetadataFile,
  readMetadataJson,
  splitMetadataFile,
} from './metadata/metadata-file.js'
export { readTableMetadata, requireFormatVersion, tableMetadataToJson } from './metadata/metadata-json.js'
export { blankMetadata, newTableMetadata, type TableDefinition } from './metadata/new-table.js'
export {
  COLUMN_METRICS_PREFIX,
  dataFolder,
  ISOLATION_LEVELS,
  type Isolation,
  invalidProperty,
  metadataFolder,
  metricsMode,
  type ParquetCodec,
  propertyReaders,
  type RowOperation,
  settings,
  validateProperties,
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
export { statisticsFiles } from './metadata/statistics-files.js'
export {
  currentSchema,
  defaultSortOrder,
  partitioningOf,
  schemasByRecency,
  type TableMetadata,
} from './metadata/table-metadata.js'
export { partitionFolders } from './partition/partition-path.js'
export type { Partition, PartitionField, Partitioning, PartitionSpec } from './partition/partition-spec.js'
export {
  FIRST_PARTITION_FIELD_ID,
  partitionSpecToJson,
  readPartitionFields,
} from './partition/partition-spec.js'
export { formatTerm, parseTerm, validatePartitionFields } from './partition/partition-terms.js'
export type { SortField, SortOrder } from './partition/sort-order.js'
export { readSortOrder, sortOrderToJson } from './partition/sort-order.js'
export { formatSortField, parseSortField } from './partition/sort-terms.js'
export { canTransform, type Transform, transformer, transformName } from './partition/transform.js'
export { inPartitions, transformedColumn } from './partition/transformed-column.js'
export { newUuid, type Runtime, randomFraction, systemRuntime } from './runtime.js'
export {
  type Column,
  type ColumnPath,
  columnsById,
  findColumn,
  listColumns,
  listNames,
  pruneFields,
  requireColumn,
  requireSupportedTypes,
  withFreshIds,
  withMissingFields,
} from './schema/columns.js'
export {
  FILE_COLUMN,
  isMetadataColumn,
  LAST_UPDATED_COLUMN,
  LINEAGE_COLUMNS,
  METADATA_COLUMNS,
  POSITION_COLUMN,
  ROW_ID_COLUMN,
} from './schema/metadata-columns.js'
export {
  extendNameMapping,
  type MappedField,
  NAME_MAPPING_PROPERTY,
  type NameMapping,
  nameMappingOf,
  nameMappingToJson,
} from './schema/name-mapping.js'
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
export { validateSchema } from './schema/validate-schema.js'
export { deleteQuietly, inDeleteBatches } from './storage/delete-batches.js'
export { LocalStorage } from './storage/local-storage.js'
export {
  canonicalLocation,
  escapeSegment,
  fileNameOf,
  folderOf,
  isOtherFile,
  isSamePlace,
  isWithin,
  joinLocation,
  localPath,
  realLocation,
  schemeOf,
  toLocation,
  withoutSecrets,
} from './storage/location.js'
export { type Moves, pathMover, relocatedStorage } from './storage/relocated-storage.js'
export { routedStorage } from './storage/routed-storage.js'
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
export { MAX_DELETE_BATCH } from './storage/storage.js'
export { bytesIn, MS_IN } from './units.js'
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
  parseExact,
  rescale,
} from './values/decimal.js'
export { datumFromJson, formatDatum } from './values/json-value.js'
export { formatTimestamp } from './values/temporal.js'
export { truncateUpperBound, truncateValue } from './values/truncate.js'
