import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { FirnlakeError } from '@firnlake/model/errors'

/** How to verify. */
export interface VerifyOptions extends MaintenanceOptions {
  /** Also checks every page's checksum and decodes every row, which finds damage inside data files. It reads the whole table. */
  readonly deep?: boolean
}

/** Something that is missing, or that disagrees with the metadata. */
export interface VerifyProblem {
  readonly message: string
  readonly file: string
  /** The newest snapshot that it affects, if it is about one. */
  readonly snapshotId: bigint | null
}

/** What a check of a table found. */
export interface VerifyResult {
  readonly ok: boolean
  readonly problems: readonly VerifyProblem[]
  readonly checkedSnapshots: number
  readonly checkedFiles: number
}

/** The problem that an error shows. An abort, or a fault of our own, is raised again. */
export function problemOf(error: unknown, file: string): VerifyProblem {
  if (!(error instanceof FirnlakeError) || error.code === 'ABORTED') throw error
  return { message: error.message, file: error.details.file ?? file, snapshotId: null }
}
