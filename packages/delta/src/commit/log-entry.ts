import { asBuffer } from '@firnlake/model/bytes'
import { FirnlakeError, hasCode, messageOf, unlessMissing } from '@firnlake/model/errors'
import type { JsonObject } from '@firnlake/model/json'
import { newUuid } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { FileStatus, ObjectStore } from '@firnlake/model/storage/storage'
import { isFarAfter } from '../log/clock-errors.js'
import { encodeActions, inCommitTimestamp } from '../log/commit-file.js'
import type { DeltaLog, StampedState } from '../log/delta-log.js'
import { rethrowUnlessDraftLost } from '../log/log-cleanup.js'
import type { Actions } from '../protocol/actions.js'
import { draftPath, listLog, objectStoreOf, oldestVersion, versionPath } from '../protocol/log-files.js'
import { deltaSettings, TIMESTAMPS_SINCE } from '../table/settings.js'

/** What became of an attempt to publish. It has landed if there is a status. */
interface Outcome {
  readonly status?: FileStatus
  readonly failure?: unknown
}

/**
 * A commit that has no version yet, and can be tried as one version after another. On disk it is first written and
 * flushed as a draft, under a hidden name. On an object store it waits in memory.
 */
export class LogEntry {
  /** As the operation gave them. */
  readonly planned: Actions
  /** As they are in the file. */
  readonly actions: Actions
  readonly #bytes: Uint8Array
  readonly #log: DeltaLog
  /** The draft's path. */
  readonly #draft: string
  readonly #txnId: string
  /** The only version that the entry can follow, if its in-commit timestamp was derived from that version's. */
  readonly #follows: number | undefined
  #hasLostDraft = false

