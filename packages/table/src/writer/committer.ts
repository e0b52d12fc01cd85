import type { Txn } from '@firnlake/format/snapshot/txn-versions'
import { abortError, hasCode } from '@firnlake/model/errors'
import type { FileWork, TableAdapter, WriteResult } from '../adapter/table-adapter.js'
import { appendWork } from '../write/append.js'
import { appendWrites } from './append-writes.js'
import type { WriterSettings } from './options.js'
import { BadWrites, type Screen } from './screen-writes.js'
import { type SharedCommits, sharedCommits } from './shared-commits.js'
import { TxnLedger } from './txn-ledger.js'
import { upsertWrites } from './upsert-writes.js'
import type { Write } from './write.js'

/** Turns a writer's writes into commits, and settles each write. */
export class Committer {
  /** How many calls the writer has had. */
  callCount = 0
  readonly commits: SharedCommits
  readonly #table: TableAdapter
  readonly #settings: WriterSettings
  readonly #ledger: TxnLedger
  readonly #afterCommit: () => void
  /** Settles each write whose outcome is known. */
  readonly #outcomes: (() => void)[] = []

  constructor(table: TableAdapter, settings: WriterSettings, afterCommit: () => void) {
    this.commits = sharedCommits(table, settings.branch)
    this.#table = table
    this.#settings = settings
    this.#ledger = new TxnLedger(table.name)
    this.#afterCommit = afterCommit
  }

  /** Remembers that a version was refused at its call. Its caller learns that only after making the calls in this same tick. */
  noteRefusal(txn: Txn, error: unknown): void {
    queueMicrotask(() => this.#ledger.fail(txn, error, this.callCount))
  }

  /** Makes one commit of all the writes that can be made, and resolves to the function that tells their callers. It never throws. */
  async commit(writes: readonly Write[]): Promise<() => void> {
    await this.#commit(writes)
    return () => {
      this.#ledger.announce(this.callCount)
      for (const settle of this.#outcomes.splice(0)) settle()
    }
  }

  #fail({ txn, reject }: Write, error: unknown): void {
    if (txn) this.#ledger.fail(txn, error, Number.POSITIVE_INFINITY)
    this.#outcomes.push(() => reject(error))
  }

  #succeed({ resolve }: Write, result: WriteResult): void {
    this.#outcomes.push(() => resolve(result))
  }

  async #commit(writes: readonly Write[]): Promise<void> {
    const unsettled = new Set(writes)
    try {
      while (unsettled.size > 0) await this.#attempt(unsettled)
    } catch (error) {
      if (unsettled.size > 1 && isAboutValues(error)) {
        // No check foresaw this, so only halving finds the write at fault.
        const rest = [...unsettled]
        await this.#commit(rest.splice(0, rest.length >> 1))
        await this.#commit(rest)
      } else for (const write of unsettled) this.#fail(write, error)
    }
  }

  /** Settles some of the writes at least, unless another process has just committed one of their versions. */
  async #attempt(unsettled: Set<Write>): Promise<void> {
    const fail = (write: Write, error: unknown): void => {
      unsettled.delete(write)
      this.#fail(write, error)
    }
    const appIds = new Set<string>()
    for (const { txn } of unsettled) if (txn) appIds.add(txn.appId)
    const before = appIds.size > 0 ? await this.commits.committed(appIds) : undefined
    const versions = before?.versions ?? new Map()
    const judge = this.#ledger.judge(unsettled.values().next().value!.call, versions)
    const live: Write[] = []
    for (const write of unsettled) {
      const { failure, signal } = write
      const verdict = failure || signal?.aborted ? undefined : judge(write)
      if (!verdict) fail(write, failure ? failure.error : abortError(signal!))
      else if (verdict instanceof Error) fail(write, verdict)
      else if (verdict === 'write') live.push(write)
      else if (verdict === 'written' && unsettled.delete(write)) this.#succeed(write, before!.skipped)
    }
    if (live.length === 0) return

    const txns = live.flatMap(({ txn }) => txn ?? [])
    let result: WriteResult
    try {
      result = await this.#write(live, txns)
    } catch (error) {
      if (!(error instanceof BadWrites)) throw error
      for (const [write, cause] of error.errors) fail(write, cause)
      return
    }
    if (result.committed) {
      this.#ledger.land(txns, versions)
      this.#afterCommit()
    } else if (txns.length > 0 && unsettled.size > 1) return
    for (const write of live) if (unsettled.delete(write)) this.#succeed(write, result)
    for (const repeat of unsettled) this.#succeed(repeat, { ...result, committed: false, summary: {} })
    unsettled.clear()
  }

  #write(writes: readonly Write[], txns: readonly Txn[]): Promise<WriteResult> {
    const { branch, summary, message, author, mergeSchema, on } = this.#settings
    const options = { branch, summary, message, author }
    const { kind, data, signal } = writes[0]!
    if (kind === 'task') return (data as (table: TableAdapter) => Promise<WriteResult>)(this.#table)
    if (kind === 'stream') {
      const work = appendWork(data, { mergeSchema, signal, numbersEveryError: true })
      return this.commits.write(work, { ...options, signal }, txns)
    }
    const work: FileWork = {
      call: on ? { name: 'merge', columns: on } : { name: 'append' },
      canRunAgain: true,
      run: (version) => {
        const { fields } = version.schema
        const checkNewColumns: Screen['checkNewColumns'] = (grown) =>
          this.commits.checkNewColumns(fields, grown)
        const screen = { version, fields, checkNewColumns: mergeSchema ? checkNewColumns : undefined }
        return on ? upsertWrites(writes, screen, on) : appendWrites(writes, screen)
      },
    }
    return this.commits.write(work, options, txns)
  }
}

/** Whether an error is of a kind that one write's values can cause, and that is raised before anything lands. */
function isAboutValues(error: unknown): boolean {
  return hasCode(error, 'INVALID_VALUE', 'VALUE_OUT_OF_RANGE', 'NULL_IN_REQUIRED_COLUMN', 'INVALID_SCHEMA')
}
