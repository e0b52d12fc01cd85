import { datumToAvro } from '../avro/avro-value.js'
import { encodeAvroFile } from '../avro/container.js'
import { asBuffer } from '../bytes.js'
import { stringifyJson } from '../json.js'
import { type Partitioning, partitionSpecToJson } from '../partition/partition-spec.js'
import { schemaToJson } from '../schema/schema-json.js'
import type { PrimitiveType, Schema } from '../schema/types.js'
import { datumToBytes } from '../values/binary-value.js'
import { compareBounds, type Datum } from '../values/datum.js'
import { type EntryRecord, type Pairs, partitionProperty } from './layouts.js'
import {
  type ContentFile,
  ENTRY_STATUSES,
  FILE_CONTENTS,
  type ManifestCounts,
  type ManifestEntry,
  type ManifestFile,
  type PartitionSummary,
} from './model.js'
import { manifestCodec } from './record-codecs.js'

// Version 1 requires this field, and nothing reads it.
const LEGACY_BLOCK_SIZE = 64 * 1024 * 1024

/** An entry to write. An added file leaves its sequence numbers out, so that retries can reuse the manifest. */
export type NewEntry = Pick<ManifestEntry, 'status' | 'snapshotId' | 'file'> & Partial<ManifestEntry>

/** A manifest that has no place in a snapshot yet. `minSequenceNumber` covers only entries that have one. */
export type NewManifest = Omit<ManifestFile, 'sequenceNumber'>

/** Everything about a manifest but its entries. */
export interface ManifestHeader {
  readonly path: string
  readonly formatVersion: number
  readonly schema: Schema
  readonly partitioning: Partitioning
  readonly content: ManifestFile['content']
  readonly snapshotId: bigint
  /** 16 random bytes. */
  readonly sync: Uint8Array
}

/** The bytes of a manifest, and its description for a manifest list. */
export function encodeManifest(
  header: ManifestHeader,
  entries: readonly NewEntry[],
): { bytes: Uint8Array; manifest: NewManifest } {
  const { formatVersion, schema, partitioning, content } = header
  const codec = manifestCodec(formatVersion, partitioning.fields)
  const bytes = encodeAvroFile({
    schema: codec.schema,
    metadata: {
      schema: stringifyJson(schemaToJson(schema)),
      'schema-id': String(schema.schemaId),
      'partition-spec': stringifyJson(partitionSpecToJson(partitioning.spec).fields),
      'partition-spec-id': String(partitioning.spec.specId),
      'format-version': String(formatVersion),
      ...(formatVersion > 1 && { content }),
    },
    records: entries.map((entry) => codec.type.toBuffer(toRecord(entry, partitioning))),
    sync: header.sync,
  })

  const minSequenceNumber = entries.reduce(
    (least, { status, sequenceNumber = least }) =>
      status === 'deleted' ? least : Math.min(least, sequenceNumber),
    Infinity,
  )
  const manifest: NewManifest = {
    path: header.path,
    length: bytes.length,
    specId: partitioning.spec.specId,
    content,
    minSequenceNumber,
    addedSnapshotId: header.snapshotId,
    counts: countEntries(entries),
    partitions: partitioning.fields.map(({ type }, index) =>
      summarize(
        type,
        entries.map(({ file }) => file.partition[index] ?? null),
      ),
    ),
  }
  return { bytes, manifest }
}

/** The manifest as part of the snapshot with that sequence number. */
export function atSequenceNumber(manifest: NewManifest, sequenceNumber: number): ManifestFile {
  return {
    ...manifest,
    sequenceNumber,
    minSequenceNumber: Math.min(manifest.minSequenceNumber, sequenceNumber),
  }
}

/** Files and rows by status. */
export function countEntries(entries: readonly NewEntry[]): ManifestCounts {
  const counts = {
    addedFiles: 0,
    existingFiles: 0,
    deletedFiles: 0,
    addedRows: 0,
    existingRows: 0,
    deletedRows: 0,
  }
  for (const { status, file } of entries) {
    counts[`${status}Files`]++
    counts[`${status}Rows`] += file.recordCount
  }
  return counts
}

function summarize(type: PrimitiveType, values: readonly (Datum | null)[]): PartitionSummary {
  let lower: Datum | undefined
  let upper: Datum | undefined
  for (const value of values) {
    if (value === null || Number.isNaN(value)) continue
    if (lower === undefined || compareBounds(value, lower) < 0) lower = value
    if (upper === undefined || compareBounds(value, upper) > 0) upper = value
  }
  return {
    containsNull: values.includes(null),
    containsNaN: values.includes(Number.NaN),
    lowerBound: lower === undefined ? undefined : datumToBytes(type, lower),
    upperBound: upper === undefined ? undefined : datumToBytes(type, upper),
  }
}

function toRecord(entry: NewEntry, partitioning: Partitioning): EntryRecord {
  return {
    status: ENTRY_STATUSES.indexOf(entry.status),
    snapshot_id: entry.snapshotId,
    sequence_number: entry.sequenceNumber ?? null,
    file_sequence_number: entry.fileSequenceNumber ?? null,
    data_file: toFileRecord(entry.file, partitioning),
  }
}

function toFileRecord(file: ContentFile, { fields }: Partitioning): EntryRecord['data_file'] {
  const { metrics } = file
  const same = (count: number): number => count
  const partition = fields.map(({ type }, index) => [
    partitionProperty(index),
    type.kind === 'unknown' ? null : datumToAvro(type, file.partition[index] ?? null),
  ])
  return {
    content: FILE_CONTENTS.indexOf(file.content),
    file_path: file.path,
    file_format: file.format.toUpperCase(),
    partition: Object.fromEntries(partition),
    record_count: file.recordCount,
    file_size_in_bytes: file.sizeInBytes,
    block_size_in_bytes: LEGACY_BLOCK_SIZE,
    column_sizes: toPairs(metrics.columnSizes, same),
    value_counts: toPairs(metrics.valueCounts, same),
    null_value_counts: toPairs(metrics.nullCounts, same),
    nan_value_counts: toPairs(metrics.nanCounts, same),
    lower_bounds: toPairs(metrics.lowerBounds, asBuffer),
    upper_bounds: toPairs(metrics.upperBounds, asBuffer),
    key_metadata: file.keyMetadata ? asBuffer(file.keyMetadata) : null,
    split_offsets: file.splitOffsets ?? null,
    equality_ids: file.equalityIds ?? null,
    sort_order_id: file.sortOrderId ?? null,
    first_row_id: file.firstRowId ?? null,
    referenced_data_file: file.referencedDataFile ?? null,
    content_offset: file.contentOffset ?? null,
    content_size_in_bytes: file.contentSizeInBytes ?? null,
  }
}

function toPairs<Value>(map: ReadonlyMap<number, Value>, convert: (value: Value) => Value): Pairs<Value> {
  return Array.from(map, ([key, value]) => ({ key, value: convert(value) }))
}
