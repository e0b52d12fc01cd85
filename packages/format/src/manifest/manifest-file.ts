/** A manifest, as a manifest list describes it. https://iceberg.apache.org/spec/#manifest-lists */
export interface ManifestFile {
  readonly path: string
  readonly length: number
  readonly specId: number
  readonly content: 'data' | 'deletes'
  readonly sequenceNumber: number
  readonly minSequenceNumber: number
  readonly addedSnapshotId: bigint
  /** Version 1 may leave any of them out. */
  readonly counts: Partial<ManifestCounts>
  readonly partitions?: readonly PartitionSummary[]
  readonly keyMetadata?: Uint8Array
  readonly firstRowId?: bigint
}

/** Files and rows by entry status. */
export interface ManifestCounts {
  readonly addedFiles: number
  readonly existingFiles: number
  readonly deletedFiles: number
  readonly addedRows: number
  readonly existingRows: number
  readonly deletedRows: number
}

/** One partition field's values across a manifest. A scan prunes manifests by these. */
export interface PartitionSummary {
  readonly containsNull: boolean
  readonly containsNaN?: boolean
  readonly lowerBound?: Uint8Array
  readonly upperBound?: Uint8Array
}

/** False for a manifest that only records what an earlier snapshot removed. */
export function mayHaveLiveFiles({ counts }: ManifestFile): boolean {
  return counts.addedFiles !== 0 || counts.existingFiles !== 0
}

/** How many added and existing files a manifest lists, as far as its counts say. */
export function liveFileCount({ counts }: ManifestFile): number {
  return (counts.addedFiles ?? 0) + (counts.existingFiles ?? 0)
}
