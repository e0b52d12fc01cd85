import { fieldsOf } from '@firnlake/data/arrow/arrow-types'
import { ChunkedRows } from '@firnlake/data/arrow/chunked-rows'
import { type Batch, byteSize, makeBatch, sideBySide, validityOf } from '@firnlake/data/arrow/column'
import { nullRows } from '@firnlake/data/arrow/constant-column'
import { fieldReader } from '@firnlake/data/arrow/datum-reader'
import { isRecord } from '@firnlake/data/arrow/input-shapes'
import { concat } from '@firnlake/data/arrow/kernels'
import { RowIndex } from '@firnlake/data/arrow/row-identity'
import { STEP_BYTES } from '@firnlake/data/arrow/sizes'
import { coveringPredicate, keyColumns } from '@firnlake/data/compute/join-keys'
import { inputBatches } from '@firnlake/data/write/input'
import { adaptInput, type Rejection, rejectionFor } from '@firnlake/data/write/input-rules'
import { GrowingFields } from '@firnlake/data/write/new-columns'
import { NO_FIELD_ID } from '@firnlake/model/avro/avro-rows'
import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import type { Predicate } from '@firnlake/model/expression/predicate'
import { type Column, columnsById, requireColumn, withFreshIds } from '@firnlake/model/schema/columns'
import {
  childrenOf,
  type Field,
  isPrimitive,
  type PrimitiveType,
  withChildren,
} from '@firnlake/model/schema/types'
import { formatDatum } from '@firnlake/model/values/json-value'
import type { WritableVersion } from '../adapter/table-adapter.js'

/** What a clause reads in place of a source column whose type no value has shown. It is null in every row. */
export const UNTYPED_FIELD: Field = { id: NO_FIELD_ID, name: '', required: false, type: { kind: 'unknown' } }

/** Also records the columns that a row gives as null, since a null has no type to make a field from. */
class SourceFields extends GrowingFields {
  readonly nullNames = new Set<string>()

  override addFromRow(row: unknown): void {
    super.addFromRow(row)
    if (isRecord(row)) for (const name in row) if (row[name] === null) this.nullNames.add(name)
  }
}

/** The rows to merge into a table, held in memory as the build side of a hash join. */
export class MergeSource {
  readonly length: number
  /** The columns as the user named them: the table's, all optional, and then any others. */
  readonly fields: readonly Field[]
  /** `fields` with negative ids, so that they can stand beside the table's fields in one batch. */
  readonly ownFields: readonly Field[]
  /** The source's other columns, which hold nothing but nulls. */
  readonly untypedNames: readonly string[]
  /** Rows of `ownFields` and `UNTYPED_FIELD`. */
  readonly rows: ChunkedRows
  /** The table's key columns. */
  readonly keys: readonly Field<PrimitiveType>[]
  /** Holds for every row of the table that a source row could match. */
  readonly covers: Predicate
  readonly #index: RowIndex
  readonly #keyRows: Batch
  readonly #keyNames: readonly string[]
  readonly #given: ReadonlyMap<string, readonly number[]>
  readonly #reject: Rejection

  /** With `takesOtherColumns`, columns that the table lacks are kept instead of refused. */
  static async read(
    data: unknown,
    version: WritableVersion,
    on: readonly string[] | undefined,
    takesOtherColumns: boolean,
  ): Promise<MergeSource> {
    const keys = keysOf(version, on)
    const optional = withoutDefaults(version.schema.fields, keys).map((field) => ({
      ...field,
      required: false,
    }))
    const growing = takesOtherColumns ? new SourceFields(optional, version.lastColumnId) : undefined
    // For each column, the starts and ends of the runs of rows that have it.
    const given = new Map<string, number[]>()
    const onGiven = (column: string, firstRow: number, rowCount: number): void => {
      const runs = given.get(column) ?? []
      if (runs.at(-1) === firstRow) runs[runs.length - 1] = firstRow + rowCount
      else runs.push(firstRow, firstRow + rowCount)
      given.set(column, runs)
    }

    const batches: Batch[] = []
    const options = { signal: version.target.signal, growing, onGiven }
    for await (const batch of inputBatches(data, optional, version.tableName, options)) batches.push(batch)
    const fields = growing?.fields ?? optional
    const reject = rejectionFor(version.tableName)
    const alike = batches.map((batch) =>
      fieldsOf(batch) === fields ? batch : adaptInput(batch, fields, reject),
    )
    // Rows are picked fastest from one batch, but concatenating a large source would hold it in memory twice.
    const joins = alike.length > 1 && alike.reduce((sum, batch) => sum + byteSize(batch), 0) <= STEP_BYTES
    return new MergeSource(
      joins ? [concat(alike)] : alike.length > 0 ? alike : [nullRows(fields, 0)],
      [...(growing?.nullNames ?? [])].filter((name) => !fields.some((field) => field.name === name)),
      keys,
      given,
      reject,
    )
  }

