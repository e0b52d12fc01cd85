import { consumersOf } from '@firnlake/delta/commit/consumers'
import type { Step } from '@firnlake/delta/erase/survey'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import { isErasing } from '@firnlake/delta/log/erasure-id'
import { objectStoreOf } from '@firnlake/delta/protocol/log-files'
import { show } from '@firnlake/model/errors'
import type { Eraser } from '../adapter/eraser.js'
import type { KeptFile } from '../clean-up/delete-unneeded-files.js'
import { WRITE_IN_PROGRESS } from '../erase/stray-rows.js'
import type { Targets } from './erase-targets.js'

const REDATED =
  'The object store dates the rewritten log anew, so other engines can reach earlier versions only by number. firnlake keeps their times.'
const IN_DEFINITION =
  'A table property of some version, or the id of an application, has a value of the condition. It stays in the log.'
const STILL_WRITTEN =
  'Matching rows were still being written when the erasure ended. Stop their writer, and erase again.'

/** Adds up the rounds of an erasure for its report. */
export class ErasureTally {
  readonly #log: DeltaLog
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

  constructor(log: DeltaLog) {
    this.#log = log
  }

  add({ survey, search, fates, infos, kept, currentRows, isWriting }: Targets): void {
    const matches = [...search.matches.values()].filter(({ listed }) => fates.findings.has(listed))
    const counts = this.#counts
    counts.currentRows += currentRows
    counts.pastRows += matches.reduce((sum, { positions }) => sum + positions.length, 0) - currentRows
    counts.rewrittenFiles += matches.length
    const versions = new Set([...survey.versionsWith(fates.findings), ...Object.keys(infos).map(Number)])
    // A report of zeros says that there is nothing to do. So a lone tombstone counts, as does an erasure that was cut off.
    counts.rewrittenSnapshots += versions.size || Number(fates.findings.size > 0 || isErasing(survey.latest))
    for (const each of kept) this.#kept.set(each.file, each)
    for (const sentence of search.condition.unreached) this.#unreached.add(sentence)
    if (isWriting) this.#unreached.add(WRITE_IN_PROGRESS)
    const consumers = consumersOf(survey.latest).map(({ name }) => show(name))
    if (consumers.length > 0)
      this.#unreached.add(
        `The consumers ${consumers.join(', ')} are not told. Erase the rows wherever they have put them.`,
      )
    const names = [
      ...survey.definitions.flatMap(({ metadata }) => Object.values(metadata.configuration)),
      ...survey.latest.txns.keys(),
    ]
    if (names.some((text) => search.condition.mentions(text))) this.#unreached.add(IN_DEFINITION)

    const isRedated = ({ version, info, added, removed }: Step): boolean =>
      info !== undefined &&
      info.inCommitTimestamp === undefined &&
      (version in infos || [...added, ...removed].some((file) => fates.findings.has(file)))
    if (objectStoreOf(this.#log) && survey.steps.some(isRedated)) this.#unreached.add(REDATED)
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
