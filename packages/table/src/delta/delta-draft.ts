import type { DeltaResult, DeltaWork } from '@firnlake/delta/commit/commit'
import { type Check, sameTxnVersion, undisturbed } from '@firnlake/delta/commit/conflicts'
import { fixedActions } from '@firnlake/delta/commit/file-changes'
import { fileDifference } from '@firnlake/delta/commit/file-difference'
import {
  commitInfo,
  type DeltaOperation,
  operationOf,
  REPLACE_TABLE,
  type UserInfo,
  userInfo,
  userInfoOf,
} from '@firnlake/delta/commit/operation'
import { pathsOf } from '@firnlake/delta/commit/retention'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import { type Actions, actionsOf } from '@firnlake/delta/protocol/actions'
import { requireAllowed } from '@firnlake/delta/table/writability'
import { throwIfAborted } from '@firnlake/model/errors'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { CommitNote } from '../adapter/commit-note.js'
import { sumOfChanges } from '../adapter/row-changes.js'
import type { Draft } from '../transaction/transaction.js'
import { txnOvertaken } from '../transaction/txn-order.js'
import type { DeltaTypes } from './delta-operations.js'
import { rowMetrics } from './provenance.js'
import { changesOf } from './row-changes.js'

/** A Delta table with a transaction's changes applied. At the end they become one entry of the log. */
export class DeltaDraft implements Draft<DeltaTypes> {
  readonly log: DeltaLog
  /** The version that the transaction started from. */
  readonly base: DeltaState
  readonly files: StagedFiles
  /** `base` with the changes so far, still under the version number of `base`. */
  state: DeltaState
  /** Where `txn` versions are looked up: `base`, or the result of a restore. So all the transaction's writes can carry one version. */
  txnBase: DeltaState
  note: CommitNote = {}
  readonly #checks: Check[] = []
  readonly #steps: Actions[] = []
  /** The paths of the files that the steps wrote. */
  readonly #written: string[] = []

  constructor(log: DeltaLog, base: DeltaState) {
    this.log = log
    this.base = base
    this.state = base
    this.txnBase = base
    this.files = new StagedFiles(log.storage)
  }

  /** Has the commit run a check on what has landed since `base`. */
  dependOn(check: Check): void {
    this.#checks.push(check)
  }

  async apply(work: DeltaWork, requireOpen: () => void): Promise<DeltaResult> {
    requireOpen()
    throwIfAborted(work.signal)
    const before = this.state
    const operation = await work.prepare(before)
    try {
      // The transaction may have ended while a write that was not awaited made its files.
      if (operation?.files) requireOpen()
      const actions = await operation?.plan(before)
      if (!actions) return { commit: undefined, before, after: before }
      requireAllowed(this.log, before, actions)
      this.files.include(operation!.files)
      // A restore has no files of its own: those that it adds belong to earlier versions.
      if (operation!.files) this.#noteWritten(actions)
      this.#steps.push(actions)
      this.state = before.apply(actions, before.version)
      if (actions.info?.operation === 'RESTORE') this.txnBase = this.state
      return { commit: { ...actions, version: before.version }, before, after: this.state }
    } finally {
      if (this.state === before) await operation?.files?.discard()
    }
  }

  discard(): Promise<void> {
    return this.files.discard()
  }

  /** Everything that the transaction did, as the actions of one commit. `undefined` if it changed nothing. */
  toActions(): Actions | undefined {
    const [base, draft, steps] = [this.base, this.state, this.#steps]
    if (steps.length === 0) return undefined
    const dataChange = steps.some(({ adds, removes }) =>
      [...adds, ...removes].some((file) => file.dataChange),
    )
    const info = infoOf(base.version, steps)
    return actionsOf({
      ...fileDifference(base, draft, dataChange, this.log.runtime.now()),
      info: {
        ...info,
        ...userInfo(joinUserInfo([this.note, ...steps.map(userInfoOf)])),
        isBlindAppend: this.#checks.length === 0 && steps.every((step) => step.info?.isBlindAppend),
      },
      protocol: draft.protocol === base.protocol ? undefined : draft.protocol,
      metadata: draft.metadata === base.metadata ? undefined : draft.metadata,
      txns: [...draft.txns.values()].filter((txn) => txn !== base.txns.get(txn.appId)),
    })
  }

  /** The transaction's actions, with the checks that must pass for them to land on a later version. */
  toOperation(): DeltaOperation | undefined {
    const actions = this.toActions()
    if (!actions) return undefined
    const checks = [
      ...actions.txns.map(({ appId, version }) => this.#notOvertaken(appId, version)),
      ...this.#checks,
      undisturbed(this.log, this.base, { files: actions.removes }),
      ...actions.txns.map(({ appId }) => sameTxnVersion(this.log, this.base, appId)),
    ]
    return fixedActions(this.log, this.base, actions, { checks, files: this.files, onlyAddsColumns: false })
  }

  /** Fails if the application's version 6 has landed while this transaction holds version 5. A second run would skip batch 5 as written. */
  #notOvertaken(appId: string, version: bigint): Check {
    const { log, base } = this
    return async (latest) => {
      const isNew = version > (base.txnVersion(appId) ?? -1n)
      if (!isNew || (latest.txnVersion(appId) ?? -1n) <= version) return
      for (let at = base.version + 1; at <= latest.version; at++) {
        const winner = await log.commit(at)
        if (winner?.txns.some((txn) => txn.appId === appId && txn.version === version)) return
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

  /** Notes the files that a step wrote. A data file that it both removes and adds is older, and only has a new deletion vector. */
  #noteWritten({ adds, removes }: Actions): void {
    const older = new Set(removes.flatMap((remove) => pathsOf(this.log, remove)))
    for (const path of adds.flatMap((add) => pathsOf(this.log, add)))
      if (!older.has(path)) this.#written.push(path)
  }
}

/** The `commitInfo` for the steps of a transaction. */
function infoOf(readVersion: number, steps: readonly Actions[]): Actions['info'] {
  const [operations, first] = [steps.map(operationOf), steps[0]!.info]
  if (steps.length === 1) return first
  if (operations.join() === `${REPLACE_TABLE},WRITE`)
    return {
      ...first,
      operation: `${REPLACE_TABLE} AS SELECT`,
      operationMetrics: steps[1]!.info?.operationMetrics,
    }
  return commitInfo(readVersion, {
    operation: 'TRANSACTION',
    parameters: { operations: JSON.stringify(operations) },
    metrics: rowMetrics(sumOfChanges(steps.map((step) => changesOf(step)))),
  })
}

/** One entry of the log has to hold what was given with the transaction and with each of its writes. */
function joinUserInfo(given: readonly UserInfo[]): UserInfo {
  const join = (name: keyof CommitNote, separator: string): string | undefined =>
    [...new Set(given.flatMap((each) => each[name] ?? []))].join(separator) || undefined
  return {
    summary: Object.fromEntries(given.flatMap(({ summary = {} }) => Object.entries(summary))),
    message: join('message', '; '),
    author: join('author', ', '),
  }
}
