import { checkOptions } from '@firnlake/model/arguments/checks'
import { FirnlakeError, invalidArgument, throwIfAborted } from '@firnlake/model/errors'
import type { Isolation } from '@firnlake/model/properties/table-properties'
import type { Runtime } from '@firnlake/model/runtime'
import type { Storage } from '@firnlake/model/storage/storage'
import pLimit from 'p-limit'
import { type CommitNote, checkNote, NOTE_OPTIONS, noteOf } from '../adapter/commit-note.js'
import type {
  FormatTypes,
  OpenTransaction,
  TableOperations,
  TransactionOptions,
  WriterMode,
} from '../adapter/table-operations.js'
import { asRerun, requireOutsideRerun } from './reruns.js'

/** A table with a transaction's changes applied in memory. It is all that a format has to add to `Transaction`. */
export interface Draft<Types extends FormatTypes> {
  readonly state: Types['state']
  /** The transaction's own message and author. */
  note?: CommitNote
  /** Makes a change to the draft alone. `requireOpen` raises an error once the transaction has ended. */
  apply(request: Types['commit'], requireOpen: () => void): Promise<Types['result']>
  /** Deletes the files that the changes wrote. */
  discard(): Promise<void>
}

/** One table inside a transaction, on either format. Reads see the draft, and commits change only the draft. */
export class Transaction<Types extends FormatTypes>
  implements TableOperations<Types>, OpenTransaction<Types>
{
  readonly name: string
  readonly storage: Storage
  readonly runtime: Runtime
  readonly writer: WriterMode | undefined
  readonly transaction: OpenTransaction<Types> = this
  readonly draft: Types['draft'] & Draft<Types>
  readonly isolation: Isolation | undefined
  canRunAgain = true
  /** Changes are applied one at a time, so that each builds on all that came before it. */
  readonly #inOrder = pLimit(1)
  #hasEnded = false

  constructor(
    { name, storage, runtime, writer }: Pick<TableOperations, 'name' | 'storage' | 'runtime' | 'writer'>,
    draft: Types['draft'] & Draft<Types>,
    isolation?: Isolation,
  ) {
    this.name = name
    this.storage = storage
    this.runtime = runtime
    this.writer = writer
    this.draft = draft
    this.isolation = isolation
  }

  get checksReads(): boolean {
    return this.isolation !== 'snapshot'
  }

  get note(): CommitNote | undefined {
    return this.draft.note
  }

  get pinned(): Types['state'] {
    return this.draft.state
  }

  async current(): Promise<Types['state']> {
    this.requireWritable()
    return this.draft.state
  }

  requireWritable(): void {
    if (!this.#hasEnded) return
    throw new FirnlakeError(
      'TRANSACTION_ENDED',
      `This handle on ${this.name} belongs to a transaction that has ended. Await every call inside the transaction's function.`,
      { table: this.name },
    )
  }

  commit(request: Types['commit']): Promise<Types['result']> {
    return this.#inOrder(() => this.draft.apply(request, () => this.requireWritable()))
  }

  /** Refuses further calls, and waits for those that were not awaited. */
  async end(): Promise<void> {
    this.#hasEnded = true
    await this.#inOrder(() => undefined)
  }
}

/** Calls a function that works in some transactions, and then ends them. If it fails, their files are deleted. */
export async function recordChanges<Types extends FormatTypes, Result>(
  transactions: readonly Transaction<Types>[],
  body: () => Result | Promise<Result>,
): Promise<Result> {
  const end = (): Promise<unknown> => Promise.all(transactions.map((each) => each.end()))
  try {
    const result = await body()
    await end()
    return result
  } catch (error) {
    await end()
    for (const { draft } of transactions) await draft.discard()
    throw error
  }
}

/** A user's function, as a format's commit loop gets it. */
export interface TransactionWork<Types extends FormatTypes> {
  /** Calls the function on a fresh draft of each table. After a conflict it is called again, on later versions. */
  run(drafts: readonly (Types['draft'] & Draft<Types>)[]): Promise<void>
  canRunAgain(): boolean
}

/** Has `commit` land all that `body` does to the tables, or nothing. Resolves to what the last call of `body` gave. */
export async function runTransaction<Types extends FormatTypes, Result>(
  tables: readonly TableOperations<Types>[],
  options: TransactionOptions,
  body: (tables: TableOperations<Types>[]) => Result | Promise<Result>,
  commit: (work: TransactionWork<Types>) => Promise<void>,
): Promise<Result> {
  checkOptions('transaction', options, ['isolation', 'retry', ...NOTE_OPTIONS, 'signal'])
  checkNote(options)
  const { isolation, retry = true, signal } = options
  for (const table of tables) {
    if (table.transaction)
      throw invalidArgument(
        `This handle on ${table.name} is in a transaction already. Call its methods directly.`,
      )
    table.requireWritable()
    requireOutsideRerun(table)
  }
  let transactions: Transaction<Types>[] = []
  let result: Result
  await commit({
    canRunAgain: () => retry && transactions.every(({ canRunAgain }) => canRunAgain),
    async run(drafts) {
      throwIfAborted(signal)
      const isRerun = transactions.length > 0
      for (const draft of drafts) draft.note = noteOf(options)
      transactions = drafts.map((draft, index) => new Transaction(tables[index]!, draft, isolation))
      const record = (): Promise<Result> => recordChanges(transactions, () => body(transactions))
      result = await (isRerun ? asRerun(tables, record) : record())
    },
  })
  return result!
}
