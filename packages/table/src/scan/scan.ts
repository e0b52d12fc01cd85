import { type Batch, toRecordBatch } from '@firnlake/data/arrow/column'
import { rowChunks } from '@firnlake/data/arrow/steps'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { aboutTable, throwIfAborted } from '@firnlake/model/errors'
import { bindFilter } from '@firnlake/model/expression/bind'
import type { Predicate } from '@firnlake/model/expression/predicate'
import type { Field } from '@firnlake/model/schema/types'
import { restarting } from '@firnlake/model/storage/restarting'
import { type FileTask, knownRowCount, type ScanPlan } from '@firnlake/planner/scan/plan-scan'
import type * as arrow from 'apache-arrow'
import type { TableAdapter, TableVersion } from '../adapter/table-adapter.js'
import { describeTasks, explainPlan, type PlannedFile, type ScanExplanation } from './planned-file.js'
import { checkScanOptions, type ScanOptions, selectFields, toSelector } from './scan-options.js'
import { toArrowTable } from './sql-result.js'

/** A scan that has started, and so is fixed to one version. */
export interface StartedScan extends ScanPlan {
  readonly version: TableVersion
  readonly predicate: Predicate
  readonly fields: readonly Field[]
}

/**
 * A read of a table. Nothing happens until one of its methods is called or it is iterated. Each such
 * call starts from the latest commit of any process, and keeps that snapshot to its end.
 */
export class Scan<Row> implements AsyncIterable<arrow.RecordBatch> {
  readonly #table: TableAdapter
  readonly #options: ScanOptions

  /** Use `table.scan`. */
  constructor(table: TableAdapter, options: ScanOptions) {
    this.#table = table
    this.#options = options
  }

  /** Streams the rows as Arrow batches, whose values are always exact. */
  async *[Symbol.asyncIterator](): AsyncGenerator<arrow.RecordBatch, void, undefined> {
    for await (const batch of scanBatches(await this.#start(), this.#options)) yield toRecordBatch(batch)
  }

  /** Streams the rows as objects. */
  async *rows(): AsyncGenerator<Row, void, undefined> {
    for await (const rows of this.#rowChunks()) yield* rows
  }

  /** All the rows, as objects. */
  toArray(): Promise<Row[]> {
    return restarting(async () => {
      const all: Row[] = []
      for await (const rows of this.#rowChunks()) for (const row of rows) all.push(row)
      return all
    })
  }

  /** All the rows, as an Arrow table. */
  toArrow(): Promise<arrow.Table> {
    return restarting(async () => {
      const scan = await this.#start()
      const batches: Batch[] = []
      for await (const batch of scanBatches(scan, this.#options)) batches.push(batch)
      return toArrowTable(scan.fields, batches)
    })
  }

  /** The number of rows. A file is opened only if its metadata leaves that in doubt. */
  count(): Promise<number> {
    return restarting(() => this.#count())
  }

  /** The files that the scan would read, without opening any. */
  async plan(): Promise<PlannedFile[]> {
    return describeTasks((await restarting(() => this.#start())).tasks)
  }

  /** How much of the table the scan reads, and how much metadata lets it skip. */
  async explain(): Promise<ScanExplanation> {
    const scan = await restarting(() => this.#start())
    return explainPlan(scan.version, scan)
  }

  async #count(): Promise<number> {
    let count = 0
    const countOrKeep = (task: FileTask): boolean => {
      const known = knownRowCount(task)
      count += known ?? 0
      return known === undefined
    }
    const scan = await this.#start(countOrKeep)
    const { limit = Infinity } = this.#options
    // A format may ignore the callback, so the tasks are filtered again. A kept task added 0, so none counts twice.
    const rest = { ...scan, fields: [], tasks: scan.tasks.filter(countOrKeep) }
    for await (const batch of scanBatches(rest, { ...this.#options, limit: limit - count }))
      count += batch.length
    return Math.min(count, limit)
  }

  #start(keep?: (task: FileTask) => boolean): Promise<StartedScan> {
    return startScan(this.#table, this.#options, keep)
  }

  async *#rowChunks(): AsyncGenerator<Row[]> {
    const scan = await this.#start()
    for await (const batch of scanBatches(scan, this.#options))
      yield* rowChunks(batch, this.#options.timestamps ?? 'date', scan.fields) as AsyncGenerator<Row[]>
  }
}

/** Fixes a scan to one version, and finds its files. */
export async function startScan(
  table: TableAdapter,
  options: ScanOptions,
  keep?: (task: FileTask) => boolean,
): Promise<StartedScan> {
  checkScanOptions(options)
  throwIfAborted(options.signal)
  const version = await table.resolve(toSelector(options))
  try {
    const fields = selectFields(version.schema, options.select)
    const predicate = bindFilter(options.where, version.schema)
    return { version, fields, predicate, ...(await version.plan(predicate, options.signal, keep)) }
  } catch (error) {
    throw aboutTable(table.name, error)
  }
}

/** The rows of a scan's files, in order. */
export async function* scanBatches(
  { version, fields, predicate, tasks }: StartedScan,
  { limit, signal, onProgress }: ScanOptions,
): AsyncGenerator<Batch> {
  const reader = new DataFileReader({ ...version, output: fields, predicate, signal })
  let rows = 0
  const wanted = (): number => (limit ?? Infinity) - rows
  // With a limit the next file may never be needed, so none is begun early.
  const reads = (limit ?? Infinity) === Infinity ? reader.readEach(tasks) : undefined
  for (const [filesRead, task] of tasks.entries()) {
    if (wanted() <= 0) return
    for await (const batch of reads?.next().value ?? reader.read(task, wanted())) {
      const kept = batch.length > wanted() ? batch.slice(0, wanted()) : batch
      rows += kept.length
      onProgress?.({ rows, filesRead, filesTotal: tasks.length })
      yield kept
      if (wanted() <= 0) return
    }
  }
  onProgress?.({ rows, filesRead: tasks.length, filesTotal: tasks.length })
}
