import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { getOrCreate } from '@firnlake/model/collections'
import { abortError, FirnlakeError, show } from '@firnlake/model/errors'
import { LRUCache } from 'lru-cache'
import type { CommitOptions, TableAdapter, WriteResult } from '../adapter/table-adapter.js'

// A table records only an application's highest version. If version 2 lands before version 1, then 1 counts as
// written and is skipped. So within a process, a write waits for those of lower versions that were called before it.

const MAX_QUEUES_WITH_FAILURES = 1000

/** Runs a write once it cannot overtake an earlier one of its application. */
export async function inTxnOrder(
  table: TableAdapter,
  options: CommitOptions,
  write: (options: CommitOptions) => Promise<WriteResult>,
): Promise<WriteResult> {
  if (!options.txn) return write(options)
  // The caller may reuse the object for its next batch while this one waits.
  const [{ appId, version }, { branch = MAIN_BRANCH, signal }] = [options.txn, options]
  const own = { ...options, txn: { appId, version } }
  const key = JSON.stringify([table.identity(), branch, appId])
  const batch: Batch = {
    table: table.name,
    appId,
    version: BigInt(version),
    signal,
    committedVersion: async () => (await table.txnVersion(appId, branch)) ?? -1n,
    write: () => write(own),
  }
  // The runtime stands for the process.
  const { runtime, transaction } = table.operations
  if (!transaction) return queuesOf(runtime).run(key, batch)
  // Writes from outside never wait for a transaction, whose function may be waiting for them.
  return queuesOf(transaction).run(key, { ...batch, write: () => queuesOf(runtime).follow(key, batch) })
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
  /** Whether this write waits for every write that was pending when it was called. */
  readonly isLast: boolean
  /** Resolves once this write, and those that it waits for, have ended. */
  readonly ended: Promise<unknown>
}

interface Failure {
  readonly cause: unknown
  /** How many calls had been made by the time of the failure. Their callers could not know of it. */
  readonly callCount: number
}

/** The writes of one application to one branch. */
class TxnQueue {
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

  /** Runs a write that later versions wait for. `onEnd` is called when it leaves the queue. */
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
    if (unforeseen) {
      const [failed, { cause }] = missing.reduce((a, b) => (a[0] < b[0] ? a : b))
      throw heldBack(batch, failed, cause)
    }

    const result = await batch.write()
    if (!result.committed && this.#passedOver.has(batch.version))
      throw txnOvertaken(batch.table, batch.appId, batch.version)
    this.#failures.delete(batch.version)
    this.#passedOver.delete(batch.version)
    // The caller knew that the missing versions had failed, and chose to go on.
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

/** The queues of a process, or of a transaction. An idle queue is kept only if it has failures to remember. */
class TxnQueues {
  readonly #busy = new Map<string, TxnQueue>()
  readonly #idle = new LRUCache<string, TxnQueue>({
    maxSize: MAX_QUEUES_WITH_FAILURES,
    sizeCalculation: () => 1,
  })

  run(key: string, batch: Batch): Promise<WriteResult> {
    const queue = this.#find(key) ?? new TxnQueue()
    this.#busy.set(key, queue)
    this.#idle.delete(key)
    return queue.run(batch, () => {
      if (queue.isBusy) return
      this.#busy.delete(key)
      if (queue.hasFailures) this.#idle.set(key, queue)
    })
  }

  follow(key: string, batch: Batch): Promise<WriteResult> {
    return this.#find(key)?.follow(batch) ?? batch.write()
  }

  #find(key: string): TxnQueue | undefined {
    return this.#busy.get(key) ?? this.#idle.get(key)
  }
}

const queues = new WeakMap<object, TxnQueues>()

function queuesOf(owner: object): TxnQueues {
  return getOrCreate(queues, owner, () => new TxnQueues())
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

/** The error for a batch that was called before a lower version was known to have failed. */
export function heldBack(
  { table, appId, version }: Pick<Batch, 'table' | 'appId' | 'version'>,
  failed: bigint,
  cause: unknown,
): FirnlakeError {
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
 * Makes a call that writes. A call that is refused for its arguments never reaches its queue, and later versions
 * would land on top of it. So a write that fails with the same error is queued in its place.
 */
export async function inTxnOrderEvenIfRefused<Result>(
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
