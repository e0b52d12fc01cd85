import type { Catalog } from '@firnlake/catalog/api/catalog'
import { commitWork, type DeltaResult, type DeltaWork } from '@firnlake/delta/commit/commit'
import type { Check } from '@firnlake/delta/commit/conflicts'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import { FirnlakeError, tableReplaced } from '@firnlake/model/errors'
import type { Isolation } from '@firnlake/model/properties/table-properties'

/** How a handle reaches its log. A transaction and a read view each stand in for it. */
export interface DeltaHome {
  readonly log: DeltaLog
  /** The catalog that names the table, if one does. */
  readonly catalog?: Catalog
  readonly journal?: DeltaJournal
  /** The version that the handle stays at, if it does not follow the log. */
  readonly pinned?: DeltaState
  /** Raises an error if the handle has lost its table, as after a drop. */
  confirm(): Promise<void>
  requireWritable(): void
  commit(work: DeltaWork): Promise<DeltaResult>
}

/** What a transaction has to know of the calls made in it. */
export interface DeltaJournal {
  readonly isolation: Isolation | undefined
  /** The version that it started from. */
  readonly base: DeltaState
  /** The version whose `txn` versions count. Its own writes do not, so that they can share one, but its restores do. */
  readonly txnBase: DeltaState
  /** Has the commit run a check on what landed meanwhile. */
  dependOn(check: Check): void
  /** Records that a stream is being used up. */
  forbidRerun(): void
}

/** The version that a call starts from. */
export async function latestOf(home: DeltaHome): Promise<DeltaState> {
  await home.confirm()
  return home.pinned ?? home.log.latest()
}

/** A table that was opened by its folder. */
export function folderHome(log: DeltaLog): DeltaHome {
  return {
    log,
    confirm: async () => undefined,
    requireWritable: () => undefined,
    commit: (work) => commitWork(log, work),
  }
}

/** A table with a name, which it may lose at any time. */
export function namedHome(catalog: Catalog, log: DeltaLog): DeltaHome {
  const { name: table } = log
  const confirm = async (): Promise<void> => {
    const place = await catalog.delta.locate(table)
    if (place?.location === log.location) return
    // This raises `TABLE_NOT_FOUND` unless an Iceberg table has the name now.
    if (!place) await catalog.loadTable(table)
    throw tableReplaced(table)
  }
  return {
    log,
    catalog,
    confirm,
    requireWritable: () => catalog.requireWritable(),
    async commit(work) {
      catalog.requireWritable()
      await confirm()
      return commitWork(log, {
        ...work,
        async prepare(latest) {
          const operation = await work.prepare(latest)
          // The work may have taken long.
          await operation?.files?.discardOnFailure(confirm)
          return operation
        },
      })
    },
  }
}

/** A home that stays at one version, and raises `READ_ONLY` for every write. */
export function pinnedHome(log: DeltaLog, pinned: DeltaState, reason: string): DeltaHome {
  const refuse = (): never => {
    throw new FirnlakeError('READ_ONLY', reason, { table: log.name })
  }
  return { log, pinned, confirm: async () => undefined, requireWritable: refuse, commit: refuse }
}
