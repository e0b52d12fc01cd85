import { cautiousNow, checkpoint, cleanExpiredLog } from '../commit/checkpoints.js'
import type { DeltaLog } from '../log/delta-log.js'
import { notedVersion } from '../log/lost-commits.js'
import { LAST_CHECKPOINT_FILE } from '../protocol/log-files.js'
import { deltaSettings } from '../table/settings.js'

/** Writes the checkpoint that a writer's commits have left to upkeep. False if none is due. */
export async function checkpointIfDue(log: DeltaLog): Promise<boolean> {
  const latest = await log.latest()
  const interval = deltaSettings.checkpointInterval(latest.metadata.configuration)
  const isDue = (): boolean => latest.version - log.lastCheckpoint >= interval
  if (!isDue()) return false
  log.sawCheckpoint(await notedVersion(log, LAST_CHECKPOINT_FILE, latest))
  if (!isDue()) return false
  const head = await log.wholeHead()
  await log.flush(head)
  const nowMs = await cautiousNow(log, head.state)
  await checkpoint(log, head.state, nowMs)
  await cleanExpiredLog(log, head.state, nowMs)
  return true
}
