import { arrowStruct } from '@firnlake/data/arrow/arrow-types'
import { type Batch, toRecordBatch } from '@firnlake/data/arrow/column'
import { toRowObjects } from '@firnlake/data/arrow/row-reader'
import { inputBatches } from '@firnlake/data/write/input'
import { checkOptions } from '@firnlake/model/arguments/checks'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import * as arrow from 'apache-arrow'
import type { AnyRow } from '../arguments/row-types.js'
import { type ShortSchema, toSchema } from '../arguments/schema-input.js'

/** The rows that a statement gives, as they come. They can be read once, while the statement's `use` runs. */
export interface Rows {
  /** None for a statement that only does something. */
  readonly fields: readonly Field[]
  readonly batches: AsyncIterable<Batch> | Iterable<Batch>
}

/** The outcome of a statement that has nothing to say. */
export const NO_ROWS: Rows = { fields: [], batches: [] }

/** Rows from objects. */
export function rowsOf(schema: ShortSchema, records: readonly object[]): Rows {
  const fields = withIdsAfter(0, toSchema(schema).fields)
  return { fields, batches: inputBatches(records, fields, 'the result') }
}

/** Rows as Arrow batches, which a table can take. */
export async function* recordBatches({ batches }: Rows): AsyncGenerator<arrow.RecordBatch> {
  for await (const batch of batches) yield toRecordBatch(batch)
}

/** Batches as an Arrow table, which has the fields even if there are no batches. */
export function toArrowTable(fields: readonly Field[], batches: readonly Batch[]): arrow.Table {
  return new arrow.Table(new arrow.Schema(arrowStruct(fields).children), batches.map(toRecordBatch))
}

/** What a statement came to, held in memory. */
export class SqlResult<Row extends object = AnyRow> {
  /** The columns' names, in order. */
  readonly columns: readonly string[]
  readonly #fields: readonly Field[]
  readonly #batches: readonly Batch[]

  static async of<Row extends object>({ fields, batches }: Rows): Promise<SqlResult<Row>> {
    const all: Batch[] = []
    for await (const batch of batches) all.push(batch)
    return new SqlResult(fields, all)
  }

  private constructor(fields: readonly Field[], batches: readonly Batch[]) {
    this.columns = fields.map(({ name }) => name)
    this.#fields = fields
    this.#batches = batches
  }

  /** The rows as objects, with the values that a scan would give. */
  toArray(options: { readonly timestamps?: 'date' | 'string' } = {}): Row[] {
    checkOptions('toArray', options, ['timestamps'])
    return this.#batches.flatMap(
      (batch) => toRowObjects(batch, this.#fields, options.timestamps ?? 'date') as Row[],
    )
  }

  /** The rows as an Arrow table, whose values are always exact. */
  toArrow(): arrow.Table {
    return toArrowTable(this.#fields, this.#batches)
  }
}

/** Values for `?` and `$1` by position, or for `$name` by name. */
export type SqlParams = readonly unknown[] | Readonly<Record<string, unknown>>