  private constructor(
    batches: readonly Batch[],
    untypedNames: readonly string[],
    keys: readonly Column[],
    given: ReadonlyMap<string, readonly number[]>,
    reject: Rejection,
  ) {
    this.fields = fieldsOf(batches[0]!)
    this.ownFields = withFreshIds(this.fields, ({ id }) => -2 - id)
    this.untypedNames = untypedNames
    this.rows = new ChunkedRows(
      batches.map(({ length, children }) =>
        sideBySide(makeBatch(this.ownFields, length, children), nullRows([UNTYPED_FIELD], length)),
      ),
    )
    this.length = this.rows.length
    this.keys = keys.map(({ field }) => field as Field<PrimitiveType>)
    this.#keyNames = keys.map(({ name }) => name)
    this.#given = given
    this.#reject = reject
    const keyParts = batches.map((batch) => keyColumns(batch, this.keys))
    this.#keyRows = keyParts.length > 1 ? concat(keyParts) : keyParts[0]!
    this.#index = new RowIndex(this.#keyRows)
    this.covers = coveringPredicate(this.#keyRows)
  }

  /** For each source row, the first that has its key. */
  get firsts(): Int32Array {
    return this.#index.firsts
  }

  /** For each of the table's rows, the first source row with its key, or -1. A null equals nothing. */
  match(batch: Batch): Int32Array {
    const keys = keyColumns(batch, this.keys)
    const found = this.#index.find(keys)
    for (const isValid of keys.children.map(validityOf))
      for (let row = 0; isValid && row < found.length; row++) if (!isValid(row)) found[row] = -1
    return found
  }

  /** Raises `MISSING_KEY` if a row's key is null. */
  requireKeys(): void {
    for (const [index, isValid] of this.#keyRows.children.map(validityOf).entries()) {
      const row = isValid ? this.firsts.findIndex((_, at) => !isValid(at)) : -1
      if (row < 0) continue
      const error = new FirnlakeError('MISSING_KEY', 'it is a key, so give it a value that is not null')
      this.#reject(row, [this.#keyNames[index]!], error)
    }
  }

  /** Which rows have a column: all, none, or those with a 1. */
  given(column: string): boolean | Uint8Array {
    const runs = this.#given.get(column) ?? []
    if (runs.length === 0 || (runs[0] === 0 && runs[1] === this.length)) return runs.length > 0
    const mask = new Uint8Array(this.length)
    for (let run = 0; run < runs.length; run += 2) mask.fill(1, runs[run], runs[run + 1])
    return mask
  }

  /** Raises `DUPLICATE_KEY` if two source rows share a key. With `among`, only keys whose first row is set count. */
  requireUniqueKeys(among?: Uint8Array): void {
    const row = this.firsts.findIndex((first, index) => first !== index && among?.[first] !== 0)
    if (row < 0) return
    const key = this.keys.map(
      (field) =>
        `${field.name} = ${show(formatDatum(field.type, fieldReader(this.#keyRows, this.keys, field)(row)!))}`,
    )
    const problem = `row ${this.firsts[row]} has the same key (${key.join(', ')}); keep one of them`
    this.#reject(row, [], new FirnlakeError('DUPLICATE_KEY', problem))
  }
}

/** A key that a row leaves out must not become its default, and match whichever rows have that. */
function withoutDefaults(fields: readonly Field[], keys: readonly Column[]): Field[] {
  return fields.map((field) => {
    if (!keys.some(({ path }) => path.includes(field))) return field
    const type = withChildren(field.type, withoutDefaults(childrenOf(field.type), keys))
    return { ...field, type, writeDefault: undefined }
  })
}

function keysOf({ schema, tableName }: WritableVersion, on: readonly string[] | undefined): Column[] {
  const keys =
    on?.map((name) => requireColumn(schema, name)) ??
    (schema.identifierFieldIds ?? []).map((id) => columnsById(schema).get(id)!)
  if (keys.length === 0)
    throw invalidArgument(`Name the columns that identify a row of ${tableName}, as in { on: ['id'] }.`)
  const unfit = keys.find(({ field, repeated }) => repeated || !isPrimitive(field.type))
  if (unfit)
    throw invalidArgument(
      `The column ${show(unfit.name)} cannot be a key, since it has no single value. Choose others.`,
    )
  return keys
}
