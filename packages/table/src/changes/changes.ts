import type { Batch } from '@firnlake/data/arrow/column'
import { toRowObjects } from '@firnlake/data/arrow/row-reader'
import type { SnapshotId } from '@firnlake/model/arguments/versions'
import { invalidArgument, throwIfAborted } from '@firnlake/model/errors'
import { bindFilter } from '@firnlake/model/expression/bind'
import type { Predicate } from '@firnlake/model/expression/predicate'
import { scopeOf } from '@firnlake/model/expression/scope'
import { requireColumn } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import type { CommitRange, RangeCommit, TableAdapter, WriteResult } from '../adapter/table-adapter.js'
import type { AnyRow } from '../arguments/row-types.js'
import { commitDelta } from '../diff/row-delta.js'
import { RowReader } from '../diff/row-reader.js'
import { checkScanOptions, type ScanOptions, selectFields } from '../scan/scan-options.js'
import { dependOnRows } from '../transaction/depend-on-rows.js'

/** Which changes to read. */
export interface ChangesOptions<Name extends string = string, Timestamps = 'date' | 'string'>
  extends Pick<ScanOptions<Name, Timestamps>, 'where' | 'select' | 'timestamps' | 'signal'> {
  /** Changes after this snapshot, or Delta Lake version. Without it, or with `null`, the oldest retained snapshot's rows come first, as inserts. */
  readonly from?: SnapshotId
  /** Changes up to and including this snapshot or version. Default: the head of the branch. */
  readonly to?: SnapshotId
  readonly branch?: string
  readonly onProgress?: (progress: {
    readonly snapshotsRead: number
    readonly snapshotsTotal: number
  }) => void
}

/** Which commit something comes from: a snapshot of an Iceberg table, or a version of a Delta Lake table. */
export type CommitId = Pick<WriteResult, 'snapshotId' | 'version'>

/** Only the members that name a commit. */
export function commitId({ snapshotId, version }: CommitId): CommitId {
  return version === undefined ? { snapshotId } : { snapshotId, version }
}

/** A row that a commit inserted or deleted. */
export interface RowChange<Row = AnyRow> extends CommitId {
  readonly type: 'insert' | 'delete'
  readonly row: Row
}

/** Rows that one commit inserted or deleted. */
export interface ChangedBatch {
  readonly type: 'insert' | 'delete'
  readonly batch: Batch
}

/** A range of commits, with `select` and `where` bound to the schema of its last version. */
export interface BoundRange extends CommitRange {
  readonly output: readonly Field[]
  readonly predicate: Predicate
}

/** The options that `changes` and `follow` share. */
export const CHANGE_OPTIONS = [
  'from',
  'branch',
  'where',
  'select',
  'timestamps',
  'signal',
  'onProgress',
] as const

/** Finds the snapshots that the options mean, as of now. */
export async function findRange(source: TableAdapter, options: ChangesOptions): Promise<BoundRange> {
  const { from = null, to, branch, select, signal } = options
  checkScanOptions({ select })
  if (to !== undefined && branch !== undefined)
    throw invalidArgument(
      'changes ends either at the snapshot "to" or at the head of "branch". Pass only one.',
    )
  throwIfAborted(signal)
  const range = await source.commitsSince({ from, to, branch })
  if (to === undefined) await dependOnRows(source, { ref: branch })
  return bindRange(range, options)
}

/** Binds `select` and `where` to the schema in which a range is read. */
export function bindRange(range: CommitRange, { where, select }: ChangesOptions): BoundRange {
  const { schema } = range.end
  for (const name of select ?? []) requireColumn(schema, name)
  const output = selectFields(schema, select)
  const predicate = bindFilter(where, { ...scopeOf(schema), column: (path) => requireColumn(schema, path) })
  return { ...range, output, predicate }
}

/** The rows that one commit of a range changed, deleted ones first. `explain` may put another error in the place of one from reading them. */
export async function* changedBatches(
  { end, output, predicate }: BoundRange,
  commit: RangeCommit,
  signal: AbortSignal | undefined,
  explain: (error: unknown) => unknown,
): AsyncGenerator<ChangedBatch> {
  try {
    const reader = new RowReader(end, predicate, signal)
    const { lost, gained } = await commitDelta(commit, end, reader)
    for await (const batch of reader.read(lost, output)) yield { type: 'delete', batch }
    for await (const batch of reader.read(gained, output)) yield { type: 'insert', batch }
  } catch (error) {
    throw explain(error)
  }
}

/** Inserted and deleted rows, in the order of their commits. Nothing is read until it is iterated. */
export class Changes<Row> implements AsyncIterable<RowChange<Row>> {
  readonly #range: () => Promise<BoundRange>
  readonly #options: ChangesOptions
  readonly #explain: (error: unknown) => unknown

  /** Use `table.changes`. */
  constructor(
    range: () => Promise<BoundRange>,
    options: ChangesOptions,
    explain = (error: unknown) => error,
  ) {
    this.#range = range
    this.#explain = explain
    this.#options = options
  }

  /** Streams the changes. Within a snapshot the deletes come first, so applying them in order is safe. */
  async *[Symbol.asyncIterator](): AsyncGenerator<RowChange<Row>, void, undefined> {
    const range = await this.#range()
    const { commits, output } = range
    const { timestamps = 'date', signal } = this.#options
    for (const [index, commit] of commits.entries()) {
      const id = commitId(commit)
      for await (const { type, batch } of changedBatches(range, commit, signal, this.#explain)) {
        for (const row of toRowObjects(batch, output, timestamps)) yield { type, ...id, row: row as Row }
      }
      this.#options.onProgress?.({ snapshotsRead: index + 1, snapshotsTotal: commits.length })
    }
  }

  /** All the changes. */
  async toArray(): Promise<RowChange<Row>[]> {
    const all: RowChange<Row>[] = []
    for await (const change of this) all.push(change)
    return all
  }
}
