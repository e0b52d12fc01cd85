import { ALWAYS } from '@firnlake/format/internal'
import type { TableFormat, VersionSelector } from '../table-format.js'

/** In a transaction, counts a look at the metadata as a scan of all rows, so that a change to them is a conflict. */
export async function dependOnRows(table: TableFormat, selector: VersionSelector = {}): Promise<void> {
  if (table.inTransaction) await (await table.resolve(selector)).plan(ALWAYS, undefined)
}
