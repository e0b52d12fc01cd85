import { BATCH_ROWS } from '@firnlake/data/arrow/column'
import { take } from '@firnlake/data/arrow/kernels'
import { sameRows } from '@firnlake/data/arrow/row-identity'
import { toRowObjects } from '@firnlake/data/arrow/row-reader'
import { keyColumns } from '@firnlake/data/compute/join-keys'
import { allOf, type Pairing, type Selection } from '@firnlake/data/compute/pair-rows'
import { throwIfAborted } from '@firnlake/model/errors'
import type { RowDifference } from '@firnlake/model/row-difference'
import { type Column, pruneFields } from '@firnlake/model/schema/columns'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import type { RowCounts } from '../adapter/table-adapter.js'
import { pairOnDisk } from './pair-on-disk.js'
import { countRows, type RowDelta, spillFolderOf } from './row-delta.js'
import type { RowReader } from './row-reader.js'

/** Few enough that a reader who stops after a page of rows has not paid for many more. */
const OBJECTS_AT_ONCE = BATCH_ROWS / 16

/** A net delta, and how to show it as inserts, updates and deletes. */
export interface Comparison extends RowDelta {
  readonly reader: RowReader
  readonly shown: readonly Field[]
  /** Those of `shown`, from the first, in which an update may have changed. */
  readonly compared: readonly Field[]
  /** Among `compared`. A lost and a gained row that agree in them are one update. */
  readonly keys: readonly Column[]
}

/** The keys, with the structs around them. */
export function keyFields({ compared, keys }: Pick<Comparison, 'compared' | 'keys'>): Field[] {
  return pruneFields(compared, new Set(keys.map(({ field }) => field.id)))
}

/** The rows, as objects. */
export async function* differencesOf(
  comparison: Comparison,
  timestamps: 'date' | 'string',
): AsyncGenerator<RowDifference> {
  const { shown, compared, reader } = comparison
  for await (const { left, right } of pairByKey(comparison, shown)) {
    const hasChanged = left && right && changeTests(left, right, compared)
    for (let start = 0; start < (left ?? right)!.rows.length; start += OBJECTS_AT_ONCE) {
      throwIfAborted(reader.signal)
      const [olds, news] = [left, right].map(
        (side) =>
          side &&
          toRowObjects(
            take(side.batch, side.rows.subarray(start, start + OBJECTS_AT_ONCE)),
            shown,
            timestamps,
          ),
      )
      for (const [index, row] of (news ?? olds)!.entries()) {
        if (!hasChanged) yield { type: news ? 'insert' : 'delete', row }
        else {
          const changedColumns = compared.flatMap(({ name }, at) =>
            hasChanged[at]!(start + index) ? name : [],
          )
          yield { type: 'update', row, before: olds![index]!, changedColumns }
        }
      }
    }
  }
}

/** How many rows there are of each kind, and how many updates changed each column. */
export async function countDifferences(
  comparison: Comparison,
): Promise<RowCounts & { readonly changedColumns: Record<string, number> }> {
  const { lost, gained, reader, compared } = comparison
  const counts = { insertedRows: 0, updatedRows: 0, deletedRows: 0 }
  const changes = compared.map(() => 0)
  if (!hasUpdates(comparison)) {
    counts.deletedRows = await countRows(lost, reader)
    counts.insertedRows = await countRows(gained, reader)
  } else
    for await (const { left, right } of pairByKey(comparison, compared)) {
      const { length } = (left ?? right)!.rows
      counts[left ? (right ? 'updatedRows' : 'deletedRows') : 'insertedRows'] += length
      for (const [at, hasChanged] of left && right ? changeTests(left, right, compared).entries() : [])
        for (let pair = 0; pair < length; pair++) if (hasChanged(pair)) changes[at]!++
    }
  const changed = compared.flatMap(({ name }, at) =>
    changes[at]! > 0 ? [[name, changes[at]!] as const] : [],
  )
  return { ...counts, changedColumns: Object.fromEntries(changed) }
}

function hasUpdates({ lost, gained, keys }: Comparison): boolean {
  return keys.length > 0 && lost.length > 0 && gained.length > 0
}

/** Lost rows on the left and gained ones on the right, so that an update has both. */
export async function* pairByKey(comparison: Comparison, fields: readonly Field[]): AsyncGenerator<Pairing> {
  const { lost, gained, reader } = comparison
  const [olds, news] = [reader.read(lost, fields), reader.read(gained, fields)]
  const keys = comparison.keys.map(({ field }) => field as Field<PrimitiveType>)
  if (hasUpdates(comparison))
    return yield* pairOnDisk(olds, news, (batch) => keyColumns(batch, keys), spillFolderOf(lost))
  for await (const batch of olds) yield { left: allOf(batch) }
  for await (const batch of news) yield { right: allOf(batch) }
}

/** For each field, the test of whether a pair of rows differs in it. */
export function changeTests(
  left: Selection,
  right: Selection,
  fields: readonly Field[],
): ((pair: number) => boolean)[] {
  return fields.map((_, at) => {
    const isSame = sameRows(left.batch.children[at]!, right.batch.children[at]!)
    return (pair) => !isSame(left.rows[pair]!, right.rows[pair]!)
  })
}
