import { setRows } from '@firnlake/data/arrow/kernels'
import type { ColumnMatching, PositionedBatch } from '@firnlake/data/read/file-request'
import { matchingRows } from '@firnlake/data/read/filter'
import { joinLists, positionsWithin } from '@firnlake/data/read/positions'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { readFile } from '@firnlake/data/read/read-file'
import { type StoredFile, storedFields } from '@firnlake/data/read/stored-fields'
import { copyWithout } from '@firnlake/data/write/copy-without'
import type { WriteTarget } from '@firnlake/data/write/write-target'
import { throwIfAborted } from '@firnlake/model/errors'
import { ALWAYS, type Predicate, referencedIds } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { columnsById, pruneFields } from '@firnlake/model/schema/columns'
import type { Field, Schema } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { mightHoldMatch } from '@firnlake/planner/conflicts/detect-conflicts'
import type { TableVersion } from '../adapter/table-adapter.js'
import type { ErasureCondition } from './condition.js'

/** Where a table's files are, and how their columns are found. A `TableVersion` is one. */
export interface RowSource extends ColumnMatching {
  readonly storage: Storage
}

/** Finds the matching rows of files, deleted or not, and writes the files again without them. */
export class RowEraser {
  readonly condition: ErasureCondition
  readonly #source: RowSource
  readonly #signal: AbortSignal | undefined
  readonly #mightHoldMatch: ReturnType<typeof mightHoldMatch>

  constructor(condition: ErasureCondition, source: RowSource, signal: AbortSignal | undefined) {
    this.condition = condition
    this.#source = source
    this.#signal = signal
    this.#mightHoldMatch = mightHoldMatch(condition.predicate)
  }

  /** False if the file's partition or bounds rule out a match. */
  mightMatch({ file, partitioning }: StoredFile): boolean {
    return this.#mightHoldMatch(file, partitioning)
  }

  /**
   * The positions of a file's matching rows. `columns` are those that its rows are read in, if it is from before the
   * table was replaced. Otherwise `IS NULL` on a column of the new table would match every old row.
   */
  async find(task: StoredFile, columns: Pick<Schema, 'fields'> = this.condition): Promise<Int32Array> {
    if (!this.mightMatch(task)) return new Int32Array()
    const { condition } = this
    const stored = new Set(condition.readsDroppedColumns ? await this.storedIds(task) : [])
    const predicate = condition.inFile(stored, (id) => columnsById(columns).has(id))
    const found: Int32Array[] = []
    for await (const { batch, position } of this.read(task, referencedIds(predicate), predicate))
      found.push(setRows(matchingRows(predicate, batch)).map((row) => position + row))
    return joinLists(found)
  }

  /** The columns that a file has values for, in itself or in its partition. */
  async storedIds(task: StoredFile): Promise<number[]> {
    const fields = await storedFields(task, this.#source, this.condition.schemas)
    const inPartition = task.partitioning.spec.fields.flatMap(({ sourceId, transform }, index) =>
      transform.kind === 'identity' && task.file.partition[index] !== null ? (sourceId ?? []) : [],
    )
    return [...columnsById({ fields }).keys(), ...inPartition]
  }

  /** Some columns of a file, from every row group that might satisfy the predicate. */
  async *read(
    { file, partitioning }: StoredFile,
    ids: readonly number[],
    predicate: Predicate = ALWAYS,
  ): AsyncGenerator<PositionedBatch & { readonly fields: readonly Field[] }> {
    if (predicate.kind === 'constant' && !predicate.holds) return
    const fields = pruneFields(this.condition.fields, new Set(ids))
    for await (const piece of readFile({ ...this.#source, file, partitioning, fields, predicate })) {
      throwIfAborted(this.#signal)
      yield { ...piece, fields }
    }
  }

  /**
   * Writes a file again with the columns and the order that it has, but without the rows at some positions.
   * Gives nothing if those are all its rows. With `onlyIds`, the other columns are left out.
   */
  async rewrite(
    task: StoredFile,
    positions: Int32Array,
    target: WriteTarget,
    onlyIds?: readonly number[],
  ): Promise<ContentFile | undefined> {
    if (positions.length === task.file.recordCount) return undefined
    const stored = await storedFields(task, this.#source, this.condition.schemas)
    const fields = onlyIds ? pruneFields(stored, new Set(onlyIds)) : stored
    return copyWithout({ ...this.#source, ...task, fields }, positions, target)
  }
}

/** How many of the found rows a version has. `found` gives their positions by the path of their data file. */
export async function countLiveRows(
  version: TableVersion,
  found: ReadonlyMap<string, Int32Array>,
  signal: AbortSignal | undefined,
): Promise<number> {
  if (found.size === 0) return 0
  const { tasks } = await version.plan(ALWAYS, signal, ({ file }) => found.has(file.path))
  const reader = new DataFileReader({ ...version, output: [], predicate: ALWAYS, signal })
  let count = 0
  for (const task of tasks) {
    const positions = found.get(task.file.path)
    if (!positions || task.deletes.length === 0) count += positions?.length ?? 0
    else
      for await (const { position, live } of reader.readInPlace(task))
        for (const row of positionsWithin(positions, position, live.length)) count += live[row]!
  }
  return count
}
