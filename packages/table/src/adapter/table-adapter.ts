import type { PropertyChanges } from '@firnlake/catalog/api/catalog'
import type { ColumnMatching } from '@firnlake/data/read/file-request'
import type { ReadRequest } from '@firnlake/data/read/read-data-file'
import type { DeleteWriter } from '@firnlake/data/write/delete-writers'
import type { WriteTarget } from '@firnlake/data/write/write-target'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import type { SnapshotId } from '@firnlake/model/arguments/versions'
import type { ColumnEdit } from '@firnlake/model/evolution/column-edits'
import type { Predicate } from '@firnlake/model/expression/predicate'
import type { Filter } from '@firnlake/model/expression/sql-template'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { ListedFile } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Isolation } from '@firnlake/model/properties/table-properties'
import type { KeyedSchema } from '@firnlake/model/schema/mirrored-columns'
import type { TableDefinition } from '@firnlake/model/schema/table-definition'
import type { Field, Schema } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Dependency } from '@firnlake/planner/conflicts/detect-conflicts'
import type { SnapshotDiff } from '@firnlake/planner/history/snapshot-diff'
import type { SnapshotSelector } from '@firnlake/planner/history/time-travel'
import type { PlanRequest, ScanPlan } from '@firnlake/planner/scan/plan-scan'
import type { CleanUpResult, ExpireOptions } from '../clean-up/delete-unneeded-files.js'
import type { Capabilities } from './capabilities.js'
import type { CommitNote } from './commit-note.js'
import type { HistoryEntry, TableDescription } from './description.js'
import type { Eraser } from './eraser.js'
import type { Footprint } from './footprint.js'
import type { HistoryUpkeep } from './history-upkeep.js'
import type { PositionStore } from './position-store.js'
import type { TableOperations, TransactionOptions, WriterMode } from './table-operations.js'
import type { VerifyOptions, VerifyResult } from './verification.js'

/** The table formats. */
export type Format = 'iceberg' | 'delta'

/** What a write came to. */
export interface WriteResult {
  /** False if it changed nothing, and so made no commit. */
  readonly committed: boolean
  /** The snapshot that the write left at the head of its branch; `null` while the table has none, and on Delta Lake. */
  readonly snapshotId: bigint | null
  /** On Delta Lake, the version that the write left as the latest. */
  readonly version?: number
  /** The commit's summary, such as `added-records`. Empty if nothing was committed. */
  readonly summary: Readonly<Record<string, string>>
}

/** What a change to a table's definition or refs came to. */
export interface AlterResult {
  /** False if the table was that way already. */
  readonly committed: boolean
}

/** What a return to another version came to. */
export interface RollbackResult extends WriteResult {
  /** The snapshot that was current. Pass it to `setCurrentSnapshot` to undo the move. */
  readonly previousSnapshotId: bigint | null
  /** On Delta Lake, the version that was the latest. Pass it to `restore` to undo the move. */
  readonly previousVersion?: number
}

/** Which version to read. At most one member is set, and each format refuses the other's. */
export interface VersionSelector extends SnapshotSelector {
  readonly version?: number
}

/** The commits after `from`, up to `to` or the head of the branch. */
export interface RangeSelector {
  readonly from: SnapshotId
  readonly to?: SnapshotId
  readonly branch?: string
  /** Ends the range early, after this many commits. */
  readonly limit?: number
}

/** All that `Table` knows of a format. Scans, row operations and compaction need only `resolve` and `write`. */
export interface TableAdapter {
  readonly name: string
  readonly format: Format
  readonly operations: TableOperations
  readonly capabilities: Capabilities
  readonly upkeep: HistoryUpkeep
  readonly positions: PositionStore
  /** The same table, for a writer to commit through. */
  forWriter(mode: WriterMode): TableAdapter
  /** The same for every handle on the table, whatever name each knows it by. */
  identity(): string
  /** Finds a version, as of now. */
  resolve(selector: VersionSelector): Promise<TableVersion>
  /** Runs a write on the latest version and commits its changes. If the commit is known to have failed, the new files are deleted. */
  write(work: FileWork, options: CommitOptions): Promise<WriteResult>

  describe(): Promise<TableDescription>
  history(): Promise<HistoryEntry[]>
  /** Every live file of rows or deletes. */
  listFiles(selector: VersionSelector, signal: AbortSignal | undefined): Promise<FileListing>
  commitsSince(range: RangeSelector): Promise<CommitRange>
  txnVersion(appId: string, branch: string | undefined): Promise<bigint | undefined>
  /** Only Delta Lake makes a commit for it, which can hold a note. */
  restore(selector: VersionSelector, note?: CommitNote): Promise<RollbackResult>
  /** Inside a transaction: gives the table another definition, and only the rows that `fill` appends. */
  replace(definition: TableDefinition, fill: () => Promise<void>): Promise<void>
  editColumn(edit: ColumnEdit): Promise<AlterResult>
  updateProperties(changes: Required<PropertyChanges>): Promise<AlterResult>
  /** Calls `body` with the table inside a transaction, and commits all that it did or nothing. */
  transaction<Result>(
    body: (draft: TableAdapter) => Result | Promise<Result>,
    options: TransactionOptions,
  ): Promise<Result>
  /** Checks the options now, and returns the function that deletes what retention no longer covers. */
  prepareVacuum(call: 'vacuum' | 'maintain', options: ExpireOptions): Promise<() => Promise<CleanUpResult>>
  readonly erase: Eraser
  verify(options: VerifyOptions): Promise<VerifyResult>
  footprint(options: MaintenanceOptions): Promise<Footprint>
}

