import { FirnlakeError } from '@firnlake/model/errors'
import { childrenOf, type Field } from '@firnlake/model/schema/types'
import type * as arrow from 'apache-arrow'
import { fieldsOf } from '../arrow/arrow-types.js'
import { type Batch, validityOf } from '../arrow/column.js'
import { requireFittingInteger } from '../parquet/leaf-recorder.js'
import type { ColumnNaming } from '../parquet/parquet-schema.js'
import { groupByPartition } from './partitioner.js'
import { RejectedRow } from './row-errors.js'
import type { WriteTarget } from './write-target.js'

// Some values fit their column's type and still cannot be written: text that is too long for a `varchar`, 300 in a
// column of bytes, an empty partition value on Delta Lake. Writing a file finds them too, but not which row has them.

/** Passes batches on, and raises the error that writing a row would, with the row's number. */
export async function* checkedBatches(
  batches: AsyncIterable<Batch>,
  target: WriteTarget,
  table: string,
): AsyncGenerator<Batch> {
  async function check(rows: Batch, row: number): Promise<void> {
    try {
      await requireWritableRows(rows, target)
    } catch (error) {
      if (!(error instanceof FirnlakeError)) throw error
      if (rows.length === 1) throw new RejectedRow(error, { ...error.details, table, row })
      const half = rows.length >> 1
      await check(rows.slice(0, half), row)
      await check(rows.slice(half, rows.length - half), row + half)
    }
  }

  let rowCount = 0
  for await (const batch of batches) {
    if (batch.length > 0) await check(batch, rowCount)
    rowCount += batch.length
    yield batch
  }
}

/** Raises the error that writing these rows would. */
export async function requireWritableRows(batch: Batch, target: WriteTarget): Promise<void> {
  const { checkRows, naming, partitioning, foldersOf } = target
  const fields = fieldsOf(batch)
  checkRows?.(batch)
  for (const [index, field] of naming ? fields.entries() : []) {
    const check = integerCheck(field, field.name, batch.children[index]!, naming!, false)
    for (let row = 0; check && row < batch.length; row++) check(row)
  }
  if (partitioning.fields.length === 0) return
  for (const { partition } of await groupByPartition(batch, fields, partitioning)) foldersOf?.(partition)
}

/** The check of a row's integers that are stored in fewer than 32 bits, or `undefined` if the field has none. */
function integerCheck(
  field: Field,
  name: string,
  column: arrow.Data,
  naming: ColumnNaming,
  isPart: boolean,
): ((row: number) => void) | undefined {
  const { kind } = field.type
  const { bitWidth } = naming(field, isPart)
  const columns = (kind === 'map' ? column.children[0]! : column).children
  const checks = bitWidth
    ? [(row: number): void => requireFittingInteger(name, bitWidth, column.values[row])]
    : childrenOf(field.type).flatMap(
        (inner, index) =>
          integerCheck(inner, `${name}.${inner.name}`, columns[index]!, naming, kind !== 'struct') ?? [],
      )
  if (checks.length === 0) return undefined
  const isValid = validityOf(column)
  const offsets: Int32Array | undefined = column.valueOffsets
  return (row) => {
    if (isValid?.(row) === false) return
    for (let at = offsets?.[row] ?? row; at < (offsets?.[row + 1] ?? row + 1); at++)
      for (const check of checks) check(at)
  }
}
