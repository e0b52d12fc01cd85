import { checkOptions } from '@firnlake/model/arguments/checks'
import { MAINTENANCE_OPTIONS } from '@firnlake/model/arguments/progress'
import { settings } from '@firnlake/model/properties/table-properties'
import { DiskFull } from '@firnlake/model/storage/disk-errors'
import { type FileChoice, settling } from '@firnlake/planner/compaction/bin-packing'
import type { UpkeepCounts } from '../adapter/history-upkeep.js'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { withReserve } from '../adapter/table-operations.js'
import type { CleanUpResult, ExpireOptions } from '../clean-up/delete-unneeded-files.js'
import { IcebergAdapter } from '../iceberg/iceberg-adapter.js'
import { dropSupersededMetadata } from '../iceberg/superseded-metadata.js'
import { standInForWriter } from '../iceberg/upkeep.js'
import { type OptimizeOptions, type OptimizeResult, optimizeFiles } from './optimize.js'

/** Rewriting a partition for fewer small files than this costs more than scanning them does. */
export const MIN_INPUT_FILES = 5

/** How to maintain a table. */
export type MaintainOptions = Omit<ExpireOptions, 'dryRun'>

/** The names of those options. */
export const MAINTAIN_OPTIONS = ['olderThan', 'retainLast', 'force', ...MAINTENANCE_OPTIONS] as const

/** What maintenance came to. */
export interface MaintainResult {
  readonly optimize: OptimizeResult
  /** `null` for a table with `gc.enabled=false`. */
  readonly vacuum: CleanUpResult | null
  /** What else it did, such as `thinnedCommits`, `checkpoints` or `deletedMetadataFiles`. Absent if that was nothing. */
  readonly upkeep?: UpkeepCounts
}

/** Compacts a table's data files, and then its manifests if they are many. */
export async function optimizeTable(
  table: TableAdapter,
  options: OptimizeOptions,
  choose?: FileChoice,
): Promise<OptimizeResult> {
  const result = await optimizeFiles(table, options, choose)
  const regrouped = await table.capabilities.manifests?.rewrite({
    branch: options.branch,
    signal: options.signal,
    onlyIfNeeded: true,
  })
  return regrouped?.committed ? { ...result, ...regrouped } : result
}

/** Compacts what needs it, does what a writer has left undone, and then vacuums. */
export async function maintainTable(table: TableAdapter, options: MaintainOptions): Promise<MaintainResult> {
  checkOptions('maintain', options, MAINTAIN_OPTIONS)
  const { signal, onProgress } = options
  const prepared = await table.prepareVacuum('maintain', options)
  const upkeep: Record<string, number> = {}
  const note = (counts: UpkeepCounts = {}): void => {
    for (const [name, count] of Object.entries(counts))
      if (count > 0) upkeep[name] = (upkeep[name] ?? 0) + count
  }
  const mayDelete = async (): Promise<boolean> => settings.gcEnabled((await table.describe()).properties)
  const optimize = async (): Promise<OptimizeResult> => {
    const result = await optimizeTable(
      table instanceof IcebergAdapter ? await standInForWriter(table) : table,
      { minInputFiles: MIN_INPUT_FILES, signal, onProgress },
      settling,
    )
    note(await table.upkeep.checkpoint?.(signal))
    return result
  }
  const vacuum = async (): Promise<CleanUpResult> => {
    note(await table.upkeep.thin(signal))
    note(await table.upkeep.deleteThinnedFiles(signal))
    const result = await prepared()
    if (table instanceof IcebergAdapter) {
      const { deletedFiles, deletedBytes } = await dropSupersededMetadata(table, { signal, onProgress })
      note({ deletedMetadataFiles: deletedFiles.length, deletedMetadataBytes: deletedBytes })
    }
    return result
  }
  const optimized = await optimize().catch((error) =>
    error instanceof DiskFull ? undefined : Promise.reject(error),
  )
  // On a full disk the vacuum goes first, and may make the room that optimizing needs.
  const vacuumed = (await mayDelete()) ? await withReserve(table.operations, vacuum) : null
  return {
    optimize: optimized ?? (await optimize()),
    vacuum: vacuumed,
    ...(Object.keys(upkeep).length > 0 && { upkeep }),
  }
}
