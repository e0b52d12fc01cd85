import type { Catalog } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Operation } from '@firnlake/format/update/operation'
import { FirnlakeError } from '@firnlake/model/errors'
import type { Isolation } from '@firnlake/model/properties/table-properties'

/** The part of a catalog that one table needs. A transaction and a read view each stand in for it. */
export interface TableHome
  extends Pick<Catalog, 'storage' | 'runtime' | 'loadTable' | 'requireWritable' | 'commit' | 'transact'> {
  readonly journal?: Journal
  /** Only a real catalog has this. */
  readonly claimsOfOthers?: Catalog['claimsOfOthers']
}

/** What a transaction has to know of the calls made in it. */
export interface Journal {
  readonly isolation: Isolation | undefined
  /** The snapshots that it has made so far. */
  ownSnapshots(): readonly bigint[]
  /** Has the commit run a check, which raises `COMMIT_CONFLICT` if something that was read in `read` has changed. */
  dependOn(read: TableState, check: Operation): void
  /** Has the commit run a check before all others, so that no conflict gets in first and runs the function again. */
  checkFirst(check: Operation): void
  /** Records that a stream is being used up. */
  forbidRerun(): void
}

/** A home that raises `READ_ONLY` for every write. */
export function readOnlyHome(
  reads: Pick<TableHome, 'storage' | 'runtime' | 'loadTable'>,
  table: string,
  reason: string,
): TableHome {
  const refuse = (): never => {
    throw new FirnlakeError('READ_ONLY', reason, { table })
  }
  return { ...reads, requireWritable: refuse, commit: refuse, transact: refuse }
}

/** How to run a transaction. */
export interface TransactionOptions {
  /** Under `snapshot`, only what the transaction changed is checked, and not what it read. Default `serializable`. */
  readonly isolation?: Isolation
  /** Whether the function is called again after a conflict. Default true, unless it has written from a stream. */
  readonly retry?: boolean
  readonly signal?: AbortSignal
}
