import { openAvroFile } from '@firnlake/model/avro/container'
import { mapConcurrently } from '@firnlake/model/concurrency'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { LRUCache } from 'lru-cache'
import { declaresFixed, hasFixedValues, hasPrefixedValues } from '../manifest/fixed-partitions.js'
import type { ManifestFile } from '../manifest/manifest-file.js'
import type { NewManifest } from '../manifest/manifest-writer.js'
import { decoding } from '../manifest/record-codecs.js'
import { summariesMisleadJava } from '../manifest/uuid-summaries.js'
import { partitioningOf, type TableMetadata } from '../metadata/table-metadata.js'
import { canRewrite, liveEntries } from './merge-manifests.js'
import type { SnapshotProducer } from './snapshot-producer.js'

/** The paths of manifests with `fixed` partition values that Java can read. A manifest never changes. */
const readable = new LRUCache<string, true>({ max: 10_000 })

/** Rewrites the manifests that Iceberg Java would skip for their UUID summaries, or fail on for their `fixed` values. */
export async function repairManifests(
  metadata: TableMetadata,
  manifests: readonly ManifestFile[],
  producer: SnapshotProducer,
  files: StagedFiles,
): Promise<{ readonly repaired: readonly NewManifest[]; readonly sound: readonly ManifestFile[] }> {
  const atRisk = new Map(
    metadata.partitionSpecs
      .map(({ specId }) => [specId, partitioningOf(metadata, specId)] as const)
      .filter(
        ([, each]) =>
          canRewrite(each) && each.fields.some(({ type }) => ['uuid', 'fixed'].includes(type.kind)),
      ),
  )
  if (atRisk.size === 0) return { repaired: [], sound: manifests }
  const isFaulty = await mapConcurrently(manifests, 8, async (manifest) => {
    const partitioning = atRisk.get(manifest.specId)
    if (!partitioning) return false
    return (
      summariesMisleadJava(manifest.partitions, partitioning) ||
      failsInJava(files.storage, manifest, partitioning)
    )
  })
  const repaired: NewManifest[] = []
  for (const manifest of manifests.filter((_, index) => isFaulty[index])) {
    const entries = await liveEntries(files.storage, metadata, manifest)
    repaired.push(...(await producer.writeManifests(metadata, entries, files)))
  }
  return { repaired, sound: manifests.filter((_, index) => !isFaulty[index]) }
}

async function failsInJava(
  storage: Storage,
  manifest: ManifestFile,
  partitioning: Partitioning,
): Promise<boolean> {
  const { path } = manifest
  if (!hasFixedValues(partitioning) || readable.get(path)) return false
  const bytes = await storage.read(path)
  const fails = await decoding(path, async () => {
    const file = await openAvroFile(bytes, path)
    return declaresFixed(file, partitioning) && !(await hasPrefixedValues(file, manifest, partitioning))
  })
  if (!fails) readable.set(path, true)
  return fails
}
