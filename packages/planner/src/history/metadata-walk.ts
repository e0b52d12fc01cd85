import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import { readManifestList } from '@firnlake/format/manifest/manifest-list'
import { readManifest } from '@firnlake/format/manifest/manifest-reader'
import { requireKnownVersion, type TableState } from '@firnlake/format/metadata/history'
import { parseMetadataFile } from '@firnlake/format/metadata/metadata-file'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { partitioningOf } from '@firnlake/format/metadata/table-metadata'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Schema } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import type { ResolvedSnapshot } from './time-travel.js'

const FILES_IN_FLIGHT = 8

/** The chosen snapshot, or every retained one. */
export type WalkScope = 'snapshot' | 'all'

/** A manifest, as one snapshot lists it. */
export interface ListedManifest {
  readonly snapshotId: bigint
  readonly manifest: ManifestFile
  readonly partitioning: Partitioning
}

/** A metadata file of the table, and the snapshot that was current when it was written, if that is retained. */
export interface LoggedMetadata {
  readonly location: string
  readonly timestampMs: number
  readonly snapshot: Snapshot | undefined
}

/** Streams what one version of a table's metadata leads to. It holds a few manifests in memory at a time. */
export class MetadataWalk {
  readonly schema: Schema
  /** Every partition spec that the table has had, oldest first. */
  readonly partitionings: readonly Partitioning[]
  readonly #storage: Storage
  readonly #table: TableState
  readonly #snapshot: Snapshot | undefined

  constructor(storage: Storage, table: TableState, { snapshot, schema }: ResolvedSnapshot) {
    requireKnownVersion(table)
    const specIds = table.metadata.partitionSpecs.map(({ specId }) => specId).sort((a, b) => a - b)
    this.schema = schema
    this.partitionings = specIds.map((specId) => partitioningOf(table.metadata, specId))
    this.#storage = storage
    this.#table = table
    this.#snapshot = snapshot
  }

  /** Each snapshot's manifests. One that several snapshots share comes once for each. */
  async *manifests(scope: WalkScope, signal?: AbortSignal): AsyncGenerator<ListedManifest[]> {
    const chosen = this.#snapshot ? [this.#snapshot] : []
    const snapshots = scope === 'all' ? await this.#table.history.snapshots() : chosen
    const bySpec = new Map(this.partitionings.map((each) => [each.spec.specId, each]))
    yield* readEach(snapshots, signal, async (snapshot) =>
      (await readManifestList(this.#storage, snapshot)).map((manifest) => ({
        snapshotId: snapshot.snapshotId,
        manifest,
        partitioning: bySpec.get(manifest.specId) ?? partitioningOf(this.#table.metadata, manifest.specId),
      })),
    )
  }

  /** The entries of each distinct manifest, deleted ones included. */
  async *entries(
    scope: WalkScope,
    content: ManifestFile['content'] | undefined,
    signal?: AbortSignal,
  ): AsyncGenerator<{
    readonly manifestPath: string
    readonly partitioning: Partitioning
    readonly entries: readonly ManifestEntry[]
  }> {
    const distinct = new Map<string, ListedManifest>()
    for await (const listed of this.manifests(scope, signal))
      for (const each of listed)
        if (each.manifest.content === (content ?? each.manifest.content))
          distinct.set(each.manifest.path, each)
    yield* readEach([...distinct.values()], signal, async ({ manifest, partitioning }) => ({
      manifestPath: manifest.path,
      partitioning,
      entries: await readManifest(this.#storage, manifest, partitioning),
    }))
  }

  /** The earlier metadata files that the table lists, and then its current one. */
  async metadataLog(): Promise<LoggedMetadata[]> {
    const { metadataLocation: location, history } = this.#table
    const file = parseMetadataFile(await this.#storage.read(location), location).toFile()
    const files = [...file.metadataLog.entries(), { location, timestampMs: file.metadata.lastUpdatedMs }]
    return mapConcurrently(files, 1, async ({ location, timestampMs }) => {
      const logged = await history.logEntryAt(timestampMs)
      return { location, timestampMs, snapshot: logged && (await history.snapshot(logged.entry.snapshotId)) }
    })
  }
}

async function* readEach<Item, Result>(
  items: readonly Item[],
  signal: AbortSignal | undefined,
  read: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  for (let start = 0; start < items.length; start += FILES_IN_FLIGHT) {
    throwIfAborted(signal)
    yield* await mapConcurrently(items.slice(start, start + FILES_IN_FLIGHT), FILES_IN_FLIGHT, read)
  }
}
