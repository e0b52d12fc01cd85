import { type Batch, byteSize } from '@firnlake/data/arrow/column'
import { inputBatches } from '@firnlake/data/write/input'
import { type Rejection, rejectionFor } from '@firnlake/data/write/input-rules'
import { GrowingFields } from '@firnlake/data/write/new-columns'
import { RepeatedKey } from '@firnlake/data/write/row-errors'
import { NO_FIELD_ID } from '@firnlake/model/avro/avro-rows'
import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { type Column, withFreshIds } from '@firnlake/model/schema/columns'
import { childrenOf, type Field, type PrimitiveType, withChildren } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import { formatDatum } from '@firnlake/model/values/json-value'
import type { WritableVersion } from '../adapter/table-adapter.js'
import { keysOf } from '../arguments/keys.js'

/** What a clause reads in place of a source column whose type no value has shown. It is null in every row. */
export const UNTYPED_FIELD: Field = { id: NO_FIELD_ID, name: '', required: false, type: { kind: 'unknown' } }

/** Also records the names of the source's columns, since null and `[]` have no type to make a field from. */
class SourceFields extends GrowingFields {
  /** For each, whether all its values are null. */
  readonly isNull = new Map<string, boolean>()

  protected override addFields(found: readonly Field[]): boolean {
    for (const { name, type } of found)
      this.isNull.set(name, type.kind === 'unknown' && this.isNull.get(name) !== false)
    return super.addFields(found)
  }
}

/** The data of an upsert or merge, as it is read. What it says of its columns is final once all its rows have been. */
export class MergeInput {
  /** The table's key columns. */
  readonly keys: readonly Column[]
  /** The first rows. A batch has the fields that were known when it was made. */
  readonly held: Batch[] = []
  readonly reject: Rejection
  length = 0
  readonly #tableFields: readonly Field[]
  readonly #growing: SourceFields | undefined
  readonly #unread: AsyncGenerator<Batch>
  /** For each column, the starts and ends of the runs of rows that have it. */
  readonly #given = new Map<string, number[]>()

  /** With `takesOtherColumns`, columns that the table lacks are kept instead of refused. */
  constructor(
    data: unknown,
    version: WritableVersion,
    on: readonly string[] | undefined,
    takesOtherColumns: boolean,
  ) {
    const { schema, lastColumnId, tableName, target } = version
    this.keys = requiredKeys(version, on)
    this.reject = rejectionFor(tableName)
    this.#tableFields = withoutDefaults(schema.fields, this.keys).map((field) => ({
      ...field,
      required: false,
    }))
    this.#growing = takesOtherColumns ? new SourceFields(this.#tableFields, lastColumnId) : undefined
    const onGiven = (column: string, firstRow: number, rowCount: number): void => {
      const runs = this.#given.get(column) ?? []
      if (runs.at(-1) === firstRow) runs[runs.length - 1] = firstRow + rowCount
      else runs.push(firstRow, firstRow + rowCount)
      this.#given.set(column, runs)
    }
    this.#unread = inputBatches(data, this.#tableFields, tableName, {
      signal: target.signal,
      growing: this.#growing,
      onGiven,
    })
  }

  /** The columns as the user named them: the table's, all optional, and then any others. */
  get fields(): readonly Field[] {
    return this.#growing?.fields ?? this.#tableFields
  }

  /** `fields` with negative ids, so that they can stand beside the table's fields in one batch. */
  get ownFields(): readonly Field[] {
    return withFreshIds(this.fields, ({ id }) => -2 - id)
  }

  /** The source's other columns, which hold nothing but nulls and empty values. */
  get untypedNames(): string[] {
    return [...(this.#growing?.isNull.keys() ?? [])].filter(
      (name) => !this.fields.some((field) => field.name === name),
    )
  }

  /** Whether one of the `untypedNames` has a value such as `[]`, which must not be read as null. */
  hasEmptyValues(name: string): boolean {
    return this.#growing?.isNull.get(name) === false
  }

  /** Reads rows into `held` until there are more than `maxBytes`, and says whether that was all of them. */
  async hold(maxBytes: number): Promise<boolean> {
    for (let bytes = 0; bytes <= maxBytes; ) {
      const { done, value: batch } = await this.#unread.next()
      if (done) return true
      this.held.push(batch)
      this.length += batch.length
      bytes += byteSize(batch)
    }
    return false
  }

  /** Gives up the held rows, and then reads the rest. */
  async *batches(): AsyncGenerator<Batch> {
    while (this.held.length > 0) yield this.held.shift()!
    for await (const batch of this.#unread) {
      this.length += batch.length
      yield batch
    }
  }

  /** Ends the user's stream, if it has not been read to its end. */
  async close(): Promise<void> {
    await this.#unread.return(undefined)
  }

  /** Which rows have a column: all, none, or those with a 1. */
  given(column: string): boolean | Uint8Array {
    const runs = this.#given.get(column) ?? []
    if (runs.length === 0 || (runs[0] === 0 && runs[1] === this.length)) return runs.length > 0
    const mask = new Uint8Array(this.length)
    for (let run = 0; run < runs.length; run += 2) mask.fill(1, runs[run], runs[run + 1])
    return mask
  }

  /** Raises `MISSING_KEY` for a row, and the key at an index of `keys`. */
  refuseNullKey(row: number, index: number): never {
    const error = new FirnlakeError('MISSING_KEY', 'it is a key, so give it a value that is not null')
    return this.reject(row, [this.keys[index]!.name], error)
  }

  /** Raises `DUPLICATE_KEY` for a row that has the key of an earlier one. */
  refuseRepeatedKey(earlier: number, row: number, values: readonly Datum[]): never {
    const key = this.keys.map(
      ({ field }, index) =>
        `${field.name} = ${show(formatDatum(field.type as PrimitiveType, values[index]!))}`,
    )
    return this.reject(row, [], new RepeatedKey(earlier, key.join(', ')))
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

function requiredKeys({ schema, tableName }: WritableVersion, on: readonly string[] | undefined): Column[] {
  const keys = keysOf(schema, on)
  if (keys.length > 0) return keys
  throw invalidArgument(`Name the columns that identify a row of ${tableName}, as in { on: ['id'] }.`)
}
