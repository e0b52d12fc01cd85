import type { DeltaLog } from '../log/delta-log.js'
import type { DeltaState } from '../log/state.js'
import { actionsOf } from '../protocol/actions.js'
import { definitionOf } from '../table/definition.js'
import { restoreDefinition } from '../table/redefine.js'
import { requireWritable } from '../table/writability.js'
import { fileDifference } from './file-difference.js'
import { commitInfo, type DeltaOperation } from './operation.js'
import { firstVersionFrom, pathsOf, requireUnvacuumed, vacuumedBefore, versionVacuumed } from './retention.js'
import { restoredTxns } from './txn-versions.js'

/** Raises `SNAPSHOT_EXPIRED` if a version has been thinned away since it was read. Its files may go at any moment. */
export async function requireKept(log: DeltaLog, latest: DeltaState, version: number): Promise<void> {
  if ((await firstVersionFrom(log, latest, version)) !== version) throw await log.kept.notKept(version)
}

/** Commits an earlier version's files, definition and `txn` versions anew, whatever has landed since. */
export function restore(
  log: DeltaLog,
  target: DeltaState,
  parameters: Readonly<Record<string, string>>,
): DeltaOperation {
  definitionOf(log, target)
  return {
    async plan(latest) {
      requireWritable(log, latest)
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
      const info = commitInfo(latest.version, { operation: 'RESTORE', parameters, metrics })
      return actionsOf({ info, protocol, metadata, adds, removes, txns })
    },
  }
}
