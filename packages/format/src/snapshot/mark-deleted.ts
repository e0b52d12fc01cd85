import { FirnlakeError } from '@firnlake/model/errors'
import { fileKey } from '@firnlake/model/files/content-file'
import type { ListedFile } from '@firnlake/model/files/manifest-entry'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { ManifestFile } from '../manifest/manifest-file.js'
import { readManifest } from '../manifest/manifest-reader.js'
import type { NewEntry, NewManifest } from '../manifest/manifest-writer.js'
import type { TableState } from '../metadata/history.js'
import { partitioningOf } from '../metadata/table-metadata.js'
import type { SnapshotProducer } from './snapshot-producer.js'

// Manifests with fewer entries are rewritten into one. A larger one stays apart, and keeps its narrow range of partitions.
const MAX_POOLED_ENTRIES = 100

/**
 * Rewrites the manifests that list the removed files, with those entries marked `deleted`. The files stay on disk for
 * earlier snapshots. A file that is no longer in the table is a conflict. Java: `ManifestFilterManager`.
 * https://iceberg.apache.org/spec/#manifest-entry-fields
 */
export async function markDeleted(
  { name, metadata }: TableState,
  manifests: readonly ManifestFile[],
  removed: readonly ListedFile[],
  producer: SnapshotProducer,
  files: StagedFiles,
): Promise<{ readonly rewritten: readonly NewManifest[]; readonly untouched: readonly ManifestFile[] }> {
  if (removed.length === 0) return { rewritten: [], untouched: manifests }
  const keys = new Set(removed.map(({ file }) => fileKey(file)))
  const missing = new Set(keys)
  const rewritten: NewManifest[] = []
  const pooled: NewEntry[] = []
  const untouched: ManifestFile[] = []

  const mayList = candidateTest(manifests, removed)
  for (const manifest of manifests) {
    const entries = mayList(manifest)
      ? await readManifest(files.storage, manifest, partitioningOf(metadata, manifest.specId))
      : []
    const live = entries.filter(({ status }) => status !== 'deleted')
    if (!live.some(({ file }) => keys.has(fileKey(file)))) {
      untouched.push(manifest)
      continue
    }
    const marked = live.map((entry): NewEntry => {
      missing.delete(fileKey(entry.file))
      return keys.has(fileKey(entry.file))
        ? { ...entry, status: 'deleted', snapshotId: producer.snapshotId }
        : { ...entry, status: 'existing' }
    })
    if (marked.length < MAX_POOLED_ENTRIES) pooled.push(...marked)
    else rewritten.push(...(await producer.writeManifests(metadata, marked, files, Infinity)))
  }
  rewritten.push(...(await producer.writeManifests(metadata, pooled, files)))

  const gone = removed.find(({ file }) => missing.has(fileKey(file)))?.file.path
  if (gone === undefined) return { rewritten, untouched }
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `Another commit removed ${gone} from ${name} while this operation ran, and nothing was changed. Run it again.`,
    { table: name, file: gone, snapshotId: metadata.currentSnapshotId },
  )
}

/** Which manifests may list a removed file: the one that it was read from or, if that was merged away, any of its spec. */
function candidateTest(
  manifests: readonly ManifestFile[],
  removed: readonly ListedFile[],
): (manifest: ManifestFile) => boolean {
  const present = new Set(manifests.map(({ path }) => path))
  const known = new Set(removed.map(({ manifestPath }) => manifestPath))
  const moved = removed.filter(({ manifestPath }) => !present.has(manifestPath))
  const kinds = new Set(moved.map(({ file }) => `${file.content === 'data'} ${file.specId}`))
  return ({ path, content, specId }) => known.has(path) || kinds.has(`${content === 'data'} ${specId}`)
}