/** The files of a version. */
export interface FileListing {
  readonly schema: Schema
  /** Every partition spec that a file may have. */
  readonly partitionings: readonly Partitioning[]
  readonly entries: readonly {
    readonly file: ContentFile
    readonly partitioning: Partitioning
    /** On Iceberg, the manifest that lists it. */
    readonly manifestPath?: string
    readonly snapshotId: bigint | null
    readonly sequenceNumber: number
  }[]
}

/** Some commits, oldest first, and the version in whose schema their rows are read. */
export interface CommitRange {
  readonly end: Omit<TableVersion, 'plan'>
  readonly commits: readonly RangeCommit[]
  /** Whether the table has been given another definition since `from`, as by a replacement. */
  readonly isReplaced?: boolean
}

/** One commit of a range. If the range has no `from`, its first commit counts all rows of its version as new. */
export interface RangeCommit extends Pick<WriteResult, 'snapshotId' | 'version'> {
  readonly timestampMs: number
  readonly operation: string | null
  /** Whether it is known to change no row, as a compaction does not. */
  readonly keepsRows: boolean
  /** Whether it is known to undo earlier commits, as a revert or a restore does. */
  readonly isUndo?: boolean
  diff(predicate: Predicate, signal: AbortSignal | undefined): Promise<SnapshotDiff>
}

/** One version of a table. It stays the same however the table changes. */
export interface TableVersion extends ColumnMatching, KeyedSchema {
  readonly storage: Storage
  readonly schema: Schema
  /** The partition spec that new files get. */
  readonly specId: number
  /** The table's schemas, newest first. */
  readonly otherSchemas: readonly Schema[]
  readonly snapshotId: bigint | null
  readonly snapshot?: Snapshot
  readonly version?: number
  readonly requireKept?: ReadRequest['requireKept']
  /** A format may show `keep` each task as it is found, and leave out those that it turns down. */
  plan(
    predicate: Predicate,
    signal: AbortSignal | undefined,
    keep?: PlanRequest['keep'],
    beside?: PlanRequest['beside'],
  ): Promise<ScanPlan>
}

/** A version to make the next one from. */
export interface WritableVersion extends TableVersion {
  readonly tableName: string
  readonly target: WriteTarget
  /** New columns get ids above this. */
  readonly lastColumnId: number
  /** Moves when a vacuum deletes orphans. Files written for a version with another fence cannot be reused. */
  readonly fence: number
  /** Whether a field has the same id in every version. Delta Lake promises that of no field in a list or map. */
  readonly hasStableIds: boolean
  /** The metadata columns that a row takes along when it moves to another file. */
  readonly lineage: readonly Field[]
  readonly isSerializable: boolean
  /** The writer for deleted positions, or `undefined` if files are to be rewritten instead. */
  deleteWriter(): DeleteWriter | undefined
  /** Raises the error that a commit which takes rows out would. */
  requireRemovableRows?(): void
}

/** The call that a write comes from, for choosing its settings and for the table's history. */
export interface WriteCall {
  readonly name:
    | 'append'
    | 'overwrite'
    | 'replacePartitions'
    | 'delete'
    | 'update'
    | 'merge'
    | 'optimize'
    | 'convert'
    | 'revert'
  readonly where?: Filter
  /** The keys of a merge, or the columns of a Z-order. */
  readonly columns?: readonly string[]
}

/** How many rows an operation changed. */
export interface RowCounts {
  insertedRows: number
  updatedRows: number
  deletedRows: number
}

/** A write, as a function from one version to files added and removed. */
export interface FileWork {
  readonly call: WriteCall
  /** Whether it uses up a stream, so that a transaction around it cannot be run again. */
  readonly usesStream?: boolean
  /** Whether `run` may be called again after a conflict. That call can still read the files that the one before it wrote. */
  readonly canRunAgain: boolean
  run(version: WritableVersion): Promise<FileChanges>
}

/** What a write does to a table's files. */
export interface FileChanges {
  readonly added: readonly ContentFile[]
  readonly removed?: readonly ListedFile[]
  /** For the table's history. Work that only adds files, or that keeps all rows, can leave them out. */
  readonly counts?: RowCounts
  /** Whether the added files hold just the rows that the removed ones did. */
  readonly keepsRows?: boolean
  /** What the write read, and other commits must leave alone. Without this it conflicts with nothing. */
  readonly dependency?: Dependency
  /** The table's fields, if it took on new columns. */
  readonly fields?: readonly Field[]
  /** Table properties to set in the same commit. */
  readonly properties?: Readonly<Record<string, string>>
  /** For each added file without field ids, the fields that it holds. */
  readonly mappedFields?: readonly (readonly Field[])[]
}

/** How a write is committed. */
export interface CommitOptions extends CommitNote {
  /** The branch to write to. Default `main`. */
  readonly branch?: string
  /** Skips the write if the application has committed this version, or a later one, already. */
  readonly txn?: { readonly appId: string; readonly version: number | bigint }
  /** Your own members for the snapshot's summary, such as a job id. */
  readonly summary?: Readonly<Record<string, string>>
  /** Default: the table's `write.*.isolation-level`, and then `serializable`. */
  readonly isolation?: Isolation
  /** Aborts the write, unless its commit is already being swapped in. */
  readonly signal?: AbortSignal
}
