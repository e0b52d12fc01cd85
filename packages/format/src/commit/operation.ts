import type { TableState } from '../metadata/history.js'
import type { Snapshot, SnapshotRef } from '../metadata/snapshot.js'
import type { StagedFiles } from '../storage/staged-files.js'

/** A change to table metadata, in the vocabulary of the REST catalog protocol. */
export type Update =
  | { readonly action: 'add-snapshot'; readonly snapshot: Snapshot }
  | { readonly action: 'set-snapshot-ref'; readonly name: string; readonly ref: SnapshotRef }

/** What must be true of the table for a change to apply, in the same vocabulary. */
export type Requirement =
  | { readonly type: 'assert-table-uuid'; readonly uuid: string | undefined }
  | { readonly type: 'assert-ref-snapshot-id'; readonly ref: string; readonly snapshotId: bigint | undefined }

/** What an operation wants done to one version of a table. */
export interface Change {
  readonly updates: readonly Update[]
  readonly requirements: readonly Requirement[]
}

/** The change of an operation that finds nothing to do. */
export const NO_CHANGE: Change = { updates: [], requirements: [] }

/** One try at committing. */
export interface Attempt {
  /** The time that the commit will bear. It is never before the table's last. */
  readonly timestampMs: number
  /** For files that only this try needs. They are deleted if it loses. */
  readonly files: StagedFiles
}

/** A function from the table's current version to a change. After a lost race it is asked again. */
export interface Operation {
  /** Files that every try shares. The commit flushes them, or deletes them if it is known to have failed. */
  readonly files?: StagedFiles
  /** Whether it may land in one swap with others like it. True of appends, which cannot conflict. */
  readonly sharesSwap?: boolean
  plan(table: TableState, attempt: Attempt): Promise<Change>
}

/** The change that points a branch at a snapshot, keeping its retention, provided nobody moves it first. */
export async function moveBranch(table: TableState, name: string, snapshotId: bigint): Promise<Change> {
  const current = await table.history.ref(name)
  return {
    updates: [{ action: 'set-snapshot-ref', name, ref: { ...current, type: 'branch', snapshotId } }],
    requirements: [{ type: 'assert-ref-snapshot-id', ref: name, snapshotId: current?.snapshotId }],
  }
}
