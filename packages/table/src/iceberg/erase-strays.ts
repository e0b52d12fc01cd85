import { describeManifest, readManifestList } from '@firnlake/format/manifest/manifest-list'
import { readManifest } from '@firnlake/format/manifest/manifest-reader'
import { partitioningOf, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { hasCode } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import { nameMappingOf } from '@firnlake/model/schema/name-mapping'
import { bearsMark } from '@firnlake/model/storage/file-marks'
import { canonicalLocation, fileNameOf } from '@firnlake/model/storage/location'
import type { FoundFile, Storage } from '@firnlake/model/storage/storage'
import { mightHoldMatch } from '@firnlake/planner/conflicts/detect-conflicts'
import type { ErasureCondition } from '../erase/condition.js'
import { type Strays, straysWithRows } from '../erase/stray-rows.js'

/** What is known of a table when its unneeded files are judged. */
interface StrayContext {
  readonly storage: Storage
  readonly runtime: Runtime
  readonly signal: AbortSignal | undefined
  readonly metadata: TableMetadata
  readonly condition: ErasureCondition
  /** By `canonicalLocation`. */
  readonly needed: ReadonlySet<string>
  /** Whether the table's snapshots had anything to erase. */
  readonly hadRows: boolean
}

/**
 * Of the files that no retained snapshot needs, those that may hold something of the erased rows. They are left by
 * thinning, by expiry and by crashes. The others stay, since they may belong to a write or a scan in progress.
 */
export async function taintedStrays(strays: readonly FoundFile[], context: StrayContext): Promise<Strays> {
  const { storage, metadata, condition, needed, hadRows } = context
  const named = (pattern: RegExp): FoundFile[] =>
    strays.filter(({ location }) => pattern.test(fileNameOf(location)))
  const source = { ...context, nameMapping: nameMappingOf(metadata.properties) }
  const { tainted: withRows, isWriting } = await straysWithRows(named(/\.parquet$/), condition, source)
  const tainted = new Set(withRows)
  // Our delete files have no values but the partition's, in the paths of their data files. Other engines' may have any.
  const isPartitioned = metadata.partitionSpecs.some(({ fields }) => fields.length > 0)
  for (const file of hadRows || tainted.size > 0 ? named(/(-deletes\.parquet|\.puffin|\.stats|\.orc)$/) : [])
    if (isPartitioned || !bearsMark(fileNameOf(file.location), metadata.tableUuid)) tainted.add(file)

  const byLocation = new Map(strays.map((file) => [file.location, file]))
  const isClean = (path: string): boolean => {
    const stray = byLocation.get(canonicalLocation(path))
    return stray ? !tainted.has(stray) : needed.has(canonicalLocation(path))
  }
  const judge = (
    files: readonly FoundFile[],
    areClean: (path: string) => Promise<boolean>,
  ): Promise<unknown> =>
    mapConcurrently(files, 4, async (file) => {
      const verdict = await areClean(file.location).catch((error) => {
        if (hasCode(error, 'STORAGE_FAILED', 'ABORTED')) throw error
        return file.size === 0 || hasCode(error, 'FILE_NOT_FOUND')
      })
      if (!verdict) tainted.add(file)
    })
  const mightHold = mightHoldMatch(condition.predicate)
  await judge(named(/^(?!snap-).*\.avro$/), async (path) => {
    const manifest = await describeManifest(storage, path, 0n)
    const partitioning = partitioningOf(metadata, manifest.specId)
    const entries = await readManifest(storage, manifest, partitioning)
    return entries.every(({ file }) => isClean(file.path) || !mightHold(file, partitioning))
  })
  await judge(named(/^snap-.*\.avro$/), async (manifestList) => {
    const snapshot = { snapshotId: 0n, sequenceNumber: 0, timestampMs: 0, manifestList }
    return (await readManifestList(storage, snapshot)).every(
      ({ path, partitions }) => !partitions?.length || isClean(path),
    )
  })
  return { tainted: [...tainted], isWriting }
}
