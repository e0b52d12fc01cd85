import type { Txn } from '@firnlake/format/snapshot/txn-versions'
import type { WriteResult } from '../adapter/table-adapter.js'

/** A call that a writer has accepted, and has yet to settle. */
export interface Write {
  /** Counts the writer's calls, from 1. */
  readonly call: number
  readonly txn: Txn | undefined
  readonly signal: AbortSignal | undefined
  /** Anything that `append` takes, in memory of its own unless it is a stream. */
  data: unknown
  /** About the memory that it takes. */
  bytes: number
  /**
   * `rows` are in memory, and share a commit with others. A stream is `unread` until it turns out to be few enough
   * `rows`, or else a long `stream`, which has a commit of its own. So has a `task`, whose data is its function.
   */
  kind: 'rows' | 'unread' | 'stream' | 'task'
  /** Why it will fail when its turn comes. */
  failure?: { readonly error: unknown }
  resolve(result: WriteResult): void
  reject(error: unknown): void
}
