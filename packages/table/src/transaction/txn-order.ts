import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { abortError, FirnlakeError, show } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import { LRUCache } from 'lru-cache'
import type { CommitOptions, TableAdapter, WriteResult } from '../adapter/table-adapter.js'

// A table records only an application's highest version. If version 2 lands before version 1, then 1 counts as
// written and is skipped. So within a process, a write waits for those of lower versions that were called before it.

const MAX_LINES_WITH_FAILURES = 1000

/** What tells one table's lines from another's. */
export interface TxnScope {
  /** Stands for the process. */
  readonly runtime: Runtime
  /** The transaction that the write is part of, if any. */
  readonly journal: object | undefined
  /** The same for every handle on the table. */
  tableId(): string
}

/** Runs a write once it cannot overtake an earlier one of its application. */
export async function inTxnOrder(
  table: TableAdapter,
  scope: TxnScope,
  options: CommitOptions,
  write: (options: CommitOptions) => Promise<WriteResult>,
): Promise<WriteResult> {
  if (!options.txn) return write(options)
  // The caller may reuse the object for its next batch while this one waits.
  const [{ appId, version }, { branch = MAIN_BRANCH, signal }] = [options.txn, options]
  const own = { ...options, txn: { appId, version } }
  const key = JSON.stringify([scope.tableId(), branch, appId])
  const batch: Batch = {
    table: table.name,
    appId,
    version: BigInt(version),
    signal,
    committedVersion: async () => (await table.txnVersion(appId, branch)) ?? -1n,
    write: () => write(own),
  }
  const { runtime, journal } = scope
  if (!journal) return linesOf(runtime).run(key, batch)
  // Writes from outside never wait for a transaction, whose function may be waiting for them.
  return linesOf(journal).run(key, { ...batch, write: () => linesOf(runtime).follow(key, batch) })
}

interface Batch {
  readonly table: string
  readonly appId: string
  readonly version: bigint
  readonly signal: AbortSignal | undefined
  committedVersion(): Promise<bigint>
  write(): Promise<WriteResult>
}

interface Pending {
  readonly version: bigint
  /** Whether it waits for all that were pending when it was called. */
  readonly isLast: boolean
  /** Resolves once it and all that it waits for have ended. */
  readonly ended: Promise<unknown>
}

interface Failure {
  readonly cause: unknown
  /** The calls so far, whose callers could not yet know of it. */
  readonly callCount: number
}

/** The writes of one application to one branch. */
class Line {
  readonly #pending: Pending[] = []
  /** By version, the batches that failed and have not been written since. */
  readonly #failures = new Map<bigint, Failure>()
  /** The failed versions that a later one has landed on top of. */
  readonly #passedOver = new Set<bigint>()
  #callCount = 0

  get isBusy(): boolean {
    return this.#pending.length > 0
  }

  get hasFailures(): boolean {
    return this.#failures.size + this.#passedOver.size > 0
  }

