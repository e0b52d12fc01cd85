import type { TableState } from '@firnlake/format/metadata/history'
import type { MetadataFile } from '@firnlake/format/metadata/metadata-file'
import type { Operation } from '@firnlake/format/update/operation'
import type { Runtime } from '@firnlake/model/runtime'
import type { TableDefinition } from '@firnlake/model/schema/table-definition'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Views } from './views.js'

/** A table to create. */
export interface NewTable extends TableDefinition {
  /** The table's folder. By default it gets a fresh one in the warehouse. */
  readonly location?: string
  /** What `fill` starts from, in place of the definition, for a table whose files another engine has put in its folder. */
  readonly staged?: MetadataFile
  /** Gives an operation on the empty table, which then appears with it applied, or not at all. */
  readonly fill?: (empty: TableState) => Promise<Operation>
}

/** A Delta Lake table's full name and its folder. */
export interface DeltaTablePlace {
  readonly name: string
  readonly location: string
}

/** The names of Delta Lake tables. Their logs hold all else, and commits to them do not pass through the catalog. */
export interface DeltaNames {
  /** `undefined` if the name is free, or an Iceberg table's. */
  locate(name: string): Promise<DeltaTablePlace | undefined>
  /** The place for a new table, once sure that the name is free and the folder unused. */
  findPlace(name: string, location: string | undefined): Promise<DeltaTablePlace>
  register(name: string, location: string): Promise<DeltaTablePlace>
}

/** What an operation came to. */
export interface CommitResult {
  /** False if the operation found nothing to change. */
  readonly committed: boolean
  /** The table as the operation found it, on the attempt that counted. */
  readonly before: TableState
  /** The table just after the operation. For the location of its new metadata file, load the table. */
  readonly after: TableState
}

/** The work that made some operations, for when another commit outdates what it read. */
export interface Work {
  /** How long running it again may take, if that is known. Writers behind it in the commit queue wait that long. */
  readonly turnMs?: number
  canRunAgain(): boolean
  /** Gives one operation for each table. The files of the outdated ones are kept until it returns. */
  runAgain(tables: readonly TableState[]): Promise<readonly Operation[]>
}

/** A folder or file that belongs to someone. */
export interface Claim {
  /** For messages, such as `table db.events`. */
  readonly owner: string
  /** Set for a table's root folder: its name, unless it is under another catalog name in the same database. */
  readonly name?: string
  readonly location: string
  /** False for a table's root, which may have other tables nested in it. */
  readonly isExclusive: boolean
  /** Set for a table's root folder: the table's latest version, or that it is a Delta table, or cannot be loaded. */
  readonly table?: TableState | 'delta' | 'unreadable'
}

/** How to call a commit off, which is possible until its swap begins. */
export interface AbortOptions {
  readonly signal?: AbortSignal
}

/** Text properties, by name. */
export type Properties = Readonly<Record<string, string>>

/** Properties to set and to remove. */
export interface PropertyChanges {
  readonly set?: Properties
  readonly remove?: readonly string[]
}

/** Maps names such as `db.events` to tables, and is the only place where a commit takes effect. */
export interface Catalog {
  /** Tells this catalog's unfinished commits from another's. Absent for REST, where the server writes the metadata. */
  readonly id?: string
  /** The name that other engines know it by. Absent for REST, where each client chooses its own. */
  readonly name?: string
  /** Where the tables' files are read and written. */
  readonly storage: Storage
  readonly runtime: Runtime
  /** The folder that new tables go in, and the catalog's own files. Absent for a REST catalog, whose server manages both. */
  readonly home?: { readonly warehouse: string; readonly files: readonly string[] }
  /** Space that a SQLite catalog sets aside, so that a clean-up can commit on a full disk. `lendTo` may run the clean-up twice. */
  readonly reserve?: { lendTo<Result>(cleanUp: () => Promise<Result>): Promise<Result> }
  /** Whether it takes the update `replace-snapshots`. Of REST servers, only firnlake's does. */
  readonly replacesSnapshots?: boolean
  /** Wipes what a SQLite catalog's file and log still hold of deleted records. False if another connection was in the way. */
  scrub?(): Promise<boolean>
  /** Listing, renaming and dropping cover these tables too. */
  readonly delta: DeltaNames
  readonly views: Views

  createNamespace(namespace: string, properties?: Properties): Promise<void>
  /** The namespaces directly inside `parent`, or the top-level ones. */
  listNamespaces(parent?: string): Promise<string[]>
  namespaceProperties(namespace: string): Promise<Properties>
  updateNamespaceProperties(namespace: string, changes: PropertyChanges): Promise<void>
  /** Drops a namespace that is empty. */
  dropNamespace(namespace: string): Promise<void>

  /** Creates a table, and its namespace if need be. */
  createTable(name: string, table: NewTable): Promise<TableState>
  /** Gives a name to a table that already has a metadata file. */
  registerTable(name: string, metadataLocation: string): Promise<TableState>
  /** The full names of the tables directly in a namespace, or of all tables. */
  listTables(namespace?: string): Promise<string[]>
  /** The table's latest version. */
  loadTable(name: string): Promise<TableState>
  /** Several tables as they all were at one instant. */
  loadTables(names: readonly string[]): Promise<TableState[]>
  renameTable(from: string, to: string): Promise<void>
  /** Removes the name, and returns the metadata file or the Delta folder that it pointed at. The table's files stay. */
  dropTable(name: string): Promise<string>
  /** Drops a table and deletes its files, in a catalog whose server does that itself. */
  purgeTable?(name: string): Promise<void>
  /** The places that the catalog, and everything in it but the named table, keep files in. */
  claimsOfOthers(name: string | null): Promise<Claim[]>

  /** Raises the error that a commit would, so that a writer can stop before it writes any file. */
  requireWritable(): void
  /** Applies an operation at most once, retrying lost races. */
  commit(name: string, operation: Operation, options?: AbortOptions): Promise<CommitResult>
  /** Applies an operation to each table, or none to any. If an operation raises `COMMIT_CONFLICT`, `work` runs again. */
  transact(
    names: readonly string[],
    operations: readonly Operation[],
    work: Work,
    options?: AbortOptions,
  ): Promise<CommitResult[]>

  /** Waits for commits in flight, then lets go of the catalog. */
  close(): Promise<void>
}
