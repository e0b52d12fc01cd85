import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { getOrCreate } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError } from '@firnlake/model/errors'
import { type ContentFile, fileKey } from '@firnlake/model/files/content-file'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Runtime } from '@firnlake/model/runtime'
import { newFileUuid } from '@firnlake/model/storage/file-marks'
import { joinLocation } from '@firnlake/model/storage/location'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { ManifestFile } from '../manifest/manifest-file.js'
import { encodeManifestList, readManifestList } from '../manifest/manifest-list.js'
import { readManifest } from '../manifest/manifest-reader.js'
import { atSequenceNumber } from '../manifest/manifest-writer.js'
import type { Snapshot } from '../metadata/snapshot.js'
import { metadataFolder, partitioningOf, type TableMetadata } from '../metadata/table-metadata.js'
import { canRewrite } from './merge-manifests.js'
import { walkSnapshots } from './reachable-files.js'
import { SnapshotProducer } from './snapshot-producer.js'

/** A file that a retained snapshot has. */
export interface RetainedFile extends ManifestEntry {
  readonly partitioning: Partitioning
  /** The first snapshot that it was seen in. */
  readonly snapshot: Snapshot
}

/** Writes what takes a file's place in a manifest, if anything does. */
export type Replacement = () => Promise<ContentFile | undefined>

/** Says which files are replaced. It must give the same answer for a file each time. */
export type FileEdit = (file: ContentFile) => Replacement | undefined

/** An entry as it was, and the file that it has now. */
export interface ChangedEntry extends ManifestEntry {
  readonly after: ContentFile | undefined
}

/** Manifests with some of their files replaced. */
export interface RewrittenManifests {
  readonly manifests: readonly ManifestFile[]
  readonly changes: readonly ChangedEntry[]
}

/** Replaces files throughout a table's history. Snapshots share their manifests, so each is judged and written once. */
export class HistoryRewriter {
  /** By `fileKey`. Where a cherry-pick has given a data file two sequence numbers, it has the lower. */
  readonly retained: Map<string, RetainedFile> = new Map()
  readonly #metadata: TableMetadata
  readonly #files: StagedFiles
  readonly #runtime: Runtime
  readonly #producer: SnapshotProducer
  readonly #edit: FileEdit
  readonly #filesOf = new Map<string, readonly ContentFile[]>()
  readonly #isEdited = new Map<string, boolean>()
  readonly #rewritten = new Map<string, Promise<RewrittenManifests>>()

  constructor(metadata: TableMetadata, files: StagedFiles, runtime: Runtime, edit: FileEdit) {
    this.#metadata = metadata
    this.#files = files
    this.#runtime = runtime
    this.#producer = new SnapshotProducer(runtime)
    this.#edit = edit
  }

  /** Reads the manifests that it has not seen yet, and gives the files that are new to it. */
  async survey(snapshots: readonly Snapshot[], options: MaintenanceOptions): Promise<RetainedFile[]> {
    const fresh = new Set<string>()
    await walkSnapshots(this.#files.storage, this.#metadata, snapshots, {
      signal: options.signal,
      onSnapshot: ticker(options, 'reading snapshots', snapshots.length),
      wantsManifest: ({ path }) => !this.#filesOf.has(path),
      onManifest: ({ path, specId }, entries, snapshot) => {
        const partitioning = partitioningOf(this.#metadata, specId)
        const note = (entry: ManifestEntry): ContentFile => {
          if (entry.status === 'deleted') return entry.file
          const key = fileKey(entry.file)
          const known = this.retained.get(key)
          if (!known) {
            fresh.add(key)
            this.retained.set(key, { ...entry, partitioning, snapshot })
          } else if (entry.sequenceNumber < known.sequenceNumber && known.file.content === 'data')
            this.retained.set(key, { ...known, sequenceNumber: entry.sequenceNumber })
          return (known ?? entry).file
        }
        this.#filesOf.set(path, entries.map(note))
      },
    })
    return Array.from(fresh, (key) => this.retained.get(key)!)
  }

  /** The paths of the manifests that list a replaced file, in a snapshot that has been surveyed. */
  async editedManifests(snapshot: Snapshot): Promise<string[]> {
    const manifests = await readManifestList(this.#files.storage, snapshot)
    return manifests.map(({ path }) => path).filter((path) => this.#listsEdited(path))
  }

  /** A snapshot's manifests with the files replaced. Every entry keeps its status, snapshot and sequence numbers. */
  async rewriteManifests(snapshot: Snapshot): Promise<RewrittenManifests> {
    const parts: RewrittenManifests[] = []
    for (const manifest of await readManifestList(this.#files.storage, snapshot)) {
      // Entries inherit these from the list, and the new manifest states them, so they are part of the key.
      const { path, sequenceNumber, addedSnapshotId, firstRowId } = manifest
      const key = `${sequenceNumber} ${addedSnapshotId} ${firstRowId} ${path}`
      parts.push(
        this.#listsEdited(path)
          ? await getOrCreate(this.#rewritten, key, () => this.#rewrite(manifest))
          : { manifests: [manifest], changes: [] },
      )
    }
    return {
      manifests: parts.flatMap(({ manifests }) => manifests),
      changes: parts.flatMap(({ changes }) => changes),
    }
  }

  /** The snapshot with a new manifest list, in the format version that it was made under. */
  async withManifests(snapshot: Snapshot, manifests: readonly ManifestFile[]): Promise<Snapshot> {
    const { snapshotId, sequenceNumber, firstRowId } = snapshot
    const name = `snap-${snapshotId}-1-${newFileUuid(this.#runtime, this.#metadata.tableUuid)}.avro`
    const manifestList = joinLocation(metadataFolder(this.#metadata), name)
    const formatVersion = firstRowId !== undefined ? 3 : sequenceNumber > 0 ? 2 : 1
    const header = { ...snapshot, formatVersion, sync: this.#runtime.randomBytes(16) }
    await this.#files.write(manifestList, [await encodeManifestList(header, manifests)])
    return { ...snapshot, manifestList, manifests: undefined }
  }

  #listsEdited(path: string): boolean {
    return getOrCreate(this.#isEdited, path, () => this.#filesOf.get(path)!.some((file) => this.#edit(file)))
  }

  async #rewrite(manifest: ManifestFile): Promise<RewrittenManifests> {
    const { path, specId, sequenceNumber, addedSnapshotId, firstRowId } = manifest
    const partitioning = partitioningOf(this.#metadata, specId)
    if (!canRewrite(partitioning))
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `${path} has partition values of a kind that firnlake cannot write. Delete the rows with the engine that wrote it, and expire the table's history.`,
        { file: path },
      )
    const changes: ChangedEntry[] = []
    const old = await readManifest(this.#files.storage, manifest, partitioning)
    const entries = await mapConcurrently(old, 2, async (entry) => {
      const replace = this.#edit(entry.file)
      if (!replace) return [entry]
      const after = await replace()
      changes.push({ ...entry, after })
      return after ? [{ ...entry, file: { ...after, firstRowId: entry.file.firstRowId } }] : []
    })
    if (entries.every(({ length }) => length === 0)) return { manifests: [], changes }
    const written = await this.#producer.writeManifest(this.#metadata, entries.flat(), this.#files)
    return {
      manifests: [{ ...atSequenceNumber(written, sequenceNumber), addedSnapshotId, firstRowId }],
      changes,
    }
  }
}
