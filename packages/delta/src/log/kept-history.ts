import { promisify } from 'node:util'
import { gunzip, gunzipSync, gzip, gzipSync } from 'node:zlib'
import { firstIndexWhere } from '@firnlake/model/collections'
import { FirnlakeError, messageOf } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { joinLocation } from '@firnlake/model/storage/location'
import type { FileAction } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import type { DeltaState } from './state.js'

// A log with holes would have Spark's `TIMESTAMP AS OF` give other rows in silence. So thinning cleans the log up to a
// checkpoint, the horizon, as the protocol allows, and first saves the versions before it that must stay. Each pass
// writes a segment with those versions, and a new index of all that are kept. Neither file ever changes. A commit then
// names the index, so of two passes only one takes effect, and a restore that lands later knows what is gone.

/** The application whose `txn` version is the id of the table's index. */
export const HISTORY_APP_ID = 'firnlake.history'

/** An id is a horizon times this, plus a random number that tells two passes apart. */
const IDS_PER_HORIZON = 2n ** 24n
/** Up to this size, compressing takes less time than a trip to the thread pool. */
const INLINE_BYTES = 256 * 1024

/** A version before the horizon that can still be read. */
export interface KeptVersion {
  readonly version: number
  /** When it was committed, and when the next version was. */
  readonly fromMs: number
  readonly untilMs: number
  /** The latest that the next version can have been committed, if a clock was wrong. Retention goes by this. */
  readonly replacedByMs: number
  /** Whether it is a change that was not a writer's, or the version just before one. Age does not thin those. */
  readonly isPinned: boolean
  /** The id of the pass whose segment holds it. */
  readonly segment: string
}

/** The versions that had a file: from one, and up to but not including another. */
export interface FileSpan {
  readonly file: Pick<FileAction, 'path' | 'deletionVector'>
  readonly from: number
  /** Absent if the version at the horizon still has it. */
  readonly until?: number
}

/** A pass whose files may have yet to wait out the grace period. */
export interface RecentPass {
  readonly atMs: number
  /** The range of the `deletionTimestamp`s in the commits that it took out of the log. */
  readonly removedFromMs: number
  readonly removedToMs: number
  /** By `logicalFileKey`, the files removed before those commits that were kept until this pass. */
  readonly formerlyKept: readonly string[]
}

/** The index of what is left of a table's history before its log. */
export interface KeptHistory {
  /** The first version that the log has, and when that was committed. */
  readonly horizon: number
  readonly horizonMs: number
  /** Thinning knows nothing of the files that were removed before this time. */
  readonly sinceMs: number
  /** Ascending. */
  readonly versions: readonly KeptVersion[]
  /** The removed files that kept versions need, and the live ones that some kept versions lack. */
  readonly files: readonly FileSpan[]
  readonly passes?: readonly RecentPass[]
}

/** The id of a version's index, if the table has been thinned. */
export function historyId(state: DeltaState): string | undefined {
  return state.txnVersion(HISTORY_APP_ID)?.toString()
}

/** The horizon, or 0 if the table has never been thinned. */
export function thinnedBefore(state: DeltaState): number {
  return horizonOf(historyId(state) ?? '0')
}

/** An id for a pass that thins up to this horizon. */
export function newHistoryId(runtime: Runtime, horizon: number): string {
  const random = Buffer.from(runtime.randomBytes(3)).readUIntLE(0, 3)
  return String(BigInt(horizon) * IDS_PER_HORIZON + BigInt(random))
}

function horizonOf(id: string): number {
  return Number(BigInt(id) / IDS_PER_HORIZON)
}

/** The folder of kept versions. The vacuums of Spark and delta-rs pass over a name that starts with `_`. */
export function historyFolder({ location }: Pick<LogPlace, 'location'>): string {
  return joinLocation(location, '_firnlake', 'history')
}

/** One of the two files of a pass. */
export function historyPath(
  place: Pick<LogPlace, 'location'>,
  id: string,
  kind: 'index' | 'segment',
): string {
  return joinLocation(historyFolder(place), `${id}.${kind}.json.gz`)
}

/** The index of that id, and its segments. */
export function historyFiles(place: LogPlace, id: string, { versions }: KeptHistory): string[] {
  const segments = new Set(versions.map(({ segment }) => historyPath(place, segment, 'segment')))
  return [historyPath(place, id, 'index'), ...segments]
}

/** The first kept version at or after a version. */
export function keptFrom(versions: readonly KeptVersion[], version: number): KeptVersion | undefined {
  return versions[firstIndexWhere(versions.length, (at) => versions[at]!.version >= version)]
}

/** The bytes of an index or a segment. gzip has a checksum. */
export async function packText(text: readonly string[]): Promise<Uint8Array> {
  const bytes = Buffer.from(text.join('\n'))
  return bytes.length <= INLINE_BYTES ? gzipSync(bytes) : promisify(gzip)(bytes)
}

/** Reads an index or a segment. Raises `CORRUPT_LOG` if it is damaged. */
export async function readPacked(place: LogPlace, file: string): Promise<string> {
  const bytes = await place.storage.read(file)
  try {
    return (bytes.length <= INLINE_BYTES ? gunzipSync(bytes) : await promisify(gunzip)(bytes)).toString()
  } catch (cause) {
    throw new FirnlakeError(
      'CORRUPT_LOG',
      `The file ${file}, which holds older versions of ${place.name}, is damaged: ${messageOf(cause)}. Restore it from a backup. To give those versions up instead, delete ${historyFolder(place)}.`,
      { table: place.name, file, cause },
    )
  }
}

/** Deletes the files of the passes up to a horizon, but for some. A pass that can still take effect has a later one. */
export async function deleteHistoryFiles(
  place: LogPlace,
  horizon: number,
  needed: readonly string[] = [],
): Promise<void> {
  const folder = historyFolder(place)
  const unneeded = (await place.storage.list(folder))
    .filter(
      (name) => /^\d+\.(index|segment)\.json\.gz$/.test(name) && horizonOf(name.split('.')[0]!) <= horizon,
    )
    .map((name) => joinLocation(folder, name))
    .filter((file) => !needed.includes(file))
  await inDeleteBatches(place.storage, unneeded)
}
