import { mapConcurrently, mapInSteps } from '@firnlake/model/concurrency'
import { FirnlakeError, show, unlessMissing } from '@firnlake/model/errors'
import { fileNameOf, folderOf } from '@firnlake/model/storage/location'
import {
  commitVersion,
  listLog,
  logGap,
  logPath,
  objectStoreOf,
  oldestVersion,
  versionPath,
} from '../protocol/log-files.js'
import { inCommitTimestampsSince } from '../table/settings.js'
import { isFarAfter, latestTimes, likelyTimes } from './clock-errors.js'
import { inCommitTimestamp } from './commit-file.js'
import type { DeltaLog } from './delta-log.js'
import { thinnedBefore } from './kept-history.js'
import { keptAsOf } from './kept-versions.js'
import { readSavedTimes, SAVED_TIMES_FILE, savedTimesAt } from './saved-times.js'

/** When the commits that are left in a log were made. */
interface CommitTimes {
  /** Ascending, as their times are. */
  readonly versions: readonly number[]
  timeOf(version: number): Promise<number>
}

/** How to date commits whose times disagree. */
interface Dating {
  readonly settle?: typeof likelyTimes
  /** What counts as the present, which no commit can be after. */
  readonly nowMs?: number
  /** Goes by the files' times even where the commits record their own. */
  readonly byFiles?: boolean
  /** Leaves out the commits after this version. */
  readonly last?: number
}

/**
 * A commit's time is its in-commit timestamp, or else its file's modification time, unless a clock was wrong.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#recommendations-for-readers-of-tables-with-in-commit-timestamps
 */
export async function commitTimes(log: DeltaLog, dating: Dating = {}): Promise<CommitTimes> {
  const { settle = likelyTimes, nowMs = log.runtime.now(), byFiles = false, last = Infinity } = dating
  const files = await commitFiles(log, last)
  const versions = files.map(({ version }) => version)

  const recordedTime = async (version: number | undefined): Promise<number | undefined> => {
    const commit = version === undefined ? undefined : await log.commit(version)
    return commit && inCommitTimestamp(commit)
  }
  const lastRecordedMs = byFiles ? undefined : await recordedTime(versions.at(-1))
  const since =
    lastRecordedMs === undefined ? Infinity : inCommitTimestampsSince((await log.latest()).metadata)
  // In-commit timestamps ascend even where a clock was wrong. They are all read only if there is a sign of that.
  const hasClockError =
    isFarAfter(lastRecordedMs ?? 0, nowMs) ||
    files.some(({ modifiedMs }, at) => isFarAfter(files[at - 1]?.modifiedMs ?? 0, modifiedMs)) ||
    // The commit at fault may have been cleaned up, after passing its time on.
    (Number.isFinite(since) &&
      isFarAfter((await recordedTime(versions[0])) ?? 0, (await writerTime(log, versions[0]!)) ?? Infinity))
  const firstRecordedMs = (Number.isFinite(since) && (await recordedTime(since))) || Infinity
  // In a copy of the table, the earlier files may be younger than the first recorded time.
  const beforeRecorded = (version: number, timeMs: number): number =>
    Number.isFinite(since) ? Math.min(timeMs, firstRecordedMs - (since - version)) : timeMs

  const claimed = await mapConcurrently(files, 8, async ({ version, modifiedMs }) => {
    if (version >= since) return (hasClockError && (await writerTime(log, version))) || modifiedMs
    const isInFuture = isFarAfter(modifiedMs, nowMs)
    return beforeRecorded(version, (isInFuture && (await writerTime(log, version))) || modifiedMs)
  })
  const times = new Map(settle(claimed, nowMs).map((timeMs, at) => [versions[at]!, timeMs]))
  return {
    versions,
    async timeOf(version) {
      if (version < since) return beforeRecorded(version, times.get(version)!)
      return (!hasClockError && (await recordedTime(version))) || times.get(version)!
    },
  }
}

