import type { Finding } from '@firnlake/delta/erase/fates'
import { LastingColumns } from '@firnlake/delta/erase/lasting-columns'
import type { Match } from '@firnlake/delta/erase/successors'
import { asAdd, type ListedFile, type Survey } from '@firnlake/delta/erase/survey'
import { describeFiles, withRecordCounts } from '@firnlake/delta/files/data-files'
import { loggedPath } from '@firnlake/delta/files/paths'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { DefiningActions } from '@firnlake/delta/table/definition'
import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { getOrCreate } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { hasCode, ignoring, throwIfAborted } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { FilePruner } from '@firnlake/planner/scan/prune-files'
import { ErasureCondition } from '../erase/condition.js'
import { RowEraser } from '../erase/row-eraser.js'
import { type Strays, straysWithRows } from '../erase/stray-rows.js'

/** Looks for a condition's rows in every file of a Delta table, under the definition that each was written with. */
export class RowSearch {
  readonly columns: LastingColumns
  readonly condition: ErasureCondition
  readonly findings: Map<ListedFile, Finding> = new Map()
  /** For the files that could be read. */
  readonly matches: Map<ListedFile, Match> = new Map()
  readonly #log: DeltaLog
  readonly #survey: Survey
  readonly #options: MaintenanceOptions
  /** The paths of the files that are known to have no matching row. Later searches of the erasure pass over them. */
  readonly #clean: Set<string>
  readonly #erasers = new Map<DefiningActions, RowEraser>()

  constructor(log: DeltaLog, survey: Survey, where: Filter, clean: Set<string>, options: MaintenanceOptions) {
    this.columns = new LastingColumns(log, survey.definitions)
    this.condition = new ErasureCondition(where, this.columns.schemas)
    this.#log = log
    this.#survey = survey
    this.#clean = clean
    this.#options = options
  }

  /** Searches the files that the log names. */
  async searchListed(): Promise<void> {
    const files = [...this.#survey.files.values()].filter(({ path }) => !this.#clean.has(path))
    const tick = ticker(this.#options, 'checking', files.length)
    const findings = await mapConcurrently(files, 4, (file) => this.#search(file).finally(tick))
    for (const [index, finding] of findings.entries()) if (finding) this.findings.set(files[index]!, finding)
  }

  /** Those of some files, which no version names, that hold a matching row or may. */
  async searchStrays(found: readonly FoundFile[]): Promise<Strays> {
    const [log, { latest }] = [this.#log, this.columns]
    // delta-rs stages a file under its name and `#1`, and leaves it there if it dies.
    const files = found.filter(
      ({ location }) => /\.parquet(#\d+)?$/.test(location) && !this.#clean.has(location),
    )
    const matching = this.columns.matchingOf(latest, { withPartitionColumns: true })
    const source = { ...matching, storage: log.storage, runtime: log.runtime, signal: this.#options.signal }
    const { tainted, isWriting } = await straysWithRows(files, this.condition, source)
    const strays = new Set(tainted)
    // Other engines leave a partition's columns out of its files, so only their folders have those values.
    const { partitionKeys } = this.columns.definitionOf(latest)
    for (const file of partitionKeys.length > 0 ? files : []) {
      const add = asAdd({ path: loggedPath(log.location, file.location), size: file.size })
      if (strays.has(file) || !partitionKeys.every((key) => key in add.partitionValues)) continue
      const stray = { path: file.location, table: latest, variants: new Map([['', add]]), hasBounds: false }
      if (await this.#search(stray).catch(ignoring('CORRUPT_LOG'))) strays.add(file)
      this.matches.delete(stray)
    }
    return { tainted: [...strays], isWriting }
  }

  async #search(listed: ListedFile): Promise<Finding | undefined> {
    throwIfAborted(this.#options.signal)
    const [log, { latest }] = [this.#log, this.#survey]
    const variants = [...listed.variants.values()]
    const definition = this.columns.widenedOf(listed.table)
    const { partitioning } = definition
    // The statistics beside a deletion vector may leave out the rows that it hides.
    const add = variants.find(({ deletionVector }) => !deletionVector) ?? {
      ...variants[0]!,
      stats: undefined,
    }
    let file: ContentFile | undefined
    try {
      const [described] = await describeFiles(log, definition, [add])
      file = described!.file
      if (!this.#eraserOf(listed).mightMatch({ file, partitioning })) return undefined
      const [counted] = await withRecordCounts(log, [
        { ...described!, file: { ...file, recordCount: Number.NaN } },
      ])
      return await this.#read(listed, counted!.file)
    } catch (error) {
      if (file && hasCode(error, 'FILE_NOT_FOUND') && !variants.some((each) => latest.has(each))) {
        if (new FilePruner(this.condition.predicate, partitioning).mustMatch(file)) return 'all'
        return listed.hasBounds ? 'bounds' : undefined
      }
      // It may be from before the table was replaced. No version needs it, so it need not be read to be deleted.
      if (listed.addedAt === undefined && hasCode(error, 'CORRUPT_LOG', 'CORRUPT_DATA_FILE')) return 'all'
      throw error
    }
  }

  async #read(listed: ListedFile, file: ContentFile): Promise<Finding | undefined> {
    const { latest, replacedAt } = this.#survey
    const { partitioning, schema } = this.columns.widenedOf(listed.table)
    const isLive = [...listed.variants.values()].some((add) => latest.has(add))
    const isOfFormerTable = !isLive && (listed.addedAt ?? Infinity) < replacedAt
    const positions = await this.#eraserOf(listed).find(
      { file, partitioning },
      isOfFormerTable ? schema : undefined,
    )
    if (positions.length === 0) return void this.#clean.add(listed.path)
    this.matches.set(listed, { listed, file, positions })
    return positions.length === file.recordCount || listed.addedAt === undefined ? 'all' : 'rows'
  }

  #eraserOf({ table }: ListedFile): RowEraser {
    const source = () => ({ ...this.columns.matchingOf(table), storage: this.#log.storage })
    return getOrCreate(
      this.#erasers,
      table,
      () => new RowEraser(this.condition, source(), this.#options.signal),
    )
  }
}
