import { mapInSteps } from '@firnlake/model/concurrency'
import type { Commit } from '../log/commit-file.js'
import type { FileSpan, RecentPass } from '../log/kept-history.js'
import { logicalFileKey } from '../log/state.js'
import type { Remove } from '../protocol/actions.js'

// A scan can start on a version until it is thinned, so the grace period counts from then. The index says which files
// each recent pass let go, and so any process can tell, however many passes have followed.

/** What a pass lets go: the files that its commits removed, and those that only the versions it drops still had. */
export async function releasedBy(
  commits: readonly Commit[],
  before: readonly FileSpan[],
  after: readonly FileSpan[],
): Promise<Omit<RecentPass, 'atMs'>> {
  const times = commits.flatMap(({ removes }) => removes.map((each) => each.deletionTimestamp ?? 0))
  const removedKeys = async (spans: readonly FileSpan[]): Promise<string[]> =>
    (await mapInSteps(spans, ({ file, until }) => (until === undefined ? [] : [logicalFileKey(file)]))).flat()
  const kept = new Set(await removedKeys(after))
  return {
    removedFromMs: times.reduce((least, ms) => Math.min(least, ms), Number.MAX_SAFE_INTEGER),
    removedToMs: times.reduce((most, ms) => Math.max(most, ms), 0),
    formerlyKept: (await removedKeys(before)).filter((key) => !kept.has(key)),
  }
}

/** The test of whether a file was removed, and its last version thinned, by a time. */
export function releasedByTest(passes: readonly RecentPass[], cutoffMs: number): (remove: Remove) => boolean {
  const later = passes.filter(({ atMs }) => atMs > cutoffMs)
  const formerlyKept = new Set(later.flatMap((pass) => pass.formerlyKept))
  return (remove) => {
    const ms = remove.deletionTimestamp ?? 0
    return (
      ms <= cutoffMs &&
      !later.some(({ removedFromMs, removedToMs }) => removedFromMs <= ms && ms <= removedToMs) &&
      !formerlyKept.has(logicalFileKey(remove))
    )
  }
}
