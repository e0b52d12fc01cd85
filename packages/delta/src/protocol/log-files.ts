import { groupBy } from '@firnlake/model/collections'
import { FirnlakeError, messageOf } from '@firnlake/model/errors'
import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { fileNameOf, joinLocation } from '@firnlake/model/storage/location'
import type { ObjectStore, Storage } from '@firnlake/model/storage/storage'

// The names of the files in a log: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#file-types

/** The folder, within a table's, that holds its log. */
export const LOG_FOLDER = '_delta_log'

/** The file that names the newest checkpoint. */
export const LAST_CHECKPOINT_FILE = '_last_checkpoint'

const COMMIT = /^(\d{20})\.json$/
/** Classic, multi-part or UUID-named: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#checkpoints */
const CHECKPOINT =
  /^(\d{20})\.checkpoint(?:\.parquet|\.(\d{10})\.(\d{10})\.parquet|\.[^.]+\.(?:json|parquet))$/

/** Where a Delta table is, and the means to reach it. */
export interface LogPlace {
  /** For messages. */
  readonly name: string
  /** The table's folder. */
  readonly location: string
  readonly storage: Storage
  readonly runtime: Runtime
}

/** A checkpoint that has all its parts. */
export interface Checkpoint {
  readonly version: number
  readonly files: readonly string[]
}

/** What a log's folder holds. Both lists ascend. */
export interface LogListing {
  readonly names: readonly string[]
  readonly commits: readonly number[]
  readonly checkpoints: readonly Checkpoint[]
  /** -1 if there is no table. */
  readonly latest: number
}

/** A file or folder in the log's folder. */
export function logPath({ location }: Pick<LogPlace, 'location'>, ...names: string[]): string {
  return joinLocation(location, LOG_FOLDER, ...names)
}

/** The file of one version, by default its commit. */
export function versionPath(place: Pick<LogPlace, 'location'>, version: number, ending = '.json'): string {
  return logPath(place, String(version).padStart(20, '0') + ending)
}

/** The object store that holds the log, if any. Files are written there directly, without drafts. */
export function objectStoreOf({ storage, location }: LogPlace): ObjectStore | undefined {
  return storage.objectStore?.(location)
}

/** The path for a draft: a file that gets its real name once it is whole. Other engines ignore hidden files. */
export function draftPath(place: LogPlace): string {
  return logPath(place, `.${newUuid(place.runtime)}.tmp`)
}

/** Whether a name is one that `draftPath` gives. */
export function isDraft(name: string): boolean {
  return /^\.[0-9a-f-]{36}\.tmp$/.test(name)
}

/** An object store's commit lease. It sorts after the commits, so the listing that looks for new ones shows it too. */
export const STORED_LEASE_FILE = '_firnlake_turn'

/** Whether a file belongs to the log: a version's file or Hadoop's checksum of it, a sidecar, or one of ours. */
export function isLogFile(location: string): boolean {
  const name = fileNameOf(location)
  return (
    /^(\.?\d{20}\.|\.?_last_checkpoint(\.crc)?$|\.firnlake-|_firnlake_)/.test(name) ||
    isDraft(name) ||
    /\/_sidecars\/[^/]*\.parquet$/.test(location)
  )
}

/** The version in the name of a commit, checkpoint, checksum or log compaction file. */
export function versionInName(name: string): number | undefined {
  return /^\d{20}\./.test(name) ? Number(name.slice(0, 20)) : undefined
}

/** The version of a commit's file, or `undefined` for any other. */
export function commitVersion(name: string): number | undefined {
  return COMMIT.test(name) ? versionInName(name) : undefined
}

/** Lists the log. `_last_checkpoint` is only a hint, and may be stale, so it is not asked. */
export async function listLog(place: Pick<LogPlace, 'location' | 'storage'>): Promise<LogListing> {
  const names = (await place.storage.list(logPath(place))).sort()
  const commits = names.flatMap((name) => commitVersion(name) ?? [])
  const parts = names.flatMap((name) => {
    const [, version, , count] = (name.includes('.checkpoint') && CHECKPOINT.exec(name)) || []
    return version ? { name, version, count } : []
  })
  const groups = groupBy(parts, ({ name, version, count }) => (count ? `${version} ${count}` : name))
  const checkpoints = [...groups.values()]
    .filter((group) => group.length === Number(group[0]!.count ?? 1))
    .map((group) => ({
      version: Number(group[0]!.version),
      files: group.map(({ name }) => logPath(place, name)),
    }))
  return {
    names,
    commits,
    checkpoints,
    latest: Math.max(commits.at(-1) ?? -1, checkpoints.at(-1)?.version ?? -1),
  }
}

/** Whether a folder holds a Delta table. */
export async function hasDeltaLog(storage: Storage, location: string): Promise<boolean> {
  return (await storage.list(logPath({ location }))).some((name) => versionInName(name) !== undefined)
}

/** The oldest version that the log has enough left to rebuild. */
export function oldestVersion({ commits, checkpoints }: LogListing): number {
  return commits[0] === 0 ? 0 : (checkpoints[0]?.version ?? 0)
}

/** The error for a file of the log that cannot be understood. */
export function damagedLog(
  { name: table }: Pick<LogPlace, 'name'>,
  file: string,
  cause: unknown,
): FirnlakeError {
  return new FirnlakeError(
    'CORRUPT_LOG',
    `The log file ${file} of ${table} is damaged: ${messageOf(cause).replace(/\.$/, '')}. Restore it from a backup. Earlier versions can still be read.`,
    { table, file, cause },
  )
}

/** The error for a commit that is missing between others. */
export function logGap(place: LogPlace, version: number): FirnlakeError {
  const file = versionPath(place, version)
  return new FirnlakeError(
    'LOG_GAP',
    `The log of ${place.name} has a gap: version ${version} is missing, and later ones build on it. Restore ${file} from a backup.`,
    { table: place.name, file, version },
  )
}
