export { arrowStruct, fieldsOf, schemaFromArrow } from './arrow/arrow-types.js'
export { ChunkedRows } from './arrow/chunked-rows.js'
export { type Batch, byteSize, makeBatch, sideBySide, toRecordBatch, validityOf } from './arrow/column.js'
export { nullRows } from './arrow/constant-column.js'
export { fieldReader } from './arrow/datum-reader.js'
export { concat, keepRows, project, rowsWhere, setRows, take } from './arrow/kernels.js'
export { RowIndex, sameRows } from './arrow/row-identity.js'
export { STEP_BYTES, slicesWithin, stepsOver } from './arrow/sizes.js'
export {
  type Assignment,
  assign,
  bindAssignment,
  copyAssignment,
  type InputRows,
} from './compute/assignments.js'
export { type RowSource, unpairedRows } from './compute/cancel-pairs.js'
export { sortRows } from './compute/external-sort.js'
export { coveringPredicate, keyColumns } from './compute/join-keys.js'
export { MAX_Z_COLUMNS, sampleColumns, zOrderRows } from './compute/z-order.js'
export { ParquetFile } from './parquet/parquet-file.js'
export type { ColumnNaming, StoredColumn } from './parquet/parquet-schema.js'
export { readDeletionVector } from './puffin/deletion-vector.js'
export { checkContentFile, requireRecordedSize } from './read/check-file.js'
export { MisfitColumn } from './read/file-columns.js'
export type { ColumnMatching } from './read/file-request.js'
export { requireRecordCount } from './read/file-request.js'
export { matchingRows } from './read/filter.js'
export { openPlainParquet, type PlainParquet, wholeRows } from './read/plain-parquet.js'
export { countBefore, joinLists, positionsWithin, unionOfPositions } from './read/positions.js'
export { DataFileReader, type MaskedBatch, type ReadRequest, type ReadTask } from './read/read-data-file.js'
export { type FoundColumn, findStoredColumns } from './read/stored-columns.js'
export { readRecords, writeRecords } from './rows/row-files.js'
export { type TimestampMode, toRowObjects, toRowValue } from './rows/row-reader.js'
export { isRecord } from './rows/shapes.js'
export { stepOf } from './steps.js'
export { adoptParquetFile } from './write/adopt-file.js'
export {
  type DeleteWriter,
  positionFileWriter,
  type VectorFile,
  vectorWriter,
} from './write/delete-writers.js'
export { detachInput } from './write/detach-input.js'
export { inputBatches, isRepeatable } from './write/input.js'
export { adaptInput, type Rejection, rejectionFor } from './write/input-rules.js'
export { moveDeletes } from './write/move-deletes.js'
export { GrowingFields } from './write/new-columns.js'
export { canSort } from './write/sort.js'
export { writeDataFiles } from './write/table-writer.js'
export {
  fileNamer,
  newFilePath,
  type WriteProgress,
  type WriteTarget,
} from './write/write-target.js'
