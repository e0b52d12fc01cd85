import { pathsOf } from '@firnlake/delta/commit/retention'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import { LogUpkeep } from '@firnlake/delta/upkeep/log-upkeep'
import { getOrCreate } from '@firnlake/model/collections'
import { canonicalLocation } from '@firnlake/model/storage/location'
import type { HistoryUpkeep, UpkeepCounts } from '../adapter/history-upkeep.js'
import { deleteFiles, unneeded } from '../clean-up/delete-unneeded-files.js'
import type { DeltaAdapter } from './delta-adapter.js'
import { scopeOf } from './vacuum.js'

const upkeeps = new WeakMap<DeltaLog, LogUpkeep>()

/** What keeps a Delta table's log, and the files of its history, small under a writer. */
export function deltaUpkeep(table: DeltaAdapter): HistoryUpkeep {
  const { log, operations } = table
  const upkeep = async (): Promise<LogUpkeep> => {
    operations.requireWritable()
    // This fails once the table has been dropped.
    await operations.current()
    return getOrCreate(upkeeps, log, () => new LogUpkeep(log))
  }
  return {
    checkpoint: async () => (await upkeep()).checkpoint(),
    thin: async (signal) => ({ thinnedVersions: await (await upkeep()).thin(signal) }),
    deleteThinnedFiles: async (signal) => deleteThinnedFiles(table, await upkeep(), signal),
  }
}

async function deleteThinnedFiles(
  table: DeltaAdapter,
  upkeep: LogUpkeep,
  signal: AbortSignal | undefined,
): Promise<UpkeepCounts> {
  const { log } = table
  let counts = { deletedFiles: 0, deletedBytes: 0 }
  await upkeep.deleteThinnedFiles(async ({ tombstones, paths, needed }, latest) => {
    const scope = await scopeOf(table, latest, { searchesFolder: false })
    const files = paths.map((location) => ({ location }))
    const { deletable, kept } = await scope.selectDeletable(await unneeded(files, needed), () => true)
    const { deletedFiles, deletedBytes } = await deleteFiles(log.storage, deletable, { signal })
    counts = { deletedFiles: deletedFiles.length, deletedBytes }
    // A file that another table uses keeps its tombstone, so that a vacuum can take it later.
    const left = new Set(kept.map(({ file }) => file))
    return tombstones.filter((each) => !pathsOf(log, each).some((path) => left.has(canonicalLocation(path))))
  }, signal)
  return counts
}
