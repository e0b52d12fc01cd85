import { MS_IN } from '@firnlake/model/units'
import { writeCheckpoint } from '../log/checkpoint-writer.js'
import { commitTime } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { cleanLog } from '../log/log-cleanup.js'
import type { DeltaState } from '../log/state.js'
import { LAST_CHECKPOINT_FILE, logPath } from '../protocol/log-files.js'
import { oldestHeld } from './retention.js'

/** The time that expiry goes by. Our clock may be a year ahead, so it is at most a day after the previous commit. */
export async function cautiousNow(log: DeltaLog, { version }: DeltaState): Promise<number> {
  const previousMs = (await commitTime(log, version - 1)) ?? Infinity
  return Math.min(log.runtime.now(), previousMs + MS_IN.day)
}

/** Writes the checkpoint of a durable version. */
export async function checkpoint(log: DeltaLog, state: DeltaState, nowMs: number): Promise<void> {
  // Hadoop's checksum would not match the new `_last_checkpoint`, and Spark would retry for seconds at each load.
  if (log.overwrites.sharesDiskWithSpark)
    await log.storage.delete(logPath(log, `.${LAST_CHECKPOINT_FILE}.crc`))
  await writeCheckpoint(log, state, nowMs)
  log.sawCheckpoint(state.version)
}

/** Deletes the expired part of the log, but for what consumers have yet to read. */
export async function cleanExpiredLog(log: DeltaLog, state: DeltaState, nowMs: number): Promise<void> {
  await cleanLog(log, state, nowMs, () => oldestHeld(log, state, nowMs))
}
