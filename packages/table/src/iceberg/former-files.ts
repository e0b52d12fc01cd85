import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { statisticsFiles } from '@firnlake/format/metadata/statistics-files'
import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import { filterInSteps } from '@firnlake/model/concurrency'
import { ignoring, throwIfAborted, unlessMissing } from '@firnlake/model/errors'
import { canonicalLocation, fileNameOf } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { HOUR_MS, SAFE_HOURS } from '../clean-up/delete-unneeded-files.js'
import type { Lineage } from './metadata-lineage.js'
import { readVersion } from './needed-files.js'

// The files that a table once listed, by `canonicalLocation`. Having been listed makes a file the table's, whoever wrote it.

/** The files of snapshots that the latest version lacks. Manifests that are still `needed` are not read. */
export function releasedFiles(
  storage: Storage,
  metadata: TableMetadata,
  snapshots: readonly Snapshot[],
  needed: ReadonlySet<string>,
  signal: AbortSignal | undefined,
): Promise<Set<string>> {
  return reachableFiles(storage, metadata, snapshots, {
    signal,
    wantsManifest: ({ path }) => !needed.has(canonicalLocation(path)),
    // Another process may be deleting the same files.
    onError: ignoring('FILE_NOT_FOUND', 'CORRUPT_MANIFEST'),
  })
}

/**
 * The table's old metadata files, and the files under any `spare` manifest list that an old metadata file names.
 * Such files are left when an engine expires snapshots and deletes nothing, as PyIceberg does.
 */
export async function formerFiles(
  storage: Storage,
  { ancestors }: Lineage,
  spare: readonly string[],
  needed: ReadonlySet<string>,
  isExplained: (location: string) => boolean,
  signal?: AbortSignal,
): Promise<Set<string>> {
  const former = new Set(ancestors)
  const unexplained = await filterInSteps(
    spare,
    (location) => /\.(parquet|avro|puffin|stats)$/.test(location) && !isExplained(location),
  )
  const isList = (location: string): boolean => fileNameOf(location).startsWith('snap-')
  const lists = new Set(unexplained.length > 0 ? await filterInSteps(spare, isList) : [])
  for (const location of ancestors) {
    if (lists.size === 0) break
    throwIfAborted(signal)
    const version = await readVersion(storage, location)
    if (!version) continue
    const snapshots = version.history.snapshots.filter(({ manifestList = '' }) =>
      lists.delete(canonicalLocation(manifestList)),
    )
    const files = await releasedFiles(storage, version.metadata, snapshots, needed, signal)
    for (const path of [...files, ...statisticsFiles(version.file)]) former.add(canonicalLocation(path))
  }
  return former
}

/** The files that the `doubtful` versions need, each with the reason to keep it. */
export async function doubtfulFiles(
  storage: Storage,
  { doubtful }: Lineage,
  needed: ReadonlySet<string>,
  signal: AbortSignal | undefined,
): Promise<Map<string, string>> {
  const reasons = new Map<string, string>()
  for (const { location, metadata, history } of doubtful) {
    const ids = new Set(Array.from(history.refs.values(), ({ snapshotId }) => snapshotId))
    const heads = history.snapshots.filter(({ snapshotId }) => ids.has(snapshotId))
    const reason = `${fileNameOf(location)} may be another catalog's commit; if no other has the table, delete that file`
    for (const path of [location, ...(await releasedFiles(storage, metadata, heads, needed, signal))])
      reasons.set(path, reason)
  }
  return reasons
}

/** The markers whose metadata files have landed or are about to be deleted, or have still not been written after a day. */
export async function spentMarkers(
  storage: Storage,
  { markers, ancestors }: Lineage,
  deletable: readonly { readonly location: string }[],
  nowMs: number,
): Promise<{ readonly location: string }[]> {
  if (markers.size === 0) return []
  const settled = new Set([...ancestors, ...deletable.map(({ location }) => location)])
  const isOld = async (location: string): Promise<boolean> =>
    ((await storage.stat(location).catch(unlessMissing))?.modifiedMs ?? nowMs) <
    nowMs - SAFE_HOURS.orphans * HOUR_MS
  const spent = []
  for (const [location, file] of markers)
    if (file === undefined ? await isOld(location) : settled.has(file)) spent.push({ location })
  return spent
}
