import { encodeAvroFile, openAvroFile } from '@firnlake/model/avro/container'
import { asBuffer } from '@firnlake/model/bytes'
import { encrypted } from '@firnlake/model/errors'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Snapshot } from '../metadata/snapshot.js'
import type { ManifestFile } from './manifest-file.js'
import type { ManifestFileRecord } from './manifest-schemas.js'
import { decoderFor, decoding, manifestListCodec } from './record-codecs.js'

/** The size at which Avro's Java library ends a block. */
const FULL_BLOCK_BYTES = 64_000

// Consecutive snapshots share nearly all their manifests, so a writer reuses each one's bytes.
const encodedRecords = new WeakMap<ManifestFile, { readonly schema: string; readonly bytes: Uint8Array }>()

/** The manifests of a snapshot. https://iceberg.apache.org/spec/#manifest-lists */
export async function readManifestList(storage: Storage, snapshot: Snapshot): Promise<ManifestFile[]> {
  const { manifestList: path, snapshotId } = snapshot
  if (path === undefined) {
    return Promise.all(
      (snapshot.manifests ?? []).map((manifest) => describeManifest(storage, manifest, snapshotId)),
    )
  }
  if (snapshot.extra?.['key-id'] != null) throw encrypted(path)
  const bytes = await storage.read(path)
  return decoding(path, async () => {
    const file = await openAvroFile(bytes, path)
    const { schema } = file
    const encodings: Uint8Array[] = []
    let lastBlockBytes = 0
    const records = file.records<ManifestFileRecord>(decoderFor(schema), (each, block) => {
      encodings.push(each)
      lastBlockBytes = block.length
    })
    const manifests = Array.from(records, (record, index) => {
      const manifest = fromRecord(record, snapshotId)
      encodedRecords.set(manifest, { schema, bytes: encodings[index]! })
      return manifest
    })
    // A list cut at the end of its header is still valid Avro, and would read as an empty table.
    if (manifests.length === 0 && Number(snapshot.summary?.['total-data-files']) > 0) {
      throw new Error('it lists no manifests, though its snapshot has data files')
    }
    // A list cut after a full block is valid Avro too. Writers misreport totals, so a short count alone proves nothing.
    if (lastBlockBytes >= FULL_BLOCK_BYTES && listsTooFew(manifests, snapshot)) {
      throw new Error('it ends after a full block, with fewer files than its snapshot has')
    }
    return manifests
  })
}

function listsTooFew(manifests: readonly ManifestFile[], { summary = {} }: Snapshot): boolean {
  const listed = manifests.reduce(
    (sum, { counts }) => sum + (counts.addedFiles ?? Infinity) + (counts.existingFiles ?? Infinity),
    0,
  )
  return listed < Number(summary['total-data-files']) + Number(summary['total-delete-files'] ?? 0)
}

/** Early version 1 snapshots name their manifests directly; the rest is in each manifest's header. */
export async function describeManifest(
  storage: Storage,
  path: string,
  addedSnapshotId: bigint,
): Promise<ManifestFile> {
  const bytes = await storage.read(path)
  const file = await decoding(path, () => openAvroFile(bytes, path))
  const specId = Number(file.metadata('partition-spec-id') ?? 0)
  const unordered = { sequenceNumber: 0, minSequenceNumber: 0 }
  return { path, length: bytes.length, specId, content: 'data', ...unordered, addedSnapshotId, counts: {} }
}

/** What a manifest list's header says of its snapshot. */
interface ManifestListHeader
  extends Pick<Snapshot, 'snapshotId' | 'parentId' | 'sequenceNumber' | 'firstRowId'> {
  readonly formatVersion: number
  /** Avro's sync marker: 16 random bytes. */
  readonly sync: Uint8Array
}

/** The bytes of a manifest list. */
export function encodeManifestList(
  header: ManifestListHeader,
  manifests: readonly ManifestFile[],
): Promise<Uint8Array> {
  const codec = manifestListCodec(header.formatVersion)
  const records = manifests.map((manifest) => {
    const known = encodedRecords.get(manifest)
    if (known?.schema === codec.schema) return known.bytes
    const bytes = codec.type.toBuffer(toRecord(manifest))
    encodedRecords.set(manifest, { schema: codec.schema, bytes })
    return bytes
  })
  const metadata = {
    'snapshot-id': String(header.snapshotId),
    'parent-snapshot-id': String(header.parentId ?? null),
    'format-version': String(header.formatVersion),
    ...(header.formatVersion >= 2 && { 'sequence-number': String(header.sequenceNumber) }),
    ...(header.formatVersion >= 3 && { 'first-row-id': String(header.firstRowId) }),
  }
  return encodeAvroFile({ schema: codec.schema, metadata, records, sync: header.sync })
}

function fromRecord(record: ManifestFileRecord, snapshotId: bigint): ManifestFile {
  if (typeof record.manifest_path !== 'string') throw new Error('a record does not describe a manifest')
  return {
    path: record.manifest_path,
    length: record.manifest_length,
    specId: record.partition_spec_id,
    content: record.content ? 'deletes' : 'data',
    sequenceNumber: record.sequence_number ?? 0,
    minSequenceNumber: record.min_sequence_number ?? 0,
    addedSnapshotId: record.added_snapshot_id ?? snapshotId,
    counts: {
      addedFiles: record.added_files_count ?? undefined,
      existingFiles: record.existing_files_count ?? undefined,
      deletedFiles: record.deleted_files_count ?? undefined,
      addedRows: record.added_rows_count ?? undefined,
      existingRows: record.existing_rows_count ?? undefined,
      deletedRows: record.deleted_rows_count ?? undefined,
    },
    partitions: record.partitions?.map((summary) => ({
      containsNull: summary.contains_null,
      containsNaN: summary.contains_nan ?? undefined,
      lowerBound: summary.lower_bound ?? undefined,
      upperBound: summary.upper_bound ?? undefined,
    })),
    keyMetadata: record.key_metadata ?? undefined,
    firstRowId: record.first_row_id ?? undefined,
  }
}

function toRecord(manifest: ManifestFile): ManifestFileRecord {
  const { counts } = manifest
  const bytesOrNull = (bytes: Uint8Array | undefined): Buffer | null => (bytes ? asBuffer(bytes) : null)
  return {
    manifest_path: manifest.path,
    manifest_length: manifest.length,
    partition_spec_id: manifest.specId,
    content: manifest.content === 'data' ? 0 : 1,
    sequence_number: manifest.sequenceNumber,
    min_sequence_number: manifest.minSequenceNumber,
    added_snapshot_id: manifest.addedSnapshotId,
    added_files_count: counts.addedFiles ?? null,
    existing_files_count: counts.existingFiles ?? null,
    deleted_files_count: counts.deletedFiles ?? null,
    added_rows_count: counts.addedRows ?? null,
    existing_rows_count: counts.existingRows ?? null,
    deleted_rows_count: counts.deletedRows ?? null,
    partitions:
      manifest.partitions?.map((summary) => ({
        contains_null: summary.containsNull,
        contains_nan: summary.containsNaN ?? null,
        lower_bound: bytesOrNull(summary.lowerBound),
        upper_bound: bytesOrNull(summary.upperBound),
      })) ?? null,
    key_metadata: bytesOrNull(manifest.keyMetadata),
    first_row_id: manifest.firstRowId ?? null,
  }
}
