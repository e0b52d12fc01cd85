import { mapConcurrently, sharingThread } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import { canonicalLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import type { ManifestFile } from '../manifest/manifest-file.js'
import { readManifestList } from '../manifest/manifest-list.js'
import { readManifest } from '../manifest/manifest-reader.js'
import type { Snapshot } from '../metadata/snapshot.js'
import { partitioningOf, type TableMetadata } from '../metadata/table-metadata.js'

/** What to do on the way through snapshots' files. Each file is visited once, for the first snapshot that uses it. */
interface FileVisitor {
  readonly signal?: AbortSignal
  /** A snapshot's manifests, before they are read. */
  onSnapshot?(snapshot: Snapshot, manifests: readonly ManifestFile[]): void
  /** Return false to pass over a manifest. */
  wantsManifest?(manifest: ManifestFile): boolean
  onManifest?(
    manifest: ManifestFile,
    entries: readonly ManifestEntry[],
    snapshot: Snapshot,
  ): void | Promise<void>
  /** Decides about a list or manifest that cannot be read. By default that ends the walk. */
  onError?(error: unknown, snapshot: Snapshot): void
}

/** Reads the manifest lists and manifests of snapshots. */
export async function walkSnapshots(
  storage: Storage,
  metadata: TableMetadata,
  snapshots: readonly Snapshot[],
  visitor: FileVisitor,
): Promise<void> {
  const seen = new Set<string>()
  for (const snapshot of snapshots) {
    const recover = (error: unknown): undefined => {
      if (!visitor.onError) throw error
      visitor.onError(error, snapshot)
    }
    throwIfAborted(visitor.signal)
    const manifests = await sharingThread(() => readManifestList(storage, snapshot)).catch(recover)
    if (!manifests) continue
    visitor.onSnapshot?.(snapshot, manifests)
    const fresh = manifests
      .filter(({ path }) => seen.size < seen.add(path).size)
      .filter(visitor.wantsManifest ?? (() => true))
    await mapConcurrently(fresh, 4, async (manifest) => {
      throwIfAborted(visitor.signal)
      const read = async (): Promise<ManifestEntry[]> =>
        readManifest(storage, manifest, partitioningOf(metadata, manifest.specId))
      const entries = await sharingThread(read).catch(recover)
      if (entries) await visitor.onManifest?.(manifest, entries, snapshot)
    })
  }
}

/** The manifest lists, manifests and live files of snapshots, by `canonicalLocation`. An entry that records a removal keeps nothing alive. */
export async function reachableFiles(
  storage: Storage,
  metadata: TableMetadata,
  snapshots: readonly Snapshot[],
  visitor: FileVisitor = {},
): Promise<Set<string>> {
  const paths = new Set<string>()
  await walkSnapshots(storage, metadata, snapshots, {
    ...visitor,
    onSnapshot(snapshot, manifests) {
      visitor.onSnapshot?.(snapshot, manifests)
      if (snapshot.manifestList) paths.add(canonicalLocation(snapshot.manifestList))
    },
    onManifest(manifest, entries) {
      paths.add(canonicalLocation(manifest.path))
      for (const { status, file } of entries)
        if (status !== 'deleted') paths.add(canonicalLocation(file.path))
    },
  })
  return paths
}
