import type { ContentFile, FileFacts } from './content-file.js'

/** What a snapshot did with a file, in the order of the spec's numbering. */
export const ENTRY_STATUSES = ['existing', 'added', 'deleted'] as const

/** A file in a manifest, with what it inherits from the manifest filled in: https://iceberg.apache.org/spec/#manifest-entry-fields */
export interface ManifestEntry {
  readonly status: (typeof ENTRY_STATUSES)[number]
  readonly snapshotId: bigint
  /** The data sequence number: the age of the file's rows, which decides the delete files that apply to them. */
  readonly sequenceNumber: number
  readonly fileSequenceNumber: number | undefined
  readonly file: ContentFile
  /** The manifest that it was read from. */
  readonly manifestPath: string
}

/** The part of an entry that is quick to decode, and usually enough to prune its file. */
export type EntryOutline = Pick<ManifestEntry, 'status' | 'snapshotId'> & FileFacts

/** A file of a table, with the manifest that listed it when it was planned. */
export type ListedFile = Pick<ManifestEntry, 'file' | 'manifestPath'>
