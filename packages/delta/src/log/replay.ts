import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { type LogListing, type LogPlace, logGap, oldestVersion, versionPath } from '../protocol/log-files.js'
import { readCheckpoint } from './checkpoint-reader.js'
import { readCommit, type StoredCommit } from './commit-file.js'
import { type DeltaState, initialState } from './state.js'

const COMMITS_AT_ONCE = 256

/** Rebuilds a version from the newest checkpoint that can be read, and the commits after it. */
export async function replay(
  place: LogPlace,
  listing: LogListing,
  version: number,
  onCommit: (commit: StoredCommit) => void,
): Promise<DeltaState> {
  let state: DeltaState | undefined
  let damage: unknown
  for (const checkpoint of listing.checkpoints.toReversed()) {
    const { version: at, files } = checkpoint
    // A checkpoint with more parts than the log has commits up to there is slower to read than those commits.
    if (at > version || (files.length > at + 1 && listing.commits[at] === at)) continue
    try {
      state = await readCheckpoint(place, checkpoint)
      break
    } catch (error) {
      if (!hasCode(error, 'CORRUPT_LOG', 'FILE_NOT_FOUND')) throw error
      damage ??= error
    }
  }

  for await (const [wanted, commit] of readCommits(place, (state?.version ?? -1) + 1, version)) {
    if (!commit) throw damage ?? missingCommit(place, listing, wanted, version)
    onCommit(commit)
    state = state ? state.apply(commit) : initialState(place, versionPath(place, 0), 0, commit)
  }
  return state!
}

/**
 * As `replay`, while an erasure rewrites the log. A reader could get one commit from before that and another from after,
 * and so keep a file that the version has removed. Two replays in a row cannot both go wrong in the same way.
 */
export async function replayUntilSteady(...request: Parameters<typeof replay>): Promise<DeltaState> {
  for (let earlier = await replay(...request); ; ) {
    const state = await replay(...request)
    const { live } = earlier.files()
    if (live.size === state.files().live.size && [...live.values()].every((add) => state.has(add)))
      return state
    earlier = state
  }
}

/** The commits of some versions in order, read several at a time. */
export async function* readCommits(
  place: LogPlace,
  first: number,
  last: number,
): AsyncGenerator<readonly [version: number, commit: StoredCommit | undefined]> {
  for (let from = first; from <= last; from += COMMITS_AT_ONCE) {
    const versions = Array.from({ length: Math.min(COMMITS_AT_ONCE, last - from + 1) }, (_, at) => from + at)
    yield* await mapConcurrently(
      versions,
      8,
      async (version) => [version, await readCommit(place, version)] as const,
    )
  }
}

/** The error for a missing commit. Only those before the oldest checkpoint can expire. Any other is a gap. */
export function missingCommit(
  place: LogPlace,
  listing: LogListing,
  missing: number,
  wanted: number,
): FirnlakeError {
  const oldest = oldestVersion(listing)
  const isCleaned = listing.commits.every((version) => version > missing) && missing <= oldest && oldest > 0
  if (!isCleaned) return logGap(place, missing)
  return new FirnlakeError(
    'SNAPSHOT_EXPIRED',
    `Version ${wanted} of ${place.name} has expired: that part of its log was cleaned up. The oldest version left is ${oldest}.`,
    { table: place.name, version: wanted },
  )
}
