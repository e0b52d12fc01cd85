import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import { objectStoreOf } from '@firnlake/delta/protocol/log-files'
import type { Eraser } from '../adapter/eraser.js'
import type { KeptFile } from '../clean-up/delete-unneeded-files.js'
import { countLiveRows } from '../erase/row-eraser.js'
import type { Targets } from './erase-targets.js'
import { versionOf } from './versions.js'

const REDATED =
  'The object store dates the rewritten log anew, so other engines can reach earlier versions only by number. firnlake keeps their times.'
const STILL_WRITTEN =
  'Matching rows were still being written when the erasure ended. Stop their writer, and erase again.'

/** Adds up the rounds of an erasure for its report. */
export class ErasureTally {
  readonly #log: DeltaLog
  readonly #signal: AbortSignal | undefined
  readonly #counts = {
    currentRows: 0,
    pastRows: 0,
    rewrittenFiles: 0,
    deletedFiles: 0,
    deletedBytes: 0,
    rewrittenSnapshots: 0,
  }
  readonly #kept = new Map<string, KeptFile>()
  readonly #unreached = new Set<string>()

  constructor(log: DeltaLog, signal: AbortSignal | undefined) {
    this.#log = log
    this.#signal = signal
  }

  /** Counts a round's rows while its files are still there. The result adds them, once the round has been committed. */
  async count({ survey, search, fates, infos, kept }: Targets): Promise<() => void> {
    const matches = [...search.matches.values()].filter(({ listed }) => fates.findings.has(listed))
    const found = new Map(matches.map(({ file, positions }) => [file.path, positions]))
    const currentRows = await countLiveRows(versionOf(this.#log, survey.latest), found, this.#signal)
    const isRedated = survey.steps.some(
      ({ version, info, added, removed }) =>
        info?.inCommitTimestamp === undefined &&
        info !== undefined &&
        (version in infos || [...added, ...removed].some((file) => fates.findings.has(file))),
    )
    return () => {
      const counts = this.#counts
      counts.currentRows += currentRows
      counts.pastRows += matches.reduce((sum, { positions }) => sum + positions.length, 0) - currentRows
      counts.rewrittenFiles += matches.length
      counts.rewrittenSnapshots += survey.countVersionsWith(new Set(matches.map(({ listed }) => listed)))
      for (const each of kept) this.#kept.set(each.file, each)
      for (const sentence of search.condition.unreached) this.#unreached.add(sentence)
      if (isRedated && objectStoreOf(this.#log)) this.#unreached.add(REDATED)
    }
  }

  deleted(files: number, bytes: number): void {
    this.#counts.deletedFiles += files
    this.#counts.deletedBytes += bytes
  }

  report({ isStillWritten = false } = {}): Awaited<ReturnType<Eraser>> {
    const unreached = [...this.#unreached, ...(isStillWritten ? [STILL_WRITTEN] : [])]
    return { ...this.#counts, droppedSnapshots: [], refs: [], keptFiles: [...this.#kept.values()], unreached }
  }
}