  /** `head` is the version to follow, if the table has one. The operation's files are flushed with the entry, and `marks` join its `commitInfo`. */
  static async write(
    log: DeltaLog,
    head: StampedState | undefined,
    planned: Actions,
    files: StagedFiles | undefined,
    marks: JsonObject = {},
  ): Promise<LogEntry> {
    const marked = { ...planned, info: { ...planned.info, ...marks } }
    const entry = new LogEntry(log, head, planned, await timedActions(log, head, marked))
    if (objectStoreOf(log)) {
      await StagedFiles.flush(files ? [files] : [])
      return entry
    }
    const own = new StagedFiles(log.storage)
    await own.discardOnFailure(async () => {
      await own.write(entry.#draft, [entry.#bytes])
      // Two calls side by side, so that a lost draft cannot hide a failure to flush the files.
      const [draft, data] = await Promise.allSettled(
        [own, files].map((set) => set && StagedFiles.flush([set])),
      )
      if (data?.status === 'rejected') throw data.reason
      if (draft?.status === 'rejected') await entry.#requireLostDraft(head, draft.reason)
    })
    return entry
  }

  private constructor(log: DeltaLog, head: StampedState | undefined, planned: Actions, timed: Actions) {
    this.planned = planned
    this.#log = log
    this.#draft = draftPath(log)
    this.#txnId = newUuid(log.runtime)
    this.actions = { ...timed, info: { ...timed.info, engineInfo: 'firnlake', txnId: this.#txnId } }
    this.#bytes = encodeActions(this.actions)
    this.#follows = inCommitTimestamp(timed) === undefined ? undefined : head?.state.version
  }

  /** Whether the entry can be the next version after this head, without being written again. */
  canFollow({ state }: StampedState): boolean {
    if (this.#hasLostDraft) return false
    if (this.#follows !== undefined) return this.#follows === state.version
    return !deltaSettings.inCommitTimestamps((this.planned.metadata ?? state.metadata).configuration)
  }

  /**
   * Makes the entry the version after `head`, durably, and returns its file's status, or `undefined` if another commit
   * took that version. After any error but `COMMIT_STATE_UNKNOWN`, the entry has not landed and never will. No entry is
   * ever overwritten: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#creation-of-new-log-entries
   */
  async publish(head: StampedState | undefined, modifiedMs: number): Promise<FileStatus | undefined> {
    const log = this.#log
    const version = (head?.state.version ?? -1) + 1
    const file = versionPath(log, version)
    const store = objectStoreOf(log)
    let outcome: Outcome
    try {
      outcome = await (store ? this.#put(store, file) : this.#rename(head, file, modifiedMs))
      if (outcome.status && (await this.#isOverwritten(version, file))) outcome = {}
      // A store's refusal is certain, while a rename that failed may have worked and been cleaned up since.
      if (outcome.status || (outcome.failure && !store) || this.#hasLostDraft)
        await this.#requireNotCleaned(head)
      if (outcome.status) await log.storage.flush([file])
    } catch (cause) {
      throw new FirnlakeError(
        'COMMIT_STATE_UNKNOWN',
        `The commit to ${log.name} may or may not have landed: ${messageOf(cause)} Its files were kept. Check whether version ${version} of its log has the txnId ${this.#txnId} before trying again.`,
        { table: log.name, version, cause },
      )
    }
    if (outcome.failure && !outcome.status) throw outcome.failure
    return outcome.status
  }

  async discard(): Promise<void> {
    if (!objectStoreOf(this.#log)) await deleteQuietly(this.#log.storage, [this.#draft])
  }

  async #rename(head: StampedState | undefined, file: string, modifiedMs: number): Promise<Outcome> {
    const { storage } = this.#log
    const statusIf = (hasLanded: boolean): FileStatus | undefined =>
      hasLanded ? { size: this.#bytes.length, modifiedMs } : undefined
    return storage.publish(this.#draft, file, { modifiedMs }).then(
      async (isPublished) => ({ status: statusIf(isPublished || this.#isOurs(await storage.read(file))) }),
      async (error) => {
        const failure = await this.#requireLostDraft(head, error).catch((cause: unknown) => cause)
        // Without its draft, a request that is still under way can no longer land.
        await storage.delete(this.#draft)
        return { status: statusIf(this.#isOurs(await storage.read(file).catch(unlessMissing))), failure }
      },
    )
  }

  /** A PUT that got no answer may still land. Its outcome is known only once some commit holds the name. */
  async #put(store: ObjectStore, file: string): Promise<Outcome> {
    let doubt: unknown
    try {
      const status = await store.putIfAbsent(file, this.#bytes)
      if (status) return { status }
    } catch (failure) {
      if (!hasCode(failure, 'COMMIT_STATE_UNKNOWN')) return { failure }
      doubt = failure
    }
    const { bytes, ...status } = await store
      .readTail(file, this.#bytes.length)
      .catch((error) => Promise.reject(doubt ?? error))
    return this.#isOurs(bytes) ? { status } : {}
  }

  /** Whether Spark, which had found the version free too, has replaced the entry. That is a lost race like any other. */
  async #isOverwritten(version: number, file: string): Promise<boolean> {
    const { overwrites, storage } = this.#log
    if (!overwrites.sharesDiskWithSpark) return false
    await overwrites.outlastDrafts(version)
    if (this.#isOurs(await storage.read(file))) return false
    this.#hasLostDraft = true
    return true
  }

  /** Rethrows the failure unless a log clean-up deleted the draft. No clean-up runs before the first commit. */
  async #requireLostDraft(head: StampedState | undefined, failure: unknown): Promise<void> {
    if (!head) throw failure
    await rethrowUnlessDraftLost(this.#log, this.#draft, failure)
    this.#hasLostDraft = true
  }

  /** NFS or a store's client may repeat a request that worked, and then report our own commit as in the way. */
  #isOurs(bytes: Uint8Array | undefined): boolean {
    return bytes !== undefined && asBuffer(bytes).includes(this.#txnId)
  }

  /** After another engine has cleaned the log, or anyone has on an object store, a stalled writer could publish as a version that is long past. */
  async #requireNotCleaned(head: StampedState | undefined): Promise<void> {
    if (!head || (await this.#log.storage.stat(head.file).catch(unlessMissing))) return
    const { version } = head.state
    const oldest = oldestVersion(await listLog(this.#log))
    if (oldest === version + 1) return
    // Left there, the entry would pass for a version with a hole after it.
    if (oldest > version + 1) await deleteQuietly(this.#log.storage, [versionPath(this.#log, version + 1)])
    throw new Error(`The log was cleaned up past version ${version} meanwhile.`)
  }
}

/**
 * Adds the commit's time to its `commitInfo`. An in-commit timestamp must be later than the previous commit's.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#writer-requirements-for-in-commit-timestamps
 */
async function timedActions(
  log: DeltaLog,
  head: StampedState | undefined,
  actions: Actions,
): Promise<Actions> {
  const timestamp = log.runtime.now()
  const { metadata = head!.state.metadata } = actions
  if (!deltaSettings.inCommitTimestamps(metadata.configuration))
    return { ...actions, info: { timestamp, ...actions.info } }

  const previous = head && (await log.commit(head.state.version))
  const previousMs = (previous && inCommitTimestamp(previous)) ?? head?.status.modifiedMs ?? 0
  const recordedMs = Math.max(timestamp, previousMs + 1)
  // In-commit timestamps must ascend even after a clock ran ahead. Then `timestamp` keeps our own clock's time.
  const clockMs = isFarAfter(recordedMs, timestamp) ? timestamp : recordedMs
  const info = { inCommitTimestamp: recordedMs, timestamp: clockMs, ...actions.info }
  if (!head || deltaSettings.inCommitTimestamps(head.state.metadata.configuration))
    return { ...actions, info }
  const configuration = {
    ...metadata.configuration,
    [TIMESTAMPS_SINCE.version]: String(head.state.version + 1),
    [TIMESTAMPS_SINCE.timestamp]: String(recordedMs),
  }
  return { ...actions, info, metadata: { ...metadata, configuration } }
}