  /** Runs a write that later ones wait for. `onEnd` is called once none does. */
  run(batch: Batch, onEnd: () => void): Promise<WriteResult> {
    const { version } = batch
    const { earlier, isLast } = this.#before(version)
    const result = this.#write(batch, earlier).catch((cause: unknown) => {
      if (!this.#passedOver.has(version)) this.#failures.set(version, { cause, callCount: this.#callCount })
      throw cause
    })
    const ended = Promise.allSettled([result, ...earlier]).then(() => {
      this.#pending.splice(this.#pending.indexOf(pending), 1)
      onEnd()
    })
    const pending: Pending = { version, isLast, ended }
    this.#pending.push(pending)
    return result
  }

  /** Runs a write that nothing waits for. */
  follow(batch: Batch): Promise<WriteResult> {
    return this.#write(batch, this.#before(batch.version).earlier)
  }

  /** Writes of one version race: whichever lands, the batch is written. */
  #before(version: bigint): { readonly earlier: Promise<unknown>[]; readonly isLast: boolean } {
    const earlier: Promise<unknown>[] = []
    let isLast = true
    for (let at = this.#pending.length - 1; at >= 0; at--) {
      const other = this.#pending[at]!
      if (other.version >= version) isLast = false
      else if (earlier.push(other.ended) && other.isLast) break
    }
    return { earlier, isLast }
  }

  async #write(batch: Batch, earlier: readonly Promise<unknown>[]): Promise<WriteResult> {
    const call = ++this.#callCount
    if (earlier.length > 0) await unlessAborted(Promise.all(earlier), batch.signal)
    const missing = this.#failures.size > 0 ? await this.#missingBefore(batch) : []
    const unforeseen = missing.some(([, { callCount }]) => call <= callCount)
    if (unforeseen) throw heldBack(batch, ...missing.reduce((a, b) => (a[0] < b[0] ? a : b)))

    const result = await batch.write()
    if (!result.committed && this.#passedOver.has(batch.version))
      throw txnOvertaken(batch.table, batch.appId, batch.version)
    this.#failures.delete(batch.version)
    this.#passedOver.delete(batch.version)
    // The caller knew that those had failed, and chose to go on.
    for (const [version] of result.committed ? missing : [])
      if (this.#failures.delete(version)) this.#passedOver.add(version)
    return result
  }

  /** The failures that a batch would land on top of. Another process, or a lost answer, may hide a success. */
  async #missingBefore(batch: Batch): Promise<[bigint, Failure][]> {
    const committed = await batch.committedVersion()
    for (const version of this.#failures.keys()) if (version <= committed) this.#failures.delete(version)
    return [...this.#failures].filter(([version]) => version < batch.version)
  }
}

/** A process's lines, or a transaction's. One that is idle is kept only for its failures. */
class Lines {
  readonly #busy = new Map<string, Line>()
  readonly #idle = new LRUCache<string, Line>({ maxSize: MAX_LINES_WITH_FAILURES, sizeCalculation: () => 1 })

  run(key: string, batch: Batch): Promise<WriteResult> {
    const line = this.#find(key) ?? new Line()
    this.#busy.set(key, line)
    this.#idle.delete(key)
    return line.run(batch, () => {
      if (line.isBusy) return
      this.#busy.delete(key)
      if (line.hasFailures) this.#idle.set(key, line)
    })
  }

  follow(key: string, batch: Batch): Promise<WriteResult> {
    return this.#find(key)?.follow(batch) ?? batch.write()
  }

  #find(key: string): Line | undefined {
    return this.#busy.get(key) ?? this.#idle.get(key)
  }
}

const lines = new WeakMap<object, Lines>()

function linesOf(owner: object): Lines {
  if (!lines.has(owner)) lines.set(owner, new Lines())
  return lines.get(owner)!
}

function unlessAborted(wait: Promise<unknown>, signal: AbortSignal | undefined): Promise<unknown> {
  if (!signal) return wait
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(abortError(signal))
    if (signal.aborted) return onAbort()
    signal.addEventListener('abort', onAbort)
    wait.then(resolve).finally(() => signal.removeEventListener('abort', onAbort))
  })
}

function heldBack({ table, appId, version }: Batch, failed: bigint, { cause }: Failure): FirnlakeError {
  return new FirnlakeError(
    'TXN_OUT_OF_ORDER',
    `Version ${version} of the application ${show(appId)} was not written to ${table}, because version ${failed} failed and would then count as written. Send them again in order, from version ${failed}.`,
    { table, cause },
  )
}

/** The error for a batch that would be skipped as written, although it never was. */
export function txnOvertaken(table: string, appId: string, version: bigint): FirnlakeError {
  return new FirnlakeError(
    'TXN_OUT_OF_ORDER',
    `Version ${version} of the application ${show(appId)} was not written to ${table}, and a later one has landed. Send its batch under a new version.`,
    { table },
  )
}

/**
 * Makes a call that writes. One that is refused for its arguments never gets as far as its line, so a write that
 * fails in the same way takes its place there.
 */
export async function keepingPlace<Result>(
  table: TableAdapter,
  options: CommitOptions | undefined,
  call: () => Promise<Result>,
): Promise<Result> {
  try {
    return call()
  } catch (error) {
    const { txn, branch } = options ?? {}
    const run = (): Promise<never> => Promise.reject(error)
    if (typeof txn?.appId === 'string' && ['number', 'bigint'].includes(typeof txn.version))
      await table
        .write({ call: { name: 'append' }, canRunAgain: false, run }, { txn, branch })
        .catch(() => undefined)
    throw error
  }
}
