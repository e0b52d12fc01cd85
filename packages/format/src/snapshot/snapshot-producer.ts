import { getOrCreate, groupBy } from '@firnlake/model/collections'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { newSnapshotId, type Runtime } from '@firnlake/model/runtime'
import { newFileUuid } from '@firnlake/model/storage/file-marks'
import { joinLocation } from '@firnlake/model/storage/location'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { LRUCache } from 'lru-cache'
import { type ManifestFile, mayHaveLiveFiles } from '../manifest/manifest-file.js'
import { encodeManifestList, readManifestList } from '../manifest/manifest-list.js'
import { readManifest } from '../manifest/manifest-reader.js'
import {
  atSequenceNumber,
  countEntries,
  encodeManifest,
  type NewEntry,
  type NewManifest,
} from '../manifest/manifest-writer.js'
import { uuidHalves } from '../manifest/uuid-summaries.js'
import { requireUnencrypted } from '../metadata/encryption.js'
import type { Snapshot } from '../metadata/snapshot.js'
import {
  currentSchema,
  metadataFolder,
  partitioningOf,
  type TableMetadata,
} from '../metadata/table-metadata.js'
import type { Attempt } from '../update/operation.js'
import { noteRandomId } from '../update/validate-updates.js'
import { summarizeChange, withTotals } from './summary.js'

/** Keeps each manifest near its target size, and small enough for its partition summary to prune. */
export const MAX_ENTRIES_PER_MANIFEST = 20_000
// A writer's next commit usually builds on its last one, so the manifest lists that it wrote are kept in memory.
const writtenLists = new WeakMap<Storage, LRUCache<string, readonly ManifestFile[]>>()

/** What makes a snapshot, apart from what the table's metadata decides. */
export interface SnapshotContent {
  readonly parent: Snapshot | undefined
  /** Those that are new get the snapshot's sequence number. */
  readonly manifests: readonly (ManifestFile | NewManifest)[]
  readonly summary: Readonly<Record<string, string>>
}

/**
 * Writes the manifests and manifest lists of one snapshot, whose id stays the same across attempts. A retry reuses the
 * manifests, since only the list has the sequence number. https://iceberg.apache.org/spec/#sequence-numbers
 */
export class SnapshotProducer {
  readonly snapshotId: bigint
  readonly #runtime: Runtime
  #uuid: string | undefined
  #manifestCount = 0
  #listCount = 0

  constructor(runtime: Runtime) {
    this.#runtime = runtime
    this.snapshotId = newSnapshotId(runtime)
  }

