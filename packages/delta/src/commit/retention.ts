import { mapConcurrently, mapInSteps } from '@firnlake/model/concurrency'
import { FirnlakeError, ignoring, unlessMissing } from '@firnlake/model/errors'
import { canonicalLocation } from '@firnlake/model/storage/location'
import type { FileStatus } from '@firnlake/model/storage/storage'
import { FENCE, nextFence } from '@firnlake/model/storage/vacuum-fence'
import { vectorPath } from '../files/deletion-vectors.js'
import { resolvePath } from '../files/paths.js'
import { isFarAfter } from '../log/clock-errors.js'
import { readCommit } from '../log/commit-file.js'
import { lastCommitSurelyBy } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId, isErasing } from '../log/erasure-id.js'
import { readPlan } from '../log/erasure-plan.js'
import { type FileSpan, keptFrom, thinnedBefore } from '../log/kept-history.js'
import { readCommits } from '../log/replay.js'
import type { DeltaState } from '../log/state.js'
import { actionsOf, type FileAction, NEVER_EXPIRES_MS } from '../protocol/actions.js'
import { type LogPlace, logGap, oldestVersion } from '../protocol/log-files.js'
import { consumerHolds } from './consumers.js'
import { commitInfo, type DeltaOperation } from './operation.js'

/**
 * Before a vacuum deletes anything, it commits the oldest version that it keeps whole, as a `txn` under this id. A
 * racing restore sees that, and unlike a change of properties it conflicts with no other engine's commit.
 */
export const VACUUM_APP_ID = 'firnlake.vacuum'

/** What a vacuum keeps: every version that was the latest at some time after the cutoff, the last few, and what consumers need. */
export interface Retention {
  readonly cutoffMs: number
  readonly oldestKept: number
  /** Whether the log goes back as far as the cutoff, and so has every removal since. */
  readonly isInLog: boolean
}

/** The oldest version that any consumer still needs, or infinity. */
export async function oldestHeld(log: DeltaLog, latest: DeltaState, nowMs: number): Promise<number> {
  const holds = await consumerHolds(log, latest, nowMs)
  return Math.min(...holds.flatMap(({ position, oldestNeeded }) => [position, oldestNeeded]))
}

/** Works out which versions are within retention. */
export async function retentionOf(
  log: DeltaLog,
  latest: DeltaState,
  cutoffMs: number,
  retainLast: number,
): Promise<Retention> {
  const atCutoff = await lastCommitSurelyBy(log, cutoffMs)
  const oldest = oldestVersion(await log.refreshListing())
  const kept = (await log.kept.history())?.versions ?? []
  // If the log starts after the cutoff, the version of that time may be one that thinning has kept.
  const current = Math.min(
    atCutoff ?? oldest,
    kept.find(({ replacedByMs }) => replacedByMs > cutoffMs)?.version ?? Infinity,
  )
  const holds = await consumerHolds(log, latest, log.runtime.now())
  const wanted = [current, latest.version - retainLast + 1, ...holds.map((hold) => hold.oldestNeeded)]
  const oldestKept = Math.max(Math.min(oldest, kept[0]?.version ?? oldest), Math.min(...wanted))
  return { cutoffMs, oldestKept, isInLog: (atCutoff ?? 0) >= oldest }
}

/** The first version, from this one on, that has not been thinned away. */
export async function firstVersionFrom(log: DeltaLog, latest: DeltaState, version: number): Promise<number> {
  if (version >= thinnedBefore(latest)) return version
  const history = await log.kept.history()
  const next = keptFrom(history?.versions ?? [], version)
  return next?.version ?? Math.max(version, history?.horizon ?? thinnedBefore(latest))
}

/** The removed files that thinning keeps for the versions from `oldest` on, by `canonicalLocation`. */
export async function filesOfKeptVersions(log: DeltaLog, oldest = 0): Promise<Set<string>> {
  const spans = ((await log.kept.history())?.files ?? []).filter(({ until = 0 }) => until > oldest)
  return new Set((await mapInSteps(spans, ({ file }) => pathsOf(log, file).map(canonicalLocation))).flat())
}

/** The data file of an action, and the file of its deletion vector. */
export function pathsOf({ location }: LogPlace, { path, deletionVector }: FileSpan['file']): string[] {
  const vector = deletionVector && vectorPath(location, deletionVector)
  return [resolvePath(location, path), ...(vector ? [vector] : [])]
}

