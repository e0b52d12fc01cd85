import { FirnlakeError, ignoring, thinnedAway, unlessMissing } from '@firnlake/model/errors'
import type { LogPlace } from '../protocol/log-files.js'
import type { Commit } from './commit-file.js'
import {
  historyId,
  historyPath,
  type KeptHistory,
  type KeptVersion,
  keptFrom,
  readPacked,
  thinnedBefore,
} from './kept-history.js'
import { readSegment, type Segment } from './kept-segment.js'
import type { DeltaState } from './state.js'

type Log = LogPlace & { readonly lastSeen: DeltaState | undefined; latest(): Promise<DeltaState> }

/** Reads the versions that thinning has kept from before a table's log. */
export class KeptVersions {
  readonly #log: Log
  #index: { readonly id: string; readonly history: KeptHistory } | undefined
  #segment: { readonly id: string; readonly versions: Promise<Segment> } | undefined

  constructor(log: Log) {
    this.#log = log
  }

  /** The latest horizon, or 0. The versions in a log can be read even if its end is damaged, so then it is 0 too. */
  async horizon(): Promise<number> {
    const latest = await this.#latest()
    return latest ? thinnedBefore(latest) : 0
  }

  /** The latest index, if the table has one. */
  async history(): Promise<KeptHistory | undefined> {
    for (let state = await this.#latest(); state; ) {
      const [id, history] = [historyId(state), await this.historyAt(state)]
      if (history || id === undefined) return history
      // A later pass may have deleted it.
      state = await this.#latest()
      if (state && historyId(state) === id) break
    }
    return undefined
  }

  /** The index that a version names, unless it has been superseded, has expired or was lost. */
  async historyAt(state: DeltaState): Promise<KeptHistory | undefined> {
    const id = historyId(state)
    if (id === undefined) return undefined
    if (this.#index?.id === id) return this.#index.history
    const text = await readPacked(this.#log, historyPath(this.#log, id, 'index')).catch(unlessMissing)
    if (text === undefined) return undefined
    this.#index = { id, history: JSON.parse(text) }
    return this.#index.history
  }

  /** Forgets what was read, for a caller that must know what the folder holds now. */
  clear(): void {
    this.#index = undefined
    this.#segment = undefined
  }

  /** What the index says of a version, if that was kept when the log was last read. */
  async find(version: number): Promise<KeptVersion | undefined> {
    const { lastSeen } = this.#log
    const known = lastSeen && version < thinnedBefore(lastSeen) ? await this.historyAt(lastSeen) : undefined
    const next = keptFrom((known ?? (await this.history()))?.versions ?? [], version)
    return next?.version === version ? next : undefined
  }

  /** A version's own commit and its state, if it is kept. */
  async read(version: number): Promise<{ commit: Commit; state: DeltaState } | undefined> {
    const kept = await this.find(version)
    if (!kept) return undefined
    if (this.#segment?.id !== kept.segment)
      this.#segment = { id: kept.segment, versions: readSegment(this.#log, kept.segment) }
    try {
      return (await this.#segment.versions).get(version)
    } catch (error) {
      this.clear()
      // The version may have been thinned or have expired since it was found.
      if (await this.find(version)) throw error
      return undefined
    }
  }

  /** The state of a version before the horizon. Raises `SNAPSHOT_EXPIRED` unless it is kept. */
  async at(version: number): Promise<DeltaState> {
    const kept = await this.read(version)
    if (kept) return kept.state
    throw await this.notKept(version)
  }

  /** The error for a version before the horizon that is not kept. */
  async notKept(version: number): Promise<FirnlakeError> {
    const { name: table } = this.#log
    const history = await this.history()
    const before = history?.versions.findLast((each) => each.version < version)?.version
    const after = keptFrom(history?.versions ?? [], version)?.version ?? (await this.horizon())
    const message =
      before === undefined
        ? `has expired: that part of its log was cleaned up. Choose version ${after} or a later one`
        : `is no longer kept: a writer has thinned that part of its history. Choose version ${before} or ${after}`
    return new FirnlakeError('SNAPSHOT_EXPIRED', `Version ${version} of ${table} ${message}.`, {
      table,
      version,
    })
  }

  #latest(): Promise<DeltaState | undefined> {
    return this.#log.latest().catch(ignoring('CORRUPT_LOG', 'LOG_GAP'))
  }
}

/**
 * The kept version that was the latest at a time, or `undefined` if the time is before the first or in the log. A time
 * between two of them raises `SNAPSHOT_EXPIRED`, or with `nearest` gives the earlier.
 */
export function keptAsOf(
  table: string,
  { versions, horizonMs }: KeptHistory,
  timestampMs: number,
  nearest: boolean,
): number | undefined {
  const at = versions.findLastIndex(({ fromMs }) => fromMs <= timestampMs)
  const kept = versions[at]
  if (!kept || timestampMs >= horizonMs) return undefined
  if (timestampMs < kept.untilMs || nearest) return kept.version
  throw thinnedAway(table, timestampMs, kept.fromMs, versions[at + 1]?.fromMs ?? horizonMs)
}
