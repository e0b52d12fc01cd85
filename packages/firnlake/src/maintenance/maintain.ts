import { MAIN_BRANCH, rewriteManifests, settings } from '@firnlake/format'
import { checkOptions } from '../arguments.js'
import type { IcebergTable } from '../iceberg/iceberg-table.js'
import { writeResult } from '../iceberg/write-files.js'
import type { WriteResult } from '../table-format.js'
import { type CleanUpResult, cleanUp, type ExpireOptions, safeCutoff } from './clean-up.js'
import { type OptimizeOptions, type OptimizeResult, optimizeFiles } from './optimize.js'
import { MAINTENANCE_OPTIONS } from './progress.js'

/** Rewriting a partition for fewer small files than this costs more than scanning them does. */
const MIN_INPUT_FILES = 5

/** How to maintain a table. */
export type MaintainOptions = Omit<ExpireOptions, 'dryRun'>

/** What maintenance came to. */
export interface MaintainResult {
  readonly optimize: OptimizeResult
  /** `null` for a table with `gc.enabled=false`. */
  readonly vacuum: CleanUpResult | null
}

/** Regroups a branch's manifests. */
export async function rewriteManifestsOf(
  table: IcebergTable,
  options: { readonly branch?: string; readonly signal?: AbortSignal },
  onlyIfNeeded: boolean,
): Promise<WriteResult> {
  const { branch = MAIN_BRANCH, signal } = options
  const { storage, runtime } = table.home
  return writeResult(
    await table.commit(rewriteManifests({ storage, runtime, branch, onlyIfNeeded }), signal),
    branch,
  )
}

/** `table.optimize` */
export async function optimizeTable(table: IcebergTable, options: OptimizeOptions): Promise<OptimizeResult> {
  const result = await optimizeFiles(table, options, table.home.journal !== undefined)
  const regrouped = await rewriteManifestsOf(table, options, true)
  return regrouped.committed ? { ...result, ...regrouped } : result
}

/** `table.maintain` */
export async function maintainTable(table: IcebergTable, options: MaintainOptions): Promise<MaintainResult> {
  checkOptions('maintain', options, ['olderThan', 'retainLast', 'force', ...MAINTENANCE_OPTIONS])
  const { signal, onProgress } = options
  const kinds = ['snapshots', 'orphans'] as const
  safeCutoff(options, kinds, table.catalog('maintain').runtime.now())
  const optimize = await optimizeTable(table, { minInputFiles: MIN_INPUT_FILES, signal, onProgress })
  const mayDelete = settings.gcEnabled((await table.load()).metadata.properties)
  // On an idle table the snapshot that was just compacted is old, and yet scans may be reading it.
  const sparesRecentHeads = !options.force
  return {
    optimize,
    vacuum: mayDelete ? await cleanUp('maintain', table, kinds, options, sparesRecentHeads) : null,
  }
}
