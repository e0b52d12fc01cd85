import type { Work } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import type { TableAdapter } from '../adapter/table-adapter.js'
import type { TransactionOptions } from '../adapter/table-operations.js'
import { runTransaction, type TransactionWork } from '../transaction/transaction.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { IcebergDraft } from './iceberg-draft.js'
import type { IcebergTypes } from './iceberg-operations.js'

/** Runs a transaction over tables of one catalog. It starts from the versions in `start`, and lands in one swap. */
export function icebergTransaction<Result>(
  tables: readonly IcebergAdapter[],
  start: readonly TableState[],
  body: (tables: TableAdapter[]) => Result | Promise<Result>,
  options: TransactionOptions,
): Promise<Result> {
  async function commit({ run, canRunAgain }: TransactionWork<IcebergTypes>): Promise<void> {
    let drafts: IcebergDraft[] = []
    const runOn: Work['runAgain'] = async (states) => {
      drafts = tables.map(
        (table, index) => new IcebergDraft(table.operations, table.requireSame(states[index]!)),
      )
      await run(drafts)
      return Promise.all(tables.map(async (table, index) => table.guard(await drafts[index]!.toOperation())))
    }
    const operations = await runOn(start)
    // A transaction that only read saw every table at one instant, so there is nothing to check.
    if (drafts.every(({ state }) => state.updates.length === 0)) return
    const [catalog, names] = [tables[0]!.operations.catalog!, tables.map(({ name }) => name)]
    await catalog.transact(names, operations, { canRunAgain, runAgain: runOn }, { signal: options.signal })
  }
  return runTransaction(
    tables.map(({ operations }) => operations),
    options,
    (inside) => body(tables.map((table, index) => table.through(inside[index]!))),
    commit,
  )
}
