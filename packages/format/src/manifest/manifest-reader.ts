import { datumFromAvro } from '../avro/avro-value.js'
import { openAvroFile } from '../avro/container.js'
import { FirnlakeError } from '../errors.js'
import type { Partitioning } from '../partition/partition-spec.js'
import type { Storage } from '../storage/storage.js'
import type { Datum } from '../values/datum.js'
import { type EntryRecord, type Pairs, partitionProperty } from './layouts.js'
import {
  type ContentFile,
  ENTRY_STATUSES,
  FILE_CONTENTS,
  type ManifestEntry,
  type ManifestFile,
} from './model.js'
import { decoderFor, decoding } from './record-codecs.js'

const NO_METRICS: ReadonlyMap<number, never> = new Map<number, never>()

/** Reads every entry of a manifest of any format version, deleted ones included. */
export async function readManifest(
  storage: Storage,
  manifest: ManifestFile,
  partitioning: Partitioning,
): Promise<ManifestEntry[]> {
  const { path } = manifest
  if (manifest.keyMetadata?.length) throw encrypted(path)
  const bytes = await storage.read(path)
  return decoding(path, async () => {
    const file = await openAvroFile(bytes, path)
    const entries: ManifestEntry[] = []
    let nextRowId = manifest.firstRowId
    for (const record of file.records<EntryRecord>(decoderFor(file.schema, partitioning.fields))) {
      const status = ENTRY_STATUSES[record.status]
      if (!status) throw new Error(`an entry has the status ${record.status}`)
      let firstRowId = record.data_file.first_row_id ?? undefined
      if (firstRowId === undefined && nextRowId !== undefined && status !== 'deleted') {
        firstRowId = nextRowId
        nextRowId += BigInt(record.data_file.record_count)
      }
      // Version 1 has no sequence numbers: its manifests are all 0, and so are their entries.
      const inherited =
        status === 'added' || manifest.sequenceNumber === 0 ? manifest.sequenceNumber : undefined
      const sequenceNumber = record.sequence_number ?? inherited
      if (sequenceNumber === undefined && status === 'existing')
        throw new Error('an entry has no sequence number')
      entries.push({
        status,
        snapshotId: record.snapshot_id ?? manifest.addedSnapshotId,
        sequenceNumber: sequenceNumber ?? 0,
        fileSequenceNumber: record.file_sequence_number ?? inherited,
        file: toContentFile(record.data_file, partitioning, firstRowId),
        manifestPath: path,
      })
    }
    requireComplete(manifest, entries, bytes.length)
    return entries
  })
}

/** The error for a file that only a holder of its key could read. */
export function encrypted(file: string): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `${file} uses table encryption, which firnlake does not support. Read it with an engine that has the keys.`,
    { file },
  )
}

/** A file cut at the end of a block is still valid Avro. Writers misreport lengths, so both must disagree. */
function requireComplete(
  { counts, length }: ManifestFile,
  entries: readonly ManifestEntry[],
  size: number,
): void {
  const listed = (counts.addedFiles ?? Infinity) + (counts.existingFiles ?? 0) + (counts.deletedFiles ?? 0)
  if (size < length && entries.length < listed) {
    throw new Error(`it has ${size} of its ${length} bytes, and only ${entries.length} entries`)
  }
}

function toContentFile(
  record: EntryRecord['data_file'],
  { spec, fields }: Partitioning,
  firstRowId: bigint | undefined,
): ContentFile {
  const content = FILE_CONTENTS[record.content ?? 0]
  const isMeasured =
    Number.isSafeInteger(record.record_count) && Number.isSafeInteger(record.file_size_in_bytes)
  if (!content || typeof record.file_path !== 'string' || !isMeasured)
    throw new Error('an entry does not describe a file')
  return {
    content,
    path: record.file_path,
    format: record.file_format.toLowerCase(),
    specId: spec.specId,
    partition: fields.map(({ type, name }, index) => {
      const value = record.partition?.[partitionProperty(index)] as Datum | null | undefined
      // Taking a missing value for null would prune files that hold matching rows.
      if (value === undefined && spec.fields[index]!.transform.kind !== 'void' && type.kind !== 'unknown') {
        throw new Error(`an entry lacks the partition field ${name}`)
      }
      return datumFromAvro(type, value ?? null)
    }),
    recordCount: record.record_count,
    sizeInBytes: record.file_size_in_bytes,
    metrics: {
      columnSizes: toMap(record.column_sizes),
      valueCounts: toMap(record.value_counts),
      nullCounts: toMap(record.null_value_counts),
      nanCounts: toMap(record.nan_value_counts),
      lowerBounds: toMap(record.lower_bounds),
      upperBounds: toMap(record.upper_bounds),
    },
    keyMetadata: record.key_metadata ?? undefined,
    splitOffsets: record.split_offsets ?? undefined,
    equalityIds: record.equality_ids ?? undefined,
    sortOrderId: record.sort_order_id ?? undefined,
    firstRowId,
    referencedDataFile: record.referenced_data_file ?? undefined,
    contentOffset: record.content_offset ?? undefined,
    contentSizeInBytes: record.content_size_in_bytes ?? undefined,
  }
}

function toMap<Value>(pairs: Pairs<Value> | null | undefined): ReadonlyMap<number, Value> {
  if (!pairs?.length) return NO_METRICS
  const map = new Map<number, Value>()
  for (const { key, value } of pairs) if (value !== null) map.set(key, value)
  return map
}

/** False for a manifest that only records what an earlier snapshot removed. */
export function mayHaveLiveFiles({ counts }: ManifestFile): boolean {
  return counts.addedFiles !== 0 || counts.existingFiles !== 0
}
