import type { TableBytes } from '../clean-up/bytes-on-disk.js'

/** How much metadata a table has. */
export interface MetadataHealth {
  /** The retained snapshots, or Delta Lake versions. */
  readonly commits: number
  /** On Iceberg, the manifests of the current snapshot. */
  readonly manifests?: number
  /** On Iceberg, the size of the metadata file, which each commit writes anew. */
  readonly fileBytes?: number
  /** On Delta Lake, the commits that opening the table has to replay. */
  readonly commitsSinceCheckpoint?: number
}

/** The oldest moment that a table can be restored to. It and every later one that is kept have all their files. */
export interface Restorable {
  readonly since: Date
  /** `null` on Delta Lake. */
  readonly snapshotId: bigint | null
  /** On Delta Lake. */
  readonly version?: number
  /** Whether a writer has thinned some of the moments since then. */
  readonly isThinned: boolean
}

/** What a format knows of where a table's bytes are, and of what its upkeep has yet to do. */
export interface Footprint {
  readonly bytes: TableBytes
  readonly metadata: MetadataHealth
  /** `null` if it has no commit yet, or even its current version lacks a file. */
  readonly restorable: Restorable | null
  /** The files that the current version lists, and that do not exist. */
  readonly missingFiles: readonly string[]
  /** What `maintain` would do beside compacting and vacuuming. Each is absent if the format has no such job. */
  readonly undone: {
    readonly manifestsToMerge?: number
    readonly commitsToThin?: number
    readonly thinnedBytesDue?: number
    readonly supersededBytes?: number
    readonly commitsToCheckpoint?: number
  }
}
