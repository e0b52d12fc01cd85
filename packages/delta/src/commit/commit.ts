import { publish } from '@firnlake/model/diagnostics'
import { hasCode, throwIfAborted } from '@firnlake/model/errors'
import { requireRetryAllowed } from '@firnlake/model/properties/retry-limits'
import { waitUntilAfter } from '@firnlake/model/runtime'
import type { FileStatus } from '@firnlake/model/storage/storage'
import { isFarAfter } from '../log/clock-errors.js'
import { type Commit, inCommitTimestamp } from '../log/commit-file.js'
import type { DeltaLog, StampedState } from '../log/delta-log.js'
import { erasureId } from '../log/erasure-id.js'
import { noteLastCommit } from '../log/lost-commits.js'
import type { DeltaState } from '../log/state.js'
import type { Actions } from '../protocol/actions.js'
import { objectStoreOf, versionPath } from '../protocol/log-files.js'
import { withRepairs } from '../table/repair.js'
import { deltaSettings } from '../table/settings.js'
import { requireAllowed } from '../table/writability.js'
import { cautiousNow, checkpoint, cleanExpiredLog } from './checkpoints.js'
import { acquireLease, type CommitLease, waitForLease } from './commit-lease.js'
import { LogEntry } from './log-entry.js'
import { type DeltaOperation, operationOf, THINNABLE } from './operation.js'

/** Each write checks this many of the latest commits for damage. By default a checkpoint covers any older ones. */
const RECHECKED_COMMITS = 100
/** A writer's next checkpoint is moments away, and makes up for any damage that this misses. */
const RECHECKED_BY_WRITER = 1

/** A write to a table. */
export interface DeltaWork {
  /** Does the work on a version, or finds nothing to do. Its files are kept until the next call has returned. */
  prepare(latest: DeltaState): Promise<DeltaOperation | undefined>
  /** Whether `prepare` may be called again after a true conflict. */
  canRunAgain(): boolean
  readonly signal?: AbortSignal
  /** Set for work so slow that a steady writer would outdate it for ever. It takes the lease on an object store too. */
  readonly isSlow?: boolean
  /** Set for a writer's commit, which leaves checkpoints to upkeep. */
  readonly writer?: { readonly isThinnable: boolean }
}

/** What a write came to. */
export interface DeltaResult {
  /** `undefined` if there was nothing to change. */
  readonly commit: Commit | undefined
  readonly before: DeltaState
  readonly after: DeltaState
}

/** Commits a write at most once. A lost race retries only the log entry, and a true conflict reruns the work. */
export async function commitWork(log: DeltaLog, work: DeltaWork): Promise<DeltaResult> {
  const result = await new CommitRun(log, work).run()
  const { commit, after } = result
  if (!commit || work.writer) return result
  if (after.version % deltaSettings.checkpointInterval(after.metadata.configuration) === 0) {
    // The commit has landed even if this fails, and the next checkpoint makes up for a missed one.
    await checkpointAndClean(log, after).catch(() => undefined)
  }
  return result
}

async function checkpointAndClean(log: DeltaLog, state: DeltaState): Promise<void> {
  const nowMs = await cautiousNow(log, state)
  await checkpoint(log, state, nowMs)
  await cleanExpiredLog(log, state, nowMs)
}

/** Commits a table's first version. False if the folder has one already. */
export async function commitFirst(
  log: DeltaLog,
  actions: Actions,
  files?: DeltaOperation['files'],
): Promise<boolean> {
  const startedMs = log.runtime.now()
  const entry = await LogEntry.write(log, undefined, actions, files)
  try {
    const timestampMs = inCommitTimestamp(entry.actions) ?? log.runtime.now()
    const hasLanded = (await entry.publish(undefined, timestampMs)) !== undefined
    await waitUntilAfter(log.runtime, timestampMs)
    if (hasLanded) publishCommit(log, { ...entry.actions, version: 0 }, 1, startedMs)
    return hasLanded
  } finally {
    await entry.discard()
  }
}

/** One write, from its first run to its outcome, with the files, log entry and lease that it holds meanwhile. */
class CommitRun {
  readonly #log: DeltaLog
  readonly #work: DeltaWork
  readonly #startedMs: number
  #operation: DeltaOperation | undefined
  #entry: LogEntry | undefined
  /** Lost races and true conflicts alike. */
  #failedAttempts = 0
  /** When the latest attempt began. The time that an attempt takes decides the length of a lease. */
  #attemptStartedMs: number
  #lease: CommitLease | undefined

