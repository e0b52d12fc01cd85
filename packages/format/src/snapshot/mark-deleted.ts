import { FirnlakeError } from '@firnlake/model/errors'
import { fileKey, type ListedFile } from '@firnlake/model/files/content-file'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { ManifestFile } from '../manifest/manifest-file.js'
import { readManifest } from '../manifest/manifest-reader.js'
import { atSequenceNumber, type NewEntry, type NewManifest } from '../manifest/manifest-writer.js'
import type { TableState } from '../metadata/history.js'
import { partitioningOf } from '../metadata/table-metadata.js'
import { nextSequenceNumber, type SnapshotProducer } from './snapshot-producer.js'

// Smaller manifests are rewritten together. A larger one keeps its own, and so its narrow range of partitions.
const MAX_POOLED_ENTRIES = 100

/** A snapshot's inherited manifests, once some files are taken out of them. */
export interface RemovalResult {
  readonly rewritten: readonly ManifestFile[]
  readonly untouched: readonly ManifestFile[]
}

/** Rewrites the manifests that list the files. One that is no longer in the table is a conflict. */
export async function markDeleted(
  { name, metadata }: TableState,
  manifests: readonly ManifestFile[],
  removed: readonly ListedFile[],
  producer: SnapshotProducer,
  files: StagedFiles,
): Promise<RemovalResult> {
  if (removed.length === 0) return { rewritten: [], untouched: manifests }
  const keys = new Set(removed.map(({ file }) => fileKey(file)))
  const missing = new Set(keys)
  const written: NewManifest[] = []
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
    else written.push(await producer.writeManifest(metadata, marked, files))
  }
  written.push(...(await producer.writeManifests(metadata, pooled, files)))
  const rewritten = written.map((manifest) => atSequenceNumber(manifest, nextSequenceNumber(metadata)))

  const gone = removed.find(({ file }) => missing.has(fileKey(file)))?.file.path
  if (gone === undefined) return { rewritten, untouched }
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `Another commit removed ${gone} from ${name} while this operation ran, and nothing was changed. Run it again.`,
    { table: name, file: gone, snapshotId: metadata.currentSnapshotId },
  )
}

/** A file is where it was read, unless that manifest has since been merged into another of its kind. */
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
