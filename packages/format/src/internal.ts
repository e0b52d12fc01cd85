// What firnlake's other packages need of this one. Unlike index.ts, it may change in any release.

export { type AvroRows, NO_FIELD_ID, readAvroRows } from './avro/avro-rows.js'
export { loadZstandard, zstandardCapacity } from './avro/zstandard.js'
export { asBuffer, crc32Of, totalLength } from './bytes.js'
export { firstIndexWhere, groupBy, pack } from './collections.js'
export { applyToMetadata } from './commit/apply-update.js'
export { CLOCK_SKEW_MS, correctTimes } from './commit/correct-times.js'
export { FENCE, fenceOf, nextFence, requireUnfenced } from './commit/fence.js'
export { formerHeads, formerHeadUpdates, recordFormerHeads } from './commit/former-heads.js'
export { moveTable } from './commit/move-table.js'
export {
  branchHead,
  ID_REQUIREMENTS,
  joinChanges,
  moveBranch,
  NO_CHANGE,
  sameDefinition,
} from './commit/operation.js'
export { requireRetryAllowed } from './commit/retry-limits.js'
export { writeEmptySnapshot } from './commit/snapshot-writer.js'
export { isComputedMember } from './commit/summary.js'
export {
  ancestorOutside,
  committedState,
  inSequence,
  requireSameTable,
  uncommittedSnapshots,
} from './commit/table-draft.js'
export { ownTxnVersions, syncTxnProperties, txnSummary, txnVersionAt } from './commit/txn-versions.js'
export { abortable, mapConcurrently, mapInSteps, sharingThread } from './concurrency.js'
export {
  abortError,
  aboutTable,
  hasCode,
  messageOf,
  show,
  tableReplaced,
  throwIfAborted,
  unlessMissing,
} from './errors.js'
export { applyColumnEdit, canPromote, illegalChange } from './evolution/column-edits.js'
export { replaceFields } from './evolution/evolve-schema.js'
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
  referencedIds,
} from './expression/predicate.js'
export { constantValue, type DatumReader, type Scalar } from './expression/scalar.js'
export { fieldIn, invalidSql, type Scope, scopeOf } from './expression/scope.js'
export { partsOf } from './expression/sql-template.js'
export { scanToken } from './expression/tokens.js'
export { isJsonObject, type Json, type JsonObject, JsonReader, parseJson, stringifyJson } from './json.js'
export { expandsTooFar, inMebibytes, LIMITS, requireSchemaDepth } from './limits.js'
export { type ColumnMetrics, columnMetrics, LazyMetrics } from './manifest/lazy-metrics.js'
export { encrypted, mayHaveLiveFiles } from './manifest/manifest-reader.js'
export { countEntries } from './manifest/manifest-writer.js'
export {
  type EntryOutline,
  type FileFacts,
  fileKey,
  onlyDataFile,
  POSITION_DELETE_FIELDS,
  partitionKey,
  renumbering,
} from './manifest/model.js'
export { type Ancestor, type LogInterval, requireKnownVersion, walkAncestry } from './metadata/history.js'
export {
  damagedMetadata,
  readMetadataJson,
} from './metadata/metadata-file.js'
export { readTableMetadata, requireFormatVersion, tableMetadataToJson } from './metadata/metadata-json.js'
export { approximateSize, type FileSections, readMetadataSections } from './metadata/metadata-sections.js'
export { blankMetadata } from './metadata/new-table.js'
export {
  COLUMN_METRICS_PREFIX,
  ISOLATION_LEVELS,
  invalidProperty,
  metricsMode,
  type ParquetCodec,
  propertyReaders,
  settings,
  validateProperties,
} from './metadata/properties.js'
export { readSnapshot, readSnapshotRef, snapshotRefToJson, snapshotToJson } from './metadata/snapshot.js'
export { statisticsFiles } from './metadata/statistics-files.js'
export { defaultSortOrder, schemasByRecency } from './metadata/table-metadata.js'
export { partitionFolders } from './partition/partition-path.js'
export {
  FIRST_PARTITION_FIELD_ID,
  partitionSpecToJson,
  readPartitionFields,
} from './partition/partition-spec.js'
export { formatTerm, parseTerm, validatePartitionFields } from './partition/partition-terms.js'
export { readSortOrder, sortOrderToJson } from './partition/sort-order.js'
export { formatSortField, parseSortField } from './partition/sort-terms.js'
export { canTransform, transformName } from './partition/transform.js'
export { inPartitions, transformedColumn } from './partition/transformed-column.js'
export { newUuid, randomFraction, waitUntilAfter } from './runtime.js'
export {
  type Column,
  columnsById,
  findColumn,
  listColumns,
  listNames,
  pruneFields,
  requireColumn,
  requireSupportedTypes,
  withFreshIds,
  withIdsAfter,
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
  NAME_MAPPING_PROPERTY,
  type NameMapping,
  nameMappingOf,
  nameMappingToJson,
} from './schema/name-mapping.js'
export { readSchema, schemaToJson } from './schema/schema-json.js'
export { childrenOf, hasZone, isFloating, isPrimitive, secondDigits, withChildren } from './schema/types.js'
export { validateSchema } from './schema/validate-schema.js'
export { deleteQuietly, inDeleteBatches } from './storage/delete-batches.js'
export { DiskFull, isOutOfSpace, readOnlyDisk, temporaryFailure } from './storage/disk-errors.js'
export { bearsMark, markIn, newFileUuid } from './storage/file-marks.js'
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
export { pathMover } from './storage/relocated-storage.js'
export { routedStorage } from './storage/routed-storage.js'
export { MAX_DELETE_BATCH } from './storage/storage.js'
export { bytesIn, MS_IN } from './units.js'
export { datumCoercer, exactInstant, toUnits, wholeNumberFitter } from './values/coerce.js'
export { copyValue, valueCopier } from './values/copy-value.js'
export { compareBounds, compareDatums, datumKey, rangeOf, tupleKey, wholeDatum } from './values/datum.js'
export {
  decimalWidth,
  type Exact,
  floorDivide,
  formatDecimal,
  parseExact,
  rescale,
} from './values/decimal.js'
export { exactDate, exactIsoString } from './values/exact-date.js'
export { datumFromJson, formatDatum } from './values/json-value.js'
export { formatTimestamp } from './values/temporal.js'
export { truncateUpperBound, truncateValue } from './values/truncate.js'
