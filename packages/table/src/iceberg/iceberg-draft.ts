import type { CommitResult, Work } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import { NO_CHANGE, type Operation, sameDefinition } from '@firnlake/format/update/operation'
import { inSequence, TableDraft, uncommittedSnapshots } from '@firnlake/format/update/table-draft'
import { FirnlakeError, hasCode, throwIfAborted } from '@firnlake/model/errors'
import type { Isolation } from '@firnlake/model/properties/table-properties'
import type { Runtime } from '@firnlake/model/runtime'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Journal, TableHome } from '../adapter/table-operations.js'
import { transactionEnded } from '../transaction/reruns.js'

/** One table inside a transaction. Its commits go to a draft, and are recorded to be made again for real. */
export class DraftHome implements TableHome, Journal {
  readonly storage: Storage
  readonly runtime: Runtime
  readonly journal: Journal = this
  readonly isolation: Isolation | undefined
  canRunAgain = true
  /** Each version of the draft, in order, with the checks of what was read in it and what was done to it. */
  readonly #steps = new Map<TableState, Operation[]>()
  readonly #firstChecks: Operation[] = []
  /** The manifest lists that only the draft needs. */
  readonly #scratch: StagedFiles
  #draft: TableDraft
  #queue: Promise<unknown> = Promise.resolve()
  #hasEnded = false

  constructor({ storage, runtime }: TableHome, start: TableState, isolation: Isolation | undefined) {
    this.storage = storage
    this.runtime = runtime
    this.isolation = isolation
    this.#scratch = new StagedFiles(storage)
    this.#draft = TableDraft.of(start, Math.max(runtime.now(), start.metadata.lastUpdatedMs))
    this.#steps.set(this.#draft, [])
  }

  get hasChanges(): boolean {
    return this.#draft.updates.length > 0
  }

  async loadTable(): Promise<TableState> {
    this.requireWritable()
    return this.#draft
  }

  requireWritable(): void {
    if (this.#hasEnded) throw transactionEnded(this.#draft.name)
  }

  ownSnapshots(): readonly bigint[] {
    return uncommittedSnapshots(this.#draft)
  }

  dependOn(read: TableState, check: Operation): void {
    // A write may have overtaken the read. Checked after that, the read would conflict with it on every run.
    this.#steps.get(read)!.unshift(check)
  }

  checkFirst(check: Operation): void {
    this.#firstChecks.push(check)
  }

  forbidRerun(): void {
    this.canRunAgain = false
  }

  commit(
    _name: string,
    operation: Operation,
    options?: { readonly signal?: AbortSignal },
  ): Promise<CommitResult> {
    return this.#inTurn(() => this.#apply(operation, undefined, options?.signal))
  }

  transact(
    _names: readonly string[],
    [operation]: readonly Operation[],
    work: Work,
    options?: { readonly signal?: AbortSignal },
  ): Promise<CommitResult[]> {
    return this.#inTurn(async () => [await this.#apply(operation!, work, options?.signal)])
  }

  /** Refuses further calls, and gives everything that was done as one operation. */
  async end(): Promise<Operation> {
    this.#hasEnded = true
    await this.#queue
    await this.#scratch.discard()
    const { base, updates } = this.#draft
    // Files that were written under new column or spec ids are wrong if those ids come out differently.
    const redefines = updates.some(({ action }) =>
      ['add-schema', 'add-spec', 'add-sort-order'].includes(action),
    )
    const check: Operation = { plan: async () => (redefines ? sameDefinition(base.metadata) : NO_CHANGE) }
    return inSequence([...this.#firstChecks, check, ...[...this.#steps.values()].flat()], this.storage)
  }

  #inTurn<Result>(call: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(call)
    this.#queue = result.catch(() => undefined)
    return result
  }

  async #apply(
    operation: Operation,
    work: Work | undefined,
    signal: AbortSignal | undefined,
  ): Promise<CommitResult> {
    const before = this.#draft
    try {
      this.requireWritable()
      throwIfAborted(signal)
      const after = await before.apply(
        await operation.plan(before, { timestampMs: before.timestampMs, files: this.#scratch }),
      )
      this.#draft = after
      const addsSnapshot = after.addedSnapshots.length > before.addedSnapshots.length
      this.#steps.get(before)!.push(addsSnapshot ? mustChange(operation) : operation)
      if (after !== before) this.#steps.set(after, [])
      return { committed: after !== before, before, after }
    } catch (error) {
      try {
        // Calls that run side by side in one transaction can outdate each other.
        if (!hasCode(error, 'COMMIT_CONFLICT') || !work?.canRunAgain()) throw error
        return await this.#apply((await work.runAgain([before]))[0]!, undefined, signal)
      } finally {
        await operation.files?.discard()
      }
    }
  }
}

/** An idempotent write that another process has made meanwhile would drop out, under calls that built on it. */
function mustChange(operation: Operation): Operation {
  return {
    files: operation.files,
    async plan(table, attempt) {
      const change = await operation.plan(table, attempt)
      if (change.updates.length > 0) return change
      throw new FirnlakeError(
        'COMMIT_CONFLICT',
        `Another commit to ${table.name} made one of this transaction's writes first, and nothing was changed. Run it again.`,
        {
          table: table.name,
          snapshotId: table.metadata.currentSnapshotId,
        },
      )
    },
  }
}
