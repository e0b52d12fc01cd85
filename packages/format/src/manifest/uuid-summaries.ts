import type { Partition, Partitioning } from '@firnlake/model/partition/partition-spec'
import { boundsHoldInJava } from '@firnlake/model/values/uuid-order'
import type { ManifestFile } from './manifest-file.js'

// No bounds hold for both `10000000-…` and `90000000-…` by their bytes and in Iceberg Java's signed order, and a
// summary without bounds means that all values are null. So such partitions go in separate manifests.

/** Which half of all UUIDs each of a partition's UUIDs is in. Files may share a manifest if this is the same. */
export function uuidHalves({ fields }: Partitioning, partition: Partition): string {
  let halves = ''
  for (const [index, { type }] of fields.entries())
    if (type.kind === 'uuid') halves += ((partition[index] as Uint8Array | null)?.[0] ?? 0) >> 7
  return halves
}

/** Text that is the same for manifests whose entries may share a manifest. */
export function manifestKind(
  { content, specId, partitions = [] }: ManifestFile,
  partitioning: Partitioning,
): string {
  const least = partitions.map(({ lowerBound }) => lowerBound ?? null)
  return `${content} ${specId} ${uuidHalves(partitioning, least)}`
}

/** Whether summaries that hold by bytes would have Java skip one of these partitions, or without any, one of the bounds. */
export function summariesMisleadJava(
  summaries: ManifestFile['partitions'],
  { fields }: Partitioning,
  partitions: readonly Partition[] = [],
): boolean {
  return fields.some(({ type }, index) => {
    const { lowerBound, upperBound } = summaries?.[index] ?? {}
    if (type.kind !== 'uuid' || !lowerBound || !upperBound || Buffer.compare(lowerBound, upperBound) > 0)
      return false
    const uuids = partitions
      .map((partition) => partition[index] as Uint8Array | null)
      .filter((uuid) => uuid != null)
    return !boundsHoldInJava(lowerBound, upperBound, [lowerBound, ...uuids])
  })
}
