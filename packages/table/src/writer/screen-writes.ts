import { fieldsOf } from '@firnlake/data/arrow/arrow-types'
import type { Batch } from '@firnlake/data/arrow/column'
import { checkedBatches } from '@firnlake/data/write/check-rows'
import { inputBatches } from '@firnlake/data/write/input'
import { adaptInput, rejectionFor } from '@firnlake/data/write/input-rules'
import { GrowingFields } from '@firnlake/data/write/new-columns'
import { sharingThread } from '@firnlake/model/concurrency'
import { listColumns } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import type { WritableVersion } from '../adapter/table-adapter.js'
import type { Write } from './write.js'

/** Ends a commit before it has written anything, so that it can start again without these writes. */
export class BadWrites extends Error {
  readonly errors: ReadonlyMap<Write, unknown>

  constructor(errors: ReadonlyMap<Write, unknown>) {
    super('Some writes have bad rows.')
    this.errors = errors
  }
}

/** The rows of some writes, in order, in batches that all have the same fields. */
export interface Converted {
  readonly batches: readonly Batch[]
  readonly fields: readonly Field[]
}

/** What writes are checked against. */
export interface Screen {
  readonly version: WritableVersion
  readonly fields: readonly Field[]
  /** Set if writes may add columns. It raises an error for new columns that the table cannot have. */
  readonly checkNewColumns: ((fields: readonly Field[]) => Promise<void>) | undefined
}

/** The rows and pieces of Arrow data in a write. */
export function itemsOf({ data }: Write): unknown[] {
  return Array.isArray(data) ? data : [data]
}

/** Converts writes together, which is far cheaper than one at a time. It raises the error of the first bad row. */
export async function convertWrites(writes: readonly Write[], screen: Screen): Promise<Converted> {
  const { version, checkNewColumns } = screen
  const input = writes.length === 1 ? writes[0]!.data : writes.flatMap(itemsOf)
  const lastId = (): number =>
    listColumns(screen.fields).reduce((last, { field }) => Math.max(last, field.id), version.lastColumnId)
  const growing = checkNewColumns && new GrowingFields(screen.fields, lastId())
  const batches: Batch[] = []
  const unchecked = inputBatches(input, screen.fields, version.tableName, { growing })
  for await (const batch of checkedBatches(unchecked, version.target, version.tableName)) batches.push(batch)
  const fields = growing?.fields ?? screen.fields
  if (fields === screen.fields) return { batches, fields }
  await checkNewColumns!(fields)
  const reject = rejectionFor(version.tableName)
  return {
    batches: batches.map((batch) => (fieldsOf(batch) === fields ? batch : adaptInput(batch, fields, reject))),
    fields,
  }
}

/**
 * The error of each write that has a bad row, as if the writes were made one by one. The groups that it tries halve
 * after a failure and double after a success, so a few bad writes cost a few conversions, and many about one each.
 */
export async function findBadWrites(writes: readonly Write[], screen: Screen): Promise<Map<Write, unknown>> {
  const errors = new Map<Write, unknown>()
  const failedApps = new Set<string | undefined>()
  let { fields } = screen
  for (let [start, size] = [0, writes.length]; start < writes.length; ) {
    // Versions after one that failed are held back, so their new columns must not clash with another write's.
    const group = writes.slice(start, start + size).filter(({ txn }) => !txn || !failedApps.has(txn.appId))
    try {
      if (group.length > 0)
        fields = (await sharingThread(() => convertWrites(group, { ...screen, fields }))).fields
      start += size
      size *= 2
    } catch (error) {
      if (size > 1) size = Math.ceil(Math.min(size, writes.length - start) / 2)
      else {
        errors.set(group[0]!, error)
        failedApps.add(writes[start++]!.txn?.appId)
      }
    }
  }
  return errors
}
