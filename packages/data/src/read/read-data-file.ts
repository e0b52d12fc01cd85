import {
  ALWAYS,
  type ContentFile,
  childrenOf,
  encrypted,
  type Field,
  FirnlakeError,
  listColumns,
  type NameMapping,
  type Partitioning,
  type Predicate,
  pruneFields,
  referencedIds,
  requireSupportedTypes,
  type Schema,
  type Storage,
  throwIfAborted,
} from '@firnlake/format'
import type { Batch } from '../arrow/column.js'
import { keepRows, project } from '../arrow/kernels.js'
import { matchingRows } from './filter.js'
import { readParquetRows } from './parquet-reader.js'

/** What a scan wants of every file. */
export interface ReadRequest {
  readonly storage: Storage
  readonly schema: Schema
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
  /** Whether the predicate is known to hold for every row. */
  readonly allRowsMatch: boolean
}

/** Reads the data files of one scan. */
export class DataFileReader {
  readonly #request: ReadRequest
  readonly #outputIds: readonly number[]

  constructor(request: ReadRequest) {
    requireSupportedTypes(request.output)
    this.#request = request
    const leaves = listColumns(request.output).filter(({ field }) => childrenOf(field.type).length === 0)
    this.#outputIds = leaves.map(({ field }) => field.id)
  }

  /** The file's matching rows, in batches that are never empty. With `limit`, it may stop after that many. */
  async *read({ file, partitioning, allRowsMatch }: ReadTask, limit?: number): AsyncGenerator<Batch> {
    const { storage, schema, output, nameMapping, signal } = this.#request
    requireReadable(file)
    const predicate = allRowsMatch ? ALWAYS : this.#request.predicate
    const fields = allRowsMatch
      ? output
      : pruneFields(schema.fields, new Set([...this.#outputIds, ...referencedIds(predicate)]))
    const { recordCount } = file
    const request = { storage, file, recordCount, partitioning, nameMapping, fields, predicate }

    for await (const { batch } of readParquetRows({ ...request, limit: allRowsMatch ? limit : undefined })) {
      throwIfAborted(signal)
      const kept = allRowsMatch
        ? batch
        : keepRows(project(batch, fields, output), matchingRows(predicate, batch, fields))
      if (kept.length > 0) yield kept
    }
  }
}

function requireReadable({ path, format, keyMetadata }: ContentFile): void {
  if (keyMetadata?.length) throw encrypted(path)
  if (format === 'parquet') return
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `${path} is in ${format.toUpperCase()} format, which firnlake cannot read. Rewrite the table's files as Parquet.`,
    { file: path },
  )
}
