import { groupBy, pack } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { settings } from '@firnlake/model/properties/table-properties'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { liveFileCount, type ManifestFile } from '../manifest/manifest-file.js'
import { readManifest } from '../manifest/manifest-reader.js'
import type { NewEntry, NewManifest } from '../manifest/manifest-writer.js'
import { manifestKind } from '../manifest/uuid-summaries.js'
import { partitioningOf, type TableMetadata } from '../metadata/table-metadata.js'
import type { SnapshotProducer } from './snapshot-producer.js'

/** The manifests of a new snapshot's parent, with the small ones merged if they have piled up. Java: `ManifestMergeManager`. */
export async function mergeManifests(
  metadata: TableMetadata,
  manifests: readonly ManifestFile[],
  producer: SnapshotProducer,
  files: StagedFiles,
): Promise<readonly (ManifestFile | NewManifest)[]> {
  const { properties } = metadata
  // The snapshot's own new manifest counts toward the minimum.
  const minCount = Math.max(2, settings.minManifestsToMerge(properties) - 1)
  if (manifests.length < minCount || !settings.mergeManifests(properties)) return manifests

  const replaced = new Set<ManifestFile>()
  const merged: NewManifest[] = []
  for (const bin of chooseBins(metadata, manifests, minCount, settings.targetManifestBytes(properties))) {
    if (!canRewrite(partitioningOf(metadata, bin[0]!.specId))) continue
    const live = (
      await mapConcurrently(bin, 8, (manifest) => liveEntries(files.storage, metadata, manifest))
    ).flat()
    merged.push(...(await producer.writeManifests(metadata, live, files, Infinity)))
    for (const manifest of bin) replaced.add(manifest)
  }
  return [...merged, ...manifests.filter((manifest) => !replaced.has(manifest))]
}

/** Whether we can write manifests in this spec. Partition values of an unknown type could not be written back. */
export function canRewrite({ fields }: Partitioning): boolean {
  return fields.every(({ type }) => type.kind !== 'unknown')
}

/** A manifest's live entries, with the status `existing` that they have in any later manifest. */
export async function liveEntries(
  storage: Storage,
  metadata: TableMetadata,
  manifest: ManifestFile,
): Promise<NewEntry[]> {
  const entries = await readManifest(storage, manifest, partitioningOf(metadata, manifest.specId))
  return entries
    .filter(({ status }) => status !== 'deleted')
    .map((entry) => ({ ...entry, status: 'existing' }))
}

/** The manifests, in groups whose entries may share a manifest. */
export function groupAlike(metadata: TableMetadata, manifests: readonly ManifestFile[]): ManifestFile[][] {
  return [...groupBy(manifests, (each) => manifestKind(each, partitioningOf(metadata, each.specId))).values()]
}

/** Sets of manifests that are each to become one, oldest first within a set. */
function chooseBins(
  metadata: TableMetadata,
  manifests: readonly ManifestFile[],
  minCount: number,
  targetBytes: number,
): ManifestFile[][] {
  const small = manifests.filter(({ length }) => length <= targetBytes / 2).reverse()
  return groupAlike(metadata, small)
    .filter((group) => group.length >= minCount)
    .flatMap((group) => pack(worthRewriting(group), ({ length }) => length, targetBytes))
    .filter((bin) => bin.length > 1)
}

/**
 * Leaves out a manifest that holds more files than all the smaller ones together. Each file is then
 * rewritten a logarithmic number of times, where merging everything would slow down as the table grows.
 */
function worthRewriting(group: readonly ManifestFile[]): ManifestFile[] {
  const sizes = group.map(liveFileCount).sort((a, b) => a - b)
  let limit = sizes[1]!
  let smaller = 0
  for (const size of sizes) {
    if (size <= smaller) limit = Math.max(limit, size)
    smaller += size
  }
  return group.filter((manifest) => liveFileCount(manifest) <= limit)
}
