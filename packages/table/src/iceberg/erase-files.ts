import { ParquetFile } from '@firnlake/data/parquet/parquet-file'
import { shiftPositions } from '@firnlake/data/read/positions'
import { type DeleteLists, readDeleteLists, writeDeleteLists } from '@firnlake/data/write/move-deletes'
import type { WriteTarget } from '@firnlake/data/write/write-target'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { currentSchema, partitioningOf, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import type { Replacement, RetainedFile } from '@firnlake/format/snapshot/history-rewriter'
import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { getOrCreate } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import {
  type ContentFile,
  fileKey,
  onlyDataFile,
  partitionKey,
  withoutBounds,
} from '@firnlake/model/files/content-file'
import { MAX_FIELD_ID, POSITION_DELETE_FIELDS } from '@firnlake/model/schema/metadata-columns'
import type { Schema } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { DeleteFileIndex } from '@firnlake/planner/scan/delete-file-index'
import { FilePruner } from '@firnlake/planner/scan/prune-files'
import type { RowEraser } from '../erase/row-eraser.js'
import { erasedKeys } from './erase-keys.js'

const DROP: Replacement = async () => undefined

/** Decides which data and delete files of an Iceberg table an erasure replaces. It writes none until that is asked for. */
export class ErasedFiles {
  /** The positions of the matching rows, by the path of their data file. */
  readonly found: Map<string, Int32Array> = new Map()
  /** By `fileKey`. */
  readonly replacements: Map<string, Replacement> = new Map()
  readonly #rows: RowEraser
  readonly #metadata: TableMetadata
  readonly #schemaOf: (snapshot: Snapshot) => Schema
  readonly #target: WriteTarget
  readonly #options: MaintenanceOptions
  #retained: ReadonlyMap<string, RetainedFile> = new Map()
  readonly #pruners = new Map<number, FilePruner>()
  /** By `partitionKey`, for each partition that has had rows: whether any stay. */
  readonly #keepsRows = new Map<string, boolean>()

  constructor(
    rows: RowEraser,
    metadata: TableMetadata,
    schemaOf: (snapshot: Snapshot) => Schema,
    target: WriteTarget,
    options: MaintenanceOptions,
  ) {
    this.#rows = rows
    this.#metadata = metadata
    this.#schemaOf = schemaOf
    this.#target = target
    this.#options = options
  }

  /** Judges files that have just been added to `retained`. */
  async judge(fresh: readonly RetainedFile[], retained: ReadonlyMap<string, RetainedFile>): Promise<void> {
    this.#retained = retained
    const having = (content: ContentFile['content']): RetainedFile[] =>
      fresh.filter(({ file }) => file.content === content)
    await this.#judgeData(having('data'))
    await this.#judgePositions(having('position-deletes'))
    const table = {
      rows: this.#rows,
      found: this.found,
      data: [...this.#retained.values()].filter(({ file }) => file.content === 'data'),
      indexOf: (deletes: readonly RetainedFile[]) => this.#indexOf(deletes),
      isVacated: (file: ContentFile) => this.#isVacated(file),
    }
    for (const [task, positions] of await erasedKeys(having('equality-deletes'), table))
      this.#replace(task, () => this.#rows.rewrite(task, positions, this.#target, task.file.equalityIds))
  }

  /** What takes a file's place in the manifests, if anything is to. */
  replacementOf(file: ContentFile): Replacement | undefined {
    if (this.#retained.has(fileKey(file))) return this.replacements.get(fileKey(file))
    // Only an entry that records the file's removal is left, with its bounds and its partition.
    if (this.#isVacated(file)) return DROP
    const { lowerBounds, upperBounds } = file.metrics
    const hasValues = [...lowerBounds.keys(), ...upperBounds.keys()].some((id) => id <= MAX_FIELD_ID)
    if (!hasValues || !this.#rows.mightMatch({ file, partitioning: this.#pruner(file).partitioning }))
      return undefined
    const isLast = file.partition.length > 0 && !this.#keepsRows.get(partitionKey(file))
    return isLast ? DROP : async () => withoutBounds(file)
  }

  async #judgeData(files: readonly RetainedFile[]): Promise<void> {
    const tick = ticker(this.#options, 'checking', files.length)
    await mapConcurrently(files, 4, async (task) => {
      const { file, snapshot } = task
      const positions = await this.#rows.find(task, this.#schemaOf(snapshot))
      const key = partitionKey(file)
      if (file.recordCount > 0)
        this.#keepsRows.set(key, this.#keepsRows.get(key) || positions.length < file.recordCount)
      tick()
      if (positions.length === 0) return
      this.found.set(file.path, positions)
      this.#replace(task, () => this.#rows.rewrite(task, positions, this.#target))
    })
    for (const task of files)
      if (task.file.recordCount === 0 && this.#isVacated(task.file)) this.#replace(task, DROP)
  }

  async #judgePositions(files: readonly RetainedFile[]): Promise<void> {
    const { storage } = this.#target.files
    const index = this.#indexOf(files)
    const reaching = new Set(
      Array.from(this.found.keys(), (path) => index.deletesFor(this.#retained.get(path)!)).flat(),
    )
    const isAffected = async (task: RetainedFile): Promise<boolean> => {
      const { file } = task
      const only = onlyDataFile(file)
      if (only !== undefined && this.#retained.has(only)) return this.found.has(only)
      if (this.#isVacated(file)) return true
      // A delete may repeat its row's values, and outlast the data file that would tell whose they are.
      const mayHoldRows = this.#rows.mightMatch(task) && (await hasRowColumn(storage, file))
      if (!mayHoldRows && !reaching.has(task)) return false
      const paths = (await readDeleteLists(storage, file)).map(([path]) => path)
      return paths.some((path) => this.found.has(path) || (mayHoldRows && !this.#retained.has(path)))
    }
    const areAffected = await mapConcurrently(files, 4, isAffected)
    // A Puffin file's footer names the data file of each vector in it, so all its vectors move out together.
    const paths = new Set(files.flatMap(({ file }, at) => (areAffected[at] ? file.path : [])))
    for (const task of files) if (paths.has(task.file.path)) this.#replace(task, () => this.#shifted(task))
  }

  async #shifted({ file, partitioning }: RetainedFile): Promise<ContentFile | undefined> {
    const lists: DeleteLists[number][] = []
    for (const [path, positions] of await readDeleteLists(this.#target.files.storage, file)) {
      const erased = this.found.get(path)
      const data = erased ? await this.replacements.get(path)!() : this.#retained.get(path)?.file
      const left = erased ? shiftPositions(positions, erased) : positions
      if (data && left.length > 0) lists.push([data.path, left])
    }
    return lists.length > 0 ? writeDeleteLists(file, lists, { ...this.#target, partitioning }) : undefined
  }

  /** Whether a file's partition has no rows left, and its values are those of erased ones. */
  #isVacated(file: ContentFile): boolean {
    const [keepsRows, pruner] = [this.#keepsRows.get(partitionKey(file)), this.#pruner(file)]
    if (pruner.partitioning.spec.fields.every(({ transform }) => transform.kind === 'void')) return false
    return keepsRows === undefined ? pruner.usesPartitions && pruner.partitionMightMatch(file) : !keepsRows
  }

  #replace({ file }: RetainedFile, write: Replacement): void {
    let written: ReturnType<Replacement> | undefined
    this.replacements.set(fileKey(file), () => (written ??= write()))
  }

  #indexOf(deletes: readonly RetainedFile[]): DeleteFileIndex {
    const metadata = this.#metadata
    return new DeleteFileIndex(deletes, (specId) => partitioningOf(metadata, specId), currentSchema(metadata))
  }

  #pruner({ specId }: ContentFile): FilePruner {
    const create = (): FilePruner =>
      new FilePruner(this.#rows.condition.predicate, partitioningOf(this.#metadata, specId))
    return getOrCreate(this.#pruners, specId, create)
  }
}

/** https://iceberg.apache.org/spec/#position-delete-files */
async function hasRowColumn(storage: Storage, { format, path }: ContentFile): Promise<boolean> {
  if (format !== 'parquet') return format !== 'puffin'
  return (await ParquetFile.open(storage, path)).columns.length > POSITION_DELETE_FIELDS.length
}