/** The times of the commits' files, ascending by version. */
export async function commitFiles(
  log: DeltaLog,
  last = Infinity,
): Promise<{ version: number; modifiedMs: number }[]> {
  // An object store's listing has the times in it. On a disk each costs a call, so only the wanted ones are asked for.
  if (Number.isFinite(last) && !objectStoreOf(log)) {
    const { commits, names } = await listLog(log)
    const versions = commits.filter((version) => version <= last)
    const saved = names.includes(SAVED_TIMES_FILE) ? await readSavedTimes(log) : {}
    const files = await mapConcurrently(versions, 8, async (version) => {
      const status = await log.storage.stat(versionPath(log, version)).catch(unlessMissing)
      return status ? [{ version, modifiedMs: saved[version] ?? status.modifiedMs }] : []
    })
    return files.flat()
  }
  const found = await log.storage.walk(logPath(log))
  const saved = found.some(({ location }) => location.endsWith(SAVED_TIMES_FILE))
    ? await readSavedTimes(log)
    : {}
  const files = await mapInSteps(found, ({ location, modifiedMs }) => {
    const version = folderOf(location).endsWith('/_delta_log')
      ? commitVersion(fileNameOf(location))
      : undefined
    return version === undefined || version > last
      ? []
      : [{ version, modifiedMs: saved[version] ?? modifiedMs }]
  })
  return files.flat().sort((a, b) => a.version - b.version)
}

/** The time on the clock of a commit's writer. A commit from the future pushes later in-commit timestamps past it. */
async function writerTime(log: DeltaLog, version: number): Promise<number | undefined> {
  const commit = await log.commit(version)
  const [recordedMs, clockMs] = [commit && inCommitTimestamp(commit), commit?.info?.timestamp]
  if (typeof clockMs !== 'number') return recordedMs
  return recordedMs === undefined || isFarAfter(recordedMs, clockMs) ? clockMs : recordedMs
}

/** The latest that each commit can have been made, which retention goes by. */
export function retentionTimes(log: DeltaLog, last?: number): Promise<CommitTimes> {
  // An object store dates its files by its own clock, so a writer's wrong clock does not affect those times.
  const byFiles = objectStoreOf(log) !== undefined
  return commitTimes(log, { settle: latestTimes, byFiles, last })
}

/** The last commit that was certainly made by a time. Every earlier version had been replaced by then. */
export async function lastCommitSurelyBy(log: DeltaLog, timestampMs: number): Promise<number | undefined> {
  return lastCommitBy(await retentionTimes(log), timestampMs)
}

/** The last commit at or before a time, if the log still has one. */
async function lastCommitBy(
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

/** The version that was the latest at a time. If that has been thinned away, `nearest` takes the kept one before it. */
export async function versionAsOf(log: DeltaLog, timestampMs: number, nearest = false): Promise<number> {
  // Whoever asks for a time in our future may know better than our clock does.
  const times = await commitTimes(log, isFarAfter(timestampMs, log.runtime.now()) ? { nowMs: Infinity } : {})
  const version = await lastCommitBy(times, timestampMs)
  // A log that seems whole spares us loading the latest version. But a pass may have died before it deleted anything.
  const seemsWhole = times.versions[0] === 0 && !(log.lastSeen && thinnedBefore(log.lastSeen) > 0)
  const mayBeThinned = !seemsWhole && (version ?? -1) < (await log.kept.horizon())
  const history = mayBeThinned ? await log.kept.history() : undefined
  const kept = history && keptAsOf(log.name, history, timestampMs, nearest)
  if (kept !== undefined) return kept
  if (version !== undefined && !history) {
    const isBeforeGap = version !== times.versions.at(-1) && !times.versions.includes(version + 1)
    // A listing can miss a commit that lands while it runs, and yet show the next.
    if (isBeforeGap && !(await log.commit(version + 1))) throw logGap(log, version + 1)
    return version
  }
  const oldest = oldestVersion(await log.refreshListing())
  const first = times.versions.find((each) => each >= oldest)
  const firstMs =
    history?.versions[0]?.fromMs ?? (first === undefined ? undefined : await times.timeOf(first))
  const remedy =
    firstMs === undefined
      ? 'Its log has only checkpoints left, so choose a version by number.'
      : `Its retained history starts at ${show(new Date(firstMs))}.`
  throw new FirnlakeError(
    'TIME_BEFORE_FIRST_SNAPSHOT',
    `Table ${log.name} has no version at or before ${show(new Date(timestampMs))}. ${remedy}`,
    { table: log.name },
  )
}

/** One commit's time, not corrected by its neighbours' times. `undefined` if the commit has been cleaned up. */
export async function commitTime(log: DeltaLog, version: number): Promise<number | undefined> {
  const commit = await log.commit(version)
  if (!commit) return undefined
  return (
    inCommitTimestamp(commit) ??
    (await savedTimesAt(log, log.lastSeen))[version] ??
    (await log.storage.stat(versionPath(log, version)).catch(unlessMissing))?.modifiedMs ??
    (await log.kept.find(version))?.fromMs
  )
}
