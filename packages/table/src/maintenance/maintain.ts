import { checkOptions } from '@firnlake/model/arguments/checks'
import { settings } from '@firnlake/model/properties/table-properties'
import { DiskFull } from '@firnlake/model/storage/disk-errors'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { withReserve } from '../adapter/table-operations.js'
import { MAINTENANCE_OPTIONS } from '../arguments/progress.js'
import type { CleanUpResult, ExpireOptions } from '../clean-up/delete-unneeded-files.js'
import { type OptimizeOptions, type OptimizeResult, optimizeFiles } from './optimize.js'

/** Rewriting a partition for fewer small files than this costs more than scanning them does. */
export const MIN_INPUT_FILES = 5

/** How to maintain a table. */
export type MaintainOptions = Omit<ExpireOptions, 'dryRun'>

/** What maintenance came to. */
export interface MaintainResult {
  readonly optimize: OptimizeResult
  /** `null` for a table with `gc.enabled=false`. */
  readonly vacuum: CleanUpResult | null
}

/** Compacts a table's data files, and then its manifests if they are many. */
export async function optimizeTable(table: TableAdapter, options: OptimizeOptions): Promise<OptimizeResult> {
  const result = await optimizeFiles(table, options)
  const regrouped = await table.capabilities.manifests?.rewrite({
    branch: options.branch,
    signal: options.signal,
    onlyIfNeeded: true,
  })
  return regrouped?.committed ? { ...result, ...regrouped } : result
}

/** Compacts what needs it, and then vacuums. */
export async function maintainTable(table: TableAdapter, options: MaintainOptions): Promise<MaintainResult> {
  checkOptions('maintain', options, ['olderThan', 'retainLast', 'force', ...MAINTENANCE_OPTIONS])
  const { signal, onProgress } = options
  const prepared = await table.prepareVacuum('maintain', options)
  const optimize = (): Promise<OptimizeResult> =>
    optimizeTable(table, { minInputFiles: MIN_INPUT_FILES, signal, onProgress })
  const vacuum = async (): Promise<CleanUpResult | null> =>
    settings.gcEnabled((await table.describe()).properties) ? withReserve(table.operations, prepared) : null
  const optimized = await optimize().catch((error) =>
    error instanceof DiskFull ? undefined : Promise.reject(error),
  )
  // On a full disk the vacuum goes first, and may make the room that optimizing needs.
  const vacuumed = await vacuum()
  return { optimize: optimized ?? (await optimize()), vacuum: vacuumed }
}
