import type { AbortOptions, Catalog } from '@firnlake/catalog/api/catalog'
import { FirnlakeError, invalidArgument } from '@firnlake/model/errors'
import type { Isolation } from '@firnlake/model/properties/table-properties'
import type { Runtime } from '@firnlake/model/runtime'
import type { Storage } from '@firnlake/model/storage/storage'
import type { CommitNote } from './commit-note.js'

/** The types in which a format describes a version of a table, a request to commit and its outcome. */
export interface FormatTypes {
  readonly state: unknown
  readonly commit: AbortOptions
  readonly result: unknown
  readonly draft: unknown
}

/**
 * How a handle reads its table's current version and commits the next, as Iceberg Java's `TableOperations` does.
 * A transaction and a read view each stand in for the real ones, so the code above cannot tell them apart.
 */
export interface TableOperations<Types extends FormatTypes = FormatTypes> {
  readonly name: string
  readonly storage: Storage
  readonly runtime: Runtime
  /** The catalog that commits go to. A transaction, a read view and a table opened by its folder have none. */
  readonly catalog?: Catalog
  readonly transaction?: OpenTransaction<Types>
  /** Set if the commits are a writer's. */
  readonly writer?: WriterMode
  /** In a transaction or a read view, the version that `current` gives whatever others commit. */
  readonly pinned?: Types['state']
  current(): Promise<Types['state']>
  /** Raises the error that a commit would, so that a write can stop before it makes any file. */
  requireWritable(): void
  commit(request: Types['commit']): Promise<Types['result']>
}

/** How a writer's commits differ from others. They also prefer delete files to rewriting, and leave checkpoints to upkeep. */
export interface WriterMode {
  /** Whether they are marked as moments that nobody chose, which upkeep may thin. */
  readonly isThinnable: boolean
}

/** What a call that is made in a transaction sees of it. */
export interface OpenTransaction<Types extends FormatTypes> {
  readonly isolation: Isolation | undefined
  readonly note: CommitNote | undefined
  /** Whether the commit has to check what was read, and not only what was changed. */
  readonly checksReads: boolean
  /** The format's record of the changes and reads so far. */
  readonly draft: Types['draft']
  /** Set to false by a write that uses up a stream, whose rows a second run would not get. */
  canRunAgain: boolean
}

/** How to run a transaction. Its `message` and `author` go to each write that has none of its own. */
export interface TransactionOptions extends CommitNote {
  /** Under `snapshot`, only what the transaction changed is checked, and not what it read. Default `serializable`. */
  readonly isolation?: Isolation
  /** Whether the function is called again after a conflict. Default true, unless it has written from a stream. */
  readonly retry?: boolean
  readonly signal?: AbortSignal
}

/** Operations that raise `READ_ONLY`, with this reason, for every write. */
export function readOnlyOperations<Types extends FormatTypes>(
  reads: Pick<TableOperations<Types>, 'name' | 'storage' | 'runtime' | 'current'>,
  reason: string,
): TableOperations<Types> {
  const refuse = (): never => {
    throw new FirnlakeError('READ_ONLY', reason, { table: reads.name })
  }
  return { ...reads, requireWritable: refuse, commit: refuse }
}

/** The operations of a read view, which stays at one version until `ended` fires, and then refuses reads. */
export function readViewOperations<Types extends FormatTypes>(
  { name, storage, runtime }: TableOperations<Types>,
  state: Types['state'],
  ended?: AbortSignal,
): TableOperations<Types> {
  const pinned = (): Types['state'] => {
    if (!ended?.aborted) return state
    throw new FirnlakeError(
      'TRANSACTION_ENDED',
      `This handle on ${name} is from a read view that has been disposed of. Await every read inside the view's block, or open another view.`,
      { table: name },
    )
  }
  const operations = readOnlyOperations<Types>(
    { name, storage, runtime, current: async () => pinned() },
    `This handle on ${name} is from a read view, which cannot change. To write, use one from loadTable.`,
  )
  return Object.defineProperty(operations, 'pinned', { get: pinned, enumerable: true })
}

/** Refuses a call that deletes or checks files, since a transaction could neither undo nor repeat it. */
export function requireNoTransaction({ transaction }: TableOperations, call: string): void {
  if (transaction)
    throw invalidArgument(`${call} cannot be part of a transaction. Call it on the table itself.`)
}

/** Runs a table's clean-up so that it works on a full disk, if its catalog keeps space in reserve. */
export function withReserve<Result>(
  { catalog }: Pick<TableOperations, 'catalog'>,
  cleanUp: () => Promise<Result>,
): Promise<Result> {
  return catalog?.reserve?.lendTo(cleanUp) ?? cleanUp()
}
