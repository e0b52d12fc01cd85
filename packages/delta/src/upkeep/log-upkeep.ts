import { hasCode, ignoring, throwIfAborted } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { MS_IN } from '@firnlake/model/units'
import pLimit from 'p-limit'
import { cautiousNow, checkpoint, cleanExpiredLog } from '../commit/checkpoints.js'
import { readCommit } from '../log/commit-file.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId, isErasing } from '../log/erasure-id.js'
import {
  deleteHistoryFiles,
  historyFiles,
  historyId,
  type RecentPass,
  thinnedBefore,
} from '../log/kept-history.js'
import { deleteLogBefore, secureCheckpoint } from '../log/log-cleanup.js'
import { notedVersion } from '../log/lost-commits.js'
import type { DeltaState } from '../log/state.js'
import type { Remove } from '../protocol/actions.js'
import { LAST_CHECKPOINT_FILE, type LogListing, listLog, oldestVersion } from '../protocol/log-files.js'
import { type Configuration, deltaSettings } from '../table/settings.js'
import { requireWritable } from '../table/writability.js'
import { isMostlyThinnable } from './choose-versions.js'
import { releasedByTest } from './recent-passes.js'
import { deleteSpareCheckpoints, lastingCheckpoints, strideOf } from './spare-checkpoints.js'
import { type ThinnedFiles, thinnedFiles, thinnedTombstones } from './thinned-files.js'
import { moveHorizon } from './thinning-pass.js'

/** A pass holds its commits in memory, so a long log takes several. */
const MAX_COMMITS_PER_PASS = 5000
/** A job whose cost grows with the table waits for one commit for each so many files, which keeps its share flat. */
const FILES_PER_COMMIT = 20
/** However large the table, opening it reads no more commits than this. */
const MAX_CHECKPOINT_INTERVAL = 1000

/** What is known of the last horizon, once the log before it has been deleted. */
interface Horizon {
  readonly id: string
  /** An erasure changes the state at the horizon. */
  readonly erasure: number
  /** Absent if the log no longer starts there. */
  readonly state: DeltaState | undefined
  readonly passes: readonly RecentPass[]
  /** The tombstones of the files that have yet to wait out the grace period. */
  waiting: readonly Remove[]
}

/**
 * Checkpoints and thins a log under a writer. What it remembers only saves work: each job can be cut off at any point,
 * and can run beside those of another process.
 */
export class LogUpkeep {
  readonly #log: DeltaLog
  /** Thinning deletes drafts, which would include that of a checkpoint. */
  readonly #inOrder = pLimit(1)
  #horizon: Horizon | undefined
  /** The first version at which each job can have something to do. They hold for one definition of the table. */
  #next = { definition: '', checkpoint: 0, cleanUp: 0, thinning: 0 }
  #cleanedMs = -Infinity
  /** The tombstones of deleted files. Reading the log afresh brings them back, until a checkpoint has left them out. */
  #spent: readonly Remove[] = []

  constructor(log: DeltaLog) {
    this.#log = log
  }

