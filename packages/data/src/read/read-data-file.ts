import { hasCode, throwIfAborted } from '@firnlake/model/errors'
import { ALWAYS, type Predicate, referencedIds } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import {
  leafColumns,
  pruneFields,
  requireSupportedTypes,
  withMissingFields,
} from '@firnlake/model/schema/columns'
import { METADATA_COLUMNS } from '@firnlake/model/schema/metadata-columns'
import type { Field, Schema } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { fieldsOf } from '../arrow/arrow-types.js'
import type { Batch } from '../arrow/column.js'
import { keepRows, project, take } from '../arrow/kernels.js'
import { damagedFile } from '../parquet/parquet-file.js'
import { clearDeletedKeys, EqualityDeletes } from './equality-deletes.js'
import type { ColumnMatching, FileRequest, PositionedBatch } from './file-request.js'
import { matchingRows } from './filter.js'
import { withMetadataValues } from './metadata-values.js'
import { PositionDeletes } from './position-deletes.js'
import { positionsWithin } from './positions.js'
import { readAhead } from './read-ahead.js'
import { readFile } from './read-file.js'

/** What a scan wants of every file. */
export interface ReadRequest extends ColumnMatching {
  readonly storage: Storage
  readonly schema: Pick<Schema, 'fields'>
  /** The table's other schemas, newest first. A column that has been dropped may still decide deletes. */
  readonly otherSchemas: readonly Pick<Schema, 'fields'>[]
  /** The fields to return, in this order. */
  readonly output: readonly Field[]
  readonly predicate: Predicate
  readonly signal?: AbortSignal
  /** Called when a file is missing. It raises a clearer error if the version has been cleaned up since the scan began. */
  readonly requireKept?: () => Promise<void>
}

/** One data file to read. */
export interface ReadTask {
  readonly file: ContentFile
  readonly partitioning: Partitioning
  readonly sequenceNumber: number
  readonly deletes: readonly ManifestEntry[]
  /** Whether the predicate is known to hold for every row. */
  readonly allRowsMatch: boolean
}

/** Consecutive rows of a file, and a byte for each that is 1 unless it has been deleted. */
export interface MaskedBatch extends PositionedBatch {
  readonly live: Uint8Array
}

/** Reads the data files of one scan, applying deletes and the filter. */
export class DataFileReader {
  readonly #request: ReadRequest
  readonly #outputIds: readonly number[]
  readonly #positions: PositionDeletes
  readonly #equality: EqualityDeletes
  #everyField: readonly Field[] | undefined

  constructor(request: ReadRequest) {
    requireSupportedTypes(request.output)
    this.#request = request
    this.#outputIds = leafColumns(request.output).map(({ field }) => field.id)
    this.#positions = new PositionDeletes(request.storage)
    this.#equality = new EqualityDeletes(request.storage, request.nameMapping)
  }

  /** The file's live, matching rows, in batches that are never empty. It may stop after `limit` of them. */
  async *read(task: ReadTask, limit?: number): AsyncGenerator<Batch> {
    try {
      yield* this.#matching(task, limit)
    } catch (error) {
      if (hasCode(error, 'FILE_NOT_FOUND')) await this.#request.requireKept?.()
      throw error
    }
  }

  async *#matching(task: ReadTask, limit: number | undefined): AsyncGenerator<Batch> {
    const { output } = this.#request
    if (task.allRowsMatch && task.deletes.length === 0) {
      for await (const { batch } of this.#stored(task, { fields: output, predicate: ALWAYS, limit }))
        if (batch.length > 0) yield batch
      return
    }
    const predicate = task.allRowsMatch ? ALWAYS : this.#request.predicate
    for await (const { batch, live } of this.#masked(task, predicate, referencedIds(predicate))) {
      const kept = keepRows(project(batch, fieldsOf(batch), output), matchingRows(predicate, batch, live))
      if (kept.length > 0) yield kept
    }
  }

