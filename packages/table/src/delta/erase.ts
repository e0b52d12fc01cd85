import type { DeltaOperation } from '@firnlake/delta/commit/operation'
import { fenceIn } from '@firnlake/delta/commit/retention'
import { beginErasure } from '@firnlake/delta/erase/begin'
import { finishErasure } from '@firnlake/delta/erase/finish'
import { writeSuccessors } from '@firnlake/delta/erase/successors'
import { resolvePath } from '@firnlake/delta/files/paths'
import { erasureId, isErasing } from '@firnlake/delta/log/erasure-id'
import type { Successor } from '@firnlake/delta/log/erasure-plan'
import type { DeltaState } from '@firnlake/delta/log/state'
import { requireRemovableRows, requireWritable } from '@firnlake/delta/table/writability'
import { ticker } from '@firnlake/model/arguments/progress'
import { hasCode } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { canonicalLocation } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import { noteOf } from '../adapter/commit-note.js'
import type { EraseOptions, Eraser } from '../adapter/eraser.js'
import { deleteFiles } from '../clean-up/delete-unneeded-files.js'
import type { DeltaAdapter } from './delta-adapter.js'
import { ErasureTally } from './erase-tally.js'
import { findTargets, type Memory, type Targets } from './erase-targets.js'

/** Each erasure is followed by another look at the table, for what other processes wrote meanwhile. */
const MAX_ROUNDS = 3
/** How often a step is begun again, after another process has deleted a file that it was about to read. */
const MAX_RETRIES = 10

/** A file's copy without the rows, which a later attempt can use again. */
interface Copy {
  readonly files: StagedFiles
  readonly successors: ReadonlyMap<string, Successor>
}

/** One call of `erase` on a Delta table. */
export class DeltaErasure {
  readonly #table: DeltaAdapter
  readonly #where: Filter
  readonly #options: EraseOptions
  readonly #memory: Memory = { clean: new Set(), vanished: new Set() }
  readonly #tally: ErasureTally

  constructor(table: DeltaAdapter, where: Filter, options: EraseOptions) {
    this.#table = table
    this.#where = where
    this.#options = options
    this.#tally = new ErasureTally(table.log)
  }

  async run(): ReturnType<Eraser> {
    const { log } = this.#table
    if (this.#options.dryRun) {
      const targets = await this.#retrying(async () => this.#find((await log.reload()).state))
      this.#tally.add(targets)
      this.#tally.deleted(
        targets.doomed.length,
        targets.doomed.reduce((sum, { size }) => sum + size, 0),
      )
      return this.#tally.report()
    }
    let isClean = false
    for (let rounds = 0; !isClean; ) {
      await this.#retrying(() => finishErasure(log, (files) => this.#delete(files), this.#options))
      if (rounds === MAX_ROUNDS) break
      const outcome = await this.#retrying(() => this.#begin())
      isClean = outcome === 'clean'
      if (outcome === 'begun') rounds++
    }
    // A partition's folder is named by its values.
    await log.storage.deleteEmptyFolders(log.location)
    return this.#tally.report({ isStillWritten: !isClean })
  }

  /** Commits an erasure, unless there is nothing to erase or another is under way. */
  async #begin(): Promise<'begun' | 'clean' | 'busy'> {
    const copies = new Map<string, Copy>()
    let targets: Targets | undefined
    await this.#table.log.reload()
    const { commit, before } = await this.#table.operations.commit({
      signal: this.#options.signal,
      canRunAgain: () => true,
      isSlow: true,
      prepare: async (latest) => {
        if (isErasing(latest)) return undefined
        targets = await this.#find(latest)
        const { fates, infos, doomed } = targets
        if (fates.findings.size + Object.keys(infos).length + doomed.length === 0) return undefined
        const files = new StagedFiles(this.#table.log.storage)
        return files.discardOnFailure(() => this.#prepare(targets!, files, copies))
      },
    })
    // A look at a log that another erasure was rewriting proves nothing.
    const isBusy =
      isErasing(before) || (!commit && erasureId(await this.#table.log.latest()) !== erasureId(before))
    if (!isBusy) this.#tally.add(targets!)
    return commit ? 'begun' : isBusy ? 'busy' : 'clean'
  }

  async #prepare(targets: Targets, files: StagedFiles, copies: Map<string, Copy>): Promise<DeltaOperation> {
    const [{ log }, { signal }] = [this.#table, this.#options]
    const { survey, search, infos, doomed, checksums, orphans, currentRows } = targets
    const read = survey.latest
    // The commit deletes those of the last attempt's copies that this one does not take over. One that failed left none.
    const earlier = new Map([...copies].filter(([, copy]) => !copy.files.wasDiscarded))
    copies.clear()
    const tick = ticker(
      this.#options,
      'rewriting',
      [...targets.fates.findings.values()].filter((each) => each === 'rows').length,
    )
    const fates = await targets.fates.decide(async (listed) => {
      const match = search.matches.get(listed)!
      // A vacuum or an erasure that has moved the fence may have taken an earlier attempt's copies for orphans.
      const key = JSON.stringify([
        fenceIn(read),
        [...listed.variants.keys()],
        match.positions.length,
        search.columns.schemas.length,
      ])
      const part = files.include(earlier.get(key)?.files)
      const successors =
        earlier.get(key)?.successors ??
        (await writeSuccessors(log, search.columns, match, { files: part, signal }))
      copies.set(key, { files: part, successors })
      for (const { path } of successors.values()) this.#memory.clean.add(resolvePath(log.location, path))
      tick()
      return successors
    })
    const within = (path: string): string =>
      canonicalLocation(path).slice(canonicalLocation(log.location).length + 1)
    const { message, author } = noteOf(this.#options)
    const redact = (text: string | undefined): string | undefined => text && search.condition.redact(text)
    const plan = {
      fates,
      infos,
      doomed: [...checksums, ...doomed.map(({ location }) => location)].map(within),
      note: { message: redact(message), author: redact(author) },
    }
    return beginErasure(log, { read, plan, files, orphans, currentRows })
  }

  #find(latest: DeltaState): Promise<Targets> {
    requireWritable(this.#table.log, latest)
    requireRemovableRows(this.#table.log, latest)
    return findTargets(this.#table, latest, this.#where, this.#memory, this.#options)
  }

  async #delete(files: readonly string[]): Promise<void> {
    const { signal, onProgress } = this.#options
    const { storage } = this.#table.log
    const isChecksum = (file: string): boolean => file.endsWith('.crc')
    // Hadoop's checksums are not in a dry run's count either.
    await inDeleteBatches(storage, files.filter(isChecksum))
    const counted = files.flatMap((location) => (isChecksum(location) ? [] : { location }))
    const deleted = await deleteFiles(storage, counted, { signal, onProgress })
    this.#tally.deleted(deleted.deletedFiles.length, deleted.deletedBytes)
  }

  /** Runs a step again if it lost a file, or its erasure, to a commit that landed meanwhile. */
  async #retrying<Result>(step: () => Promise<Result>): Promise<Result> {
    const { operations } = this.#table
    for (let retries = 0; ; retries++) {
      const { version } = await operations.current()
      try {
        return await step()
      } catch (error) {
        const isRace =
          hasCode(error, 'FILE_NOT_FOUND', 'COMMIT_CONFLICT') &&
          (await operations.current()).version > version
        if (!isRace || retries === MAX_RETRIES) throw error
      }
    }
  }
}
