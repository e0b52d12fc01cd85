import { asBuffer } from '@firnlake/model/bytes'
import { mapConcurrently, mapInSteps } from '@firnlake/model/concurrency'
import { throwIfAborted, unlessMissing } from '@firnlake/model/errors'
import { type JsonObject, parseJson, stringifyJson } from '@firnlake/model/json'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import type { FileStatus } from '@firnlake/model/storage/storage'
import { conflict } from '../commit/operation.js'
import { readCheckpoint } from '../log/checkpoint-reader.js'
import { encodeCheckpoint } from '../log/checkpoint-writer.js'
import { withChecksum } from '../log/commit-checksum.js'
import { decodeActions } from '../log/commit-file.js'
import { commitFiles } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId } from '../log/erasure-id.js'
import type { ErasurePlan } from '../log/erasure-plan.js'
import { revisedState, settled, successorOf, switched } from '../log/erasure-revision.js'
import { deleteHistoryFiles, historyFiles, historyId, historyPath, packText } from '../log/kept-history.js'
import { encodeSegment, readSteps } from '../log/kept-segment.js'
import { rethrowUnlessDraftLost } from '../log/log-cleanup.js'
import { notedVersion } from '../log/lost-commits.js'
import { SAVED_TIMES_FILE } from '../log/saved-times.js'
import { type DeltaState, logicalFileKey } from '../log/state.js'
import { type Actions, actionLines, actionsOf } from '../protocol/actions.js'
import {
  type Checkpoint,
  draftPath,
  LAST_CHECKPOINT_FILE,
  logPath,
  objectStoreOf,
  versionPath,
} from '../protocol/log-files.js'
import { checksumFileOf, deleteWithChecksums } from './leftovers.js'
import { segmentIds } from './survey.js'

const REVISED_KINDS = ['commitInfo', 'add', 'remove', 'cdc']

/** Rewrites single files of a log by a plan. Each is replaced in one step, and keeps its time. */
export class LogRewriter {
  readonly #log: DeltaLog
  readonly #latest: DeltaState
  readonly #plan: ErasurePlan
  readonly #signal: AbortSignal | undefined

  constructor(log: DeltaLog, latest: DeltaState, plan: ErasurePlan, signal: AbortSignal | undefined) {
    this.#log = log
    this.#latest = latest
    this.#plan = plan
    this.#signal = signal
  }

  /** Changes a commit, unless it has been cleaned up or the change leaves it as it is. */
  commit(version: number, change: (commit: Actions) => Actions): Promise<void> {
    const file = versionPath(this.#log, version)
    return this.#rewrite(file, async () => {
      const bytes = await this.#log.storage.read(file).catch(unlessMissing)
      if (!bytes) return undefined
      const commit = decodeActions(this.#log, file, bytes)
      const [before, after] = [revisedLines(commit), revisedLines(change(commit))]
      if (before.toSorted().join() === after.toSorted().join()) return undefined
      const others = asBuffer(bytes)
        .toString()
        .split('\n')
        .map((line) => line.trim())
        .filter((line) => line && !REVISED_KINDS.some((kind) => (parseJson(line) as JsonObject)[kind]))
      const lines = after.toSpliced(1, 0, ...others)
      const isOurs = commit.info?.engineInfo === 'firnlake'
      return Buffer.from(`${(isOurs ? withChecksum(lines) : lines).join('\n')}\n`)
    })
  }

