import type { Catalog } from '@firnlake/catalog'
import { FirnlakeError, type Isolation, type Operation, type TableState } from '@firnlake/format'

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
