import { hasCode, throwIfAborted } from '@firnlake/model/errors'
import { requireRetryAllowed } from '@firnlake/model/properties/retry-limits'
import { waitUntilAfter } from '@firnlake/model/runtime'
import type { FileStatus } from '@firnlake/model/storage/storage'
import { MS_IN } from '@firnlake/model/units'
import { writeCheckpoint } from '../log/checkpoint-writer.js'
import { isFarAfter } from '../log/clock-errors.js'
import { type Commit, inCommitTimestamp } from '../log/commit-file.js'
import { commitTime } from '../log/commit-times.js'
import type { DeltaLog, StampedState } from '../log/delta-log.js'
import { cleanLog } from '../log/log-cleanup.js'
import { noteLastCommit } from '../log/lost-commits.js'
import type { DeltaState } from '../log/state.js'
import type { Actions } from '../protocol/actions.js'
import { objectStoreOf, versionPath } from '../protocol/log-files.js'
import { deltaSettings } from '../table/settings.js'
import { requireAllowed } from '../table/writability.js'
import { type Turn, takeTurn, waitForTurn } from './commit-lease.js'
import { oneAtATime } from './commit-queue.js'
import { LogEntry } from './log-entry.js'
import type { DeltaOperation } from './operation.js'

/** Each write first looks at this many commits for damage: by default, all since the last checkpoint. */
const RECHECKED_COMMITS = 100

/** A write to a table. */
export interface DeltaWork {
  /** Does the work on a version, or finds nothing to do. The files of one call last until the next returns. */
  prepare(latest: DeltaState): Promise<DeltaOperation | undefined>
  /** Whether `prepare` may be called again after a true conflict. */
  canRunAgain(): boolean
  readonly signal?: AbortSignal
}

/** What a write came to. */
export interface DeltaResult {
  /** `undefined` if there was nothing to change. */
  readonly commit: Commit | undefined
  readonly before: DeltaState
  readonly after: DeltaState
}

/** Commits work at most once. A lost race costs a new attempt at the log entry, and only a true conflict the work. */
export async function commitWork(log: DeltaLog, work: DeltaWork): Promise<DeltaResult> {
  const result = await new CommitRun(log, work).run()
  const { commit, after } = result
  if (commit && after.version % deltaSettings.checkpointInterval(after.metadata.configuration) === 0) {
    // The commit has landed whatever becomes of these, and the next checkpoint makes up for a missed one.
    await tidyLog(log, after).catch(() => undefined)
  }
  return result
}

/** Writes a checkpoint, and drops what has expired. One clock is not enough to go by: it may be a year ahead. */
async function tidyLog(log: DeltaLog, state: DeltaState): Promise<void> {
  const previousMs = (await commitTime(log, state.version - 1)) ?? Infinity
  const nowMs = Math.min(log.runtime.now(), previousMs + MS_IN.day)
  await writeCheckpoint(log, state, nowMs)
  await cleanLog(log, state, nowMs)
}

/** Commits a table's first version. False if the folder has one already. */
export async function commitFirst(
  log: DeltaLog,
  actions: Actions,
  files?: DeltaOperation['files'],
): Promise<boolean> {
  const entry = await LogEntry.write(log, undefined, actions, files)
  try {
    const timestampMs = inCommitTimestamp(entry.actions) ?? log.runtime.now()
    const hasLanded = (await entry.publish(undefined, timestampMs)) !== undefined
    await waitUntilAfter(log.runtime, timestampMs)
    return hasLanded
  } finally {
    await entry.discard()
  }
}

/** One write, from its first run to its outcome, with the files, entry and turn that it holds meanwhile. */
class CommitRun {
  readonly #log: DeltaLog
  readonly #work: DeltaWork
  readonly #startedMs: number
  #operation: DeltaOperation | undefined
  #entry: LogEntry | undefined
  /** Lost races and true conflicts alike. */
  #setbacks = 0
  /** When the latest try began. How long it took is how long a turn must last. */
  #roundStartedMs: number
  #turn: Turn | undefined

  constructor(log: DeltaLog, work: DeltaWork) {
    this.#log = log
    this.#work = work
    this.#startedMs = log.runtime.now()
    this.#roundStartedMs = this.#startedMs
  }

  async run(): Promise<DeltaResult> {
    let keepsFiles = false
    try {
      const result = await this.#runWork()
      keepsFiles = result.commit !== undefined
      return result
    } catch (error) {
      keepsFiles = hasCode(error, 'COMMIT_STATE_UNKNOWN')
      throw error
    } finally {
      await this.#turn?.leave()
      await this.#entry?.discard()
      if (!keepsFiles) await this.#operation?.files?.discard()
    }
  }

