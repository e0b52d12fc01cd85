import { FirnlakeError } from '@firnlake/model/errors'
import { type ContentFile, onlyDataFile, partitionKey } from '@firnlake/model/files/content-file'
import type { Storage } from '@firnlake/model/storage/storage'
import type { ManifestFile } from '../manifest/manifest-file.js'
import { readManifest } from '../manifest/manifest-reader.js'
import type { TableState } from '../metadata/history.js'
import { partitioningOf } from '../metadata/table-metadata.js'

/** Data files whose rows move to new files. */
export interface Rewrite {
  readonly files: readonly ContentFile[]
  /** The table's last sequence number when `files` were read. */
  readonly readAt: number
  /** True if the new files keep an old sequence number, so that later equality deletes reach them too. */
  readonly keepsSequenceNumber: boolean
}

/**
 * Raises `COMMIT_CONFLICT` if rows of the files may have been deleted since they were read: the rewrite would bring
 * those rows back. https://iceberg.apache.org/spec/#commit-conflict-resolution-and-retry
 */
export async function requireNoNewDeletes(
  storage: Storage,
  { name, metadata }: TableState,
  manifests: readonly ManifestFile[],
  { files, readAt, keepsSequenceNumber }: Rewrite,
): Promise<void> {
  if (files.length === 0) return
  const [paths, partitions] = [new Set(files.map(({ path }) => path)), new Set(files.map(partitionKey))]
  for (const manifest of manifests) {
    if (manifest.content !== 'deletes' || manifest.sequenceNumber <= readAt) continue
    const partitioning = partitioningOf(metadata, manifest.specId)
    const isGlobal = partitioning.spec.fields.every(({ transform }) => transform.kind === 'void')
    const mightReach = (file: ContentFile): boolean => {
      const isInPartition = partitions.has(partitionKey(file))
      if (file.content === 'equality-deletes') return !keepsSequenceNumber && (isGlobal || isInPartition)
      const path = onlyDataFile(file)
      return path === undefined ? isInPartition : paths.has(path)
    }
    const entry = (await readManifest(storage, manifest, partitioning)).find(
      ({ status, sequenceNumber, file }) =>
        status !== 'deleted' && sequenceNumber > readAt && mightReach(file),
    )
    if (!entry) continue
    throw new FirnlakeError(
      'COMMIT_CONFLICT',
      `Another commit deleted rows of the files of ${name} that this operation rewrites, and nothing was changed. Run it again.`,
      { table: name, file: entry.file.path, snapshotId: entry.snapshotId },
    )
  }
}
