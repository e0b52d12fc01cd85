import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import type { TableState } from '@firnlake/format/metadata/history'
import { keptLog } from '@firnlake/format/metadata/thinned-history'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { compareDatums } from '@firnlake/model/values/datum'
import { MetadataWalk } from '@firnlake/planner/history/metadata-walk'
import type { ManifestInfo, RefInfo, SnapshotInfo, SnapshotLogInfo } from '../adapter/metadata-info.js'
import type { FileListing, VersionSelector } from '../adapter/table-adapter.js'
import { boundValue } from '../scan/file-info.js'
import { listHistory } from './history.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { findSnapshot, snapshotSelector } from './versions.js'

/** Every retained snapshot, oldest first. */
export async function listSnapshots(table: TableState): Promise<SnapshotInfo[]> {
  const byId = new Map((await table.history.snapshots()).map((each) => [each.snapshotId, each]))
  return (await listHistory(table)).map((entry) => {
    const { manifestList = null, schemaId = null } = byId.get(entry.snapshotId)!
    return { ...entry, manifestList, schemaId }
  })
}

/** When each snapshot became current. */
export async function listSnapshotLog(table: TableState): Promise<SnapshotLogInfo[]> {
  const byId = new Map((await listHistory(table)).map((entry) => [entry.snapshotId, entry]))
  return (await keptLog(table)).flatMap(({ snapshotId, timestampMs }) => {
    if (snapshotId === undefined) return []
    const { parentId = null, isCurrentAncestor = false } = byId.get(snapshotId) ?? {}
    return { madeCurrentAt: new Date(timestampMs), snapshotId, parentId, isCurrentAncestor }
  })
}

/** Tags and branches, by name. */
export async function listRefs(table: TableState): Promise<RefInfo[]> {
  const refs = [...(await table.history.refs())].sort(([a], [b]) => compareDatums(a, b))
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

/** The way through the manifests of a snapshot, and of the others that the table retains. */
export async function walkMetadata(table: IcebergAdapter, selector: VersionSelector): Promise<MetadataWalk> {
  const state = await table.load()
  return new MetadataWalk(
    table.operations.storage,
    state,
    await findSnapshot(table.operations, state, snapshotSelector(selector)),
  )
}

/** The manifests of a snapshot. */
export async function listManifests(
  table: IcebergAdapter,
  selector: VersionSelector,
): Promise<ManifestInfo[]> {
  for await (const listed of (await walkMetadata(table, selector)).manifests('snapshot'))
    return listed.map(({ manifest, partitioning }) => describeManifest(manifest, partitioning))
  return []
}

/** The live files of a snapshot, oldest first. */
export async function listFiles(
  table: IcebergAdapter,
  selector: VersionSelector,
  signal: AbortSignal | undefined,
): Promise<FileListing> {
  const walk = await walkMetadata(table, selector)
  const lists: FileListing['entries'][] = []
  for await (const { entries, ...listedIn } of walk.entries('snapshot', undefined, signal))
    lists.push(
      entries.filter(({ status }) => status !== 'deleted').map((entry) => ({ ...entry, ...listedIn })),
    )
  return { schema: walk.schema, partitionings: walk.partitionings, entries: lists.reverse().flat() }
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