  /** Puts a classic checkpoint in the place of one of any kind. */
  async checkpoint(checkpoint: Checkpoint): Promise<void> {
    const log = this.#log
    const file = versionPath(log, checkpoint.version, '.checkpoint.parquet')
    const revise = async (): Promise<Uint8Array | undefined> => {
      const state = await readCheckpoint(log, checkpoint).catch(unlessMissing)
      if (!state) return undefined
      // The hint may describe the old checkpoint's parts. The erasure's last checkpoint writes another.
      if ((await notedVersion(log, LAST_CHECKPOINT_FILE, state)) === state.version)
        await deleteWithChecksums(log, [logPath(log, LAST_CHECKPOINT_FILE)])
      return encodeCheckpoint(log, revisedState(this.#plan, state))
    }
    await this.#rewrite(file, revise, checkpoint.files[0])
    await deleteWithChecksums(
      log,
      checkpoint.files.filter((each) => each !== file),
    )
  }

  /** Rewrites the versions that thinning has kept. A segment builds on no other file, so one step does it. */
  async keptHistory(): Promise<void> {
    const [log, latest, plan] = [this.#log, this.#latest, this.#plan]
    for (const id of await segmentIds(log, latest))
      await this.#rewrite(historyPath(log, id, 'segment'), async () => {
        const steps = await readSteps(log, id)
        const revised = await mapInSteps(steps, ({ commit, bridge }) => ({
          commit: { ...commit, ...settled(plan, switched(plan, commit, plan.infos[commit.version])) },
          bridge: bridge && settled(plan, switched(plan, bridge, undefined)),
        }))
        const [before, after] = [await encodeSegment(steps), await encodeSegment(revised)]
        return Buffer.compare(before, after) === 0 ? undefined : after
      })
    const [id, history] = [historyId(latest), await log.kept.historyAt(latest)]
    if (id === undefined || !history) return deleteHistoryFiles(log, Infinity)
    const files = history.files.flatMap((span) =>
      successorOf(plan, span.file).map(({ path, deletionVector }) => ({
        ...span,
        file: { path, deletionVector },
      })),
    )
    const keysAfter = (key: string): string[] => {
      const successor = plan.fates[key]?.successor
      return successor === null ? [] : [successor ? logicalFileKey(successor) : key]
    }
    const passes = history.passes?.map((pass) => ({
      ...pass,
      formerlyKept: pass.formerlyKept.flatMap(keysAfter),
    }))
    const text = JSON.stringify({ ...history, files, passes })
    if (text !== JSON.stringify(history))
      await this.#rewrite(historyPath(log, id, 'index'), () => packText([text]))
    await this.#requireUnfinished()
    await deleteHistoryFiles(log, Infinity, historyFiles(log, id, history))
  }

  /**
   * Prepares a log in an object store, which dates each file that is rewritten. We save the times. For Spark, a commit
   * of today would hide the older ones after it, and `TIMESTAMP AS OF` would give the version before in silence. So if
   * it goes by files' times, the `unchanged` commits are written again too, and it refuses any time before the erasure.
   */
  async saveTimes(unchanged: readonly number[]): Promise<void> {
    const log = this.#log
    const times = (await commitFiles(log)).map(({ version, modifiedMs }) => [version, modifiedMs])
    await this.#requireUnfinished()
    await log.storage.write(logPath(log, SAVED_TIMES_FILE), [
      Buffer.from(JSON.stringify(Object.fromEntries(times))),
    ])
    await mapConcurrently(unchanged, 8, async (version) => {
      const file = versionPath(log, version)
      await this.#rewrite(file, () => log.storage.read(file).catch(unlessMissing))
    })
  }

  /**
   * Replaces a file with what `revise` makes of it, if anything. It starts again if another process rewrites the file
   * meanwhile. `original` gives the time. If a clean-up has deleted it, nothing takes its place.
   */
  async #rewrite(
    file: string,
    revise: () => Promise<Uint8Array | undefined>,
    original = file,
  ): Promise<void> {
    const store = objectStoreOf(this.#log)
    for (let isDone = false; !isDone; ) {
      throwIfAborted(this.#signal)
      const seen = await this.#status(original)
      const bytes = seen && (await revise())
      if (!bytes) return
      if (store) {
        await this.#requireUnfinished()
        // A classic checkpoint that is there already is rewritten in its own turn.
        if (file !== original) return void (await store.putIfAbsent(file, bytes))
        isDone = await store.putIfMatch(file, bytes, seen.tag)
      } else isDone = await this.#replaceOnDisk(file, bytes, original, seen)
    }
  }

  async #replaceOnDisk(
    file: string,
    bytes: Uint8Array,
    original: string,
    seen: FileStatus,
  ): Promise<boolean> {
    const [log, { storage }] = [this.#log, this.#log]
    const draft = draftPath(log)
    try {
      await storage.write(draft, [bytes])
      // An erasure deletes the drafts before it reads the log. So either one of these checks fails, or the rename does.
      await this.#requireUnfinished()
      try {
        await storage.flush([draft])
        if ((await this.#status(original))?.size !== seen.size) return false
        await storage.delete(checksumFileOf(file))
        await storage.publish(draft, file, { replace: true, modifiedMs: seen.modifiedMs })
      } catch (error) {
        await rethrowUnlessDraftLost(log, draft, error)
        return false
      }
    } finally {
      await deleteQuietly(storage, [draft])
    }
    await storage.flush([file]).catch(unlessMissing)
    return true
  }

  #status(file: string): Promise<FileStatus | undefined> {
    return this.#log.storage.stat(file).catch(unlessMissing)
  }

  /** Raises `COMMIT_CONFLICT` if another process has finished the erasure, and so may have begun the next. */
  async #requireUnfinished(): Promise<void> {
    const latest = await this.#log.latest()
    if (erasureId(latest) !== erasureId(this.#latest))
      throw conflict(this.#log, latest.version, 'it finished the erasure')
  }
}

/** The lines of the kinds that an erasure changes. The `commitInfo` comes first, and keeps a commit from being empty. */
function revisedLines({
  info: { firnlakeCrc32: _, ...info } = {},
  adds,
  removes,
  changeFiles = [],
}: Actions): string[] {
  const changes = changeFiles.map(({ path, partitionValues, size, tags }) => ({
    cdc: { path, partitionValues, size, dataChange: false, tags },
  }))
  return [...actionLines(actionsOf({ info, adds, removes })), ...changes].map(stringifyJson)
}
