import { toRowObjects } from '@firnlake/data'
import {
  bindFilter,
  type Field,
  type Predicate,
  requireColumn,
  type Schema,
  type Snapshot,
  type Storage,
  scopeOf,
  type TableState,
  throwIfAborted,
} from '@firnlake/format'
import { diffSnapshots, requireSnapshot, resolveSnapshot, snapshotsSince } from '@firnlake/planner'
import { invalidArgument, type SnapshotId, toSnapshotId } from '../arguments.js'
import type { IcebergTable } from '../iceberg/iceberg-table.js'
import { versionOf } from '../iceberg/versions.js'
import type { AnyRow } from '../row-types.js'
import { checkScanOptions, type ScanOptions, selectFields } from '../scan-options.js'
import { changedRows } from './changed-rows.js'

/** Which changes to read. */
export interface ChangesOptions<Name extends string = string, Timestamps = 'date' | 'string'>
  extends Pick<ScanOptions<Name, Timestamps>, 'where' | 'select' | 'timestamps' | 'signal'> {
  /** Changes after this snapshot. Without it, or with `null`, the oldest retained snapshot's rows come first, as inserts. */
  readonly from?: SnapshotId
  /** Changes up to and including this snapshot. Default: the head of the branch. */
  readonly to?: SnapshotId
  readonly branch?: string
  readonly onProgress?: (progress: {
    readonly snapshotsRead: number
    readonly snapshotsTotal: number
  }) => void
}

/** A row that a snapshot inserted or deleted. */
export interface RowChange<Row = AnyRow> {
  readonly type: 'insert' | 'delete'
  readonly snapshotId: bigint
  readonly row: Row
}

/** Some snapshots of a table, oldest first, and how to read them. */
export interface SnapshotRange {
  readonly table: TableState
  readonly schema: Schema
  /** The options' `select` and `where`, bound to that schema. */
  readonly output: readonly Field[]
  readonly predicate: Predicate
  readonly snapshots: readonly Snapshot[]
  /** Whether the first of them is read as if it had no parent. */
  readonly isFromStart: boolean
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
export async function findRange(
  source: IcebergTable,
  { from = null, to, branch, where, select, signal }: ChangesOptions,
): Promise<SnapshotRange> {
  checkScanOptions({ select })
  if (to !== undefined && branch !== undefined)
    throw invalidArgument(
      'changes ends either at the snapshot "to" or at the head of "branch". Pass only one.',
    )
  throwIfAborted(signal)
  const table = await source.load()
  const { snapshot, schema } = await resolveSnapshot(
    table,
    to === undefined ? { ref: branch } : { snapshotId: toSnapshotId(to) },
  )
  for (const name of select ?? []) requireColumn(schema, name)
  const output = selectFields(schema, select)
  const predicate = bindFilter(where, { ...scopeOf(schema), column: (path) => requireColumn(schema, path) })
  const snapshots = await snapshotsSince(table, from === null ? undefined : toSnapshotId(from), snapshot)
  return { table, schema, output, predicate, snapshots, isFromStart: from === null }
}

/** Inserted and deleted rows, in the order of their commits. Nothing is read until it is iterated. */
export class Changes<Row> implements AsyncIterable<RowChange<Row>> {
  readonly #storage: Storage
  readonly #range: () => Promise<SnapshotRange>
  readonly #options: ChangesOptions

  /** Use `table.changes`. */
  constructor(storage: Storage, range: () => Promise<SnapshotRange>, options: ChangesOptions) {
    this.#storage = storage
    this.#range = range
    this.#options = options
  }

  /** Streams the changes. Within a snapshot the deletes come first, so applying them in order is safe. */
  async *[Symbol.asyncIterator](): AsyncGenerator<RowChange<Row>, void, undefined> {
    const { table, schema, output, predicate, snapshots, isFromStart } = await this.#range()
    const { timestamps = 'date', signal } = this.#options
    const storage = this.#storage
    const request = {
      ...versionOf(storage, table, { snapshot: undefined, schema }),
      output,
      predicate,
      signal,
    }

    for (const [index, snapshot] of snapshots.entries()) {
      const { snapshotId, parentId } = snapshot
      const parent =
        parentId === undefined || (isFromStart && index === 0)
          ? undefined
          : await requireSnapshot(table, parentId)
      const diff = await diffSnapshots({ storage, table, snapshot, predicate, signal }, parent)
      for await (const { type, batch } of changedRows(diff, request)) {
        for (const row of toRowObjects(batch, output, timestamps)) yield { type, snapshotId, row: row as Row }
      }
      this.#options.onProgress?.({ snapshotsRead: index + 1, snapshotsTotal: snapshots.length })
    }
  }

  /** All the changes. */
  async toArray(): Promise<RowChange<Row>[]> {
    const all: RowChange<Row>[] = []
    for await (const change of this) all.push(change)
    return all
  }
}
