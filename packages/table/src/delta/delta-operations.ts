import type { Catalog } from '@firnlake/catalog/api/catalog'
import { commitWork, type DeltaResult, type DeltaWork } from '@firnlake/delta/commit/commit'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import { tableReplaced } from '@firnlake/model/errors'
import type { FormatTypes, TableOperations } from '../adapter/table-operations.js'
import type { DeltaDraft } from './delta-draft.js'

/** Delta Lake's versions and commits. */
export interface DeltaTypes extends FormatTypes {
  readonly state: DeltaState
  readonly commit: DeltaWork
  readonly result: DeltaResult
  readonly draft: DeltaDraft
}

export type DeltaOperations = TableOperations<DeltaTypes>

/** A table's log, which commits go to directly. A catalog only names the table, and may drop it at any time. */
export function logOperations(log: DeltaLog, catalog?: Catalog): DeltaOperations {
  const requireNamed = (): Promise<void> => requireStillNamed(log, catalog)
  return {
    name: log.name,
    storage: log.storage,
    runtime: log.runtime,
    catalog,
    current: () => requireNamed().then(() => log.latest()),
    requireWritable: () => catalog?.requireWritable(),
    async commit(work) {
      catalog?.requireWritable()
      await requireNamed()
      return commitWork(log, {
        ...work,
        async prepare(latest) {
          const operation = await work.prepare(latest)
          // The table may have been dropped while the files were written.
          await operation?.files?.discardOnFailure(requireNamed)
          return operation
        },
      })
    },
  }
}

/** Raises an error if the catalog, where there is one, no longer has this log under its name. */
export async function requireStillNamed(log: DeltaLog, catalog: Catalog | undefined): Promise<void> {
  const place = await catalog?.delta.locate(log.name)
  if (!catalog || place?.location === log.location) return
  // This raises `TABLE_NOT_FOUND` unless an Iceberg table has the name now.
  if (!place) await catalog.loadTable(log.name)
  throw tableReplaced(log.name)
}
