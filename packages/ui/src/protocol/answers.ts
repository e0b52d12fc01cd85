import type {
  CleanUpResult,
  Format,
  HistoryEntry,
  RefInfo,
  TableDescription,
  TableHealth,
} from '@firnlake/firnlake'

/** A value as text, or `null`. Of a very long one, the part from `offset` on, and the whole length. */
export type Cell = string | null | { readonly part: string; readonly offset: number; readonly length: number }

export interface Column {
  readonly name: string
  readonly type: string
  /** How it differs between the two sides of a diff. */
  readonly change?: 'added' | 'dropped' | 'altered' | null
  readonly before?: { readonly name: string; readonly type: string }
}

/** A stretch of a list. `total` is absent where finding it out would take reading the rest. */
export interface Page<Item> {
  readonly items: readonly Item[]
  readonly offset: number
  readonly limit: number
  readonly hasMore: boolean
  readonly total?: number
}

export interface Row {
  readonly cells: readonly Cell[]
  readonly type?: 'insert' | 'update' | 'delete'
  /** Of an update, the earlier value of each changed cell, by its column's position. */
  readonly before?: Readonly<Record<number, Cell>>
}

export interface RowPage extends Page<Row> {
  readonly columns: readonly Column[]
}

/** The lines that one row of the timeline draws. Lanes count from the left, and 0 leads to the current commit. */
export interface Lanes {
  readonly own: number
  /** Those that come from above and end in this row's dot. */
  readonly incoming: readonly number[]
  readonly passing: readonly number[]
  /** The one in which the line to its parent leaves. */
  readonly outgoing: number | null
}

export interface Commit
  extends Pick<
    HistoryEntry,
    | 'timestamp'
    | 'operation'
    | 'message'
    | 'author'
    | 'isCurrent'
    | 'netRows'
    | `${'inserted' | 'updated' | 'deleted'}Rows`
  > {
  readonly kind: 'commit'
  readonly id: string
  /** What the table was before it, or `null` for nothing. */
  readonly before: string | null
  readonly isMain: boolean
  readonly followsThinned: boolean
  readonly refs: readonly Pick<RefInfo, 'name' | 'type'>[]
  /** Such as `rolled back`. */
  readonly notes: readonly string[]
}

/** A moment at which an Iceberg table was set to a snapshot that it had already. */
export interface Move {
  readonly kind: 'rollback' | 'set current'
  readonly timestamp: Date
  readonly from: string
  readonly to: string
}

export type TimelineRow = (Commit | Move) & { readonly lanes: Lanes }

export interface Counts {
  readonly insertedRows: number
  readonly updatedRows: number
  readonly deletedRows: number
}

/** What a write would do, if the table still has this stamp. */
export interface Preview {
  readonly stamp: string
  readonly current: string | null
  /** Of a revert. */
  readonly revert?: Counts & { readonly conflicts: RowPage; readonly conflictingCommits: readonly string[] }
}

/** What the server answers to each of `REQUESTS`. */
export interface Answers {
  readonly warehouse: {
    readonly title: string
    readonly canWrite: boolean
    readonly tables: readonly string[]
  }
  readonly describe: TableDescription
  /** Changes with every commit of any kind. */
  readonly stamp: string
  readonly health: TableHealth
  readonly vacuum: Pick<CleanUpResult, 'expiredRefs' | 'deletedBytes'> & {
    readonly expiredSnapshots: number
    readonly deletedFiles: number
    readonly files: Page<{ readonly file: string; readonly keptBecause?: string }>
  }
  /** Newest first. A `commit` of null stands for changes since the last one. */
  readonly schemaChanges: readonly { readonly commit: Commit | null; readonly columns: readonly Column[] }[]
  /** Newest first. */
  readonly timeline: Page<TimelineRow> & {
    readonly format: Format
    readonly commits: number
    readonly laneCount: number
    readonly refs: readonly RefInfo[]
  }
  readonly commit: Commit & {
    readonly position: number
    readonly isBeforeKept: boolean
    readonly lastErasure: string | null
    readonly summary: Readonly<Record<string, string>>
  }
  /** The last commit up to that time, or else the first of all. */
  readonly commitAt: string | null
  readonly rows: RowPage
  readonly count: number
  readonly partitions: Page<{
    readonly partition: string
    readonly recordCount: number
    readonly fileCount: number
    readonly sizeInBytes: number
    readonly deleteFileCount: number
  }> & { readonly largestBytes: number }
  readonly manifests: Page<{
    readonly path: string
    readonly content: string
    readonly sizeInBytes: number
    readonly addedSnapshotId: bigint
    readonly addedFiles: number | null
    readonly existingFiles: number | null
    readonly deletedFiles: number | null
  }> & { readonly manifestList: string | null }
  readonly files: Page<{
    readonly path: string
    readonly content: string
    readonly partition: string
    readonly recordCount: number
    readonly sizeInBytes: number
    readonly snapshotId: bigint | null
    readonly statistics: readonly Row[]
  }>
  readonly diffKey: { readonly choices: readonly string[]; readonly suggested: readonly string[] }
  readonly diffSummary: Counts & { readonly changedColumns: Readonly<Record<string, number>> }
  readonly diffRows: RowPage
  readonly query: RowPage
  /** A text for each table that rows were erased from, which changes with each erasure. */
  readonly erasures: readonly string[]
  readonly preview: Preview
  readonly apply: { readonly committed: boolean }
}

/** The body of an answer that is not 200. The code is one of firnlake's, or else `NO_TOKEN` or `FAILED`. */
export interface Failure {
  readonly code: string
  readonly message: string
}

/** A type as it arrives in the page, where ids and times are text. */
export type Received<Value> = Value extends bigint | Date
  ? string
  : Value extends object
    ? { readonly [Key in keyof Value]: Received<Value[Key]> }
    : Value
