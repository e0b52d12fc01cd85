import { checkOptions, checkTextList } from '@firnlake/model/arguments/checks'
import { invalidArgument, show } from '@firnlake/model/errors'
import { checkNote, NOTE_OPTIONS } from '../adapter/commit-note.js'
import type { CommitOptions } from '../adapter/table-adapter.js'
import type { AnyRow, ColumnName } from '../arguments/row-types.js'
import { checkSummary } from '../write/options.js'

/** Node's timers take no more, and would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1

/** How a writer gathers and commits. */
export interface WriterOptions<Row = AnyRow>
  extends Pick<CommitOptions, 'branch' | 'summary' | 'message' | 'author'> {
  /** The longest that a write waits for others to share its commit. Default 100. */
  readonly flushMs?: number
  /** About the memory that waiting writes may take before streams are paused. Default 32 MiB. */
  readonly maxBufferedBytes?: number
  /** Upserts by these key columns, instead of appending. */
  readonly on?: readonly ColumnName<Row>[]
  /** Adds the columns that a write has and the table lacks, in the same commit. */
  readonly mergeSchema?: boolean
  /** With `all`, the writer's commits are kept for the whole retention period. Default `thinned`. */
  readonly history?: 'thinned' | 'all'
}

/** How to make one write through a writer. */
export interface WriterWriteOptions extends Pick<CommitOptions, 'txn'> {
  /** Aborts the write, unless it has been read whole and its commit has begun. */
  readonly signal?: AbortSignal
}

/** A writer's options, with their defaults. */
export type WriterSettings = WriterOptions & Required<Pick<WriterOptions, 'flushMs' | 'maxBufferedBytes'>>

/** Checks a writer's options, and fills in the defaults. */
export function settingsOf(options: WriterOptions): WriterSettings {
  checkOptions('writer', options, [
    'flushMs',
    'maxBufferedBytes',
    'on',
    'mergeSchema',
    'branch',
    'history',
    'summary',
    ...NOTE_OPTIONS,
  ])
  const { flushMs = 100, maxBufferedBytes = 32 * 1024 * 1024, on, history = 'thinned' } = options
  if (typeof flushMs !== 'number' || !(flushMs >= 0 && flushMs <= MAX_TIMER_MS))
    throw invalidArgument(`flushMs takes a number from 0 to ${MAX_TIMER_MS}, but got ${show(flushMs)}.`)
  if (!Number.isSafeInteger(maxBufferedBytes) || maxBufferedBytes < 1)
    throw invalidArgument(
      `maxBufferedBytes takes a whole number of at least 1, but got ${show(maxBufferedBytes)}.`,
    )
  if (history !== 'thinned' && history !== 'all')
    throw invalidArgument(`history takes 'thinned' or 'all', but got ${show(history)}.`)
  checkTextList('on', on, "['id']")
  if (on?.length === 0) throw invalidArgument("on needs a key column, as in ['id']. To append, leave it out.")
  checkSummary(options.summary)
  checkNote(options)
  return { ...options, flushMs, maxBufferedBytes }
}
