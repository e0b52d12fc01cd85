import type { Catalog } from '@firnlake/catalog/api/catalog'
import { getOrCreate } from '@firnlake/model/collections'
import { aboutTable } from '@firnlake/model/errors'
import { noteOf } from '../adapter/commit-note.js'
import type { CommitOptions, FileWork, TableAdapter, WriteResult } from '../adapter/table-adapter.js'
import { requireOutsideRerun } from './reruns.js'
import { inTxnOrder } from './txn-order.js'

const inFlight = new WeakMap<Catalog, Set<Promise<unknown>>>()

/** The writes that closing a catalog waits for. A write from a stream is not among them, since it may never end. */
export function writesInFlight(catalog: Catalog): Set<Promise<unknown>> {
  return getOrCreate(inFlight, catalog, () => new Set())
}

/** What both formats do around a write: order it by its `txn` version, count it as in flight, and name the table in its errors. */
export async function runWrite(
  table: TableAdapter,
  { usesStream }: FileWork,
  given: CommitOptions,
  write: (options: CommitOptions) => Promise<WriteResult>,
): Promise<WriteResult> {
  const { operations } = table
  requireOutsideRerun(operations)
  const options = { ...given, ...noteOf(given, operations.transaction?.note) }
  // A writer keeps its own order, since one of its commits holds many versions of many applications.
  const written = operations.writer ? write(options) : inTxnOrder(table, options, write)
  const pending = operations.catalog && !usesStream ? writesInFlight(operations.catalog) : undefined
  pending?.add(written)
  try {
    return await written
  } catch (error) {
    throw aboutTable(table.name, error)
  } finally {
    pending?.delete(written)
  }
}
