import { groupBy, pack } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { settings } from '@firnlake/model/properties/table-properties'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import type { ManifestFile } from '../manifest/manifest-file.js'
import { readManifest } from '../manifest/manifest-reader.js'
import { atSequenceNumber, type NewEntry } from '../manifest/manifest-writer.js'
import { partitioningOf, type TableMetadata } from '../metadata/table-metadata.js'
import { nextSequenceNumber, type SnapshotProducer } from './snapshot-producer.js'

/** The manifests of a new snapshot's parent, with the small ones merged if they have piled up. */
export async function mergeManifests(
  metadata: TableMetadata,
  manifests: readonly ManifestFile[],
  producer: SnapshotProducer,
  files: StagedFiles,
): Promise<readonly ManifestFile[]> {
  const { properties } = metadata
  // The snapshot's own new manifest counts toward the minimum.
  const minCount = Math.max(2, settings.minManifestsToMerge(properties) - 1)
  if (manifests.length < minCount || !settings.mergeManifests(properties)) return manifests

  const replaced = new Set<ManifestFile>()
  const merged: ManifestFile[] = []
  for (const bin of chooseBins(manifests, minCount, settings.targetManifestBytes(properties))) {
    if (!canRewrite(partitioningOf(metadata, bin[0]!.specId))) continue
    const live = (
      await mapConcurrently(bin, 8, (manifest) => liveEntries(files.storage, metadata, manifest))
    ).flat()

    if (live.length > 0) {
      merged.push(
        atSequenceNumber(await producer.writeManifest(metadata, live, files), nextSequenceNumber(metadata)),
      )
    }
    for (const manifest of bin) replaced.add(manifest)
  }
  return [...merged, ...manifests.filter((manifest) => !replaced.has(manifest))]
}

/** Partition values of a type that we do not know could not be written back. */
export function canRewrite({ fields }: Partitioning): boolean {
  return fields.every(({ type }) => type.kind !== 'unknown')
}

/** A manifest's live entries, as another manifest would hold them. */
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

/** Sets of manifests that are each to become one, oldest first within a set. */
function chooseBins(
  manifests: readonly ManifestFile[],
  minCount: number,
  targetBytes: number,
): ManifestFile[][] {
  const small = manifests.filter(({ length }) => length <= targetBytes / 2).reverse()
  const groups = groupBy(small, ({ content, specId }) => `${content} ${specId}`)
  return [...groups.values()]
    .filter((group) => group.length >= minCount)
    .flatMap((group) => pack(worthRewriting(group), ({ length }) => length, targetBytes))
    .filter((bin) => bin.length > 1)
}

/**
 * Leaves out a manifest that holds more files than all the smaller ones together. Each file is then
 * rewritten a logarithmic number of times, where merging everything would slow down as the table grows.
 */
function worthRewriting(group: readonly ManifestFile[]): ManifestFile[] {
  const fileCount = ({ counts }: ManifestFile): number =>
    (counts.addedFiles ?? 0) + (counts.existingFiles ?? 0)
  const sizes = group.map(fileCount).sort((a, b) => a - b)
  let limit = sizes[1]!
  let smaller = 0
  for (const size of sizes) {
    if (size <= smaller) limit = Math.max(limit, size)
    smaller += size
  }
  return group.filter((manifest) => fileCount(manifest) <= limit)
}
