import { mapConcurrently } from '@firnlake/model/concurrency'
import { throwIfAborted, unlessMissing } from '@firnlake/model/errors'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { MS_IN } from '@firnlake/model/units'
import {
  type Checkpoint,
  isDraft,
  type LogListing,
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
import { deleteHistoryFiles, thinnedBefore } from './kept-history.js'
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
  state: DeltaState,
  nowMs: number,
  oldestHeld: () => Promise<number> = async () => Infinity,
): Promise<void> {
  const { configuration } = state.metadata
  if (!deltaSettings.cleansLog(configuration)) return
  const listing = await listLog(log)
  const { names, commits, checkpoints } = listing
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
  if (!names.some((name) => isBefore(name, version))) return
  await secureCheckpoint(log, oldestKept)
  await deleteLogBefore(log, listing, version, { deletesDrafts: retentionMs < LONG_RETENTION_MS })
  // The versions that thinning has kept are older still.
  const horizon = thinnedBefore(state)
  if (horizon > 0 && horizon < version) await deleteHistoryFiles(log, horizon)
}

/** Reads and flushes a checkpoint that is about to be the only record of the versions up to it. */
export async function secureCheckpoint(place: LogPlace, checkpoint: Checkpoint): Promise<DeltaState> {
  const state = await readCheckpoint(place, checkpoint)
  const sidecars = (await sidecarsOf(place, checkpoint)).map((name) => logPath(place, SIDECAR_FOLDER, name))
  await place.storage.flush([...checkpoint.files, ...sidecars])
  return state
}

/** Deletes a listed log before a version whose checkpoint is secure. */
export async function deleteLogBefore(
  log: DeltaLog,
  { names, checkpoints }: LogListing,
  version: number,
  { deletesDrafts, signal }: { readonly deletesDrafts: boolean; readonly signal?: AbortSignal },
): Promise<void> {
  const { storage } = log
  if (!names.some((name) => isBefore(name, version))) return
  // A stalled writer could publish its draft as a version that is about to be deleted, so the drafts go first. Its
  // draft is older than the checkpoint, and so is in the listing. In case it has just published, list again.
  const drafts = names.filter(isDraft).map((name) => logPath(log, name))
  if (deletesDrafts) await inDeleteBatches(storage, drafts)
  const listed = drafts.length > 0 ? (await listLog(log)).names : names
  // Oldest first, one at a time: readers take a commit that is there as proof that the next was not cleaned.
  for (const name of listed.filter((each) => isBefore(each, version))) {
    throwIfAborted(signal)
    await storage.delete(logPath(log, name))
  }
  const kept = checkpoints.filter((each) => each.version >= version)
  await deleteAbandoned(log, await unusedSidecars(log, kept))
}

/**
 * Whether a log that starts at a version has no use for a file. That goes for a log compaction file that starts at the
 * version too. Hadoop's checksum of a file is named as the file is, with a dot in front.
 */
function isBefore(name: string, version: number): boolean {
  const own = versionInName(name.replace(/^\.(?=.*\.crc$)/, '')) ?? Infinity
  return own < version + Number(name.endsWith('.compacted.json'))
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
