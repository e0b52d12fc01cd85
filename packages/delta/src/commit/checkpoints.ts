import { MS_IN } from '@firnlake/model/units'
import { writeCheckpoint } from '../log/checkpoint-writer.js'
import { commitTime } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId, isErasing } from '../log/erasure-id.js'
import { readPlan } from '../log/erasure-plan.js'
import { revisedState } from '../log/erasure-revision.js'
import { cleanLog } from '../log/log-cleanup.js'
import { replay } from '../log/replay.js'
import type { DeltaState } from '../log/state.js'
import { LAST_CHECKPOINT_FILE, listLog, logPath } from '../protocol/log-files.js'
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
  await writeCheckpoint(log, isErasing(state) ? await asErased(log, state) : state, nowMs)
  log.sawCheckpoint(state.version)
}

/** A state that was read as an erasure began still has tombstones of its files, whose paths can hold an erased value. */
async function asErased(log: DeltaLog, state: DeltaState): Promise<DeltaState> {
  const plan = await readPlan(log, erasureId(state))
  // The plan goes once the log is rewritten.
  return plan ? revisedState(plan, state) : replay(log, await listLog(log), state.version, () => undefined)
}

/** Deletes the expired part of the log, but for what consumers have yet to read. */
export async function cleanExpiredLog(log: DeltaLog, state: DeltaState, nowMs: number): Promise<void> {
  await cleanLog(log, state, nowMs, () => oldestHeld(log, state, nowMs))
}
