import type { Work } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Operation } from '@firnlake/format/update/operation'
import { throwIfAborted } from '@firnlake/model/errors'
import type { TransactionOptions } from '../adapter/table-operations.js'
import type { IcebergAdapter } from '../iceberg/iceberg-adapter.js'
import { DraftHome } from '../iceberg/iceberg-draft.js'
import { asRerun, checkTransaction, requireOutsideRerun } from './reruns.js'

/** Calls `body` with stand-ins for the tables, as they are in `start`, and commits all that it did or nothing. */
export async function runTransaction<Result>(
  tables: readonly IcebergAdapter[],
  start: readonly TableState[],
  body: (tables: IcebergAdapter[]) => Result | Promise<Result>,
  options: TransactionOptions,
): Promise<Result> {
  checkTransaction(tables[0]!, options)
  const { isolation, retry = true, signal } = options
  const { home } = tables[0]!
  home.requireWritable()
  const names = tables.map(({ name }) => name)
  for (const name of names) requireOutsideRerun(home, name)

  let drafts: DraftHome[] = []
  let result: Result
  async function run(states: readonly TableState[]): Promise<Operation[]> {
    throwIfAborted(signal)
    drafts = states.map((state, index) => new DraftHome(home, tables[index]!.requireSame(state), isolation))
    const end = (): Promise<Operation[]> =>
      Promise.all(drafts.map(async (draft, index) => tables[index]!.guard(await draft.end())))
    try {
      result = await body(drafts.map((draft, index) => tables[index]!.within(draft)))
    } catch (error) {
      for (const { files } of await end()) await files?.discard()
      throw error
    }
    return end()
  }

  const operations = await run(start)
  // One that only read saw every table at one instant, so there is nothing to check.
  if (!drafts.some(({ hasChanges }) => hasChanges)) return result!
  const work: Work = {
    canRunAgain: () => retry && drafts.every(({ canRunAgain }) => canRunAgain),
    runAgain: (states) => asRerun({ home, tables: names }, () => run(states)),
  }
  await home.transact(names, operations, work, { signal })
  return result!
}
