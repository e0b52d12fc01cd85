import { FirnlakeError } from '@firnlake/format'
import { fileNameOf, folderOf, show } from '@firnlake/format/internal'
import { inCommitTimestampsSince } from '../table/settings.js'
import { inCommitTimestamp } from './commit-file.js'
import type { DeltaLog } from './delta-log.js'
import { commitVersion, logGap, logPath, oldestVersion, versionPath } from './log-files.js'

/** When the commits that are left in a log were made. */
export interface CommitTimes {
  /** Ascending, as their times are. */
  readonly versions: readonly number[]
  timeOf(version: number): Promise<number>
}

/**
 * A commit's time is its in-commit timestamp, or else its file's modification time. As in Spark, one that is
 * not after the commit before it counts as a millisecond later than that.
 */
export async function commitTimes(log: DeltaLog): Promise<CommitTimes> {
  const files = (await log.storage.walk(logPath(log)))
    .filter(({ location }) => folderOf(location).endsWith('/_delta_log'))
    .flatMap(({ location, modifiedMs }) => {
      const version = commitVersion(fileNameOf(location))
      return version === undefined ? [] : { version, modifiedMs }
    })
    .sort((a, b) => a.version - b.version)
  const fileTimes = new Map<number, number>()
  let lastMs = -Infinity
  for (const { version, modifiedMs } of files) {
    lastMs = Math.max(modifiedMs, lastMs + 1)
    fileTimes.set(version, lastMs)
  }

  const recordedTime = async (version: number | undefined): Promise<number | undefined> => {
    const commit = version === undefined ? undefined : await log.commit(version)
    return commit && inCommitTimestamp(commit)
  }
  const hasRecordedTimes = (await recordedTime(files.at(-1)?.version)) !== undefined
  const since = hasRecordedTimes ? inCommitTimestampsSince((await log.latest()).metadata) : Infinity
  const firstRecordedMs = (Number.isFinite(since) && (await recordedTime(since))) || Infinity
  return {
    versions: files.map(({ version }) => version),
    async timeOf(version) {
      if (version >= since) return (await recordedTime(version)) ?? fileTimes.get(version)!
      // In a copy of the table, the earlier files may be younger than the first recorded time.
      return Math.min(
        fileTimes.get(version)!,
        firstRecordedMs - (Number.isFinite(since) ? since - version : 0),
      )
    },
  }
}

/** The last commit at or before a time, if the log still has one. */
export async function lastCommitBy(
  { versions, timeOf }: CommitTimes,
  timestampMs: number,
): Promise<number | undefined> {
  let [low, high] = [0, versions.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((await timeOf(versions[middle]!)) <= timestampMs) low = middle + 1
    else high = middle
  }
  return versions[low - 1]
}

/** The version that was the latest at a time. */
export async function versionAsOf(log: DeltaLog, timestampMs: number): Promise<number> {
  const times = await commitTimes(log)
  const version = await lastCommitBy(times, timestampMs)
  if (version !== undefined) {
    const isBeforeGap = version !== times.versions.at(-1) && !times.versions.includes(version + 1)
    // A listing can miss a commit that lands while it runs, and yet show the next.
    if (isBeforeGap && !(await log.commit(version + 1))) throw logGap(log, version + 1)
    return version
  }
  const oldest = oldestVersion(await log.list())
  const first = times.versions.find((each) => each >= oldest)
  const remedy =
    first === undefined
      ? 'Its log has only checkpoints left, so choose a version by number.'
      : `Its retained history starts at ${show(new Date(await times.timeOf(first)))}.`
  throw new FirnlakeError(
    'TIME_BEFORE_FIRST_SNAPSHOT',
    `Table ${log.name} has no version at or before ${show(new Date(timestampMs))}. ${remedy}`,
    { table: log.name },
  )
}

/** One commit's time, without regard to those before it. `undefined` if it has been cleaned up. */
export async function commitTime(log: DeltaLog, version: number): Promise<number | undefined> {
  const commit = await log.commit(version)
  if (!commit) return undefined
  return inCommitTimestamp(commit) ?? (await log.storage.stat(versionPath(log, version))).modifiedMs
}
