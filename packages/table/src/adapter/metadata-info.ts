import type { HistoryEntry } from './description.js'

/** A snapshot, with where its files are listed. */
export interface SnapshotInfo extends HistoryEntry {
  readonly snapshotId: bigint
  readonly manifestList: string | null
  readonly schemaId: number | null
}

/** A moment at which a snapshot became current. A rollback adds one. */
export interface SnapshotLogInfo {
  readonly madeCurrentAt: Date
  readonly snapshotId: bigint
  readonly parentId: bigint | null
  readonly isCurrentAncestor: boolean
}

/** A tag or branch. A retention setting is `null` where the table's applies. */
export interface RefInfo {
  readonly name: string
  readonly type: 'branch' | 'tag'
  readonly snapshotId: bigint
  readonly maxRefAgeMs: number | null
  readonly minSnapshotsToKeep: number | null
  readonly maxSnapshotAgeMs: number | null
}

/** A manifest. Format version 1 may leave its counts unknown. */
export interface ManifestInfo {
  readonly path: string
  readonly content: 'data' | 'deletes'
  readonly sizeInBytes: number
  readonly specId: number
  readonly addedSnapshotId: bigint
  readonly sequenceNumber: number
  readonly addedFiles: number | null
  readonly existingFiles: number | null
  readonly deletedFiles: number | null
  /** The range of each partition field, by name. */
  readonly partitions: Readonly<
    Record<string, Pick<ColumnInfo, 'lower' | 'upper'> & { readonly containsNull: boolean }>
  >
}

/** What a table records of one column of a file. `null` means unknown, and text bounds may be cut short. */
export interface ColumnInfo {
  readonly sizeInBytes: number | null
  readonly valueCount: number | null
  readonly nullCount: number | null
  readonly nanCount: number | null
  readonly lower: unknown
  readonly upper: unknown
}
