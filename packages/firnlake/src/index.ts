export type { PropertyChanges } from '@firnlake/catalog'
export type { WriteProgress } from '@firnlake/data'
export {
  type ColumnPath,
  type ColumnPosition,
  type ErrorCode,
  type ErrorDetails,
  type Filter,
  FirnlakeError,
  type Isolation,
  type SqlFragment,
  sql,
} from '@firnlake/format'
export type { Moment, SnapshotId } from './arguments.js'
export type { Catalog, CreateTableOptions } from './catalog.js'
export type { Changes, ChangesOptions, RowChange } from './changes/changes.js'
export type { FollowedCommit, FollowOptions } from './changes/follow.js'
export type { AddColumnOptions } from './column-edits.js'
export type { ConvertOptions, ConvertResult } from './convert/convert-table.js'
export type { HistoryEntry, TableDescription } from './description.js'
export { type ExportOptions, exportTable } from './export/export-table.js'
export type { ExportResult } from './export/options.js'
export type { ColumnInfo, FileInfo, PartitionInfo } from './file-info.js'
export type { BranchOptions, TagOptions } from './iceberg/alterations.js'
export type { ManifestInfo, RefInfo, SnapshotInfo, SnapshotLogInfo } from './iceberg/inspect.js'
export { importFiles } from './import/import-files.js'
export type { ImportInput } from './import/input-file.js'
export type { ImportOptions, ImportProgress } from './import/options.js'
export type { ImportResult } from './import/run-import.js'
export type { InspectOptions, Inspector } from './inspector.js'
export type { CleanUpOptions, CleanUpResult, ExpireOptions, KeptFile } from './maintenance/clean-up.js'
export type { MaintainOptions, MaintainResult } from './maintenance/maintain.js'
export type { OptimizeOptions, OptimizeResult } from './maintenance/optimize.js'
export type { MaintenanceOptions, MaintenanceProgress } from './maintenance/progress.js'
export type { VerifyOptions, VerifyProblem, VerifyResult } from './maintenance/verify.js'
export { type CatalogOptions, openCatalog } from './open-catalog.js'
export { type OpenTableOptions, openTable } from './open-table.js'
export type { PlannedFile, ScanExplanation } from './planned-file.js'
export { type ParquetSource, readParquet } from './read-parquet.js'
export type { AnyRow, Assignments, InputRow, RowOf, WriteData } from './row-types.js'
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
export { type CatalogServer, serveCatalog } from './server/serve-catalog.js'
export type { ServeOptions } from './server/settings.js'
export type { SqlResult } from './sql/result.js'
export type { SqlOptions } from './sql/session.js'
export type { SqlParams } from './sql/tokens.js'
export type { Table } from './table.js'
export type { AlterResult, CommitOptions, Format, RollbackResult, WriteResult } from './table-format.js'
export { type BackupResult, backupWarehouse } from './warehouse/backup.js'
export { type MoveCatalogOptions, type MoveCatalogResult, moveCatalog } from './warehouse/move-catalog.js'
export { type FoundTable, type RebuildOptions, rebuildCatalog } from './warehouse/rebuild.js'
export { type RelocateOptions, type RelocateResult, relocateWarehouse } from './warehouse/relocate.js'
export type { MatchedClause, NotMatchedBySourceClause, NotMatchedClause } from './write/clauses.js'
export type { ChangeOptions, ChangeResult, ReplaceOptions, WriteOptions } from './write/options.js'
export type { MergeOptions, OverwriteOptions, UpdateOptions, UpsertOptions } from './write/row-operations.js'
export type { TransactionOptions } from './write/transactions.js'
