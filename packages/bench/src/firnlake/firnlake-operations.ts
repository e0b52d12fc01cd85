import { rmSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { createRequire } from 'node:module'
import * as arrow from 'apache-arrow'
import {
  type Catalog,
  FirnlakeError,
  type Format,
  openCatalog,
  type PlannedFile,
  type RollbackResult,
  type Table,
  type VersionOptions,
} from 'firnlake'
import { eventBatch, widened } from '../events.js'
import type { Appended, Operations, Planned, Reply, Request, Timed, Totals, Version } from '../operations.js'
import { appendEntries } from './append-entries.js'
import { createDays } from './create-days.js'
import { SCHEMA, TABLE_NAME, totalsOf } from './events-table.js'
import { createTables, sweep } from './many-tables.js'
import { offer } from './offer.js'
import type { SoakWriter } from './soak-writer.js'
import { timed } from './timed.js'
import { usage } from './usage.js'
import { writeEach } from './write-each.js'

const STREAMED_ROWS = 65_536

/** Our side of the benchmarks, through the public API of the package as it ships. */
export class FirnlakeOperations implements Operations {
  readonly #format: Format
  #open: { readonly catalog: Catalog; readonly table: Table; readonly folder: string } | undefined
  #inputs: readonly arrow.Table[] = []
  #soak: SoakWriter | undefined

  constructor(format: Format) {
    this.#format = format
  }

  get #table(): Table {
    if (!this.#open) throw new Error('No table is open.')
    return this.#open.table
  }

  async describe(): Promise<string> {
    const { version } = createRequire(import.meta.url)('firnlake/package.json') as { version: string }
    return `firnlake ${version} with ${this.#format} tables on Node.js ${process.versions.node}`
  }

  async create({ folder, durable, properties, partitionBy, columns }: Request<'create'>): Promise<void> {
    await this.close()
    const catalog = await openCatalog(folder, { durable })
    const schema = widened(SCHEMA, columns)
    await catalog.createTable(TABLE_NAME, { schema, partitionBy, properties, format: this.#format })
    this.#open = { catalog, folder, table: await catalog.loadTable(TABLE_NAME) }
  }

  async open({ folder }: Request<'open'>): Promise<void> {
    await this.close()
    const catalog = await openCatalog(folder, { create: false })
    this.#open = { catalog, folder, table: await catalog.loadTable(TABLE_NAME) }
  }

  async close(): Promise<void> {
    await this.#open?.catalog.close()
    this.#open = undefined
  }

  async load({ file, from, count }: Request<'load'>): Promise<void> {
    // Only this worker's share is read, or the inputs of all the others would count toward its memory.
    const reader = (await arrow.RecordBatchReader.from(open(file))) as arrow.AsyncRecordBatchFileReader
    await reader.open()
    const inputs: arrow.Table[] = []
    for (let index = from; index < from + count; index++)
      inputs.push(new arrow.Table((await reader.readRecordBatch(index))!))
    await reader.cancel()
    this.#inputs = inputs
  }

  async generate({ firstId, batches, rowsEach, columns }: Request<'generate'>): Promise<void> {
    this.#inputs = Array.from(
      { length: batches },
      (_, batch) => new arrow.Table(eventBatch(firstId + batch * rowsEach, rowsEach, columns)),
    )
  }

  async stream({ firstId, rows, columns }: Request<'stream'>): Promise<void> {
    function* batches(): Generator<arrow.RecordBatch> {
      for (let done = 0; done < rows; done += STREAMED_ROWS) {
        yield eventBatch(firstId + done, Math.min(STREAMED_ROWS, rows - done), columns)
      }
    }
    await this.#table.append(batches())
  }

  async append({ appenders = 1 }: Request<'append'>): Promise<Appended> {
    const latenciesMs: number[] = []
    let errors = 0
    // The appenders share one iterator, so each input goes to one of them.
    const inputs = this.#inputs.values()
    const appender = async (): Promise<void> => {
      for (const input of inputs) {
        const start = performance.now()
        while (!(await this.#tryAppend(input))) errors++
        latenciesMs.push(performance.now() - start)
      }
    }
    await Promise.all(Array.from({ length: appenders }, appender))
    return { latenciesMs, errors }
  }

  write(): Promise<Timed> {
    return timed(() => this.#table.append(this.#inputs[0]!))
  }

  async scan(): Promise<Reply<'scan'>> {
    let batches: arrow.RecordBatch[] = []
    const time = await timed(async () => {
      batches = (await this.#table.scan().toArrow()).batches
    })
    return { ...time, totals: await totalsOf(batches) }
  }

  upsert(): Promise<Timed> {
    return timed(() => this.#table.upsert(this.#inputs[0]!, { on: ['id'] }))
  }

  compact(options: Request<'compact'>): Promise<Timed> {
    return timed(() => this.#table.optimize(options))
  }

  async aggregate({ sql }: Request<'aggregate'>): Promise<Reply<'aggregate'>> {
    const start = performance.now()
    const rows = (await this.#open!.catalog.sql(sql)).toArray()
    const ms = performance.now() - start
    return {
      ms,
      rows: rows.map((row) => [
        String(row.country),
        Number(row.events),
        Number(row.users),
        Number(row.cents),
      ]),
    }
  }

  writeEach(request: Request<'writeEach'>): Promise<Reply<'writeEach'>> {
    return writeEach(this.#table, request)
  }

  offer(request: Request<'offer'>): Promise<Reply<'offer'>> {
    return offer(this.#table, request)
  }

  async startSoak(request: Request<'startSoak'>): Promise<void> {
    // Imported only now, or its second copy of firnlake would count toward every workload's memory.
    const { SoakWriter } = await import('./soak-writer.js')
    this.#soak = await SoakWriter.create(this.#format, request)
  }

  soak({ commits }: Request<'soak'>): Promise<Reply<'soak'>> {
    return this.#soak!.commit(commits)
  }

  scanSoak(): Promise<Reply<'scanSoak'>> {
    return this.#soak!.scan()
  }

  endSoak(): Promise<Reply<'endSoak'>> {
    return this.#soak!.close()
  }

  async dataBytes(): Promise<number> {
    return (await this.#table.scan().plan()).reduce((sum, { sizeInBytes }) => sum + sizeInBytes, 0)
  }

  maintain(): Promise<Timed> {
    return timed(() => this.#table.maintain())
  }

  createTables(request: Request<'createTables'>): Promise<void> {
    return createTables(this.#format, request)
  }

  sweep(request: Request<'sweep'>): Promise<Reply<'sweep'>> {
    return sweep(request)
  }

  usage(): Promise<Reply<'usage'>> {
    return usage()
  }

  totals(): Promise<Totals> {
    return totalsOf(this.#table.scan())
  }

  async plan(): Promise<Planned> {
    return summarize(await this.#table.scan().plan())
  }

  async planWhere({ folder, id, between, cached }: Request<'planWhere'>): Promise<Reply<'planWhere'>> {
    // What we have read is kept by the catalog, and goes with it.
    if (!cached) await this.open({ folder })
    const range = between && `ts >= '${between[0]}' AND ts < '${between[1]}'`
    const start = performance.now()
    const files = await this.#table.scan({ where: id === undefined ? range : `id = ${id}` }).plan()
    return { ms: performance.now() - start, ...summarize(files) }
  }

  createDays(request: Request<'createDays'>): Promise<void> {
    return createDays(request)
  }

  async versions(): Promise<Version[]> {
    const history = (await this.#table.history()).filter(({ version }) => version !== 0)
    return history.map(({ snapshotId, version, timestamp }) => ({
      id: String(version ?? snapshotId),
      timestampMs: timestamp.getTime(),
    }))
  }

  async travel({ folder, to, by }: Request<'travel'>): Promise<Reply<'travel'>> {
    const version = by === 'id' ? this.#byId(to) : { asOf: new Date(to.timestampMs) }
    const start = performance.now()
    await this.open({ folder })
    const files = await this.#table.scan(version).plan()
    const ms = performance.now() - start
    await this.close()
    return { ms, ...summarize(files) }
  }

  async rollback({ to }: Request<'rollback'>): Promise<Reply<'rollback'>> {
    const start = performance.now()
    const result = await (this.#format === 'delta'
      ? this.#table.restore(this.#byId(to))
      : this.#table.rollbackToSnapshot(to.id))
    const ms = performance.now() - start
    requireMoved(result, to)
    return { ms }
  }

  async rollForward({ to }: Request<'rollForward'>): Promise<void> {
    if (this.#format === 'iceberg') return requireMoved(await this.#table.setCurrentSnapshot(to.id), to)
    // As for delta-rs: a second restore would leave two large commits in the log, and slow every later repeat.
    const commit = new URL((await this.#table.describe()).metadataLocation)
    for (const file of [commit, new URL('_firnlake_last_commit', commit)]) rmSync(file)
    await this.open({ folder: this.#open!.folder })
    await this.#table.describe()
  }

  appendEntries(request: Request<'appendEntries'>): Promise<void> {
    return appendEntries(request)
  }

  #byId({ id }: Version): VersionOptions {
    return this.#format === 'delta' ? { version: Number(id) } : { snapshotId: BigInt(id) }
  }

  /** False if the commit lost to another, which is counted as it is for the peers. */
  async #tryAppend(input: arrow.Table): Promise<boolean> {
    try {
      await this.#table.append(input)
      return true
    } catch (error) {
      const code = error instanceof FirnlakeError ? error.code : undefined
      if (code === 'COMMIT_CONFLICT' || code === 'COMMIT_RETRIES_EXHAUSTED') return false
      throw error
    }
  }
}

function summarize(files: readonly PlannedFile[]): Planned {
  return { files: files.length, rows: files.reduce((sum, { recordCount }) => sum + recordCount, 0) }
}

function requireMoved({ committed, snapshotId }: RollbackResult, to: Version): void {
  if (!committed || (snapshotId !== null && snapshotId !== BigInt(to.id)))
    throw new Error(`The table did not move to snapshot ${to.id}.`)
}
