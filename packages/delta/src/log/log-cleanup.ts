import { mapConcurrently } from '@firnlake/model/concurrency'
import { unlessMissing } from '@firnlake/model/errors'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import {
  type Checkpoint,
  isDraft,
  type LogPlace,
  listLog,
  logPath,
  versionInName,
} from '../protocol/log-files.js'
import { deltaSettings } from '../table/settings.js'
import { readCheckpoint, SIDECAR_FOLDER, sidecarsOf } from './checkpoint-reader.js'
import { isFarAfter } from './clock-errors.js'
import { commitTime, lastCommitSurelyBy } from './commit-times.js'
import type { DeltaLog } from './delta-log.js'
import type { DeltaState } from './state.js'

/** A younger draft or sidecar may belong to a writer that is still at work. */
const ABANDONED_AFTER_MS = 86_400_000
/** With a log kept this long, a draft that is as old as an expired commit counts as abandoned, even by a wrong clock. */
const LONG_RETENTION_MS = 2 * ABANDONED_AFTER_MS

/** Deletes the log before the newest checkpoint that is past retention. That checkpoint, and its commit, stay. */
export async function cleanLog(
  log: DeltaLog,
  { metadata: { configuration } }: DeltaState,
  nowMs: number,
): Promise<void> {
  if (!deltaSettings.cleansLog(configuration)) return
  const { storage } = log
  const { names, commits, checkpoints } = await listLog(log)
  const drafts = names.filter(isDraft)
  await deleteAbandoned(log, drafts)

  const retentionMs = deltaSettings.logRetentionMs(configuration)
  const cutoffMs = nowMs - retentionMs
  // Dating the whole log takes a look at each of its files, so the first checkpoint that could help is asked first.
  const first = checkpoints.find(({ version }) => version > (commits[0] ?? -1))
  const firstMs = first && ((await commitTime(log, first.version)) ?? -Infinity)
  if (firstMs === undefined || (firstMs > cutoffMs && !isFarAfter(firstMs, log.runtime.now()))) return
  const lastExpired = (await lastCommitSurelyBy(log, cutoffMs)) ?? (commits[0] ?? 0) - 1
  const oldestKept = checkpoints.findLast(({ version }) => version <= lastExpired)
  if (!oldestKept) return
  const { version } = oldestKept
  const isExpired = (name: string): boolean => (versionInName(name) ?? Infinity) < version
  if (!names.some(isExpired)) return

  // A stalled writer could publish under a name that is about to be free again. Its draft is older than the
  // checkpoint, so it is in the listing, and without it the writer cannot. But it may have got in just before.
  if (retentionMs < LONG_RETENTION_MS)
    await inDeleteBatches(
      storage,
      drafts.map((name) => logPath(log, name)),
    )
  const expired = (drafts.length > 0 ? (await listLog(log)).names : names).filter(isExpired)

  // It is about to be the only record of those versions, and another engine may not have flushed it.
  await readCheckpoint(log, oldestKept)
  const sidecars = (await sidecarsOf(log, oldestKept)).map((name) => logPath(log, SIDECAR_FOLDER, name))
  await storage.flush([...oldestKept.files, ...sidecars])
  // Oldest first, one at a time: readers take a commit that is there as proof that the next was not cleaned.
  for (const name of expired) await storage.delete(logPath(log, name))
  await deleteUnusedSidecars(
    log,
    checkpoints.filter((each) => each.version >= version),
  )
}

/** Raises the failure of a call on a draft, unless a clean-up took the draft. Then its writer starts another. */
export async function unlessDraftLost({ storage }: LogPlace, draft: string, failure: unknown): Promise<void> {
  if (await storage.stat(draft).catch(unlessMissing)) throw failure
}

async function deleteUnusedSidecars(log: DeltaLog, kept: readonly Checkpoint[]): Promise<void> {
  const unused = new Set(await log.storage.list(logPath(log, SIDECAR_FOLDER)))
  for (const checkpoint of unused.size > 0 ? kept : [])
    for (const name of await sidecarsOf(log, checkpoint)) unused.delete(name)
  await deleteAbandoned(
    log,
    Array.from(unused, (name) => `${SIDECAR_FOLDER}/${name}`),
  )
}

async function deleteAbandoned(log: DeltaLog, names: readonly string[]): Promise<void> {
  const { storage, runtime } = log
  await mapConcurrently(names, 8, async (name) => {
    const status = await storage.stat(logPath(log, name)).catch(unlessMissing)
    if (status && status.modifiedMs < runtime.now() - ABANDONED_AFTER_MS)
      await storage.delete(logPath(log, name))
  })
}
