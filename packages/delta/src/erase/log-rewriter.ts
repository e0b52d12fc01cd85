import { asBuffer } from '@firnlake/model/bytes'
import { mapConcurrently, mapInSteps } from '@firnlake/model/concurrency'
import { throwIfAborted, unlessMissing } from '@firnlake/model/errors'
import { type JsonObject, parseJson, stringifyJson } from '@firnlake/model/json'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { conflict } from '../commit/operation.js'
import { readCheckpoint } from '../log/checkpoint-reader.js'
import { encodeCheckpoint } from '../log/checkpoint-writer.js'
import { withChecksum } from '../log/commit-checksum.js'
import { decodeActions } from '../log/commit-file.js'
import { commitFiles } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId } from '../log/erasure-id.js'
import type { ErasurePlan } from '../log/erasure-plan.js'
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
import { revisedState, settled, successorOf, switched } from './revise.js'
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
  async commit(version: number, change: (commit: Actions) => Actions): Promise<void> {
    const file = versionPath(this.#log, version)
    const bytes = await this.#log.storage.read(file).catch(unlessMissing)
    if (!bytes) return
    const commit = decodeActions(this.#log, file, bytes)
    const [before, after] = [revisedLines(commit), revisedLines(change(commit))]
    if (before.toSorted().join() === after.toSorted().join()) return
    const others = asBuffer(bytes)
      .toString()
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line && !REVISED_KINDS.some((kind) => (parseJson(line) as JsonObject)[kind]))
    const lines = after.toSpliced(1, 0, ...others)
    const isOurs = commit.info?.engineInfo === 'firnlake'
    await this.#replace(file, Buffer.from(`${(isOurs ? withChecksum(lines) : lines).join('\n')}\n`))
  }

  /** Puts a classic checkpoint in the place of one of any kind. */
  async checkpoint(checkpoint: Checkpoint): Promise<void> {
    const log = this.#log
    const state = await readCheckpoint(log, checkpoint).catch(unlessMissing)
    if (!state) return
    const file = versionPath(log, state.version, '.checkpoint.parquet')
    // The hint may describe the old checkpoint's parts. The erasure's last checkpoint writes another.
    if ((await notedVersion(log, LAST_CHECKPOINT_FILE, state)) === state.version)
      await deleteWithChecksums(log, [logPath(log, LAST_CHECKPOINT_FILE)])
    await this.#replace(
      file,
      await encodeCheckpoint(log, revisedState(this.#plan, state)),
      checkpoint.files[0]!,
    )
    await deleteWithChecksums(
      log,
      checkpoint.files.filter((each) => each !== file),
    )
  }

  /** Rewrites the versions that thinning has kept. A segment builds on no other file, so one step does it. */
  async keptHistory(): Promise<void> {
    const [log, latest, plan] = [this.#log, this.#latest, this.#plan]
    for (const id of await segmentIds(log, latest)) {
      const steps = await readSteps(log, id)
      const revised = await mapInSteps(steps, ({ commit, bridge }) => ({
        commit: { ...commit, ...settled(plan, switched(plan, commit, plan.infos[commit.version])) },
        bridge: bridge && settled(plan, switched(plan, bridge, undefined)),
      }))
      const [before, after] = [await encodeSegment(steps), await encodeSegment(revised)]
      if (Buffer.compare(before, after) !== 0) await this.#replace(historyPath(log, id, 'segment'), after)
    }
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
      await this.#replace(historyPath(log, id, 'index'), await packText([text]))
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
      const bytes = await log.storage.read(file).catch(unlessMissing)
      if (bytes) await this.#replace(file, bytes)
    })
  }

  /** `original` gives the time. If a clean-up has deleted it, nothing takes its place. */
  async #replace(file: string, bytes: Uint8Array, original = file): Promise<void> {
    const [log, { storage }] = [this.#log, this.#log]
    throwIfAborted(this.#signal)
    if (objectStoreOf(log)) {
      await this.#requireUnfinished()
      if (await storage.stat(original).catch(unlessMissing)) await storage.write(file, [bytes])
      return
    }
    const draft = draftPath(log)
    try {
      await storage.write(draft, [bytes])
      // The next erasure deletes the drafts before it reads the log. So either this check fails, or the rename does.
      await this.#requireUnfinished()
      await this.#publish(draft, file, original).catch(async (error) => {
        await rethrowUnlessDraftLost(log, draft, error)
        await this.#replace(file, bytes, original)
      })
    } finally {
      await deleteQuietly(storage, [draft])
    }
    await storage.flush([file]).catch(unlessMissing)
  }

  async #publish(draft: string, file: string, original: string): Promise<void> {
    const { storage } = this.#log
    await storage.flush([draft])
    const status = await storage.stat(original).catch(unlessMissing)
    if (!status) return
    await storage.delete(checksumFileOf(file))
    await storage.publish(draft, file, { replace: true, modifiedMs: status.modifiedMs })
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
