import {
  abortError,
  FirnlakeError,
  messageOf,
  type Operation,
  type Runtime,
  randomFraction,
  StagedFiles,
  settings,
  TableDraft,
  type TableState,
} from '@firnlake/format'
import type { CommitResult } from '../catalog.js'
import type { CommitTarget } from './commit-target.js'

const MAX_GROUP_SIZE = 256
const MAX_BACKOFF_MS = 250

/** An operation that has no outcome yet. */
interface Pending {
  readonly operation: Operation
  readonly signal: AbortSignal | undefined
  readonly queuedMs: number
  lostRaces: number
  resolve(result: CommitResult): void
  reject(error: unknown): void
}

/** An operation's part in one attempt. */
interface Planned {
  readonly pending: Pending
  readonly files: StagedFiles
  readonly result: CommitResult
}

/**
 * The one commit-and-retry loop. It runs one attempt at a time for its table, and appends that arrive
 * meanwhile share the next swap, each with its own snapshot and its own outcome.
 */
export class CommitLoop {
  readonly #target: CommitTarget
  readonly #runtime: Runtime
  #waiting: Pending[] = []
  #running: Promise<void> | undefined

  constructor(target: CommitTarget, runtime: Runtime) {
    this.#target = target
    this.#runtime = runtime
  }

  /** Resolves once no operation is left. */
  async drained(): Promise<void> {
    await this.#running
  }

  get isIdle(): boolean {
    return this.#running === undefined
  }

  commit(operation: Operation, signal: AbortSignal | undefined): Promise<CommitResult> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ operation, signal, queuedMs: this.#runtime.now(), lostRaces: 0, resolve, reject })
      this.#running ??= this.#run()
    })
  }

  async #run(): Promise<void> {
    do {
      try {
        await this.#waitForTurn()
        await this.#attempt(await this.#target.load())
      } catch (error) {
        // The table could not be reached at all, which is as true for one operation as for the next.
        await Promise.all(this.#waiting.splice(0).map((pending) => fail(pending, error)))
      }
      if (!this.#waiting[0]?.lostRaces) await this.#target.turns?.leave()
    } while (this.#waiting.length > 0)
    this.#running = undefined
  }

  /** A writer that is alone never queues. One that has lost a race does, and so does anyone after it. */
  async #waitForTurn(): Promise<void> {
    const { turns } = this.#target
    const lostRaces = this.#waiting[0]?.lostRaces ?? 0
    if (lostRaces > (turns ? 2 : 0)) {
      await this.#runtime.sleep(randomFraction(this.#runtime) * Math.min(2 ** lostRaces, MAX_BACKOFF_MS))
    }
    if (!turns || (lostRaces === 0 && !(await turns.isContended()))) return
    // Flushing takes the longest, and this much of it need not happen on the turn.
    await StagedFiles.flush(this.#waiting.flatMap(({ operation }) => operation.files ?? []))
    await turns.wait(() => this.#waiting.some(({ signal }) => !signal?.aborted))
  }

  async #attempt(base: TableState): Promise<void> {
    const timestampMs = await this.#commitTime(base)
    let draft = TableDraft.of(base, timestampMs)
    const group: Planned[] = []

    for (const pending of this.#takeGroup()) {
      const files = new StagedFiles(this.#target.storage)
      try {
        if (pending.signal?.aborted) throw abortError(pending.signal)
        const after = await draft.apply(await pending.operation.plan(draft, { timestampMs, files }))
        group.push({ pending, files, result: { committed: after !== draft, before: draft, after } })
        draft = after
      } catch (error) {
        await files.discard()
        await fail(pending, error)
      }
    }

    if (draft.updates.length > 0 && !(await this.#swap(draft, group))) return
    // With the clock past the commit's time, `asOf: new Date()` sees it and a rollback to now keeps it.
    if (draft.updates.length > 0 && this.#runtime.now() <= timestampMs) await this.#runtime.sleep(2)
    for (const { pending, files, result } of group) {
      if (!result.committed) await Promise.all([files.discard(), pending.operation.files?.discard()])
      pending.resolve(result)
    }
  }

  /** Returns true if the group landed. Otherwise each member has been failed or put back in line. */
  async #swap(draft: TableDraft, group: readonly Planned[]): Promise<boolean> {
    const discardAttempt = (): Promise<unknown> => Promise.all(group.map(({ files }) => files.discard()))
    const staged = group.flatMap(({ pending, files }) => [pending.operation.files ?? [], files].flat())
    const outcome = await this.#target
      .swap(draft, staged)
      .catch((error) => ({ kind: 'failed', error }) as const)

    switch (outcome.kind) {
      case 'landed':
        return true
      case 'unknown':
        for (const { pending, result } of group) pending.reject(unknownState(result, outcome.cause))
        return false
      case 'failed':
        await discardAttempt()
        await Promise.all(group.map(({ pending }) => fail(pending, outcome.error)))
        return false
      case 'lost':
        await discardAttempt()
        for (const { pending } of group.toReversed()) {
          pending.lostRaces++
          const error = this.#exhausted(pending, draft.base)
          if (error) await fail(pending, error)
          else this.#waiting.unshift(pending)
        }
        return false
    }
  }

  #takeGroup(): Pending[] {
    const loner = this.#waiting.findIndex(({ operation }) => !operation.sharesSwap)
    return this.#waiting.splice(0, loner < 0 ? MAX_GROUP_SIZE : Math.min(Math.max(loner, 1), MAX_GROUP_SIZE))
  }

  /** Never before the table's last commit, and after any time that a caller read before it began. */
  async #commitTime({ metadata, history }: TableState): Promise<number> {
    const latest = await history.logEntryAt(Number.MAX_SAFE_INTEGER)
    const now = this.#runtime.now()
    const justQueued = this.#waiting.some(({ queuedMs }) => queuedMs === now)
    return Math.max(now + Number(justQueued), metadata.lastUpdatedMs, latest?.entry.timestampMs ?? 0)
  }

  #exhausted({ lostRaces, queuedMs }: Pending, { name, metadata }: TableState): unknown {
    try {
      const tooMany = lostRaces > settings.maxRetries(metadata.properties)
      if (!tooMany && this.#runtime.now() - queuedMs <= settings.retryTimeoutMs(metadata.properties))
        return undefined
      return new FirnlakeError(
        'COMMIT_RETRIES_EXHAUSTED',
        `Gave up committing to ${name} after ${lostRaces} attempts, and changed nothing. Raise or remove the table property commit.retry.${tooMany ? 'num-retries' : 'total-timeout-ms'}.`,
        { table: name },
      )
    } catch (invalidProperty) {
      return invalidProperty
    }
  }
}

/** Ends an operation that is known not to have landed. */
async function fail(pending: Pending, error: unknown): Promise<void> {
  await pending.operation.files?.discard()
  pending.reject(error)
}

function unknownState({ before, after }: CommitResult, cause: unknown): FirnlakeError {
  const added = after instanceof TableDraft && after !== before ? after.addedSnapshots.at(-1) : undefined
  const evidence = added ? `whether its history has snapshot ${added.snapshotId}` : 'its state'
  return new FirnlakeError(
    'COMMIT_STATE_UNKNOWN',
    `The commit to ${after.name} may or may not have landed: ${messageOf(cause)} Its files were kept. Check ${evidence} before trying again.`,
    { table: after.name, snapshotId: added?.snapshotId, cause },
  )
}
