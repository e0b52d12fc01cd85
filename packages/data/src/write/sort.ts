import {
  canTransform,
  columnsById,
  compareBounds,
  type Datum,
  type Field,
  type SortOrder,
} from '@firnlake/format'
import { fieldsOf } from '../arrow/arrow-types.js'
import type { Batch } from '../arrow/column.js'
import { take } from '../arrow/kernels.js'
import { transformedReader } from './partitioner.js'

/** Whether there is an order to sort by, and we can apply all of it. The spec lets a writer leave rows unsorted. */
export function canSort(order: SortOrder | undefined, fields: readonly Field[]): order is SortOrder {
  const keys = order?.fields ?? []
  const isUsable = ({ sourceId = -1, transform }: (typeof keys)[number]): boolean => {
    const type = columnsById({ fields }).get(sourceId)?.field.type
    return type !== undefined && canTransform(transform, type)
  }
  return keys.length > 0 && keys.every(isUsable)
}

/** For each key of an order, its value in each row of a batch. */
export type SortKeys = readonly (readonly (Datum | null)[])[]

/** The keys of a batch's rows. */
export function sortKeys(batch: Batch, order: SortOrder): SortKeys {
  return order.fields.map((key) => {
    const read = transformedReader(batch, fieldsOf(batch), key)
    const values = new Array<Datum | null>(batch.length)
    for (let row = 0; row < batch.length; row++) values[row] = read(row)
    return values
  })
}

/** The function that orders a row of one batch and a row of another. */
export function keyComparison({
  fields,
}: SortOrder): (left: SortKeys, a: number, right: SortKeys, b: number) => number {
  const signs = fields.map(({ direction }) => (direction === 'asc' ? 1 : -1))
  const nullSigns = fields.map(({ nullOrder }) => (nullOrder === 'nulls-last' ? 1 : -1))
  return (left, a, right, b) => {
    for (let key = 0; key < signs.length; key++) {
      const first = left[key]![a] ?? null
      const second = right[key]![b] ?? null
      const order =
        first === null || second === null
          ? nullSigns[key]! * (Number(first === null) - Number(second === null))
          : signs[key]! * compareBounds(first, second)
      if (order !== 0) return order
    }
    return 0
  }
}

/** The batch's rows in that order. Rows that tie stay in the order they had. */
export function sortBatch(batch: Batch, order: SortOrder): Batch {
  const [keys, compare] = [sortKeys(batch, order), keyComparison(order)]
  // An array's sort is stable, and quick on rows that are nearly in order.
  const rows = Array.from({ length: batch.length }, (_, row) => row).sort((a, b) => compare(keys, a, keys, b))
  return take(batch, Int32Array.from(rows))
}
