export { commitFirst, commitWork, type DeltaResult, type DeltaWork } from './commit/commit.js'
export { type Check, sameTxnVersion, undisturbed } from './commit/conflicts.js'
export { fileActions, fileDifference, fixedActions } from './commit/file-changes.js'
export { commitInfo, conflict, type DeltaOperation, type Provenance } from './commit/operation.js'
export { restore } from './commit/restore.js'
export {
  announceVacuum,
  fenceIn,
  pathsOf,
  removedInLog,
  requireUnvacuumed,
  retainedFiles,
  retentionOf,
  VACUUM_APP_ID,
} from './commit/retention.js'
export { isOwnAppId } from './commit/txn-versions.js'
export { type DeltaFile, describeFiles, withRecordCounts } from './files/data-files.js'
export { newVectorFile } from './files/deletion-vectors.js'
export { MisfitPartition, partitionFolders } from './files/partition-values.js'
export { filePathKey, isAbsolutePath } from './files/paths.js'
export { recordCountOf } from './files/read-stats.js'
export { type Actions, type Add, actionsOf, type FileAction } from './log/actions.js'
export { readCheckpoint } from './log/checkpoint-reader.js'
export { type Commit, readCommit } from './log/commit-file.js'
export { commitTime, commitTimes, versionAsOf } from './log/commit-times.js'
export { DeltaLog, versionNotFound } from './log/delta-log.js'
export {
  hasDeltaLog,
  isLogFile,
  LOG_FOLDER,
  logGap,
  logPath,
  oldestVersion,
  versionInName,
  versionPath,
} from './log/log-files.js'
export { missingCommit } from './log/replay.js'
export { DeltaState } from './log/state.js'
export { type Definition, definitionOf } from './table/definition.js'
export { updateProperties } from './table/evolve-properties.js'
export { editColumn, replaceFields, schemaWriterFor } from './table/evolve-schema.js'
export { defineTable } from './table/new-table.js'
export { featuresOf } from './table/protocol.js'
export type { Redefinition } from './table/redefine.js'
export type { ColumnFacts } from './table/schema-reader.js'
export { primitiveName, type SchemaWriter } from './table/schema-writer.js'
export { deltaSettings, writeProperties } from './table/settings.js'
export { requireAllowed, requireWritable, rowRulesOf } from './table/writability.js'
