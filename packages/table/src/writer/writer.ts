/// <reference lib="esnext.disposable" preserve="true" />
import type { Writable } from 'node:stream'
import { hold, ReadAhead } from '@firnlake/data/write/held-input'
import { isRepeatable } from '@firnlake/data/write/input'
import type { Txn } from '@firnlake/format/snapshot/txn-versions'
import { checkOptions } from '@firnlake/model/arguments/checks'
import { FirnlakeError, invalidArgument, show, throwIfAborted } from '@firnlake/model/errors'
import { copyValue } from '@firnlake/model/values/copy-value'
import type { TableAdapter, WriteResult } from '../adapter/table-adapter.js'
import { requireNoTransaction } from '../adapter/table-operations.js'
import type { AnyRow, WriteData } from '../arguments/row-types.js'
import { type ApplyOptions, applyChanges } from '../changes/apply-changes.js'
import type { ConsumedCommit } from '../changes/consume.js'
import { requireOutsideRerun } from '../transaction/reruns.js'
import { Upkeep } from '../upkeep/upkeep.js'
import { type ChangeResult, checkTxn } from '../write/options.js'
import { Committer } from './committer.js'
import { Feed } from './feed.js'
import { openWriters } from './open-writers.js'
import { settingsOf, type WriterOptions, type WriterSettings, type WriterWriteOptions } from './options.js'
import type { Write } from './write.js'
import { WriteBuffer } from './write-buffer.js'

export type { WriterOptions, WriterWriteOptions } from './options.js'

/** How far callers who ignore back-pressure may overfill the buffer before their writes are refused. */
const OVERFLOW_BYTES = 256 * 1024 * 1024
/** About what a write's promise and bookkeeping take. */
const WRITE_BYTES = 400

/** A function that `pipeline` takes as its end. It resolves once all that the source gave is durable. */
export type PipelineEnd = (source: AsyncIterable<unknown> | Iterable<unknown>) => Promise<void>

/**
 * A base class whose instances are functions. That is the one kind of end, apart from a Node.js `Writable` with its
 * own meaning of `write`, that both `pipeline` and its types accept in every version of Node.js.
 */
const Callable = function (this: object, call: PipelineEnd): PipelineEnd {
  return Object.setPrototypeOf(call, Object.getPrototypeOf(this))
} as unknown as new (
  call: PipelineEnd,
) => PipelineEnd
Object.setPrototypeOf(Callable.prototype, Function.prototype)

/**
 * Gathers writes into commits, and keeps its table small and fast until it is closed. It can be the end of a `pipeline`.
 *
 * @example await using writer = events.writer(); await writer.write({ id: 1n })
 */
export class Writer<Row extends object = AnyRow> extends Callable {
  readonly #table: TableAdapter
  readonly #settings: WriterSettings
  readonly #upkeep: Upkeep
  readonly #committer: Committer
  readonly #buffer: WriteBuffer
  #closing: Promise<void> | undefined

  /** Use a table's `writer`. */
  constructor(table: TableAdapter, options: WriterOptions<Row>) {
    super((source) => this.#feed().drain(source))
    const settings = settingsOf(options)
    const { operations } = table
    requireNoTransaction(operations, 'A writer')
    operations.requireWritable()
    const thins = settings.history !== 'all'
    this.#settings = settings
    this.#table = table.forWriter({ isThinnable: thins })
    this.#committer = new Committer(this.#table, settings, () => this.#upkeep.afterCommit())
    this.#buffer = new WriteBuffer(table.name, operations.runtime, settings, (writes) =>
      this.#committer.commit(writes),
    )
    this.#upkeep = new Upkeep(this.#table, { branch: settings.branch, thins })
    if (operations.catalog) openWriters(operations.catalog).add(this)
  }

