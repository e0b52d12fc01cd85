export type { PropertyChanges } from '@firnlake/catalog/api/catalog'
export type { WriteProgress } from '@firnlake/data/write/write-target'
export type { MaintenanceOptions, MaintenanceProgress } from '@firnlake/model/arguments/progress'
export type { Moment, SnapshotId } from '@firnlake/model/arguments/versions'
export type {
  CommitEvent,
  DiagnosticEvents,
  RetryEvent,
  UpkeepErrorEvent,
  UpkeepEvent,
  UpkeepTask,
  WaitEvent,
} from '@firnlake/model/diagnostics'
export { type ErrorCode, type ErrorDetails, FirnlakeError } from '@firnlake/model/errors'
export type { ColumnPosition } from '@firnlake/model/evolution/column-edits'
export { type Filter, type SqlFragment, sql } from '@firnlake/model/expression/sql-template'
export type { Isolation } from '@firnlake/model/properties/table-properties'
export type { RowDifference } from '@firnlake/model/row-difference'
export type { ColumnPath } from '@firnlake/model/schema/columns'
export type { ServeOptions } from '@firnlake/server/settings'
export type { CatalogServer } from '@firnlake/server/start-server'
export type { CommitNote } from '@firnlake/table/adapter/commit-note'
export type { HistoryEntry, TableDescription } from '@firnlake/table/adapter/description'
export type { MetadataHealth, Restorable } from '@firnlake/table/adapter/footprint'
export type { UpkeepCounts } from '@firnlake/table/adapter/history-upkeep'
export type {
  ColumnInfo,
  ManifestInfo,
  RefInfo,
  SnapshotInfo,
  SnapshotLogInfo,
} from '@firnlake/table/adapter/metadata-info'
export type { RowChanges } from '@firnlake/table/adapter/row-changes'
export type {
  AlterResult,
  CommitOptions,
  Format,
  RollbackResult,
  WriteResult,
} from '@firnlake/table/adapter/table-adapter'
export type { TransactionOptions } from '@firnlake/table/adapter/table-operations'
export type { VerifyOptions, VerifyProblem, VerifyResult } from '@firnlake/table/adapter/verification'
export type { AddColumnOptions } from '@firnlake/table/arguments/column-edits'
export type { AnyRow, Assignments, InputRow, RowOf, WriteData } from '@firnlake/table/arguments/row-types'
export type {
  ColumnType,
  IcebergField,
  IcebergSchema,
  IcebergType,
  SchemaInput,
  ShortSchema,
} from '@firnlake/table/arguments/schema-input'
export type { SqlSettings } from '@firnlake/table/arguments/sql-settings'
export type {
  Catalog,
  ConvertResult,
  QueryOptions,
  ReadView,
  SqlOptions,
} from '@firnlake/table/catalog'
export type { ApplyOptions } from '@firnlake/table/changes/apply-changes'
export type { Changes, ChangesOptions, RowChange } from '@firnlake/table/changes/changes'
export type { ConsumedCommit } from '@firnlake/table/changes/consume'
export type { ConsumerInfo, ResetConsumerOptions } from '@firnlake/table/changes/consumers'
export type { FollowedCommit, FollowOptions } from '@firnlake/table/changes/follow'
export type { TxnApplication } from '@firnlake/table/changes/txn-applications'
export type { TableBytes } from '@firnlake/table/clean-up/bytes-on-disk'
export type {
  CleanUpOptions,
  CleanUpResult,
  ExpireOptions,
  KeptFile,
} from '@firnlake/table/clean-up/delete-unneeded-files'
export type { ConvertOptions } from '@firnlake/table/convert/convert-table'
export type { CreateTableOptions } from '@firnlake/table/create-table'
export type { DiffColumn } from '@firnlake/table/diff/common-columns'
export type { Diff, DiffOptions, DiffSummary } from '@firnlake/table/diff/diff'
export type { CommitName, VersionName } from '@firnlake/table/diff/version-names'
export type { EraseOptions, EraseReport } from '@firnlake/table/erase/erase'
export type { Advice, HealthWarning, VacuumHealth } from '@firnlake/table/health/advice'
export type { TableHealth } from '@firnlake/table/health/health'
export type { FilesHealth, SizeBucket } from '@firnlake/table/health/live-files'
export type { InspectOptions, Inspector } from '@firnlake/table/inspector'
export type { MaintainOptions, MaintainResult } from '@firnlake/table/maintenance/maintain'
export type {
  MaintainCatalogOptions,
  MaintainCatalogResult,
  TableOutcome,
} from '@firnlake/table/maintenance/maintain-catalog'
export type { OptimizeOptions, OptimizeResult } from '@firnlake/table/maintenance/optimize'
export type {
  RewriteDeletesOptions,
  RewriteDeletesResult,
} from '@firnlake/table/maintenance/rewrite-position-deletes'
export { type OpenTableOptions, openTable } from '@firnlake/table/open-table'
export { type ParquetSource, readParquet } from '@firnlake/table/read-parquet'
export type { BranchOptions, TagOptions } from '@firnlake/table/ref-options'
export type { RevertOptions, RevertResult } from '@firnlake/table/revert/revert'
export type { FileInfo, PartitionInfo } from '@firnlake/table/scan/file-info'
export type { PlannedFile, ScanExplanation } from '@firnlake/table/scan/planned-file'
export type { QueryStream } from '@firnlake/table/scan/query-stream'
export type { Scan } from '@firnlake/table/scan/scan'
export type { ScanOptions, ScanProgress, VersionOptions } from '@firnlake/table/scan/scan-options'
export type { SqlParams, SqlResult } from '@firnlake/table/scan/sql-result'
export type { Table } from '@firnlake/table/table'
export type { AddFilesOptions } from '@firnlake/table/write/add-files'
export type { MatchedClause, NotMatchedBySourceClause, NotMatchedClause } from '@firnlake/table/write/clauses'
export type { ChangeOptions, ChangeResult, ReplaceOptions, WriteOptions } from '@firnlake/table/write/options'
export type {
  MergeOptions,
  OverwriteOptions,
  UpdateOptions,
  UpsertOptions,
} from '@firnlake/table/write/row-operations'
export type { PipelineEnd, Writer, WriterOptions, WriterWriteOptions } from '@firnlake/table/writer/writer'
export { type ExportOptions, exportTable } from '@firnlake/transfer/export/export-table'
export type { ExportProgress, ExportResult } from '@firnlake/transfer/export/options'
export type { ImportPreview } from '@firnlake/transfer/import/dry-run'
export type { ImportInput } from '@firnlake/transfer/import/files/input-file'
export { importFiles } from '@firnlake/transfer/import/import-files'
export type { ImportResult } from '@firnlake/transfer/import/run-import'
export type { ImportOptions, ImportProgress } from '@firnlake/transfer/import/shared/options'
export { type BackupResult, backupWarehouse } from '@firnlake/warehouse/backup'
export {
  type MoveCatalogOptions,
  type MoveCatalogResult,
  moveCatalog,
} from '@firnlake/warehouse/move-catalog'
export { type FoundTable, type RebuildOptions, rebuildCatalog } from '@firnlake/warehouse/rebuild'
export {
  type RelocateOptions,
  type RelocateResult,
  relocateWarehouse,
} from '@firnlake/warehouse/relocate'
export { type CatalogOptions, openCatalog } from './open-catalog.js'
export { serveCatalog } from './serve-catalog.js'
