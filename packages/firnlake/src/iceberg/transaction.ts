import type { Work } from '@firnlake/catalog'
import { type Isolation, type Operation, type TableState, throwIfAborted } from '@firnlake/format'
import { checkOptions, invalidArgument } from '../arguments.js'
import { DraftHome } from './draft-home.js'
import { IcebergTable } from './iceberg-table.js'
import { asRerun, requireOutsideRerun } from './reruns.js'

/** How to run a transaction. */
export interface TransactionOptions {
  /** Under `snapshot`, only what the transaction changed is checked, and not what it read. Default `serializable`. */
  readonly isolation?: Isolation
  /** Whether the function is called again after a conflict. Default true, unless it has written from a stream. */
  readonly retry?: boolean
  readonly signal?: AbortSignal
}

/** Calls `body` with stand-ins for the tables, as they are in `start`, and commits all that it did or nothing. */
export async function runTransaction<Result>(
  tables: readonly IcebergTable[],
  start: readonly TableState[],
  body: (tables: IcebergTable[]) => Result | Promise<Result>,
  options: TransactionOptions,
): Promise<Result> {
  checkOptions('transaction', options, ['isolation', 'retry', 'signal'])
  const { isolation, retry = true, signal } = options
  const { home } = tables[0]!
  if (home.journal)
    throw invalidArgument(
      `This handle on ${tables[0]!.name} is in a transaction already. Call its methods directly.`,
    )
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
      result = await body(drafts.map((draft, index) => new IcebergTable(draft, states[index]!)))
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