  /** Writes a checkpoint if one is due. Now and then it also deletes the expired log, and spare checkpoints. */
  checkpoint(): Promise<{ checkpoints: number; deletedCheckpoints: number }> {
    return this.#inOrder(async () => {
      const log = this.#log
      if (!(await this.#isCheckpointDue())) return { checkpoints: 0, deletedCheckpoints: 0 }
      const state = await this.#durableState()
      const { configuration } = requireWritable(log, state)
      const nowMs = await cautiousNow(log, state)
      this.#spent = state.forgetTombstones(this.#spent)
      await checkpoint(log, state, nowMs)
      const { live, tombstones } = state.files()
      if (configuration['delta.checkpointInterval'] === undefined) {
        const interval = Math.min((live.size + tombstones.size) / FILES_PER_COMMIT, MAX_CHECKPOINT_INTERVAL)
        this.#next.checkpoint = state.version + interval
      }

      if (state.version < this.#next.cleanUp && Math.abs(nowMs - this.#cleanedMs) < MS_IN.day)
        return { checkpoints: 1, deletedCheckpoints: 0 }
      await cleanExpiredLog(log, state, nowMs)
      const listing = await listLog(log)
      const deletedCheckpoints = mayDelete(configuration)
        ? await deleteSpareCheckpoints(log, await log.latest(), listing, nowMs)
        : 0
      this.#next.cleanUp = state.version + pauseAfter(listing, configuration)
      this.#cleanedMs = nowMs
      return { checkpoints: 1, deletedCheckpoints }
    })
  }

  /** Cleans the oldest part of a log that has grown past its limit. Resolves to how many versions are no longer kept. */
  thin(signal: AbortSignal | undefined): Promise<number> {
    return this.#inOrder(async () => {
      const latest = await this.#latest()
      // A pass would save commits that an erasure has yet to rewrite.
      if (!mayDelete(latest.metadata.configuration) || isErasing(latest)) return 0
      try {
        return await this.#thin(latest, signal)
      } catch (error) {
        // Another process may have thinned the same commits first.
        const isGone = hasCode(error, 'SNAPSHOT_EXPIRED', 'LOG_GAP', 'FILE_NOT_FOUND')
        if (isGone && historyId(await this.#log.latest()) !== historyId(latest)) return 0
        throw error
      }
    })
  }

  /**
   * Has `remove` delete the files that only thinned versions listed, and that have waited out the grace period. It
   * resolves to the tombstones that it has made needless, which later checkpoints then leave out.
   */
  async deleteThinnedFiles(
    remove: (files: ThinnedFiles, latest: DeltaState) => Promise<readonly Remove[]>,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const log = this.#log
    const seen = await log.latest()
    const { configuration } = seen.metadata
    if (!mayDelete(configuration) || historyId(seen) === undefined || isErasing(seen)) return
    const horizon = await this.#inOrder(() => this.#finishPass(signal))
    const cutoffMs = log.runtime.now() - settings.thinningGraceMs(configuration)
    const isDue = releasedByTest(horizon?.passes ?? [], cutoffMs)
    if (!horizon?.waiting.some(isDue)) return
    const latest = await log.latest()
    const history = horizon === this.#knownAt(latest) && (await log.kept.historyAt(latest))
    if (!history) return
    const files = await thinnedFiles(log, latest, history, horizon.waiting.filter(isDue))
    const spent = files.paths.length > 0 ? await remove(files, latest) : []
    this.#spent = [...this.#spent.filter((each) => latest.hasTombstone(each)), ...spent]
    horizon.waiting = horizon.waiting.filter((each) => !isDue(each))
  }

  async #isCheckpointDue(): Promise<boolean> {
    const [log, latest] = [this.#log, await this.#latest()]
    const interval = deltaSettings.checkpointInterval(latest.metadata.configuration)
    const isDue = (): boolean =>
      latest.version >= Math.max(log.lastCheckpoint + interval, this.#next.checkpoint)
    if (isDue()) log.sawCheckpoint(await notedVersion(log, LAST_CHECKPOINT_FILE, latest))
    return isDue()
  }

  async #thin(latest: DeltaState, signal: AbortSignal | undefined): Promise<number> {
    const log = this.#log
    const { configuration } = latest.metadata
    const horizon = thinnedBefore(latest)
    const isUnfinished =
      horizon > 0 &&
      this.#horizon?.id !== historyId(latest) &&
      (await readCommit(log, horizon - 1)) !== undefined
    if (isUnfinished) await this.#finishPass(signal)
    const limit = deltaSettings.maxLogVersions(configuration)
    const last = latest.version - limit
    if (last <= horizon || latest.version < this.#next.thinning) return 0

    requireWritable(log, latest)
    const listing = await listLog(log)
    const first = Math.max(horizon, oldestVersion(listing))
    const later = lastingCheckpoints(listing, configuration).filter(({ version }) => version > first)
    const [earliest] = later
    if (!earliest || earliest.version > last) {
      this.#next.thinning = (earliest?.version ?? latest.version) + limit
      return 0
    }
    if (!(await isMostlyThinnable(log, first, last))) {
      this.#next.thinning = latest.version + pauseAfter(listing, configuration)
      return 0
    }
    const target =
      later.findLast(({ version }) => version <= Math.min(last, first + MAX_COMMITS_PER_PASS)) ?? earliest
    const known = this.#knownAt(latest)?.state
    const start = known?.version === first ? known : await log.at(first)
    const atTarget = await secureCheckpoint(log, target)
    const dropped = await moveHorizon(log, latest, start, target.version, signal)
    if (dropped !== undefined)
      await this.#finishPass(signal, { listing, state: atTarget, erasure: erasureId(latest) })
    return dropped ?? 0
  }

  /** Deletes the log and the history that the last pass has made needless, whichever process committed that. */
  async #finishPass(
    signal: AbortSignal | undefined,
    own?: { readonly listing: LogListing; readonly state: DeltaState; readonly erasure: number },
  ): Promise<Horizon | undefined> {
    const log = this.#log
    const known = this.#knownAt(await log.latest())
    if (known) return known
    const latest = await this.#durableState()
    const [id, version] = [historyId(latest), thinnedBefore(latest)]
    if (id === undefined) return undefined
    throwIfAborted(signal)
    const isOwn = own?.state.version === version && own.erasure === erasureId(latest)
    const listing = isOwn ? own.listing : await listLog(log)
    const base = listing.checkpoints.find((each) => each.version === version)
    const state = isOwn
      ? own.state
      : base && (await secureCheckpoint(log, base).catch(ignoring('FILE_NOT_FOUND')))
    const history = await log.kept.historyAt(latest)
    if (state) {
      await log.overwrites.rememberSpark(listing)
      await deleteLogBefore(log, listing, version, { deletesDrafts: true, signal })
    }
    if (history) await deleteHistoryFiles(log, version, historyFiles(log, id, history))
    const waiting = state && history ? await thinnedTombstones(state, history) : []
    this.#horizon = { id, erasure: erasureId(latest), state, passes: history?.passes ?? [], waiting }
    return this.#horizon
  }

  #knownAt(latest: DeltaState): Horizon | undefined {
    const known = this.#horizon
    return known?.id === historyId(latest) && known?.erasure === erasureId(latest) ? known : undefined
  }

  async #latest(): Promise<DeltaState> {
    const latest = await this.#log.latest()
    const definition = JSON.stringify([latest.metadata.id, latest.metadata.configuration])
    if (definition !== this.#next.definition)
      this.#next = { definition, checkpoint: 0, cleanUp: 0, thinning: 0 }
    return latest
  }

  async #durableState(): Promise<DeltaState> {
    const head = await this.#log.wholeHead()
    await this.#log.flush(head)
    return head.state
  }
}

function mayDelete(configuration: Configuration): boolean {
  return deltaSettings.cleansLog(configuration) && settings.gcEnabled(configuration)
}

/** How many commits a job that lists the log waits for. */
function pauseAfter({ names }: LogListing, configuration: Configuration): number {
  return Math.max(strideOf(configuration), names.length / FILES_PER_COMMIT)
}
