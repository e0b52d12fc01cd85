import { FirnlakeError } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { settings } from '@firnlake/model/properties/table-properties'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { TableAdapter } from '../adapter/table-adapter.js'
import type { MaintenanceOptions } from '../arguments/progress.js'
import type { CleanUpResult } from '../clean-up/delete-unneeded-files.js'
import { planRounds } from './bin-packing.js'
import { MIN_INPUT_FILES } from './maintain.js'

/** What `maintain` would find to do. */
export interface Advice {
  readonly targetFileBytes: number
  /** The data files that it would rewrite. */
  readonly rewrites: readonly FileTask[]
  /** A dry run of its vacuum as the table is now, or the reason why there can be none. */
  readonly vacuum: CleanUpResult | FirnlakeError
}

/** Plans `maintain`, by the same rules, and changes nothing. */
export async function adviseOn(table: TableAdapter, options: MaintenanceOptions): Promise<Advice> {
  const targetFileBytes = settings.targetFileBytes((await table.describe()).properties)
  const { specId, plan } = await table.resolve({})
  const { tasks } = await plan(ALWAYS, options.signal)
  const rules = { targetBytes: targetFileBytes, minInputFiles: MIN_INPUT_FILES, reorders: false, specId }
  return {
    targetFileBytes,
    rewrites: planRounds(tasks, rules).flat(2),
    vacuum: await tryVacuum(table, options),
  }
}

async function tryVacuum(table: TableAdapter, options: MaintenanceOptions): Promise<Advice['vacuum']> {
  try {
    const vacuum = await table.prepareVacuum('maintain', { ...options, dryRun: true })
    return await vacuum()
  } catch (error) {
    if (error instanceof FirnlakeError && error.code !== 'ABORTED') return error
    throw error
  }
}
