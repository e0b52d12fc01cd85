import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import { readManifestList } from '@firnlake/format/manifest/manifest-list'
import { readManifest } from '@firnlake/format/manifest/manifest-reader'
import { requireKnownVersion, type TableState } from '@firnlake/format/metadata/history'
import { partitioningOf, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { keptLog } from '@firnlake/format/metadata/thinned-history'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Schema } from '@firnlake/model/schema/types'
import { compareDatums } from '@firnlake/model/values/datum'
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

/** The manifests of a snapshot. */
export async function listManifests(
  table: IcebergAdapter,
  selector: VersionSelector,
): Promise<ManifestInfo[]> {
  const { metadata, manifests } = await openSnapshot(table, selector)
  return manifests.map((manifest) => describeManifest(manifest, partitioningOf(metadata, manifest.specId)))
}

/** The live files of a snapshot. */
export async function listFiles(
  table: IcebergAdapter,
  selector: VersionSelector,
  signal: AbortSignal | undefined,
): Promise<FileListing> {
  const { metadata, schema, manifests } = await openSnapshot(table, selector)
  const entries = await mapConcurrently(manifests.reverse(), 8, async (manifest) => {
    throwIfAborted(signal)
    const partitioning = partitioningOf(metadata, manifest.specId)
    const all = await readManifest(table.operations.storage, manifest, partitioning)
    return all.filter(({ status }) => status !== 'deleted').map((entry) => ({ ...entry, partitioning }))
  })
  return { schema, entries: entries.flat() }
}

async function openSnapshot(
  table: IcebergAdapter,
  selector: VersionSelector,
): Promise<{ metadata: TableMetadata; schema: Schema; manifests: ManifestFile[] }> {
  const state = await table.load()
  requireKnownVersion(state)
  const { snapshot, schema } = await findSnapshot(table.operations, state, snapshotSelector(selector))
  const manifests = snapshot ? await readManifestList(table.operations.storage, snapshot) : []
  return { metadata: state.metadata, schema, manifests }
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
