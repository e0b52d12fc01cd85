import { inputBatches, type WriteProgress, writeDataFiles } from '@firnlake/data'
import { type Operation, show, throwIfAborted } from '@firnlake/format'
import {
  resolveSnapshot,
  rollbackToSnapshot,
  rollbackToTimestamp,
  setCurrentSnapshot,
} from '@firnlake/planner'
import {
  checkOptions,
  invalidArgument,
  type Moment,
  type SnapshotId,
  toSnapshotId,
  toTimestampMs,
} from './arguments.js'
import { describeTable, type TableDescription } from './iceberg/describe.js'
import { type HistoryEntry, listHistory } from './iceberg/history.js'
import type { IcebergTable } from './iceberg/iceberg-table.js'
import type { AnyRow, ColumnName, ScannedRow, WriteData } from './row-types.js'
import { Scan } from './scan.js'
import { type ScanOptions, toSelector, VERSION_OPTIONS, type VersionOptions } from './scan-options.js'
import type { IcebergSchema } from './schema-input.js'
import type { WriteResult } from './table-format.js'

/** How to write. */
export interface WriteOptions {
  /** Your own members for the snapshot's summary, such as a job id. */
  readonly summary?: Readonly<Record<string, string>>
  /** Aborts the write, unless its commit is already being swapped in. */
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: WriteProgress) => void
}

/** What a move of the current snapshot came to. */
export interface RollbackResult extends WriteResult {
  /** The snapshot that was current. Pass it to `setCurrentSnapshot` to undo the move. */
  readonly previousSnapshotId: bigint | null
}

/** A table. It holds no state, so it never needs refreshing, and many tasks may use it at once. */
export class Table<Row extends object = AnyRow> {
  readonly #table: IcebergTable

  /** Use a catalog's `createTable` or `loadTable`. */
  constructor(table: IcebergTable) {
    this.#table = table
  }

  /** The full name, such as `db.events`. */
  get name(): string {
    return this.#table.name
  }

  /** The current columns, in Iceberg's schema JSON. */
  async schema(): Promise<IcebergSchema> {
    return (await this.describe()).schema
  }

  /** The table's definition and location. */
  async describe(): Promise<TableDescription> {
    return describeTable(await this.#table.load())
  }

  /** Describes a read. Call a method of the result, or iterate over it, to run it. */
  scan<Name extends ColumnName<Row> = keyof Row & string, Timestamps extends 'date' | 'string' = 'date'>(
    options: ScanOptions<Name, Timestamps> = {},
  ): Scan<ScannedRow<Row, Name, Timestamps>> {
    return new Scan(this.#table, options)
  }

  /** Adds rows in one commit: all of them, or none. Other writers can delay it, but never fail it. */
  async append(data: WriteData<Row>, options: WriteOptions = {}): Promise<WriteResult> {
    checkOptions('append', options, ['summary', 'signal', 'onProgress'])
    const { summary, signal, onProgress } = options
    for (const [key, value] of Object.entries(summary ?? {})) {
      if (typeof value !== 'string')
        throw invalidArgument(`The summary's ${show(key)} must be text, but is ${show(value)}.`)
    }
    throwIfAborted(signal)
    const { target, commit } = await this.#table.beginWrite({ summary, signal })
    const batches = inputBatches(data, target.fields, this.name)
    return commit(
      await target.files.discardOnFailure(() => writeDataFiles(batches, { ...target, onProgress })),
    )
  }

  /** Every retained snapshot, oldest first, including those that were rolled back. */
  async history(): Promise<HistoryEntry[]> {
    return listHistory(await this.#table.load())
  }

  /** Makes an ancestor of the current snapshot current again. No file is rewritten or deleted. */
  async rollbackToSnapshot(id: SnapshotId): Promise<RollbackResult> {
    return this.#move(rollbackToSnapshot(toSnapshotId(id)))
  }

  /** Rolls back to the newest ancestor of the current snapshot that was committed before a moment. */
  async rollbackToTimestamp(moment: Moment): Promise<RollbackResult> {
    return this.#move(rollbackToTimestamp(toTimestampMs(moment)))
  }

  /** Makes any retained snapshot current, which is how a rollback is undone. */
  async setCurrentSnapshot(id: SnapshotId): Promise<RollbackResult> {
    return this.#move(setCurrentSnapshot(toSnapshotId(id)))
  }

  /** Makes current the snapshot that a scan with the same option would read. */
  async restore(to: VersionOptions): Promise<RollbackResult> {
    checkOptions('restore', to, VERSION_OPTIONS)
    if (VERSION_OPTIONS.every((name) => to[name] === undefined))
      throw invalidArgument('restore needs snapshotId, ref or asOf.')
    const { snapshot } = await resolveSnapshot(await this.#table.load(), toSelector(to))
    return this.setCurrentSnapshot(snapshot?.snapshotId ?? null)
  }

  async #move(operation: Operation): Promise<RollbackResult> {
    const { committed, before, after } = await this.#table.commit(operation)
    const [previousSnapshotId = null, snapshotId = null] = [before, after].map(
      ({ metadata }) => metadata.currentSnapshotId,
    )
    return { committed, snapshotId, previousSnapshotId, summary: {} }
  }
}
