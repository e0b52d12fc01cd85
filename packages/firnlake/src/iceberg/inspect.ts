import { toRowValue } from '@firnlake/data'
import {
  type ContentFile,
  columnsById,
  compareDatums,
  datumFromBytes,
  groupBy,
  isPrimitive,
  type ManifestEntry,
  type ManifestFile,
  mapConcurrently,
  onlyDataFile,
  type Partitioning,
  partitioningOf,
  partitionKey,
  readManifest,
  readManifestList,
  requireKnownVersion,
  type Schema,
  type TableMetadata,
  type Type,
  throwIfAborted,
} from '@firnlake/format'
import { resolveSnapshot } from '@firnlake/planner'
import { checkOptions } from '../arguments.js'
import { describePartition, type PlannedFile } from '../planned-file.js'
import { toSelector, VERSION_OPTIONS, type VersionOptions } from '../scan-options.js'
import { type HistoryEntry, listHistory } from './history.js'
import type { IcebergTable } from './iceberg-table.js'

/** Which snapshot to inspect. */
export interface InspectOptions extends VersionOptions {
  readonly signal?: AbortSignal
}

/** A snapshot, with where its files are listed. */
export interface SnapshotInfo extends HistoryEntry {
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

/** What a manifest records of one column of a file. `null` means unknown, and text bounds may be cut short. */
export interface ColumnInfo {
  readonly sizeInBytes: number | null
  readonly valueCount: number | null
  readonly nullCount: number | null
  readonly nanCount: number | null
  readonly lower: unknown
  readonly upper: unknown
}

/** A live file of rows or deletes. */
export interface FileInfo extends Omit<PlannedFile, 'deletes'> {
  readonly content: 'data' | 'position-deletes' | 'equality-deletes'
  readonly specId: number
  /** The snapshot that added it. */
  readonly snapshotId: bigint
  readonly sequenceNumber: number
  readonly sortOrderId: number | null
  readonly firstRowId: bigint | null
  /** The data file that a delete file is for, if there is only one. */
  readonly referencedDataFile: string | null
  /** By dotted column name. */
  readonly columns: Readonly<Record<string, ColumnInfo>>
}

/** The live files of one partition, summed up. Rows are counted before deletes. */
export interface PartitionInfo {
  readonly partition: PlannedFile['partition']
  readonly specId: number
  readonly recordCount: number
  readonly fileCount: number
  readonly sizeInBytes: number
  readonly deleteRecordCount: number
  readonly deleteFileCount: number
}

/** A table's metadata as plain data. None of these opens a data file. */
export class Inspector {
  readonly #table: IcebergTable

  /** Use `table.inspect`. */
  constructor(table: IcebergTable) {
    this.#table = table
  }

  /** Every retained snapshot, oldest first. */
  async snapshots(): Promise<SnapshotInfo[]> {
    const table = await this.#table.load()
    const byId = new Map((await table.history.snapshots()).map((each) => [each.snapshotId, each]))
    return (await listHistory(table)).map((entry) => {
      const { manifestList = null, schemaId = null } = byId.get(entry.snapshotId)!
      return { ...entry, manifestList, schemaId }
    })
  }

  /** When each snapshot became current, which is what `asOf` goes by. */
  async history(): Promise<SnapshotLogInfo[]> {
    const table = await this.#table.load()
    const byId = new Map((await listHistory(table)).map((entry) => [entry.snapshotId, entry]))
    return (await table.history.log()).map(({ snapshotId, timestampMs }) => {
      const { parentId = null, isCurrentAncestor = false } = byId.get(snapshotId) ?? {}
      return { madeCurrentAt: new Date(timestampMs), snapshotId, parentId, isCurrentAncestor }
    })
  }

