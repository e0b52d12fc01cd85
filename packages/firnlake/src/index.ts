export type { WriteProgress } from '@firnlake/data'
export {
  type ErrorCode,
  type ErrorDetails,
  type Filter,
  FirnlakeError,
  type SqlFragment,
  sql,
} from '@firnlake/format'
export type { Moment, SnapshotId } from './arguments.js'
export { type Catalog, type CatalogOptions, type CreateTableOptions, openCatalog } from './catalog.js'
export type { TableDescription } from './iceberg/describe.js'
export type { HistoryEntry } from './iceberg/history.js'
export { type OpenTableOptions, openTable } from './open-table.js'
export type { PlannedFile, ScanExplanation } from './planned-file.js'
export { type ParquetSource, readParquet } from './read-parquet.js'
export type { AnyRow, InputRow, RowOf, WriteData } from './row-types.js'
export type { Scan } from './scan.js'
export type { ScanOptions, ScanProgress, VersionOptions } from './scan-options.js'
export type {
  ColumnType,
  IcebergField,
  IcebergSchema,
  IcebergType,
  SchemaInput,
  ShortSchema,
} from './schema-input.js'
export type { RollbackResult, Table, WriteOptions } from './table.js'
export type { WriteResult } from './table-format.js'