  #fileUuid({ tableUuid }: TableMetadata): string {
    this.#uuid ??= newFileUuid(this.#runtime, tableUuid)
    return this.#uuid
  }

  /** Writes any entries, in as many manifests as their specs, contents, UUIDs and number call for. */
  async writeManifests(
    metadata: TableMetadata,
    entries: readonly NewEntry[],
    files: StagedFiles,
    maxEntries: number = MAX_ENTRIES_PER_MANIFEST,
  ): Promise<NewManifest[]> {
    const manifests: NewManifest[] = []
    const partitionings = new Map<number, Partitioning>()
    const groups = groupBy(entries, ({ file: { content, specId, partition } }) => {
      const partitioning = getOrCreate(partitionings, specId, () => partitioningOf(metadata, specId))
      return `${content === 'data'} ${specId} ${uuidHalves(partitioning, partition)}`
    })
    for (const alike of groups.values()) {
      for (let from = 0; from < alike.length; from += maxEntries) {
        manifests.push(await this.writeManifest(metadata, alike.slice(from, from + maxEntries), files))
      }
    }
    return manifests
  }

  /** Writes entries of one spec and one kind of content. */
  async writeManifest(
    metadata: TableMetadata,
    entries: readonly NewEntry[],
    files: StagedFiles,
  ): Promise<NewManifest> {
    requireUnencrypted(metadata)
    const { specId, content } = entries[0]!.file
    const path = joinLocation(
      metadataFolder(metadata),
      `${this.#fileUuid(metadata)}-m${this.#manifestCount++}.avro`,
    )
    const { bytes, manifest } = await encodeManifest(
      {
        path,
        formatVersion: metadata.formatVersion,
        schema: currentSchema(metadata),
        partitioning: partitioningOf(metadata, specId),
        content: content === 'data' ? 'data' : 'deletes',
        snapshotId: this.snapshotId,
        sync: this.#runtime.randomBytes(16),
      },
      entries,
    )
    await files.write(path, [bytes])
    return manifest
  }

  /** Writes a manifest list, and returns the snapshot that it makes. */
  async writeSnapshot(
    metadata: TableMetadata,
    content: SnapshotContent,
    attempt: Attempt,
  ): Promise<Snapshot> {
    requireUnencrypted(metadata)
    const { snapshotId } = this
    const { formatVersion, nextRowId: firstRowId } = metadata
    const sequenceNumber = formatVersion === 1 ? 0 : metadata.lastSequenceNumber + 1
    let addedRows = 0
    const manifests = content.manifests.map((each) => {
      const manifest = 'sequenceNumber' in each ? each : atSequenceNumber(each, sequenceNumber)
      // https://iceberg.apache.org/spec/#first-row-id-assignment
      if (firstRowId === undefined || manifest.content !== 'data' || manifest.firstRowId !== undefined)
        return manifest
      const numbered = { ...manifest, firstRowId: firstRowId + BigInt(addedRows) }
      addedRows += (manifest.counts.addedRows ?? 0) + (manifest.counts.existingRows ?? 0)
      return numbered
    })

    const name = `snap-${snapshotId}-${++this.#listCount}-${this.#fileUuid(metadata)}.avro`
    const manifestList = joinLocation(metadataFolder(metadata), name)
    const snapshot: Snapshot = {
      snapshotId,
      parentId: content.parent?.snapshotId,
      sequenceNumber,
      timestampMs: attempt.timestampMs,
      manifestList,
      summary: content.summary,
      schemaId: metadata.currentSchemaId,
      ...(firstRowId !== undefined && { firstRowId, addedRows }),
    }
    noteRandomId(snapshot)
    const header = { ...snapshot, formatVersion, sync: this.#runtime.randomBytes(16) }
    await attempt.files.write(manifestList, [await encodeManifestList(header, manifests)])
    listsWrittenTo(attempt.files.storage).set(manifestList, manifests.filter(mayHaveLiveFiles))
    return snapshot
  }
}

/** The manifests that a new snapshot takes over from its parent, with any counts that version 1 left out. */
export async function inheritedManifests(
  storage: Storage,
  metadata: TableMetadata,
  parent: Snapshot | undefined,
): Promise<readonly ManifestFile[]> {
  if (!parent) return []
  const written = listsWrittenTo(storage).get(parent.manifestList ?? '')
  if (written) return written
  const manifests = (await readManifestList(storage, parent)).filter(mayHaveLiveFiles)
  for (const [index, manifest] of manifests.entries()) {
    const counts = Object.values(manifest.counts)
    if (counts.length > 0 && !counts.some((count) => count === undefined)) continue
    const entries = await readManifest(storage, manifest, partitioningOf(metadata, manifest.specId))
    manifests[index] = { ...manifest, counts: countEntries(entries) }
  }
  return manifests
}

function listsWrittenTo(storage: Storage): LRUCache<string, readonly ManifestFile[]> {
  return getOrCreate(writtenLists, storage, () => new LRUCache({ max: 32 }))
}

/** A snapshot of no files, for a branch to start from. */
export function writeEmptySnapshot(
  metadata: TableMetadata,
  attempt: Attempt,
  runtime: Runtime,
): Promise<Snapshot> {
  const summary = withTotals(summarizeChange([], []), undefined)
  return new SnapshotProducer(runtime).writeSnapshot(
    metadata,
    { parent: undefined, manifests: [], summary },
    attempt,
  )
}