/** The retained versions' files, by `canonicalLocation`. Checkpoints drop tombstones, so commits are read too. */
export async function retainedFiles(
  log: DeltaLog,
  latest: DeltaState,
  { cutoffMs, oldestKept, isInLog }: Retention,
): Promise<Set<string>> {
  const needed = new Set<string>()
  const keep = (action: FileSpan['file']): void => {
    for (const path of pathsOf(log, action)) needed.add(canonicalLocation(path))
  }
  // An erasure's new files for earlier versions are in no commit until it has rewritten those.
  const plan = isErasing(latest) ? await readPlan(log, erasureId(latest)) : undefined
  for (const { successor } of Object.values(plan?.fates ?? {})) if (successor) keep(successor)
  const { live, tombstones } = latest.files()
  live.forEach(keep)
  const nowMs = log.runtime.now()
  for (const remove of tombstones.values()) {
    const { deletionTimestamp = 0 } = remove
    // A tombstone from a clock that ran a year ahead must not keep its file for a year, if the log can date it.
    if (deletionTimestamp > cutoffMs && !(isInLog && isFarAfter(deletionTimestamp, nowMs))) keep(remove)
  }
  let cleanedUpTo = Math.max(oldestKept, thinnedBefore(latest))
  for await (const [version, commit] of readCommits(log, cleanedUpTo + 1, latest.version)) {
    commit?.removes.forEach(keep)
    if (commit || version <= cleanedUpTo) continue
    cleanedUpTo = oldestVersion(await log.refreshListing())
    if (version > cleanedUpTo) throw logGap(log, version)
  }
  // Read last, so that it covers the commits that were thinned meanwhile.
  for (const path of await filesOfKeptVersions(log, oldestKept)) needed.add(path)
  return needed
}

/** The files that commits which are still in the log have removed, by `canonicalLocation`. */
export async function removedInLog(log: DeltaLog): Promise<Set<string>> {
  const removed = new Set<string>()
  await mapConcurrently((await log.refreshListing()).commits, 8, async (version) => {
    // A damaged commit does not prove that any file was removed, so it is skipped.
    const commit = await readCommit(log, version).catch(ignoring('CORRUPT_LOG'))
    for (const path of commit?.removes.flatMap((remove) => pathsOf(log, remove)) ?? [])
      removed.add(canonicalLocation(path))
  })
  return removed
}

/** The table's vacuum fence, which keeps a write from committing files that a vacuum took for orphans. */
export function fenceIn({ txns }: DeltaState): number {
  return Number(txns.get(FENCE)?.version ?? 0)
}

/** The commit that announces a vacuum, with a fence if it is to delete files that no version has listed. */
export function announceVacuum(
  { cutoffMs, oldestKept }: Retention,
  orphans: readonly FileStatus[],
): DeltaOperation {
  return {
    async plan(latest) {
      const version = BigInt(Math.max(oldestKept, vacuumedBefore(latest)))
      const parameters = { olderThan: new Date(cutoffMs).toISOString(), oldestKeptVersion: String(version) }
      const fence = { appId: FENCE, version: BigInt(nextFence(fenceIn(latest), orphans)) }
      return actionsOf({
        info: commitInfo(latest.version, { operation: 'VACUUM', parameters }),
        txns: [{ appId: VACUUM_APP_ID, version }, ...(orphans.length > 0 ? [fence] : [])].map((txn) => ({
          ...txn,
          lastUpdated: NEVER_EXPIRES_MS,
        })),
      })
    },
  }
}

/** The oldest version that our vacuums have kept whole. */
export function vacuumedBefore({ txns }: DeltaState): number {
  return Number(txns.get(VACUUM_APP_ID)?.version ?? 0)
}

/** Raises `VERSION_VACUUMED` if one of an earlier version's files is gone. */
export async function requireUnvacuumed(
  log: DeltaLog,
  version: number,
  files: readonly FileAction[],
): Promise<void> {
  await mapConcurrently(files, 8, async (action) => {
    for (const path of pathsOf(log, action)) {
      if (await log.storage.stat(path).catch(unlessMissing)) continue
      // A file that the table still needs was not vacuumed but lost, which is the plainer error.
      if ((await log.latest()).has(action)) await log.storage.stat(path)
      throw versionVacuumed(log, version, path)
    }
  })
}

/** The error for a version that is in the log, but whose rows are not all left. */
export function versionVacuumed({ name: table }: LogPlace, version: number, file: string): FirnlakeError {
  return new FirnlakeError(
    'VERSION_VACUUMED',
    `Version ${version} of ${table} needs ${file}, which has been vacuumed. If an erasure has just run, read it again. Otherwise choose a later version, or restore the file from a backup.`,
    { table, version, file },
  )
}
