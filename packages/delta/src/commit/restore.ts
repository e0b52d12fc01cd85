import { FirnlakeError } from '@firnlake/model/errors'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId, isErasing } from '../log/erasure-id.js'
import type { DeltaState } from '../log/state.js'
import { actionsOf } from '../protocol/actions.js'
import { definitionOf } from '../table/definition.js'
import { restoreDefinition } from '../table/redefine.js'
import { requireWritable } from '../table/writability.js'
import { fileDifference } from './file-difference.js'
import { commitInfo, conflict, type DeltaOperation, type UserInfo } from './operation.js'
import { firstVersionFrom, pathsOf, requireUnvacuumed, vacuumedBefore, versionVacuumed } from './retention.js'
import { restoredTxns } from './txn-versions.js'

/** Raises `SNAPSHOT_EXPIRED` if a version has been thinned away since it was read. Its files may go at any moment. */
export async function requireKept(log: DeltaLog, latest: DeltaState, version: number): Promise<void> {
  if ((await firstVersionFrom(log, latest, version)) !== version) throw await log.kept.notKept(version)
}

/** Raises `COMMIT_CONFLICT` if what was read of the past, after the version `seen`, may have rows that are being erased. */
export function requireUnerased(log: DeltaLog, seen: DeltaState, latest: DeltaState = seen): void {
  if (erasureId(latest) !== erasureId(seen)) throw conflict(log, latest.version, 'it erased rows')
  if (isErasing(latest))
    throw new FirnlakeError(
      'COMMIT_CONFLICT',
      `Rows are being erased from ${log.name}, and its earlier versions may still have them, so nothing was changed. Wait for that to end, or if it was cut off, run the erase again.`,
      { table: log.name },
    )
}

/** Commits an earlier version's files, definition and `txn` versions anew, whatever has landed since `seen`. */
export function restore(
  log: DeltaLog,
  { target, seen }: { readonly target: DeltaState; readonly seen: DeltaState },
  parameters: Readonly<Record<string, string>>,
  note: UserInfo = {},
): DeltaOperation {
  definitionOf(log, target)
  return {
    async plan(latest) {
      requireWritable(log, latest)
      requireUnerased(log, seen, latest)
      const { adds, removes } = fileDifference(latest, target, true, log.runtime.now())
      const { protocol, metadata } = restoreDefinition(log, latest, target)
      const txns = restoredTxns(latest, target, log.runtime.now())
      if (adds.length + removes.length + txns.length === 0 && !metadata) return undefined
      await requireKept(log, latest, target.version)
      await requireUnvacuumed(log, target.version, adds)

      // A vacuum that has announced itself may be about to delete files that are still there.
      const oldestKept = vacuumedBefore(latest)
      if (adds.length > 0 && target.version < oldestKept) {
        const { live } = (await log.at(await firstVersionFrom(log, latest, oldestKept))).files()
        const kept = new Set([...live.values()].flatMap((add) => pathsOf(log, add)))
        const unprotected = adds.flatMap((add) => pathsOf(log, add)).find((path) => !kept.has(path))
        if (unprotected) throw versionVacuumed(log, target.version, unprotected)
      }
      const metrics = { numRestoredFiles: String(adds.length), numRemovedFiles: String(removes.length) }
      const info = commitInfo(latest.version, { operation: 'RESTORE', parameters, metrics, ...note })
      return actionsOf({ info, protocol, metadata, adds, removes, txns })
    },
  }
}
