import { mapConcurrently } from '@firnlake/model/concurrency'
import { unlessMissing } from '@firnlake/model/errors'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { MS_IN } from '@firnlake/model/units'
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
const ABANDONED_AFTER_MS = MS_IN.day
/** With at least this retention, any draft as old as an expired commit was deleted as abandoned already. */
const LONG_RETENTION_MS = 2 * ABANDONED_AFTER_MS

/**
 * Deletes the log before the newest checkpoint that is past retention. That checkpoint, and its commit, stay. So does
 * the version that `oldestHeld` gives, with all after it.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#metadata-cleanup
 */
export async function cleanLog(
  log: DeltaLog,
  { metadata: { configuration } }: DeltaState,
  nowMs: number,
  oldestHeld: () => Promise<number> = async () => Infinity,
): Promise<void> {
  if (!deltaSettings.cleansLog(configuration)) return
  const { storage } = log
  const { names, commits, checkpoints } = await listLog(log)
  const drafts = names.filter(isDraft).map((name) => logPath(log, name))
  await deleteAbandoned(log, drafts)

  const retentionMs = deltaSettings.logRetentionMs(configuration)
  const cutoffMs = nowMs - retentionMs
  // Dating the whole log costs a call for each file, so first see whether the oldest useful checkpoint has expired.
  const first = checkpoints.find(({ version }) => version > (commits[0] ?? -1))
  const firstMs = first && ((await commitTime(log, first.version)) ?? -Infinity)
  if (firstMs === undefined || (firstMs > cutoffMs && !isFarAfter(firstMs, log.runtime.now()))) return
  const lastExpired = (await lastCommitSurelyBy(log, cutoffMs)) ?? (commits[0] ?? 0) - 1
  const held = await oldestHeld()
  const oldestKept = checkpoints.findLast(({ version }) => version <= Math.min(lastExpired, held))
  if (!oldestKept) return
  const { version } = oldestKept
  // A log compaction file that starts at the checkpoint's version has no use either. Hadoop's checksum of a file is
  // named as the file is, with a dot in front.
  const isExpired = (name: string): boolean =>
    (versionInName(name.replace(/^\.(?=.*\.crc$)/, '')) ?? Infinity) <
    version + Number(name.endsWith('.compacted.json'))
  if (!names.some(isExpired)) return

  // A stalled writer could publish its draft as a version that is about to be deleted, so the drafts go first. Its
  // draft is older than the checkpoint, and so is in the listing. In case it has just published, list again.
  if (retentionMs < LONG_RETENTION_MS) await inDeleteBatches(storage, drafts)
  const expired = (drafts.length > 0 ? (await listLog(log)).names : names).filter(isExpired)

  // The checkpoint is about to be the only record of those versions, so it must be readable and durable.
  await readCheckpoint(log, oldestKept)
  const sidecars = (await sidecarsOf(log, oldestKept)).map((name) => logPath(log, SIDECAR_FOLDER, name))
  await storage.flush([...oldestKept.files, ...sidecars])
  // Oldest first, one at a time: readers take a commit that is there as proof that the next was not cleaned.
  for (const name of expired) await storage.delete(logPath(log, name))
  const kept = checkpoints.filter((each) => each.version >= version)
  await deleteAbandoned(log, await unusedSidecars(log, kept))
}

/** Rethrows the failure of a call on a draft, unless a clean-up deleted the draft. Then the writer makes another. */
export async function rethrowUnlessDraftLost(
  { storage }: LogPlace,
  draft: string,
  failure: unknown,
): Promise<void> {
  if (await storage.stat(draft).catch(unlessMissing)) throw failure
}

async function unusedSidecars(log: DeltaLog, kept: readonly Checkpoint[]): Promise<string[]> {
  const unused = new Set(await log.storage.list(logPath(log, SIDECAR_FOLDER)))
  for (const checkpoint of unused.size > 0 ? kept : [])
    for (const name of await sidecarsOf(log, checkpoint)) unused.delete(name)
  return Array.from(unused, (name) => logPath(log, SIDECAR_FOLDER, name))
}

async function deleteAbandoned({ storage, runtime }: DeltaLog, files: readonly string[]): Promise<void> {
  await mapConcurrently(files, 8, async (file) => {
    const status = await storage.stat(file).catch(unlessMissing)
    if (status && status.modifiedMs < runtime.now() - ABANDONED_AFTER_MS) await storage.delete(file)
  })
}
