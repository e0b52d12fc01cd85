import { RECENT_MS } from '@firnlake/model/kept-moments'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { fileNameOf } from '@firnlake/model/storage/location'
import { commitTime } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { thinnedBefore } from '../log/kept-history.js'
import type { DeltaState } from '../log/state.js'
import { type Checkpoint, type LogListing, logPath } from '../protocol/log-files.js'
import { type Configuration, deltaSettings } from '../table/settings.js'

const MAX_STRIDE = 500
const STRIDES_IN_LOG = 10

/** Under a writer, one checkpoint stays in each run of this many versions. */
export function strideOf(configuration: Configuration): number {
  const share = Math.floor(deltaSettings.maxLogVersions(configuration) / STRIDES_IN_LOG)
  return Math.max(deltaSettings.checkpointInterval(configuration), Math.min(share, MAX_STRIDE))
}

/** The first checkpoint of each stride. Only these become a horizon, and only the others are deleted, so the two jobs cannot cross. */
export function lastingCheckpoints({ checkpoints }: LogListing, configuration: Configuration): Checkpoint[] {
  const stride = strideOf(configuration)
  const strideAt = (at: number): number => Math.floor((checkpoints[at]?.version ?? -1) / stride)
  return checkpoints.filter((_, at) => strideAt(at) !== strideAt(at - 1))
}

/** Deletes the checkpoints that do not last, once no reader can still be opening them. Resolves to their number. */
export async function deleteSpareCheckpoints(
  log: DeltaLog,
  latest: DeltaState,
  listing: LogListing,
  nowMs: number,
): Promise<number> {
  const { configuration } = latest.metadata
  const { checkpoints, names } = listing
  const lasting = new Set(lastingCheckpoints(listing, configuration))
  const firstCommit = listing.commits.findLast((version, at, all) => all[at - 1] !== version - 1) ?? Infinity
  // One that is before a hole, or just after it, may be the only way to its version.
  const oldest = checkpoints.find(
    ({ version }) => version >= Math.max(firstCommit - 1, thinnedBefore(latest)),
  )
  const lastNeeded = firstCommit === 0 ? thinnedBefore(latest) : (oldest?.version ?? Infinity)
  const spare: string[] = []
  for (let at = checkpoints.length - 2; at >= 0 && checkpoints[at]!.version > lastNeeded; at--) {
    const checkpoint = checkpoints[at]!
    if (lasting.has(checkpoint) || !checkpoint.files[0]!.endsWith('.checkpoint.parquet')) continue
    const supersededMs = await commitTime(log, checkpoints[at + 1]!.version)
    // The ordinary clean-up of the log may be about to start it at an old one.
    if ((supersededMs ?? 0) < nowMs - deltaSettings.logRetentionMs(configuration) / 2) break
    if (supersededMs! <= nowMs - RECENT_MS) spare.push(checkpoint.files[0]!)
  }
  const checksums = spare.map((file) => `.${fileNameOf(file)}.crc`).filter((name) => names.includes(name))
  await inDeleteBatches(log.storage, [...spare, ...checksums.map((name) => logPath(log, name))])
  return spare.length
}
