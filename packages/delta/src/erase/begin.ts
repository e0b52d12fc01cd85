import { ERASED_ROWS } from '@firnlake/model/erased-rows'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { FileStatus } from '@firnlake/model/storage/storage'
import { FENCE, nextFence } from '@firnlake/model/storage/vacuum-fence'
import { commitInfo, conflict, type DeltaOperation } from '../commit/operation.js'
import { fenceIn } from '../commit/retention.js'
import { removeOf } from '../files/data-files.js'
import { filePathKey } from '../files/paths.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId, erasureTxn, newErasureId } from '../log/erasure-id.js'
import { type ErasurePlan, encodePlan, planPath } from '../log/erasure-plan.js'
import { ERASE, fateOf, successorOf } from '../log/erasure-revision.js'
import { historyId } from '../log/kept-history.js'
import type { DeltaState } from '../log/state.js'
import { actionsOf, NEVER_EXPIRES_MS } from '../protocol/actions.js'

/** An erasure that has been worked out from the version `read`. */
export interface PreparedErasure {
  readonly read: DeltaState
  readonly plan: ErasurePlan
  /** The successors. */
  readonly files: StagedFiles
  /** The files to delete that no version has listed, which may be those of a write in progress. */
  readonly orphans: readonly FileStatus[]
  /** The matching rows of that version. */
  readonly currentRows: number
}

/**
 * Stores the plan, and returns the commit that names it and takes the rows out of the latest version. Its `dataChange`
 * is false, since once the plan is carried out, the version before it has the same rows.
 */
export async function beginErasure(log: DeltaLog, erasure: PreparedErasure): Promise<DeltaOperation> {
  const { read, plan, files, orphans, currentRows } = erasure
  const id = newErasureId(log.runtime, read)
  await files.write(planPath(log, id), [encodePlan(plan)])
  const live = [...read.files().live.values()].filter((add) => fateOf(plan, add))
  const paths = new Set([...Object.keys(plan.fates).map((key) => key.split('\n')[0]), ...plan.doomed])
  const fates = Object.values(plan.fates)
  // An earlier commit's removal comes to name the successor, which an engine that is still at work has never seen.
  const losesRemoval = fates.length > live.length || fates.some(({ isTelling }) => isTelling)
  const fence = {
    appId: FENCE,
    version: BigInt(nextFence(fenceIn(read), orphans)),
    lastUpdated: NEVER_EXPIRES_MS,
  }
  const actions = actionsOf({
    txns: [erasureTxn(id), ...(orphans.length > 0 ? [fence] : [])],
    info: commitInfo(read.version, {
      operation: ERASE,
      metrics: { [ERASED_ROWS]: String(currentRows) },
      ...plan.note,
    }),
    removes: live.map((add) => removeOf(add, false, log.runtime.now())),
    adds: live.flatMap((add) => successorOf(plan, { ...add, dataChange: false })),
    // Another engine's rewrite of a file conflicts with its removal. If that is to leave the log, it conflicts with this.
    metadata: losesRemoval ? read.metadata : undefined,
  })

  let checked = read.version
  return {
    files,
    async plan(latest) {
      if (erasureId(latest) !== erasureId(read) || latest.metadata.id !== read.metadata.id)
        throw conflict(log, latest.version, 'it erased rows or replaced the table')
      if (historyId(latest) !== historyId(read)) throw conflict(log, latest.version, 'it thinned the history')
      for (; checked < latest.version; checked++) {
        const winner = await log.commit(checked + 1)
        const named = winner && [...winner.adds, ...winner.removes]
        if (!named || winner.metadata || named.some(({ path }) => paths.has(filePathKey(path))))
          throw conflict(log, checked + 1, 'it changed the definition, or a file that holds the rows')
      }
      if (fenceIn(latest) !== fenceIn(read)) throw conflict(log, latest.version, 'it was a vacuum of orphans')
      return actions
    },
  }
}
