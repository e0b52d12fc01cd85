import type { WriteTarget } from '@firnlake/data'
import type { ContentFile, NameMapping, Predicate, Schema, Storage } from '@firnlake/format'
import type { ScanPlan, SnapshotSelector } from '@firnlake/planner'

/** What a write came to. */
export interface WriteResult {
  /** False if it changed nothing, and so made no snapshot. */
  readonly committed: boolean
  /** The snapshot that the write left current; `null` only while the table has none. */
  readonly snapshotId: bigint | null
  /** The snapshot's summary, such as `added-records`. Empty if nothing was committed. */
  readonly summary: Readonly<Record<string, string>>
}

/** All that scans and row operations know of a table format, so that each is written once. */
export interface TableFormat {
  readonly name: string
  /** Finds a version, as of now. */
  resolve(selector: SnapshotSelector): Promise<TableVersion>
  beginWrite(options: CommitOptions): Promise<PendingWrite>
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

/** How a write is committed. */
export interface CommitOptions {
  readonly summary?: Readonly<Record<string, string>>
  readonly signal?: AbortSignal
}

/** A write that has a place for its files, and has yet to commit them. */
export interface PendingWrite {
  readonly target: WriteTarget
  /** Whatever the outcome, the files are looked after. */
  commit(added: readonly ContentFile[]): Promise<WriteResult>
}