  /** As `read`, for one file after another. On an object store, the next few small ones are fetched meanwhile. */
  readEach(tasks: readonly ReadTask[]): Generator<AsyncGenerator<Batch>> {
    const { storage } = this.#request
    // Files share delete files, which would be loaded once for each if they were read side by side.
    const weigh = ({ file, deletes }: ReadTask): number =>
      storage.objectStore?.(file.path) && deletes.every((entry) => entry.file.format === 'puffin')
        ? file.sizeInBytes
        : Infinity
    return readAhead(tasks, weigh, (task) => this.read(task))
  }

  /** All rows of every row group that might match, with their positions. Deleted rows are marked, and none is dropped. */
  async *readInPlace(task: ReadTask): AsyncGenerator<MaskedBatch> {
    for await (const { batch, ...place } of this.#masked(task, this.#request.predicate, [])) {
      yield { ...place, batch: project(batch, fieldsOf(batch), this.#request.output) }
    }
  }

  /** The rows at ascending positions, whether or not they match or have been deleted. */
  async *readAt(task: ReadTask, positions: Int32Array): AsyncGenerator<Batch> {
    for await (const { batch, position } of this.#stored(task, {
      fields: this.#request.output,
      predicate: ALWAYS,
      positions,
    })) {
      const rows = positionsWithin(positions, position, batch.length)
      if (rows.length > 0) yield take(batch, rows)
    }
  }

  /** The rows of a file that are deleted by position. */
  async deletedPositions({ file, deletes }: ReadTask): Promise<Int32Array> {
    const byPosition = deletes
      .map((entry) => entry.file)
      .filter(({ content }) => content === 'position-deletes')
    // A few bytes of a vector can stand for billions of positions.
    const excessive = byPosition.find(
      ({ format, recordCount }) => format === 'puffin' && recordCount > file.recordCount,
    )
    if (excessive) throw damagedFile(excessive.path, `it deletes more rows than ${file.path} has`)
    return this.#positions.positionsIn(file.path, byPosition)
  }

  /** The stored rows with their deletes marked, and with the columns that deletes and `alsoRead` need. */
  async *#masked(
    task: ReadTask,
    predicate: Predicate,
    alsoRead: readonly number[],
  ): AsyncGenerator<MaskedBatch> {
    const byKey = task.deletes.filter((entry) => entry.file.content === 'equality-deletes')
    const fields = this.#fieldsFor(alsoRead, byKey)
    const positions = await this.deletedPositions(task)
    const deletedKeys = await this.#equality.load(byKey, fields)
    const { sequenceNumber } = task
    for await (const { batch, position } of this.#stored(task, { fields, predicate })) {
      const live = new Uint8Array(batch.length).fill(1)
      for (const row of positionsWithin(positions, position, batch.length)) live[row] = 0
      for (const keys of deletedKeys) clearDeletedKeys(live, { batch, fields, sequenceNumber }, keys)
      yield { batch, position, live }
    }
  }

  /** The rows as the file has them, with nothing deleted or filtered out. */
  async *#stored(
    task: ReadTask,
    wanted: Pick<FileRequest, 'fields' | 'predicate' | 'limit' | 'positions'>,
  ): AsyncGenerator<PositionedBatch> {
    const { storage, nameMapping, matchesByName, rebasesCalendar, signal } = this.#request
    for await (const piece of readFile({
      storage,
      nameMapping,
      matchesByName,
      rebasesCalendar,
      file: task.file,
      partitioning: task.partitioning,
      ...wanted,
    })) {
      throwIfAborted(signal)
      yield { ...piece, batch: withMetadataValues(piece, task) }
    }
  }

  #fieldsFor(alsoRead: readonly number[], equalityDeletes: readonly ManifestEntry[]): Field[] {
    const { schema, otherSchemas } = this.#request
    const keyIds = equalityDeletes.flatMap(({ file }) => file.equalityIds ?? [])
    const ids = new Set([...this.#outputIds, ...alsoRead, ...keyIds])
    const fields = [...schema.fields, ...METADATA_COLUMNS]
    if (keyIds.length === 0) return pruneFields(fields, ids)
    this.#everyField ??= otherSchemas.reduce<readonly Field[]>(
      (all, other) => withMissingFields(all, other.fields),
      fields,
    )
    return pruneFields(this.#everyField, ids)
  }
}
