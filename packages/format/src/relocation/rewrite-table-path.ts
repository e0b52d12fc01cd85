import { getOrCreate } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, throwIfAborted } from '@firnlake/model/errors'
import { type ContentFile, fileKey } from '@firnlake/model/files/content-file'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { newFileUuid } from '@firnlake/model/storage/file-marks'
import { canonicalLocation, joinLocation } from '@firnlake/model/storage/location'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import type { ManifestFile } from '../manifest/manifest-file.js'
import { encodeManifestList, readManifestList } from '../manifest/manifest-list.js'
import { readManifest } from '../manifest/manifest-reader.js'
import { encodeManifest } from '../manifest/manifest-writer.js'
import { EncodedList } from '../metadata/encoded-list.js'
import { newMetadataLocation } from '../metadata/file-names.js'
import type { ParsedMetadata } from '../metadata/metadata-file.js'
import { MetadataLog } from '../metadata/metadata-log.js'
import { encodeMetadataFile } from '../metadata/metadata-sections.js'
import { type Snapshot, snapshotToJson } from '../metadata/snapshot.js'
import { editStatistics, STATISTICS_PATH, statisticsFiles } from '../metadata/statistics-files.js'
import {
  absoluteFolders,
  currentSchema,
  FOLDER_PROPERTIES,
  metadataFolder,
  partitioningOf,
} from '../metadata/table-metadata.js'
import { canRewrite } from '../snapshot/merge-manifests.js'

/** How to give a table new paths. */
interface TableMove {
  /** Reads the table's files by their recorded paths. */
  readonly source: Storage
  readonly files: StagedFiles
  readonly runtime: Runtime
  readonly signal?: AbortSignal
  /** The new form of any recorded path. */
  path(recorded: string): string
  /** Makes sure that a file whose bytes stay the same is at its new path. */
  carry(recorded: string): Promise<void>
  /** Writes a position delete file or deletion vector again, since it names its data files. */
  rewriteDeletes(file: ContentFile, partitioning: Partitioning): Promise<ContentFile>
  onSnapshot?(): void
}

/**
 * Writes a table's whole history again under new paths, with the same snapshots, ids and sequence numbers.
 * Every file that it writes has a fresh name. Returns the new metadata file.
 */
export async function rewriteTablePath(
  { metadata: old, history, toFile }: ParsedMetadata,
  oldLocation: string,
  move: TableMove,
): Promise<string> {
  const { source, files, runtime } = move
  const recorded = { ...old.properties, ...absoluteFolders(old.properties, old.location) }
  const folders = FOLDER_PROPERTIES.flatMap((key) => (recorded[key] ? [[key, move.path(recorded[key])]] : []))
  const metadata = {
    ...old,
    location: move.path(old.location),
    properties: { ...old.properties, ...Object.fromEntries(folders) },
  }
  const freshPath = (ending: string): string =>
    joinLocation(metadataFolder(metadata), newFileUuid(runtime, metadata.tableUuid) + ending)

  // A file may be listed under several spellings, and a statistics file for several snapshots.
  const carry = memoized(canonicalLocation, move.carry)
  const moveFile = memoized(
    ({ file }: ManifestEntry) => fileKey(file),
    async ({ file }): Promise<Partial<ContentFile>> => {
      if (file.content === 'position-deletes')
        return move.rewriteDeletes(file, partitioningOf(old, file.specId))
      await carry(file.path)
      return { path: move.path(file.path) }
    },
  )
  const moveManifest = memoized(
    // Entries inherit these two from the manifest list, and the new manifest states them, so they are part of the key.
    ({ path, sequenceNumber, addedSnapshotId }: ManifestFile) =>
      `${sequenceNumber} ${addedSnapshotId} ${path}`,
    async (manifest): Promise<Pick<ManifestFile, 'path' | 'length' | 'counts'>> => {
      const partitioning = partitioningOf(old, manifest.specId)
      if (!canRewrite(partitioning)) {
        throw new FirnlakeError(
          'UNSUPPORTED_FEATURE',
          `${manifest.path} has partition values of a kind that firnlake cannot write. Move the table with the engine that wrote it.`,
          { file: manifest.path },
        )
      }
      // Row ids are left to be inherited, since two branches can give the same manifest different first row ids.
      const entries = await mapConcurrently(
        await readManifest(source, { ...manifest, firstRowId: undefined }, partitioning),
        4,
        async (entry) => {
          throwIfAborted(move.signal)
          const { path, referencedDataFile } = entry.file
          // The file of a deleted entry may be gone.
          const changes =
            entry.status === 'deleted'
              ? {
                  path: move.path(path),
                  referencedDataFile: referencedDataFile && move.path(referencedDataFile),
                }
              : await moveFile(entry)
          return { ...entry, file: { ...entry.file, ...changes } }
        },
      )
      const header = {
        path: freshPath('-m0.avro'),
        content: manifest.content,
        snapshotId: manifest.addedSnapshotId,
        sync: runtime.randomBytes(16),
      }
      const encoded = await encodeManifest(
        { ...header, formatVersion: old.formatVersion, schema: currentSchema(old), partitioning },
        entries,
      )
      await files.write(header.path, [encoded.bytes])
      const { path, length, counts } = encoded.manifest
      return { path, length, counts }
    },
  )

  const snapshots: Snapshot[] = []
  for (const snapshot of history.snapshots) {
    throwIfAborted(move.signal)
    const manifests: ManifestFile[] = []
    for (const manifest of await readManifestList(source, snapshot))
      manifests.push({ ...manifest, ...(await moveManifest(manifest)) })
    const manifestList = joinLocation(
      metadataFolder(metadata),
      `snap-${snapshot.snapshotId}-1-${newFileUuid(runtime, metadata.tableUuid)}.avro`,
    )
    const formatVersion = snapshot.firstRowId === undefined ? Math.min(2, old.formatVersion) : 3
    await files.write(manifestList, [
      await encodeManifestList({ ...snapshot, formatVersion, sync: runtime.randomBytes(16) }, manifests),
    ])
    snapshots.push({ ...snapshot, manifestList, manifests: undefined })
    move.onSnapshot?.()
  }

  throwIfAborted(move.signal)
  const file = toFile()
  for (const path of statisticsFiles(file)) await carry(path)
  const { chunks } = encodeMetadataFile({
    ...file,
    metadata,
    // Earlier metadata files lead to the old paths.
    metadataLog: MetadataLog.EMPTY,
    extra: editStatistics(file.extra, (list) =>
      list.map((item) => ({ ...item, [STATISTICS_PATH]: move.path(String(item[STATISTICS_PATH])) })),
    ),
    snapshots: EncodedList.EMPTY.append(snapshots.map(snapshotToJson)),
  })
  const location = newMetadataLocation(metadata, newUuid(runtime), oldLocation)
  await files.write(location, chunks)
  return location
}

function memoized<Item, Result>(
  keyOf: (item: Item) => string,
  compute: (item: Item) => Promise<Result>,
): (item: Item) => Promise<Result> {
  const results = new Map<string, Promise<Result>>()
  return (item) => getOrCreate(results, keyOf(item), () => compute(item))
}
