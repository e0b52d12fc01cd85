import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import type { Filter } from '@firnlake/model/expression/sql-template'
import type { KeptFile } from '../clean-up/delete-unneeded-files.js'
import type { CommitNote } from './commit-note.js'

/** How to erase rows. */
export interface EraseOptions extends CommitNote, MaintenanceOptions {
  /** Reports what would be erased, and changes nothing. */
  readonly dryRun?: boolean
}

/** What an erasure did, or in a dry run would do. */
export interface EraseReport {
  readonly dryRun: boolean
  /** The matching rows of the current version. */
  readonly currentRows: number
  /** The other stored copies of matching rows: in history, on branches, or deleted but still in a file. */
  readonly pastRows: number
  /** Data and delete files that were written again without the rows, or that held nothing else. */
  readonly rewrittenFiles: number
  /** Files of any kind that were deleted. */
  readonly deletedFiles: number
  readonly deletedBytes: number
  /** How many snapshots, or Delta versions, read as before but for the rows. */
  readonly rewrittenSnapshots: number
  /** The snapshots, or Delta versions, that can no longer be read. */
  readonly droppedSnapshots: readonly (bigint | number)[]
  /** The branches and tags whose files held the rows. */
  readonly refs: readonly string[]
  /** Files that may still hold the rows, and are not the table's to delete. The erasure is complete only without any. */
  readonly keptFiles: readonly KeptFile[]
  /** A sentence for each other place where copies may remain. */
  readonly unreached: readonly string[]
}

/**
 * A format's part of an erasure. The options have been checked, and the handle can write and is in no transaction.
 * It stores neither the condition nor its values, and if it is cut off at any point, the same call finishes the job.
 * Its `unreached` leaves out what holds for every format: backups, and the disk or bucket.
 */
export type Eraser = (where: Filter, options: EraseOptions) => Promise<Omit<EraseReport, 'dryRun'>>
