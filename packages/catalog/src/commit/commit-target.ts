import type { TableState } from '@firnlake/format/metadata/history'
import type { TableDraft } from '@firnlake/format/update/table-draft'
import { hasCode } from '@firnlake/model/errors'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import type { CommitQueue } from './commit-queue.js'

/** How a swap ended. Whatever `swap` throws instead means that it did not land, and never will. */
export type SwapOutcome =
  | { readonly kind: 'landed' }
  /** It did not land and never will, but another attempt may. */
  | { readonly kind: 'lost' }
  /** It may have landed, or may yet. Nothing may be retried or deleted. */
  | { readonly kind: 'unknown'; readonly cause: unknown }

/** What the commit loop needs from a catalog, for one table or for several that change together. */
export interface CommitTarget {
  readonly storage: Storage
  /** Whether `swap` writes the metadata files itself, and so can correct the times in their logs. */
  readonly writesMetadata?: boolean
  load(): Promise<TableState[]>
  /** Flushes `files`, then makes all the drafts current if no table has changed since the last `load`. */
  swap(drafts: readonly TableDraft[], files: readonly StagedFiles[]): Promise<SwapOutcome>
  /** Absent if the catalog cannot queue writers. They then back off at random after a lost race. */
  readonly queue?: CommitQueue
}

/** Whether an error says that a version's metadata file has been deleted, which happens long after it is superseded. */
export function wasSuperseded(error: unknown, versions: readonly TableState[]): boolean {
  return (
    hasCode(error, 'FILE_NOT_FOUND') &&
    versions.some(({ metadataLocation }) => metadataLocation === error.details.file)
  )
}
