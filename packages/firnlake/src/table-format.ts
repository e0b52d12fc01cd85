import type { DeleteWriter, WriteTarget } from '@firnlake/data'
import type {
  ContentFile,
  Field,
  Isolation,
  ListedFile,
  NameMapping,
  Predicate,
  RowOperation,
  Schema,
  Storage,
} from '@firnlake/format'
import type { Dependency, ScanPlan, SnapshotSelector } from '@firnlake/planner'

/** What a write came to. */
export interface WriteResult {
  /** False if it changed nothing, and so made no snapshot. */
  readonly committed: boolean
  /** The snapshot that the write left at the head of its branch; `null` only while the table has none. */
  readonly snapshotId: bigint | null
  /** The snapshot's summary, such as `added-records`. Empty if nothing was committed. */
  readonly summary: Readonly<Record<string, string>>
}

/** All that scans and row operations know of a table format, so that each is written once. */
export interface TableFormat {
  readonly name: string
  /** Finds a version, as of now. */
  resolve(selector: SnapshotSelector): Promise<TableVersion>
  /** Runs work on the latest version and commits its changes. Whatever the outcome, its files are looked after. */
  write(work: FileWork, options: CommitOptions): Promise<WriteResult>
}

/** One version of a table. It stays the same however the table changes. */
export interface TableVersion {
  readonly storage: Storage
  readonly schema: Schema
  /** The table's schemas, newest first. */
  readonly otherSchemas: readonly Schema[]
  readonly snapshotId: bigint | null
  readonly nameMapping: NameMapping | undefined
  plan(predicate: Predicate, signal: AbortSignal | undefined): Promise<ScanPlan>
}

/** A version to make the next one from. */
export interface WritableVersion extends TableVersion {
  readonly tableName: string
  readonly target: WriteTarget
  /** New columns get ids above this. */
  readonly lastColumnId: number
  /** The metadata columns that a row takes along when it moves to another file. */
  readonly lineage: readonly Field[]
  readonly isSerializable: boolean
  /** The writer for deleted positions, or `undefined` if files are to be rewritten instead. */
  deleteWriter(): DeleteWriter | undefined
}

/** A write, as a function from one version to files added and removed. */
export interface FileWork {
  /** Whose mode and isolation level apply. */
  readonly operation?: RowOperation
  /** Whether it uses up a stream, so that a transaction around it cannot be run again. */
  readonly usesStream?: boolean
  /** Whether `run` may be called again after a conflict. The files of one call last until the next returns. */
  readonly canRunAgain: boolean
  run(version: WritableVersion): Promise<FileChanges>
}

/** What a write does to a table's files. */
export interface FileChanges {
  readonly added: readonly ContentFile[]
  readonly removed?: readonly ListedFile[]
  /** Whether the added files hold just the rows that the removed ones did. */
  readonly keepsRows?: boolean
  /** What it read. Without this it conflicts with nothing. */
  readonly dependency?: Dependency
  /** The table's fields, if it took on new columns. */
  readonly fields?: readonly Field[]
  /** For each added file without field ids, the fields that it holds. */
  readonly mappedFields?: readonly (readonly Field[])[]
}

/** How a write is committed. */
export interface CommitOptions {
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
