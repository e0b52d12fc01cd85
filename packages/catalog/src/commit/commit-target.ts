import type { TableState } from '@firnlake/format/metadata/history'
import type { TableDraft } from '@firnlake/format/update/table-draft'
import { hasCode } from '@firnlake/model/errors'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'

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
  /** Flushes `files`, then makes all the drafts current if all their bases, the versions last loaded, still are. */
  swap(drafts: readonly TableDraft[], files: readonly StagedFiles[]): Promise<SwapOutcome>
  /** Turns only save work. Correctness rests on the swap alone, and a catalog may have none. */
  readonly turns?: Turns
}

/** A place in the line of a table's writers. A swap that lands ends the turn. */
export interface Turns {
  /** Whether anyone is in line, and so whether trying at once would jump it. */
  isContended(): Promise<boolean>
  /** Returns when it is our turn, or once `isWanted` is false. The turn lasts for `leastMs` or more. */
  wait(isWanted: () => boolean, leastMs?: number): Promise<void>
  leave(): Promise<void>
}

/** A place in several lines. Writers who join them in the same order never wait for each other in a circle. */
export function allTurns(lines: readonly Turns[]): Turns {
  return {
    isContended: async () => (await Promise.all(lines.map((line) => line.isContended()))).includes(true),
    async wait(isWanted, leastMs) {
      for (const line of lines) await line.wait(isWanted, leastMs)
    },
    async leave() {
      for (const line of lines) await line.leave()
    },
  }
}

/** Whether an error says that a version's metadata file has been deleted, which happens long after it is superseded. */
export function wasSuperseded(error: unknown, versions: readonly TableState[]): boolean {
  return (
    hasCode(error, 'FILE_NOT_FOUND') &&
    versions.some(({ metadataLocation }) => metadataLocation === error.details.file)
  )
}