  constructor(log: DeltaLog, work: DeltaWork) {
    this.#log = log
    this.#work = work
    this.#startedMs = log.runtime.now()
    this.#attemptStartedMs = this.#startedMs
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
      await this.#lease?.release()
      await this.#entry?.discard()
      if (!keepsFiles) await this.#operation?.files?.discard()
    }
  }

  async #runWork(): Promise<DeltaResult> {
    for (;;) {
      throwIfAborted(this.#work.signal)
      const head = await this.#log.wholeHead(this.#work.writer ? RECHECKED_BY_WRITER : RECHECKED_COMMITS)
      if (this.#log.showsLease && !this.#lease && (await waitForLease(this.#log, this.#work.signal))) continue
      const outdated = this.#operation?.files
      try {
        this.#operation = await this.#work.prepare(head.state)
      } catch (error) {
        if (!(await this.#lostFileToErasure(error, head.state))) throw error
        this.#countFailedAttempt(head.state, error)
        continue
      }
      await outdated?.discard()
      if (!this.#operation) return this.#unchanged(head)
      try {
        const operation = this.#operation
        if (!objectStoreOf(this.#log)) return await this.#land(operation, head)
        return await this.#log.commitQueue(async () => this.#land(operation, await this.#log.recentHead()))
      } catch (error) {
        if (!hasCode(error, 'COMMIT_CONFLICT') || !this.#work.canRunAgain()) throw error
        this.#countFailedAttempt(head.state, error)
        await this.#ensureLease()
      }
    }
  }

  /** An erasure deletes the files that it replaces at once, even those that the work is reading. */
  async #lostFileToErasure(error: unknown, read: DeltaState): Promise<boolean> {
    if (!hasCode(error, 'FILE_NOT_FOUND', 'VERSION_VACUUMED') || !this.#work.canRunAgain()) return false
    return erasureId(await this.#log.latest()) !== erasureId(read)
  }

  /** Flushes the entry first and reads the head last, so that a rival has little time to take the next version. */
  async #land(operation: DeltaOperation, start: StampedState): Promise<DeltaResult> {
    const [log, { signal }] = [this.#log, this.#work]
    let actions: Actions | undefined
    for (let head = start, plannedOn = -1; ; head = await log.wholeHead()) {
      const before = head.state
      if (before.version !== plannedOn) {
        const planned = await operation.plan(before)
        actions = planned && withRepairs(log, before, planned)
      }
      plannedOn = before.version
      if (!actions) return this.#unchanged(head)
      requireAllowed(log, before, actions)
      throwIfAborted(signal)
      if (this.#entry?.planned !== actions || !this.#entry.canFollow(head)) {
        // An in-commit timestamp is the clock's time, and must be after any that the caller read before the write.
        if (deltaSettings.inCommitTimestamps((actions.metadata ?? before.metadata).configuration))
          await waitUntilAfter(log.runtime, this.#startedMs)
        if (!objectStoreOf(log)) {
          await this.#writeDraft(operation, head, actions, head !== start)
          continue
        }
        this.#entry = await this.#writeEntry(operation, head, actions)
      }

      const timestampMs = this.#timeAfter(head, this.#entry.actions)
      const status = await this.#entry.publish(head, timestampMs)
      if (status) return this.#landed(before, this.#entry.actions, status, timestampMs)
      this.#countFailedAttempt(before)
    }
  }

  /**
   * The new commit's time: after the last commit's, and after any time that the caller read before the write began. A
   * time far in the future is not passed on, or every later commit would bear it too.
   */
  #timeAfter(head: StampedState, actions: Actions): number {
    const nowMs = this.#log.runtime.now()
    const timeMs =
      inCommitTimestamp(actions) ?? Math.max(nowMs, this.#startedMs + 1, head.status.modifiedMs + 1)
    return isFarAfter(timeMs, nowMs) ? nowMs + 1 : timeMs
  }

  /** The caller takes its write as done, so the version that left it nothing to change must be durable too. */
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
    log.landed(
      commit,
      { state: after, file: versionPath(log, after.version), status },
      this.#work.writer !== undefined,
    )
    await noteLastCommit(log, commit, after)
    await waitUntilAfter(log.runtime, timestampMs)
    publishCommit(log, commit, this.#failedAttempts + 1, this.#startedMs)
    return { commit, before, after }
  }

  /**
   * Writes the entry as a draft. An entry that depends on the previous version (say, for its in-commit timestamp) must
   * be rewritten after each lost race, which could go on for ever, so then the lease is taken first.
   */
  async #writeDraft(
    operation: DeltaOperation,
    head: StampedState,
    actions: Actions,
    hasLostRace: boolean,
  ): Promise<void> {
    const outdated = this.#entry
    this.#entry = undefined
    await outdated?.discard()
    if (outdated && hasLostRace) {
      this.#countFailedAttempt(head.state)
      // The log will have moved on when the lease is ours, so the next pass of the loop writes the draft.
      return this.#ensureLease()
    }
    this.#entry = await this.#writeEntry(operation, head, actions).catch(async (error) => {
      // An erasure may have deleted a file that was to be flushed. Then a change has a conflict, and runs again.
      if (!actions.info?.isBlindAppend && (await this.#lostFileToErasure(error, head.state)))
        await operation.plan(await this.#log.latest())
      throw error
    })
    if (!this.#lease) await waitForLease(this.#log, this.#work.signal)
  }

  #writeEntry({ files }: DeltaOperation, head: StampedState, actions: Actions): Promise<LogEntry> {
    return LogEntry.write(this.#log, head, actions, files, this.#work.writer?.isThinnable ? THINNABLE : {})
  }

  async #ensureLease(): Promise<void> {
    // On an object store a lease costs as many requests as a small write does.
    if (objectStoreOf(this.#log) && !this.#work.isSlow) return
    const { runtime } = this.#log
    const workMs = runtime.now() - this.#attemptStartedMs
    // A writer that had already checked for a lease can still commit first. That is no reason to give the lease up.
    if (!this.#lease?.lastsFor(workMs)) {
      await this.#lease?.release()
      this.#lease = await acquireLease(this.#log, workMs, this.#work.signal)
    }
    this.#attemptStartedMs = runtime.now()
  }

  #countFailedAttempt({ metadata: { configuration } }: DeltaState, conflict?: unknown): void {
    const { name, runtime } = this.#log
    const record = { failedAttempts: ++this.#failedAttempts, startedMs: this.#startedMs, conflict }
    requireRetryAllowed(name, configuration, record, runtime)
    const reason = conflict ? 'conflict' : 'lost-race'
    publish('firnlake:retry', { table: name, reason, failedAttempts: this.#failedAttempts })
  }
}

function publishCommit(log: DeltaLog, commit: Commit, attempts: number, startedMs: number): void {
  publish('firnlake:commit', {
    table: log.name,
    version: commit.version,
    operation: operationOf(commit),
    attempts,
    durationMs: log.runtime.now() - startedMs,
  })
}
