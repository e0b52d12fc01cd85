import { isDeepStrictEqual } from 'node:util'
import { type AdaptRules, adaptBatch } from '@firnlake/data/arrow/adapt'
import { FIELD_ID_KEY } from '@firnlake/data/arrow/arrow-types'
import type { Batch } from '@firnlake/data/arrow/column'
import { constantColumn } from '@firnlake/data/arrow/constant-column'
import { project, setRows, take } from '@firnlake/data/arrow/kernels'
import { matchingRows } from '@firnlake/data/read/filter'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { getOrCreate } from '@firnlake/model/collections'
import { FirnlakeError, hasCode, show } from '@firnlake/model/errors'
import { ALWAYS, type Predicate, referencedIds } from '@firnlake/model/expression/predicate'
import { columnsById, leafColumns, pruneFields } from '@firnlake/model/schema/columns'
import type { KeyedSchema } from '@firnlake/model/schema/mirrored-columns'
import type { Field } from '@firnlake/model/schema/types'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { TableVersion } from '../adapter/table-adapter.js'
import { twinsOf } from './common-columns.js'

/** The live rows of one version's data file, or the rows at some ascending positions in it. */
export interface FileRows {
  readonly version: Omit<TableVersion, 'plan'>
  readonly task: FileTask
  readonly positions?: Int32Array
}

/** Rows of one of the `FileRows` that were read, with their positions in its file. */
export interface PlacedBatch {
  readonly batch: Batch
  readonly source: number
  readonly positions: Int32Array
}

type FileReading = (rows: FileRows) => AsyncGenerator<Omit<PlacedBatch, 'source'>>

/** Reads the matching rows of any of a table's versions in one set of columns. */
export class RowReader {
  readonly columns: KeyedSchema
  readonly predicate: Predicate
  readonly signal: AbortSignal | undefined

  constructor(columns: KeyedSchema, predicate: Predicate, signal: AbortSignal | undefined) {
    this.columns = columns
    this.predicate = predicate
    this.signal = signal
  }

  /** The predicate to prune a version's files by. Its statistics say nothing of a column that has changed since. */
  predicateFor(version: KeyedSchema): Predicate {
    return this.#hasAll(version, this.#needed([])) ? this.predicate : ALWAYS
  }

  /** The rows, in batches that are never empty. */
  async *read(sources: readonly FileRows[], output: readonly Field[]): AsyncGenerator<Batch> {
    for await (const { batch } of this.readPlaced(sources, output)) yield batch
  }

  async *readPlaced(sources: readonly FileRows[], output: readonly Field[]): AsyncGenerator<PlacedBatch> {
    // A reader pools the equality deletes that it has met, so each version has its own.
    const readers = new Map<FileRows['version'], FileReading>()
    for (const [source, rows] of sources.entries()) {
      const read = getOrCreate(readers, rows.version, () => this.#readingOf(rows.version, output))
      try {
        for await (const placed of read(rows)) yield { ...placed, source }
      } catch (error) {
        if (hasCode(error, 'FILE_NOT_FOUND')) await rows.version.requireKept?.()
        throw error
      }
    }
  }

  #readingOf(version: FileRows['version'], output: readonly Field[]): FileReading {
    const { columns, predicate, signal } = this
    const fields = this.#needed(output)
    const isOwn = this.#hasAll(version, fields)
    const stored = isOwn
      ? fields
      : twinsOf(columns, fields, version, version.schema.fields).filter((twin) => twin !== undefined)
    const rules = isOwn ? undefined : adaptationOf(version, columns)
    const reader = new DataFileReader({
      ...version,
      output: [...new Set(stored)],
      predicate: this.predicateFor(version),
      signal,
    })
    async function* inFile({ task, positions }: FileRows): AsyncGenerator<[Batch, Int32Array, Uint8Array?]> {
      let done = 0
      if (positions)
        for await (const batch of reader.readAt(task, positions)) {
          yield [batch, positions.subarray(done, done + batch.length)]
          done += batch.length
        }
      else
        for await (const { batch, position, live } of reader.readInPlace(task))
          yield [batch, positionsFrom(position, batch.length), live]
    }
    return async function* (rows) {
      for await (const [read, positions, live] of inFile(rows)) {
        const whole = rules ? adaptBatch(read, fields, rules) : read
        const [batch, kept] = [project(whole, fields, output), setRows(matchingRows(predicate, whole, live))]
        if (kept.length === batch.length && kept.length > 0) yield { batch, positions }
        else if (kept.length > 0)
          yield { batch: take(batch, kept), positions: kept.map((row) => positions[row]!) }
      }
    }
  }

  /** The fields of the output and of the predicate. */
  #needed(output: readonly Field[]): Field[] {
    const ids = [...leafColumns(output).map(({ field }) => field.id), ...referencedIds(this.predicate)]
    return pruneFields(this.columns.schema.fields, new Set(ids))
  }

  /** Whether a version has the columns of these fields just as they are, so that its rows need no adapting. */
  #hasAll(version: KeyedSchema, fields: readonly Field[]): boolean {
    const whole = fields.map(({ id }) => columnsById(this.columns.schema).get(id)!.field)
    return isDeepStrictEqual(twinsOf(this.columns, whole, version, version.schema.fields), whole)
  }
}

function positionsFrom(start: number, length: number): Int32Array {
  const positions = new Int32Array(length)
  for (let row = 0; row < length; row++) positions[row] = start + row
  return positions
}

/** Matches a version's fields with those of `columns` as a data file's are matched with a table's. */
function adaptationOf(version: KeyedSchema, columns: KeyedSchema): AdaptRules {
  return {
    match(fields, source) {
      const own = source.map(
        ({ metadata }) => columnsById(version.schema).get(Number(metadata.get(FIELD_ID_KEY)))!.field,
      )
      return twinsOf(columns, fields, version, own).map((twin) => (twin ? own.indexOf(twin) : -1))
    },
    missing: (field, length) => constantColumn(field, field.initialDefault, length, 'initialDefault'),
    reject({ path }, _index, error) {
      if (!(error instanceof FirnlakeError)) throw error
      const column = path.map(({ name }) => name).join('.')
      throw new FirnlakeError(
        error.code,
        `A row from before the table's columns changed does not fit column ${show(column)}: ${error.message}. Read it by time travel, and write it as it should be.`,
        { column },
      )
    },
  }
}
