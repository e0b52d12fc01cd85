import type { DeltaResult, DeltaWork } from '@firnlake/delta/commit/commit'
import { type Check, sameTxnVersion, undisturbed } from '@firnlake/delta/commit/conflicts'
import { fileDifference, fixedActions } from '@firnlake/delta/commit/file-changes'
import { commitInfo, type DeltaOperation } from '@firnlake/delta/commit/operation'
import { pathsOf } from '@firnlake/delta/commit/retention'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import { type Actions, actionsOf } from '@firnlake/delta/protocol/actions'
import { requireAllowed } from '@firnlake/delta/table/writability'
import { throwIfAborted } from '@firnlake/model/errors'
import type { Isolation } from '@firnlake/model/properties/table-properties'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import { transactionEnded } from '../transaction/reruns.js'
import { txnOvertaken } from '../transaction/txn-order.js'
import type { DeltaHome, DeltaJournal } from './delta-operations.js'
import { userSummary } from './history.js'

/** A Delta table inside a transaction. Its commits go to a draft, and at the end become one entry of the log. */
export class DraftHome implements DeltaHome, DeltaJournal {
  readonly log: DeltaLog
  readonly journal: DeltaJournal = this
  readonly isolation: Isolation | undefined
  readonly base: DeltaState
  readonly files: StagedFiles
  /** The draft. It keeps the number of the version that it started from. */
  pinned: DeltaState
  txnBase: DeltaState
  canRunAgain = true
  readonly #checks: Check[] = []
  readonly #steps: Actions[] = []
  /** The paths of the files that its steps wrote. */
  readonly #written: string[] = []
  #queue: Promise<unknown> = Promise.resolve()
  #hasEnded = false

  constructor(log: DeltaLog, base: DeltaState, isolation: Isolation | undefined) {
    this.log = log
    this.base = base
    this.pinned = base
    this.txnBase = base
    this.isolation = isolation
    this.files = new StagedFiles(log.storage)
  }

  async confirm(): Promise<void> {
    this.requireWritable()
  }

  requireWritable(): void {
    if (this.#hasEnded) throw transactionEnded(this.log.name)
  }

  dependOn(check: Check): void {
    this.#checks.push(check)
  }

  forbidRerun(): void {
    this.canRunAgain = false
  }

  /** Writes take turns, so that each sees all that came before it. */
  commit(work: DeltaWork): Promise<DeltaResult> {
    const result = this.#queue.then(() => this.#apply(work))
    this.#queue = result.catch(() => undefined)
    return result
  }

  /** Runs the transaction's function, and gives all that it did as the actions of one commit. */
  record(body: () => Promise<void>): Promise<Actions | undefined> {
    return this.files.discardOnFailure(async () => {
      await body().finally(() => {
        this.#hasEnded = true
        return this.#queue
      })
      return this.#actions()
    })
  }

  #actions(): Actions | undefined {
    const [base, draft, steps] = [this.base, this.pinned, this.#steps]
    if (steps.length === 0) return undefined
    const dataChange = steps.some(({ adds, removes }) =>
      [...adds, ...removes].some((file) => file.dataChange),
    )
    const info =
      steps.length === 1
        ? steps[0]!.info
        : commitInfo(base.version, {
            operation: 'TRANSACTION',
            parameters: { operations: JSON.stringify(steps.map((step) => step.info?.operation)) },
            summary: Object.fromEntries(steps.flatMap((step) => Object.entries(userSummary(step) ?? {}))),
          })
    return actionsOf({
      ...fileDifference(base, draft, dataChange, this.log.runtime.now()),
      info: {
        ...info,
        isBlindAppend: this.#checks.length === 0 && steps.every((step) => step.info?.isBlindAppend),
      },
      protocol: draft.protocol === base.protocol ? undefined : draft.protocol,
      metadata: draft.metadata === base.metadata ? undefined : draft.metadata,
      txns: [...draft.txns.values()].filter((txn) => txn !== base.txns.get(txn.appId)),
    })
  }

  /** The operation for what `record` gave. */
  operationFor(actions: Actions): DeltaOperation {
    const checks = [
      ...actions.txns.map(({ appId, version }) => this.#notOvertaken(appId, version)),
      ...this.#checks,
      undisturbed(this.log, this.base, { files: actions.removes }),
      ...actions.txns.map(({ appId }) => sameTxnVersion(this.log, this.base, appId)),
    ]
    return fixedActions(this.log, this.base, actions, { checks, files: this.files, onlyAddsColumns: false })
  }

  /** The check for a later version that has landed without this one. Run again, the transaction would skip its batch. */
  #notOvertaken(appId: string, version: bigint): Check {
    const { log, base } = this
    return async (latest) => {
      const isNew = version > (base.txnVersion(appId) ?? -1n)
      if (!isNew || (latest.txnVersion(appId) ?? -1n) <= version) return
      for (let at = base.version + 1; at <= latest.version; at++) {
        const winner = await log.commit(at)
        if (!winner || winner.txns.some((txn) => txn.appId === appId && txn.version === version)) return
      }
      throw txnOvertaken(log.name, appId, version)
    }
  }

  /** After the commit, deletes the files that one step wrote and a later one replaced. No version has them. */
  async discardReplaced({ adds }: Actions): Promise<void> {
    const landed = new Set(adds.flatMap((add) => pathsOf(this.log, add)))
    await deleteQuietly(
      this.log.storage,
      this.#written.filter((path) => !landed.has(path)),
    )
  }

  /** A file that is both removed and added has only got a new vector. */
  #noteWritten({ adds, removes }: Actions): void {
    const older = new Set(removes.flatMap((remove) => pathsOf(this.log, remove)))
    for (const path of adds.flatMap((add) => pathsOf(this.log, add)))
      if (!older.has(path)) this.#written.push(path)
  }

  async #apply(work: DeltaWork): Promise<DeltaResult> {
    this.requireWritable()
    throwIfAborted(work.signal)
    const before = this.pinned
    const operation = await work.prepare(before)
    try {
      this.requireWritable()
      const actions = await operation?.plan(before)
      if (!actions) return { commit: undefined, before, after: before }
      requireAllowed(this.log, before, actions)
      this.files.include(operation!.files)
      // A restore has no files of its own: those that it adds belong to earlier versions.
      if (operation!.files) this.#noteWritten(actions)
      this.#steps.push(actions)
      this.pinned = before.apply(actions, before.version)
      if (actions.info?.operation === 'RESTORE') this.txnBase = this.pinned
      return { commit: { ...actions, version: before.version }, before, after: this.pinned }
    } finally {
      if (this.pinned === before) await operation?.files?.discard()
    }
  }
}
