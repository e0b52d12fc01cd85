import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { TableAdapter, VersionSelector } from '../adapter/table-adapter.js'

/** In a transaction, counts a look at the metadata as a scan of all rows, so that a change to them is a conflict. */
export async function dependOnRows(table: TableAdapter, selector: VersionSelector = {}): Promise<void> {
  if (table.operations.transaction) await (await table.resolve(selector)).plan(ALWAYS, undefined)
}
