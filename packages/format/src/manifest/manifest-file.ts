/** One partition field's values across a manifest. */
export interface PartitionSummary {
  readonly containsNull: boolean
  readonly containsNaN?: boolean
  readonly lowerBound?: Uint8Array
  readonly upperBound?: Uint8Array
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

/** A manifest, as a manifest list describes it. */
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