  /** Tags and branches, by name. */
  async refs(): Promise<RefInfo[]> {
    const refs = [...(await (await this.#table.load()).history.refs())].sort(([a], [b]) =>
      compareDatums(a, b),
    )
    const number = (value: number | bigint | undefined): number | null =>
      value === undefined ? null : Number(value)
    return refs.map(([name, ref]) => ({
      name,
      type: ref.type,
      snapshotId: ref.snapshotId,
      maxRefAgeMs: number(ref.maxRefAgeMs),
      minSnapshotsToKeep: number(ref.minSnapshotsToKeep),
      maxSnapshotAgeMs: number(ref.maxSnapshotAgeMs),
    }))
  }

  /** The manifests of a snapshot, by default the current one. */
  async manifests(at: InspectOptions = {}): Promise<ManifestInfo[]> {
    const { metadata, manifests } = await this.#open('manifests', at)
    return manifests.map((manifest) => describeManifest(manifest, partitioningOf(metadata, manifest.specId)))
  }

  /** The data and delete files of a snapshot. */
  async files(at: InspectOptions = {}): Promise<FileInfo[]> {
    const { schema, entries } = await this.#entries('files', at)
    return entries.map(([entry, partitioning]) => describeFile(entry, partitioning, schema))
  }

  /** The partitions of a snapshot. An unpartitioned table has one, with no fields. */
  async partitions(at: InspectOptions = {}): Promise<PartitionInfo[]> {
    const { entries } = await this.#entries('partitions', at)
    return Array.from(groupBy(entries, ([{ file }]) => partitionKey(file)).values(), (group) => {
      const [{ file: first }, partitioning] = group[0]!
      const sum = (isData: boolean, measure: (file: ContentFile) => number): number =>
        group.reduce(
          (total, [{ file }]) => total + ((file.content === 'data') === isData ? measure(file) : 0),
          0,
        )
      return {
        partition: describePartition(partitioning, first.partition),
        specId: first.specId,
        recordCount: sum(true, (file) => file.recordCount),
        fileCount: sum(true, () => 1),
        sizeInBytes: sum(true, (file) => file.sizeInBytes),
        deleteRecordCount: sum(false, (file) => file.recordCount),
        deleteFileCount: sum(false, () => 1),
      }
    })
  }

  async #open(
    call: string,
    at: InspectOptions,
  ): Promise<{ metadata: TableMetadata; schema: Schema; manifests: ManifestFile[] }> {
    checkOptions(call, at, [...VERSION_OPTIONS, 'signal'])
    throwIfAborted(at.signal)
    const table = await this.#table.load()
    requireKnownVersion(table)
    const { snapshot, schema } = await resolveSnapshot(table, toSelector(at))
    return {
      metadata: table.metadata,
      schema,
      manifests: snapshot ? await readManifestList(this.#table.home.storage, snapshot) : [],
    }
  }

  async #entries(
    call: string,
    at: InspectOptions,
  ): Promise<{ schema: Schema; entries: (readonly [ManifestEntry, Partitioning])[] }> {
    const { metadata, schema, manifests } = await this.#open(call, at)
    const entries = await mapConcurrently(manifests.reverse(), 8, async (manifest) => {
      throwIfAborted(at.signal)
      const partitioning = partitioningOf(metadata, manifest.specId)
      const all = await readManifest(this.#table.home.storage, manifest, partitioning)
      return all.filter(({ status }) => status !== 'deleted').map((entry) => [entry, partitioning] as const)
    })
    return { schema, entries: entries.flat() }
  }
}

function boundValue(type: Type, bytes: Uint8Array | undefined): unknown {
  return bytes && isPrimitive(type) ? toRowValue(type, datumFromBytes(type, bytes) ?? null) : null
}

function describeManifest(manifest: ManifestFile, { fields }: Partitioning): ManifestInfo {
  const { path, content, specId, addedSnapshotId, sequenceNumber, partitions = [] } = manifest
  const { addedFiles = null, existingFiles = null, deletedFiles = null } = manifest.counts
  const ranges = fields.slice(0, partitions.length).map(({ name, type }, index) => {
    const { containsNull, lowerBound, upperBound } = partitions[index]!
    return [name, { containsNull, lower: boundValue(type, lowerBound), upper: boundValue(type, upperBound) }]
  })
  return {
    path,
    content,
    sizeInBytes: manifest.length,
    specId,
    addedSnapshotId,
    sequenceNumber,
    addedFiles,
    existingFiles,
    deletedFiles,
    partitions: Object.fromEntries(ranges),
  }
}

function describeFile(
  { file, snapshotId, sequenceNumber }: ManifestEntry,
  partitioning: Partitioning,
  schema: Schema,
): FileInfo {
  const {
    content,
    path,
    format,
    specId,
    recordCount,
    sizeInBytes,
    metrics,
    sortOrderId = null,
    firstRowId = null,
  } = file
  const measured = [...columnsById(schema).values()].filter(({ field }) =>
    Object.values(metrics).some((byId) => byId.has(field.id)),
  )
  const columns = measured.map(({ name, field: { id, type } }): [string, ColumnInfo] => [
    name,
    {
      sizeInBytes: metrics.columnSizes.get(id) ?? null,
      valueCount: metrics.valueCounts.get(id) ?? null,
      nullCount: metrics.nullCounts.get(id) ?? null,
      nanCount: metrics.nanCounts.get(id) ?? null,
      lower: boundValue(type, metrics.lowerBounds.get(id)),
      upper: boundValue(type, metrics.upperBounds.get(id)),
    },
  ])
  const partition = describePartition(partitioning, file.partition)
  const referencedDataFile = onlyDataFile(file) ?? null
  return {
    content,
    path,
    format,
    specId,
    partition,
    recordCount,
    sizeInBytes,
    snapshotId,
    sequenceNumber,
    sortOrderId,
    firstRowId,
    referencedDataFile,
    columns: Object.fromEntries(columns),
  }
}
