import type { UpkeepTask } from '@firnlake/model/diagnostics'
import { settings } from '@firnlake/model/properties/table-properties'
import { MS_IN } from '@firnlake/model/units'
import {
  bytesOf,
  type FileChoice,
  partitionsOf,
  settling,
  tiered,
} from '@firnlake/planner/compaction/bin-packing'
import type { UpkeepCounts } from '../adapter/history-upkeep.js'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { withReserve } from '../adapter/table-operations.js'
import type { CleanUpResult } from '../clean-up/delete-unneeded-files.js'
import { optimizeFiles } from '../maintenance/optimize.js'

/** Closing a writer waits for its last round, which therefore rewrites no more than this. */
const LAST_ROUND_BYTES = 32 * 1024 ** 2
/** A partition that no commit has touched for this long, such as yesterday's, will fill no more tiers. */
const QUIET_MS = MS_IN.hour
const ORPHAN_AGE_MS = 3 * MS_IN.day

/** What a writer's upkeep is to do. */
export interface UpkeepOptions {
  readonly branch: string | undefined
  readonly thins: boolean
}

/** One job of upkeep. */
export interface Job {
  readonly task: UpkeepTask
  /** The least time between two runs, in any process. Without it, the job runs in every round. */
  readonly everyMs?: number
  run(signal: AbortSignal, isLastRound: boolean): Promise<UpkeepCounts>
}

/** A table's jobs, in lanes that run side by side. Merging a large tier takes minutes, and thinning cannot wait that long. */
export function lanesOf(table: TableAdapter, { branch, thins }: UpkeepOptions): Job[][] {
  const { upkeep } = table
  const checkpoint: Job = {
    task: 'checkpoint',
    run: async (signal) => (await upkeep.checkpoint?.(signal)) ?? {},
  }
  const thin: Job = { task: 'thin', run: (signal) => upkeep.thin(signal) }
  return [
    thins ? [checkpoint, thin] : [checkpoint],
    [compaction(table, branch)],
    [
      { task: 'delete-files', everyMs: 5 * MS_IN.minute, run: (signal) => upkeep.deleteThinnedFiles(signal) },
      { task: 'vacuum', everyMs: MS_IN.hour, run: (signal) => vacuum(table, signal) },
      { task: 'remove-orphans', everyMs: MS_IN.day, run: (signal) => removeOrphans(table, signal) },
    ],
  ]
}

function compaction(table: TableAdapter, branch: string | undefined): Job {
  const { runtime } = table.operations
  /** When each partition was first seen with the files that it has. */
  let unchangedSince = new Map<string, number>()
  const due: FileChoice = (tasks, rules) => {
    const [nowMs, earlier] = [runtime.now(), unchangedSince]
    unchangedSince = new Map()
    return partitionsOf(tasks, rules).flatMap((partition) => {
      const contents = `${partition[0]!.file.path} ${partition.length} ${bytesOf(partition)} ${bytesOf(partition.flatMap(({ deletes }) => deletes))}`
      const sinceMs = earlier.get(contents) ?? nowMs
      unchangedSince.set(contents, sinceMs)
      return (nowMs - sinceMs >= QUIET_MS ? settling : tiered)(partition, rules)
    })
  }
  const quick: FileChoice = (tasks, rules) => {
    const chosen = tiered(tasks, rules)
    return bytesOf(chosen) <= LAST_ROUND_BYTES ? chosen : []
  }
  return {
    task: 'compact',
    async run(signal, isLastRound) {
      const { removedFiles, removedBytes, addedFiles, addedBytes, removedDeleteFiles } = await optimizeFiles(
        table,
        { branch, signal },
        isLastRound ? quick : due,
      )
      return { removedFiles, removedBytes, addedFiles, addedBytes, removedDeleteFiles }
    },
  }
}

/** Expiry alone where the format allows, since looking for orphans lists every file. */
async function vacuum(table: TableAdapter, signal: AbortSignal): Promise<UpkeepCounts> {
  if (!settings.gcEnabled((await table.describe()).properties)) return {}
  const { snapshots } = table.capabilities
  if (snapshots) return countsOf(await snapshots.expire({ signal }))
  return countsOf(await withReserve(table.operations, await table.prepareVacuum('vacuum', { signal })))
}

async function removeOrphans(table: TableAdapter, signal: AbortSignal): Promise<UpkeepCounts> {
  const [{ snapshots }, { storage, runtime }] = [table.capabilities, table.operations]
  const { properties, metadataLocation } = await table.describe()
  if (!snapshots || !settings.gcEnabled(properties)) return {}
  // Files are dated by the storage's clock. If ours ran ahead, the writer's own new files would pass for orphans.
  const nowMs = Math.min(runtime.now(), (await storage.stat(metadataLocation)).modifiedMs)
  return countsOf(await snapshots.removeOrphanFiles({ olderThan: nowMs - ORPHAN_AGE_MS, signal }))
}

function countsOf({ expiredSnapshots, deletedFiles, deletedBytes }: CleanUpResult): UpkeepCounts {
  return { expiredSnapshots: expiredSnapshots.length, deletedFiles: deletedFiles.length, deletedBytes }
}