  /** Writes a row, or anything that `append` takes: all of it, or none. Resolves to the result of its commit, once that is durable. */
  write(data: WriteData<Row>, options: WriterWriteOptions = {}): Promise<WriteResult> {
    return this.#accept(options, (write) => {
      checkOptions('write', options, ['txn', 'signal'])
      if (isRepeatable(data)) {
        const held = hold(data)
        write.data = held.data
        write.bytes += held.bytes
        return this.#buffer.add(write)
      }
      this.#addStream(write, new ReadAhead(data as Iterable<unknown>))
    })
  }

  /** As the table's `applyChanges`, in order with the writes. `on` and `mergeSchema` default to the writer's. */
  async applyChanges(
    commit: ConsumedCommit<object>,
    options: Omit<ApplyOptions<Row>, 'branch'> = {},
  ): Promise<ChangeResult> {
    const { on, mergeSchema, branch } = this.#settings
    const result = await this.#accept({ txn: commit?.txn }, (write) => {
      checkOptions('applyChanges', options, ['on', 'mergeSchema'])
      const own = { on: copyValue(options.on) ?? on, mergeSchema: options.mergeSchema ?? mergeSchema, branch }
      write.kind = 'task'
      write.data = (table: TableAdapter) => applyChanges(table, commit, own)
      this.#buffer.add(write)
    })
    return { insertedRows: 0, updatedRows: 0, deletedRows: 0, ...result }
  }

  /** Resolves once the buffer has room. A producer that does not await its writes should await this between them. */
  async ready(): Promise<void> {
    while (this.#buffer.room) await this.#buffer.room
  }

  /** A new Node.js stream that writes each chunk here, for `pipe`. It finishes once they are all durable, and leaves the writer open. */
  writable(): Writable {
    return this.#feed().toWritable()
  }

  /** Commits now, and resolves once every write so far has its outcome. A write's failure is reported by that write alone. */
  flush(): Promise<void> {
    return this.#buffer.flush()
  }

  /** Flushes, and ends the upkeep. Later writes raise `WRITER_CLOSED`. */
  close(): Promise<void> {
    const { catalog } = this.#table.operations
    this.#closing ??= this.#buffer
      .flush()
      .then(() => this.#upkeep.close())
      .finally(() => catalog && openWriters(catalog).delete(this))
    return this.#closing
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** Starts a call. If `add` throws, the call is refused, and its version counts as failed. */
  #accept(options: WriterWriteOptions, add: (write: Write) => void): Promise<WriteResult> {
    return new Promise((resolve, reject) => {
      const call = ++this.#committer.callCount
      const txn = this.#txnOf(options)
      try {
        this.#requireOpen()
        const signal = options?.signal
        throwIfAborted(signal)
        add({ call, txn, signal, kind: 'rows', data: [], bytes: WRITE_BYTES, resolve, reject })
      } catch (error) {
        if (txn) this.#committer.noteRefusal(txn, error)
        reject(error)
      }
    })
  }

  #txnOf(options: WriterWriteOptions): Txn | undefined {
    if (options?.txn === undefined) return undefined
    checkTxn(options.txn)
    const txn = { appId: options.txn.appId, version: BigInt(options.txn.version) }
    this.#committer.commits.checkTxn(txn)
    return txn
  }

  #requireOpen(): void {
    const { name: table, operations } = this.#table
    if (this.#closing)
      throw new FirnlakeError(
        'WRITER_CLOSED',
        `This writer on ${table} has been closed, and wrote nothing more. Open another with writer().`,
        { table },
      )
    if (this.#buffer.bytes >= this.#settings.maxBufferedBytes + OVERFLOW_BYTES)
      throw new FirnlakeError(
        'WRITER_FULL',
        `This write to ${table} was refused, because the writes that are waiting take 256 MiB more than maxBufferedBytes. Await each write or writer.ready(), or use pipeline.`,
        { table },
      )
    requireOutsideRerun(operations)
  }

  /** Reads the start of a stream. If that is all of it, it shares a commit as any rows do. */
  #addStream(write: Write, ahead: ReadAhead): void {
    const { maxBufferedBytes, on } = this.#settings
    const { resolve, reject } = write
    write.resolve = (result) => {
      void ahead.release()
      resolve(result)
    }
    write.reject = (error) => {
      void ahead.release()
      reject(error)
    }
    const finish = (): void => {
      if (!ahead.isDone && on)
        throw invalidArgument(
          `An upsert to ${this.#table.name} must fit in memory, but this stream is longer than maxBufferedBytes, ${show(maxBufferedBytes)}. Raise that, or use pipeline(source, writer), which makes a write of each chunk.`,
          { table: this.#table.name },
        )
      write.kind = ahead.isDone ? 'rows' : 'stream'
      write.data = ahead.isDone ? ahead.items : ahead.all()
      write.bytes += ahead.bytes
    }
    const fail = (error: unknown): void => {
      write.kind = 'rows'
      write.failure = { error }
      ahead.items.length = 0
    }
    write.kind = 'unread'
    try {
      if (ahead.readNow(maxBufferedBytes)) finish()
    } catch (error) {
      fail(error)
    }
    const read = (): Promise<void> => ahead.read(maxBufferedBytes, write.signal).then(finish).catch(fail)
    this.#buffer.add(write, write.kind === 'unread' ? read : undefined)
  }

  #feed(): Feed {
    return new Feed({
      write: (chunk) => this.write(chunk as WriteData<Row>),
      flush: () => this.flush(),
      room: () => this.#buffer.room,
    })
  }
}
