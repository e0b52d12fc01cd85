import type { StagedFiles, Storage, TableDraft, TableState } from '@firnlake/format'

/** How a swap ended. Whatever `swap` throws instead means that it did not land, and never will. */
export type SwapOutcome =
  | { readonly kind: 'landed' }
  /** It did not land and never will, but another attempt may. */
  | { readonly kind: 'lost' }
  /** It may have landed, or may yet. Nothing may be retried or deleted. */
  | { readonly kind: 'unknown'; readonly cause: unknown }

/** What the commit loop needs from a catalog, for one table. */
export interface CommitTarget {
  readonly storage: Storage
  load(): Promise<TableState>
  /** Flushes `files`, then makes the draft current if its base, the last version loaded, still is. */
  swap(draft: TableDraft, files: readonly StagedFiles[]): Promise<SwapOutcome>
  /** Turns only save work. Correctness rests on the swap alone, and a catalog may have none. */
  readonly turns?: Turns
}

/** A place in the line of a table's writers. A swap that lands ends the turn. */
export interface Turns {
  /** Whether anyone is in line, and so whether trying at once would jump it. */
  isContended(): Promise<boolean>
  /** Returns when it is our turn, or once `isWanted` is false. */
  wait(isWanted: () => boolean): Promise<void>
  leave(): Promise<void>
}
