import {
  ALWAYS,
  type ContentFile,
  childrenOf,
  type Field,
  listColumns,
  type ManifestEntry,
  type NameMapping,
  type Partitioning,
  type Predicate,
  pruneFields,
  referencedIds,
  requireSupportedTypes,
  type Schema,
  type Storage,
  throwIfAborted,
  withMissingFields,
} from '@firnlake/format'
import type { Batch } from '../arrow/column.js'
import { keepRows, project } from '../arrow/kernels.js'
import { clearDeletedKeys, EqualityDeletes } from './equality-deletes.js'
import { matchingRows } from './filter.js'
import { clearPositions, PositionDeletes } from './position-deletes.js'
import { readFile } from './read-file.js'

/** What a scan wants of every file. */
export interface ReadRequest {
  readonly storage: Storage
  readonly schema: Schema
  /** The table's other schemas, newest first. A column that has been dropped may still decide deletes. */
  readonly otherSchemas: readonly Schema[]
  /** The fields to return, in this order. */
  readonly output: readonly Field[]
  readonly predicate: Predicate
  readonly nameMapping?: NameMapping
  readonly signal?: AbortSignal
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
    const leaves = listColumns(request.output).filter(({ field }) => childrenOf(field.type).length === 0)
    this.#outputIds = leaves.map(({ field }) => field.id)
    this.#positions = new PositionDeletes(request.storage)
    this.#equality = new EqualityDeletes(request.storage, request.nameMapping)
  }

  /** The file's live, matching rows, in batches that are never empty. It may stop after `limit` of them. */
  async *read(task: ReadTask, limit?: number): AsyncGenerator<Batch> {
    const { storage, output, nameMapping, signal } = this.#request
    const { file, partitioning, sequenceNumber, deletes, allRowsMatch } = task
    const source = { storage, file, partitioning, nameMapping }

    if (allRowsMatch && deletes.length === 0) {
      for await (const { batch } of readFile({ ...source, fields: output, predicate: ALWAYS, limit })) {
        throwIfAborted(signal)
        if (batch.length > 0) yield batch
      }
      return
    }

    const predicate = allRowsMatch ? ALWAYS : this.#request.predicate
    const byKey = deletes.filter((entry) => entry.file.content === 'equality-deletes')
    const byPosition = deletes
      .map((entry) => entry.file)
      .filter(({ content }) => content === 'position-deletes')
    const fields = this.#fieldsFor(predicate, byKey)
    const positions = await this.#positions.positionsIn(file.path, byPosition)
    const deletedKeys = await this.#equality.load(byKey, fields)

    for await (const { batch, position } of readFile({ ...source, fields, predicate })) {
      throwIfAborted(signal)
      const mask = matchingRows(predicate, batch, fields)
      clearPositions(mask, position, positions)
      for (const keys of deletedKeys) clearDeletedKeys(mask, { batch, fields, sequenceNumber }, keys)
      const kept = keepRows(project(batch, fields, output), mask)
      if (kept.length > 0) yield kept
    }
  }

  #fieldsFor(predicate: Predicate, equalityDeletes: readonly ManifestEntry[]): Field[] {
    const { schema, otherSchemas } = this.#request
    const keyIds = equalityDeletes.flatMap(({ file }) => file.equalityIds ?? [])
    const ids = new Set([...this.#outputIds, ...referencedIds(predicate), ...keyIds])
    if (keyIds.length === 0) return pruneFields(schema.fields, ids)
    this.#everyField ??= otherSchemas.reduce(
      (fields, other) => withMissingFields(fields, other.fields),
      schema.fields,
    )
    return pruneFields(this.#everyField, ids)
  }
}
