import { canTransform, columnsById, compareBounds, type Field, type SortOrder } from '@firnlake/format'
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

/** The batch's rows in that order. Rows that tie stay in the order they had. */
export function sortBatch(batch: Batch, fields: readonly Field[], order: SortOrder): Batch {
  const keys = order.fields.map((key) => {
    const read = transformedReader(batch, fields, key)
    return {
      values: Array.from({ length: batch.length }, (_, row) => read(row)),
      sign: key.direction === 'asc' ? 1 : -1,
      nullSign: key.nullOrder === 'nulls-last' ? 1 : -1,
    }
  })
  const compare = (a: number, b: number): number => {
    for (const { values, sign, nullSign } of keys) {
      const left = values[a] ?? null
      const right = values[b] ?? null
      const order =
        left === null || right === null
          ? nullSign * (Number(left === null) - Number(right === null))
          : sign * compareBounds(left, right)
      if (order !== 0) return order
    }
    return 0
  }
  // An array's sort is stable, and quick on rows that are nearly in order.
  return take(batch, Int32Array.from(Array.from({ length: batch.length }, (_, row) => row).sort(compare)))
}
