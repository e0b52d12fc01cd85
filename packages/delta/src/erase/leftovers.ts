import { unlessMissing } from '@firnlake/model/errors'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { fileNameOf, folderOf, joinLocation } from '@firnlake/model/storage/location'
import { SIDECAR_FOLDER, sidecarsOf } from '../log/checkpoint-reader.js'
import type { DeltaLog } from '../log/delta-log.js'
import { isDraft, type LogListing, listLog, logPath, oldestVersion } from '../protocol/log-files.js'

// The files in a log's folder that no version needs, and that may repeat the statistics of its commits.

/** A version checksum, which may list the version's files, or a log compaction file. Each is named by its last version. */
const SUMMARY = /^(?:\d{20}\.)?(\d{20})\.(?:crc|compacted\.json)$/
/** What other engines' writers leave when they die, and their copies of commits. */
const STAGED = /(\.tmp|#\d+)$|\/_delta_log\/(\.tmp|_commits|_staged_commits)\//
/** Spark gives its sidecars names like these too, so the folder tells the two apart. */
const CHECKPOINT_PART = /\/_delta_log\/\d{20}\.checkpoint\.[^/]*(parquet|json)$/
const SIDECAR = /\/_delta_log\/_sidecars\/[^/]*\.parquet$/

/** The file in which Hadoop keeps another's checksum. Spark refuses a file that does not match it. */
export function checksumFileOf(file: string): string {
  return joinLocation(folderOf(file), `.${fileNameOf(file)}.crc`)
}

/** Deletes files along with Hadoop's checksums of them. */
export function deleteWithChecksums({ storage }: DeltaLog, files: readonly string[]): Promise<void> {
  return inDeleteBatches(storage, [...files.map(checksumFileOf), ...files])
}

/** Deletes our drafts. One that was made from the old log can then no longer land, and a live writer makes another. */
export async function deleteDrafts(log: DeltaLog): Promise<void> {
  const drafts = (await listLog(log)).names.filter(isDraft).map((name) => logPath(log, name))
  await inDeleteBatches(log.storage, drafts)
}

/** Deletes the optional files that sum up a version, from `first` on and before the log's start. */
export async function deleteSummaries(log: DeltaLog, listing: LogListing, first: number): Promise<void> {
  const isOutdated = (name: string): boolean => {
    const version = Number(SUMMARY.exec(name)?.[1])
    return version >= first || version <= oldestVersion(listing) - 1
  }
  await log.overwrites.rememberSpark(listing)
  await deleteWithChecksums(
    log,
    listing.names.filter(isOutdated).map((name) => logPath(log, name)),
  )
}

/** Deletes staged entries, parts of unfinished checkpoints and unused sidecars, if they were written by a time. */
export async function deleteLeftovers(log: DeltaLog, byMs: number): Promise<void> {
  const found = await log.storage.walk(logPath(log))
  const { checkpoints } = await listLog(log)
  const whole = new Set(checkpoints.flatMap(({ files }) => files.map(fileNameOf)))
  const sidecars = new Set(await log.storage.list(logPath(log, SIDECAR_FOLDER)))
  const unused = new Set(sidecars)
  for (const checkpoint of sidecars.size > 0 ? checkpoints : []) {
    const own = (await sidecarsOf(log, checkpoint).catch(unlessMissing)) ?? []
    // Nobody can read a checkpoint that has lost one of them.
    if (own.every((name) => sidecars.has(name))) for (const name of own) unused.delete(name)
  }
  const isLeftover = (location: string): boolean =>
    STAGED.test(location) ||
    (SIDECAR.test(location) && unused.has(fileNameOf(location))) ||
    (CHECKPOINT_PART.test(location) && !whole.has(fileNameOf(location)))
  const old = found.filter(({ modifiedMs }) => modifiedMs <= byMs).map(({ location }) => location)
  await deleteWithChecksums(log, old.filter(isLeftover))
}