  async #runWork(): Promise<DeltaResult> {
    for (;;) {
      throwIfAborted(this.#work.signal)
      const head = await this.#log.wholeHead(RECHECKED_COMMITS)
      const outdated = this.#operation?.files
      this.#operation = await this.#work.prepare(head.state)
      await outdated?.discard()
      if (!this.#operation) return this.#unchanged(head)
      try {
        const operation = this.#operation
        if (!objectStoreOf(this.#log)) return await this.#land(operation, head)
        return await oneAtATime(this.#log, async () => this.#land(operation, await this.#log.recentHead()))
      } catch (error) {
        if (!hasCode(error, 'COMMIT_CONFLICT') || !this.#work.canRunAgain()) throw error
        this.#countSetback(head.state, error)
        await this.#holdOthersBack()
      }
    }
  }

  /** The entry is flushed before the log is looked at again, so that little can happen between look and publish. */
  async #land(operation: DeltaOperation, start: StampedState): Promise<DeltaResult> {
    const [log, { signal }] = [this.#log, this.#work]
    let actions: Actions | undefined
    for (let head = start, plannedOn = -1; ; head = await log.wholeHead()) {
      const before = head.state
      if (before.version !== plannedOn) actions = await operation.plan(before)
      plannedOn = before.version
      if (!actions) return this.#unchanged(head)
      requireAllowed(log, before, actions)
      throwIfAborted(signal)
      if (this.#entry?.planned !== actions || !this.#entry.canFollow(head)) {
        if (!objectStoreOf(log)) {
          await this.#writeDraft(operation, head, actions, head !== start)
          continue
        }
        this.#entry = await LogEntry.write(log, head, actions, operation.files)
      }

      const timestampMs = this.#timeAfter(head, this.#entry.actions)
      const status = await this.#entry.publish(head, timestampMs)
      if (status) return this.#landed(before, this.#entry.actions, status, timestampMs)
      this.#countSetback(before)
    }
  }

  /**
   * After the last commit's time, and after any time that the caller read before it began. But a time far in the
   * future is not passed on, or every later commit would bear it too.
   */
  #timeAfter(head: StampedState, actions: Actions): number {
    const nowMs = this.#log.runtime.now()
    const timeMs =
      inCommitTimestamp(actions) ?? Math.max(nowMs, this.#startedMs + 1, head.status.modifiedMs + 1)
    return isFarAfter(timeMs, nowMs) ? nowMs + 1 : timeMs
  }

  /** The caller takes its write as done, so the commit that left it nothing to do has to be as durable. */
  async #unchanged(head: StampedState): Promise<DeltaResult> {
    await this.#log.flush(head)
    return { commit: undefined, before: head.state, after: head.state }
  }

  async #landed(
    before: DeltaState,
    actions: Actions,
    status: FileStatus,
    timestampMs: number,
  ): Promise<DeltaResult> {
    const log = this.#log
    const commit = { ...actions, version: before.version + 1 }
    const after = before.apply(commit)
    this.#entry = undefined
    log.landed(commit, { state: after, file: versionPath(log, after.version), status })
    await noteLastCommit(log, after)
    await waitUntilAfter(log.runtime, timestampMs)
    return { commit, before, after }
  }

  /**
   * Writes the entry under its hidden name. One that depends on the version before it can be outrun just as
   * work can, and then takes the turn first.
   */
  async #writeDraft(
    operation: DeltaOperation,
    head: StampedState,
    actions: Actions,
    isOutrun: boolean,
  ): Promise<void> {
    const outdated = this.#entry
    this.#entry = undefined
    await outdated?.discard()
    if (outdated && isOutrun) {
      this.#countSetback(head.state)
      // The log has moved on by the time the turn comes, so the next look does the writing.
      return this.#holdOthersBack()
    }
    this.#entry = await LogEntry.write(this.#log, head, actions, operation.files)
    if (!this.#turn) await waitForTurn(this.#log, this.#work.signal)
  }

  async #holdOthersBack(): Promise<void> {
    // On an object store a turn would cost every commit a request, and its lease cannot be kept in a file's time.
    if (objectStoreOf(this.#log)) return
    const { runtime } = this.#log
    const workMs = runtime.now() - this.#roundStartedMs
    // A commit that was already past its look at the turn can still get in first. That is no reason to give it up.
    if (this.#turn?.lastsFor(workMs)) {
      this.#roundStartedMs = runtime.now()
      return
    }
    await this.#turn?.leave()
    this.#turn = await takeTurn(this.#log, workMs, this.#work.signal)
    this.#roundStartedMs = runtime.now()
  }

  #countSetback({ metadata: { configuration } }: DeltaState, conflict?: unknown): void {
    const { name, runtime } = this.#log
    const record = { failedAttempts: ++this.#setbacks, startedMs: this.#startedMs, conflict }
    requireRetryAllowed(name, configuration, record, runtime)
  }
}
