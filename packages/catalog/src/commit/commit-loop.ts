import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { correctTimes } from '@firnlake/format/update/correct-future-times'
import { recordFormerHeads } from '@firnlake/format/update/former-ref-heads'
import { type Change, NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { TableDraft } from '@firnlake/format/update/table-draft'
import { requireUnusedSpecs } from '@firnlake/format/update/validate-updates'
import { publish, type WaitEvent } from '@firnlake/model/diagnostics'
import { FirnlakeError, hasCode, messageOf, throwIfAborted } from '@firnlake/model/errors'
import { requireRetryAllowed } from '@firnlake/model/properties/retry-limits'
import { CLOCK_SKEW_MS, type Runtime, randomFraction, waitUntilAfter } from '@firnlake/model/runtime'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { CommitResult, Work } from '../api/catalog.js'
import { type CommitTarget, wasSuperseded } from './commit-target.js'

const MAX_GROUP_SIZE = 256
const MAX_BACKOFF_MS = 250
/** Queueing usually ends a run of lost races. If it does not, the winners ignore the queue, and only backing off helps. */
const LOSSES_WITHOUT_BACKOFF = 2

/** A commit that has no outcome yet. */
interface Pending {
  /** One for each of the target's tables. */
  operations: readonly Operation[]
  readonly work: Work | undefined
  readonly signal: AbortSignal | undefined
  readonly queuedMs: number
  lostRaces: number
  /** Whether its operations met a true conflict, so that its work has to be done again. */
  isOutdated: boolean
  /** The versions on which it last found a file missing. */
  missedFileOn?: string
  resolve(results: CommitResult[]): void
  reject(error: unknown): void
}

/** A commit's part in one attempt. */
interface Planned {
  readonly pending: Pending
  readonly files: StagedFiles
  readonly results: CommitResult[]
}

/**
 * The one commit-and-retry loop. It runs one attempt at a time for its tables, and appends that arrive
 * meanwhile share the next swap, each with its own snapshot and its own outcome.
 * https://iceberg.apache.org/spec/#optimistic-concurrency
 */
export class CommitLoop {
  readonly #target: CommitTarget
  readonly #runtime: Runtime
  /** The names of the target's tables. */
  readonly #tables: readonly string[]
  #waiting: Pending[] = []
  #running: Promise<void> | undefined

  constructor(target: CommitTarget, runtime: Runtime, tables: readonly string[]) {
    this.#tables = tables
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

  /** `work` is what made the operations, if they can conflict. */
  commit(
    operations: readonly Operation[],
    signal: AbortSignal | undefined,
    work?: Work,
  ): Promise<CommitResult[]> {
    return new Promise((resolve, reject) => {
      const queuedMs = this.#runtime.now()
      this.#waiting.push({
        operations,
        work,
        signal,
        queuedMs,
        lostRaces: 0,
        isOutdated: false,
        resolve,
        reject,
      })
      this.#running ??= this.#run()
    })
  }

  async #run(): Promise<void> {
    do {
      try {
        await this.#waitForTurn()
        await this.#redoOutdatedWork()
        await this.#attempt(await this.#target.load())
      } catch (error) {
        // The table could not be reached at all, which is as true for one operation as for the next.
        await Promise.all(this.#waiting.splice(0).map((pending) => fail(pending, error)))
      }
      // A commit that is about to try again keeps its place in the queue.
      if (!this.#waiting[0]?.lostRaces) await this.#target.queue?.leave()
    } while (this.#waiting.length > 0)
    this.#running = undefined
  }

  /** A writer joins the queue only once it has lost a race, or if other writers are queued already. */
  async #waitForTurn(): Promise<void> {
    const { queue } = this.#target
    const lostRaces = this.#waiting[0]?.lostRaces ?? 0
    if (lostRaces > (queue ? LOSSES_WITHOUT_BACKOFF : 0)) {
      const pauseMs = randomFraction(this.#runtime) * Math.min(2 ** lostRaces, MAX_BACKOFF_MS)
      await this.#wait('back-off', () => this.#runtime.sleep(pauseMs))
    }
    if (!queue || (lostRaces === 0 && !(await queue.hasWriters()))) return
    // Flushing is the slowest step, so the files that exist already are flushed before the turn begins.
    await StagedFiles.flush(
      this.#waiting.flatMap(({ operations, isOutdated }) => (isOutdated ? [] : filesOf(operations))),
    )
    const isWanted = (): boolean => this.#waiting.some(({ signal }) => !signal?.aborted)
    await this.#wait('turn', () => queue.waitForTurn(isWanted, this.#waiting[0]?.work?.turnMs))
  }

  async #wait(reason: WaitEvent['reason'], wait: () => Promise<void>): Promise<void> {
    const startedMs = this.#runtime.now()
    await wait()
    const durationMs = this.#runtime.now() - startedMs
    for (const table of this.#tables) publish('firnlake:wait', { table, reason, durationMs })
  }

  /** Runs while this writer has the turn. Otherwise a steady stream of appends could outdate the work for ever. */
  async #redoOutdatedWork(): Promise<void> {
    const [pending] = this.#waiting
    if (!pending?.isOutdated || !pending.work) return
    throwIfAborted(pending.signal)
    const outdated = filesOf(pending.operations)
    pending.operations = await pending.work.runAgain(await this.#target.load())
    pending.isOutdated = false
    await discard(outdated)
  }

  async #attempt(bases: readonly TableState[]): Promise<void> {
    let drafts = await this.#startDrafts(bases)
    const { timestampMs } = drafts[0]!
    const group: Planned[] = []
    for (const pending of this.#takeGroup()) {
      const files = new StagedFiles(this.#target.storage)
      try {
        throwIfAborted(pending.signal)
        const results = []
        for (const [index, before] of drafts.entries()) {
          const change = await pending.operations[index]!.plan(before, { timestampMs, files })
          const changed = await before.apply(change)
          await requireUnusedSpecs(this.#target.storage, changed, change.updates)
          const after = await changed.apply(await recordFormerHeads(before, changed))
          results.push({ committed: after !== before, before, after })
        }
        group.push({ pending, files, results })
        drafts = results.map(({ after }) => after)
      } catch (error) {
        await files.discard()
        pending.isOutdated = hasCode(error, 'COMMIT_CONFLICT') && pending.work?.canRunAgain() === true
        if (pending.isOutdated) await this.#retry(pending, bases[0]!, error)
        else if (wasSuperseded(error, bases) || noteMissingFile(error, pending, bases))
          await this.#retry(pending, bases[0]!)
        else await fail(pending, error)
      }
    }
    const isChanged = drafts.some(({ updates }) => updates.length > 0)
    if (isChanged && !(await this.#swap(drafts, group))) return
    if (isChanged) await waitUntilAfter(this.#runtime, timestampMs)
    for (const { pending, files, results } of group) {
      await discard(filesOf(pending.operations.filter((_, index) => !results[index]!.committed)))
      if (!results.some(({ committed }) => committed)) await files.discard()
      for (const landed of filesOf(pending.operations)) landed.keep()
      for (const result of results) if (result.committed) publishCommit(result, pending, this.#runtime.now())
      pending.resolve(results)
    }
  }

  /** Returns true if the group landed. Otherwise each member has been failed or will be tried again. */
  async #swap(drafts: readonly TableDraft[], group: readonly Planned[]): Promise<boolean> {
    const staged = group.flatMap(({ pending, files }) => [...filesOf(pending.operations), files])
    const outcome = await this.#target
      .swap(drafts, staged)
      .catch((error) => ({ kind: 'failed', error }) as const)
    if (outcome.kind === 'landed') return true
    if (outcome.kind === 'unknown') {
      for (const files of staged) files.keep()
      for (const { pending, results } of group) pending.reject(unknownState(results, outcome.cause))
      return false
    }
    await discard(group.map(({ files }) => files))
    for (const { pending } of group.toReversed()) {
      // A failed flush fails the whole group: the system reports it only once, so a second try would seem to succeed.
      if (outcome.kind === 'failed') await fail(pending, outcome.error)
      else await this.#retry(pending, drafts[0]!.base)
    }
    return false
  }

  /** Puts a commit back at the head of `#waiting`, unless it has reached the table's retry limits. */
  async #retry(
    pending: Pending,
    { name, metadata: { properties } }: TableState,
    conflict?: unknown,
  ): Promise<void> {
    try {
      const record = { failedAttempts: ++pending.lostRaces, startedMs: pending.queuedMs, conflict }
      requireRetryAllowed(name, properties, record, this.#runtime)
      this.#waiting.unshift(pending)
      const reason = conflict ? 'conflict' : 'lost-race'
      for (const table of this.#tables)
        publish('firnlake:retry', { table, reason, failedAttempts: pending.lostRaces })
    } catch (error) {
      await fail(pending, error)
    }
  }

  /** The commits for the next swap: as many of the first as may share a swap, or else the first alone. */
  #takeGroup(): Pending[] {
    const loner = this.#waiting.findIndex(
      ({ operations }) => !operations.every(({ sharesSwap }) => sharesSwap),
    )
    const size = loner < 0 ? this.#waiting.length : Math.max(loner, 1)
    return this.#waiting.splice(0, Math.min(size, MAX_GROUP_SIZE))
  }

  /**
   * Chooses the commit's time. It is not before the table's last commit, unless that lies in the future and is
   * corrected here. And it is later than the moment of the call, so `asOf` that moment reads the table as it was.
   */
  async #startDrafts(tables: readonly TableState[]): Promise<TableDraft[]> {
    const { storage, writesMetadata } = this.#target
    const unlessSuperseded = (error: unknown): undefined => {
      if (!wasSuperseded(error, tables)) throw error
    }
    let lastMs = 0
    const corrections: Change[] = []
    for (const table of tables) {
      const latest = await table.history.logEntryAt(Number.MAX_SAFE_INTEGER).catch(unlessSuperseded)
      const tableMs = Math.max(table.metadata.lastUpdatedMs, latest?.entry.timestampMs ?? 0)
      const nowMs = this.#runtime.now()
      const isInFuture = writesMetadata && tableMs > nowMs + CLOCK_SKEW_MS
      const correction =
        (isInFuture && (await correctTimes(table, storage, nowMs).catch(unlessSuperseded))) || NO_CHANGE
      corrections.push(correction)
      const isCorrected = correction.updates.some(({ action }) => action === 'correct-times')
      lastMs = Math.max(lastMs, isCorrected ? nowMs + 1 : tableMs)
    }
    const now = this.#runtime.now()
    const wasQueuedJustNow = this.#waiting.some(({ queuedMs }) => queuedMs === now)
    const timestampMs = Math.max(wasQueuedJustNow ? now + 1 : now, lastMs)
    return Promise.all(
      tables.map((table, index) => TableDraft.of(table, timestampMs).apply(corrections[index]!)),
    )
  }
}

/**
 * Notes a missing file, and says whether it is the first on these versions. Expiry deletes files of superseded
 * versions, so a missing file is only an error if a second try on the same versions misses one too.
 */
function noteMissingFile(error: unknown, pending: Pending, bases: readonly TableState[]): boolean {
  const versions = bases.map(({ metadataLocation }) => metadataLocation).join('\n')
  if (!hasCode(error, 'FILE_NOT_FOUND') || pending.missedFileOn === versions) return false
  pending.missedFileOn = versions
  return true
}

function publishCommit(result: CommitResult, { lostRaces, queuedMs }: Pending, nowMs: number): void {
  const snapshot = addedSnapshot(result)
  publish('firnlake:commit', {
    table: result.after.name,
    snapshotId: snapshot?.snapshotId,
    operation: snapshot?.summary?.operation ?? null,
    attempts: lostRaces + 1,
    durationMs: nowMs - queuedMs,
  })
}

/** The last snapshot that a commit added itself. Its draft also has those of the commits before it in the same swap. */
function addedSnapshot({ before, after }: CommitResult): Snapshot | undefined {
  const [earlier, last] = [before, after].map((state) =>
    state instanceof TableDraft ? state.addedSnapshots.at(-1) : undefined,
  )
  return last === earlier ? undefined : last
}

function filesOf(operations: readonly Operation[]): StagedFiles[] {
  return operations.flatMap(({ files }) => files ?? [])
}

async function discard(sets: readonly StagedFiles[]): Promise<void> {
  for (const files of sets) await files.discard()
}

/** Ends a commit that is known not to have landed. */
async function fail(pending: Pending, error: unknown): Promise<void> {
  await discard(filesOf(pending.operations))
  pending.reject(error)
}

function unknownState(results: readonly CommitResult[], cause: unknown): FirnlakeError {
  const result = results.find(({ committed }) => committed) ?? results[0]!
  const [{ after }, added] = [result, addedSnapshot(result)]
  const evidence = added ? `whether its history has snapshot ${added.snapshotId}` : 'its state'
  return new FirnlakeError(
    'COMMIT_STATE_UNKNOWN',
    `The commit to ${after.name} may or may not have landed: ${messageOf(cause)} Its files were kept. Check ${evidence} before trying again.`,
    { table: after.name, snapshotId: added?.snapshotId, cause },
  )
}
