import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { WRITER_MEMBER } from '@firnlake/format/metadata/thinned-history'
import { branchHead } from '@firnlake/format/update/operation'
import { settings } from '@firnlake/model/properties/table-properties'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { type Thinned, thinSnapshots } from '@firnlake/planner/expiry/thin-snapshots'
import type { HistoryUpkeep, UpkeepCounts } from '../adapter/history-upkeep.js'
import { deleteFiles, unneeded } from '../clean-up/delete-unneeded-files.js'
import { DeletionScope } from '../clean-up/deletion-scope.js'
import { doubtfulFiles } from './former-files.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { neededFiles } from './needed-files.js'
import { foldersOf } from './purge.js'
import { filesOn, waitingLists, writeWaitingList } from './thinned-files.js'
import { lineageOf } from './vacuum.js'

/** An Iceberg table's history is kept small by removing snapshots, and later their files. */
export function icebergUpkeep(table: IcebergAdapter): HistoryUpkeep {
  return {
    thin: (signal) => thin(table, signal),
    deleteThinnedFiles: (signal) => deleteThinnedFiles(table, signal),
  }
}

/**
 * The handle for `maintain` to compact through. After a thinning writer's commit, its own are marked as a writer's too.
 * Otherwise a watch would pin two snapshots a minute for the whole retention period.
 */
export async function standInForWriter(table: IcebergAdapter): Promise<IcebergAdapter> {
  const head = await branchHead(await table.load(), MAIN_BRANCH)
  return head?.summary?.[WRITER_MEMBER] === MAIN_BRANCH ? table.forWriter({ isThinnable: true }) : table
}

async function thin(table: IcebergAdapter, signal: AbortSignal | undefined): Promise<UpkeepCounts> {
  let thinned: Thinned | undefined
  const operation = thinSnapshots(table.operations.runtime.now(), (planned) => {
    thinned = planned
  })
  const { committed, after } = await table.commit(operation, signal)
  if (!committed || !thinned?.snapshots.length) return { thinnedCommits: 0 }
  await writeWaitingList(table, after.metadata, thinned)
  return { thinnedCommits: thinned.snapshots.length }
}

/** A waiting list only shows that the table once listed a file. Whether it may go is checked as in any clean-up. */
async function deleteThinnedFiles(
  table: IcebergAdapter,
  signal: AbortSignal | undefined,
): Promise<UpkeepCounts> {
  const catalog = table.catalog('maintain')
  const [{ storage, runtime }, state] = [catalog, await table.load()]
  const { metadata } = state
  const cutoffMs = runtime.now() - settings.thinningGraceMs(metadata.properties)
  const due = (await waitingLists(storage, metadata)).filter(({ thinnedMs }) => thinnedMs <= cutoffMs)
  if (due.length === 0 || !settings.gcEnabled(metadata.properties))
    return { deletedFiles: 0, deletedBytes: 0 }

  const scope = await DeletionScope.of(catalog, foldersOf(state), { searchesFolder: false })
  const lineage = await lineageOf('maintain', table)
  const needed = await neededFiles(table, { signal })
  const listed = Array.from(await filesOn(storage, metadata, due), (location) => ({ location }))
  const doubts = await doubtfulFiles(storage, lineage, needed, signal)
  const { deletable } = await scope.selectDeletable(await unneeded(listed, needed), () => true, doubts)
  const { deletedFiles, deletedBytes } = await deleteFiles(storage, deletable, { signal })
  await inDeleteBatches(
    storage,
    due.map(({ location }) => location),
  )
  return { deletedFiles: deletedFiles.length, deletedBytes }
}
