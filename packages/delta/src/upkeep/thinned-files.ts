import { mapInSteps } from '@firnlake/model/concurrency'
import { canonicalLocation, fileNameOf } from '@firnlake/model/storage/location'
import { pathsOf } from '../commit/retention.js'
import { decodePath } from '../files/paths.js'
import type { KeptHistory } from '../log/kept-history.js'
import { type DeltaState, logicalFileKey } from '../log/state.js'
import type { FileAction, Remove } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'

/** The tombstones, at the horizon, of the files that no kept version has. */
export async function thinnedTombstones(atHorizon: DeltaState, history: KeptHistory): Promise<Remove[]> {
  const kept = new Set(await mapInSteps(history.files, ({ file }) => logicalFileKey(file)))
  const thinned = await mapInSteps([...atHorizon.files().tombstones], ([key, remove]) =>
    !kept.has(key) && (remove.deletionTimestamp ?? 0) >= history.sinceMs ? [remove] : [],
  )
  return thinned.flat()
}

/** Files that only thinned versions have listed. */
export interface ThinnedFiles {
  /** What the latest version has of them. */
  readonly tombstones: readonly Remove[]
  readonly paths: readonly string[]
  /** By `canonicalLocation`, the files of other versions that may be the same as one of these. */
  readonly needed: ReadonlySet<string>
}

/**
 * Checks some of `thinnedTombstones` against a version that has their index. A restore before that version has made its
 * files live, or left them a newer tombstone. A restore after it can only go to a version that is kept.
 */
export async function thinnedFiles(
  place: LogPlace,
  latest: DeltaState,
  history: KeptHistory,
  thinned: readonly Remove[],
): Promise<ThinnedFiles> {
  const { live, tombstones } = latest.files()
  const own = (await mapInSteps(thinned, (remove) => (latest.hasTombstone(remove) ? [remove] : []))).flat()
  const spent = new Set<FileAction | undefined>(
    await mapInSteps(own, (remove) => tombstones.get(logicalFileKey(remove))),
  )
  const paths = [...new Set((await mapInSteps(own, (remove) => pathsOf(place, remove))).flat())]

  // A data file outlives each of its deletion vectors, and one file holds the vectors of several.
  const [names, needed] = [new Set(paths.map(fileNameOf)), new Set<string>()]
  const others = [...live.values(), ...tombstones.values()].filter((each) => !spent.has(each))
  const removed = history.files.flatMap(({ file, until }) => (until === undefined ? [] : file))
  await mapInSteps([...others, ...removed], (file) => {
    if (file.deletionVector || names.has(fileNameOf(decodePath(file.path))))
      for (const path of pathsOf(place, file)) needed.add(canonicalLocation(path))
  })
  return { tombstones: own, paths, needed }
}
