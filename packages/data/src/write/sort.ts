import type { SortOrder } from '@firnlake/model/partition/sort-order'
import { canTransform } from '@firnlake/model/partition/transform'
import { columnsById } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import { compareBounds, type Datum } from '@firnlake/model/values/datum'
import { fieldsOf } from '../arrow/arrow-types.js'
import type { Batch } from '../arrow/column.js'
import { stepOf, takeInSteps } from '../arrow/steps.js'
import { transformedReader } from './partitioner.js'

/** Sorting this many rows takes a few milliseconds. */
const RUN_ROWS = 16_384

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

/** The batch's rows in that order. Rows that tie stay in the order they had. It is a merge sort, so that it can pause. */
export async function sortBatch(batch: Batch, order: SortOrder): Promise<Batch> {
  const { length } = batch
  const keys = order.fields.map(() => new Array<Datum | null>(length))
  const compareKeys = keyComparison(order)
  const compare = (a: number, b: number): number => compareKeys(keys, a, keys, b)

  let runs: Int32Array[] = []
  for (let start = 0; start < length; start += RUN_ROWS) {
    const run = await stepOf(length, () => {
      const rows = batch.slice(start, Math.min(RUN_ROWS, length - start))
      for (const [key, values] of sortKeys(rows, order).entries())
        for (let row = 0; row < values.length; row++) keys[key]![start + row] = values[row]!
      // An array's sort is stable, and quick on rows that are nearly in order.
      return Int32Array.from(Array.from({ length: rows.length }, (_, row) => start + row).sort(compare))
    })
    runs.push(run)
  }
  while (runs.length > 1) {
    const merged: Int32Array[] = []
    for (let at = 0; at < runs.length; at += 2) merged.push(await mergeRuns(runs[at]!, runs[at + 1], compare))
    runs = merged
  }
  return takeInSteps(batch, runs[0] ?? new Int32Array(0))
}

async function mergeRuns(
  left: Int32Array,
  right: Int32Array | undefined,
  compare: (a: number, b: number) => number,
): Promise<Int32Array> {
  if (!right) return left
  const rows = new Int32Array(left.length + right.length)
  let [taken, takenRight] = [0, 0]
  if (compare(left.at(-1)!, right[0]!) <= 0) {
    rows.set(left)
    taken = left.length
  }
  while (taken < left.length && takenRight < right.length) {
    await stepOf(rows.length, () => {
      let [a, b] = [taken, takenRight]
      for (const end = a + b + 4 * RUN_ROWS; a + b < end && a < left.length && b < right.length; ) {
        if (compare(left[a]!, right[b]!) <= 0) rows[a + b] = left[a++]!
        else rows[a + b] = right[b++]!
      }
      ;[taken, takenRight] = [a, b]
    })
  }
  rows.set(taken < left.length ? left.subarray(taken) : right.subarray(takenRight), taken + takenRight)
  return rows
}
