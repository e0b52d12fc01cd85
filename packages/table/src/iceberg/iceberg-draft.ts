import type { CommitResult } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import { NO_CHANGE, type Operation, sameDefinition } from '@firnlake/format/update/operation'
import { inSequence, TableDraft } from '@firnlake/format/update/table-draft'
import { FirnlakeError, hasCode, throwIfAborted } from '@firnlake/model/errors'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Draft } from '../transaction/transaction.js'
import type { IcebergCommit, IcebergOperations, IcebergTypes } from './iceberg-operations.js'

/** An Iceberg table with a transaction's operations applied. They are recorded, to be planned again on each attempt to commit. */
export class IcebergDraft implements Draft<IcebergTypes> {
  state: TableDraft
  readonly #storage: Storage
  /** Each version of the draft, in order, with the checks of what was read in it and what was done to it. */
  readonly #steps = new Map<TableState, Operation[]>()
  readonly #firstChecks: Operation[] = []
  /** The manifest lists that only the draft needs. */
  readonly #scratch: StagedFiles

  constructor({ storage, runtime }: IcebergOperations, start: TableState) {
    this.#storage = storage
    this.#scratch = new StagedFiles(storage)
    this.state = TableDraft.of(start, Math.max(runtime.now(), start.metadata.lastUpdatedMs))
    this.#steps.set(this.state, [])
  }

  /** Has the commit run a check, which raises `COMMIT_CONFLICT` if something that was read in `read` has changed. */
  dependOn(read: TableState, check: Operation): void {
    // A write of this transaction may have overtaken the read. Checked after it, the read would conflict on every run.
    this.#steps.get(read)!.unshift(check)
  }

  /** Has the commit run a check before all others, so that no conflict gets in first and runs the function again. */
  checkFirst(check: Operation): void {
    this.#firstChecks.push(check)
  }

  async apply({ operation, work, signal }: IcebergCommit, requireOpen: () => void): Promise<CommitResult> {
    const before = this.state
    try {
      requireOpen()
      throwIfAborted(signal)
      const after = await before.apply(
        await operation.plan(before, { timestampMs: before.timestampMs, files: this.#scratch }),
      )
      this.state = after
      const addsSnapshot = after.addedSnapshots.length > before.addedSnapshots.length
      this.#steps.get(before)!.push(addsSnapshot ? mustChange(operation) : operation)
      if (after !== before) this.#steps.set(after, [])
      return { committed: after !== before, before, after }
    } catch (error) {
      try {
        // Calls that run side by side in one transaction can outdate each other.
        if (!hasCode(error, 'COMMIT_CONFLICT') || !work?.canRunAgain()) throw error
        return await this.apply({ operation: (await work.runAgain([before]))[0]!, signal }, requireOpen)
      } finally {
        await operation.files?.discard()
      }
    }
  }

  /** Everything that the transaction did, as one operation. The draft cannot be read afterwards. */
  async toOperation(): Promise<Operation> {
    await this.#scratch.discard()
    const { base, updates } = this.state
    // Files that were written under new column or spec ids are wrong if those ids come out differently.
    const redefines = updates.some(({ action }) =>
      ['add-schema', 'add-spec', 'add-sort-order'].includes(action),
    )
    const check: Operation = { plan: async () => (redefines ? sameDefinition(base.metadata) : NO_CHANGE) }
    return inSequence([...this.#firstChecks, check, ...[...this.#steps.values()].flat()], this.#storage)
  }

  async discard(): Promise<void> {
    await (await this.toOperation()).files?.discard()
  }
}

/** An idempotent write changes nothing once another process has made it. Later calls built on its snapshot, so that is a conflict. */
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
