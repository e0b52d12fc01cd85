import { datumToAvro } from '@firnlake/model/avro/avro-value'
import { ByteWriter } from '@firnlake/model/avro/byte-writer'
import { type ContentFile, FILE_CONTENTS, type FileMetrics } from '@firnlake/model/files/content-file'
import { ENTRY_STATUSES } from '@firnlake/model/files/manifest-entry'
import type { Partition, Partitioning } from '@firnlake/model/partition/partition-spec'
import type avro from 'avsc'
import { EncodedMetrics } from './encoded-metrics.js'
import { partitionProperty } from './manifest-schemas.js'
import type { NewEntry } from './manifest-writer.js'

// Version 1 requires this field, and nothing reads it.
const LEGACY_BLOCK_SIZE = 64 * 1024 * 1024

/** Returns the function that encodes an entry as `manifestEntryFields` lays it out, given that layout's Avro type. */
export function entryEncoder(
  version: number,
  entryType: avro.Type,
  { fields }: Partitioning,
): (entry: NewEntry) => Uint8Array {
  const out = new ByteWriter()
  const partitionType = fieldType(fieldType(entryType, 'data_file'), 'partition')
  let last: { readonly partition: Partition; readonly bytes: Buffer } | undefined
  const encodePartition = (partition: Partition): Buffer => {
    if (last?.partition === partition) return last.bytes
    const values = fields.map(({ type }, index) => [
      partitionProperty(index),
      type.kind === 'unknown' ? null : datumToAvro(type, partition[index] ?? null),
    ])
    last = { partition, bytes: partitionType.toBuffer(Object.fromEntries(values)) }
    return last.bytes
  }

  return ({ status, snapshotId, sequenceNumber, fileSequenceNumber, file }) => {
    out.number(ENTRY_STATUSES.indexOf(status))
    if (version === 1 || out.isPresent(snapshotId)) out.bigint(snapshotId)
    if (version >= 2) {
      if (out.isPresent(sequenceNumber)) out.number(sequenceNumber)
      if (out.isPresent(fileSequenceNumber)) out.number(fileSequenceNumber)
    }
    writeFile(out, version, file, encodePartition(file.partition))
    return out.take()
  }
}

function fieldType(record: avro.Type, name: string): avro.Type {
  return (record as avro.types.RecordType).field(name).type
}

function writeFile(out: ByteWriter, version: number, file: ContentFile, partition: Buffer): void {
  if (version >= 2) out.number(FILE_CONTENTS.indexOf(file.content))
  out.string(file.path)
  out.string(file.format.toUpperCase())
  out.encoded(partition)
  out.number(file.recordCount)
  out.number(file.sizeInBytes)
  if (version === 1) out.number(LEGACY_BLOCK_SIZE)
  writeMetrics(out, file.metrics)
  if (out.isPresent(file.keyMetadata)) out.bytes(file.keyMetadata)
  if (out.isPresent(file.splitOffsets)) writeNumbers(out, file.splitOffsets)
  if (version >= 2 && out.isPresent(file.equalityIds)) writeNumbers(out, file.equalityIds)
  if (out.isPresent(file.sortOrderId)) out.number(file.sortOrderId)
  if (version >= 3 && out.isPresent(file.firstRowId)) out.bigint(file.firstRowId)
  if (version >= 2 && out.isPresent(file.referencedDataFile)) out.string(file.referencedDataFile)
  if (version >= 3 && out.isPresent(file.contentOffset)) out.number(file.contentOffset)
  if (version >= 3 && out.isPresent(file.contentSizeInBytes)) out.number(file.contentSizeInBytes)
}

function writeMetrics(out: ByteWriter, metrics: FileMetrics): void {
  if (metrics instanceof EncodedMetrics) {
    for (const encoding of metrics.encodings()) if (out.isPresent(encoding)) out.encoded(encoding)
    return
  }
  const { columnSizes, valueCounts, nullCounts, nanCounts, lowerBounds, upperBounds } = metrics
  for (const map of [columnSizes, valueCounts, nullCounts, nanCounts, lowerBounds, upperBounds])
    if (out.isPresent(map)) writePairs(out, map)
}

function writePairs(out: ByteWriter, map: ReadonlyMap<number, number | Uint8Array>): void {
  if (map.size > 0) out.number(map.size)
  for (const [id, value] of map) {
    out.number(id)
    if (typeof value === 'number') out.number(value)
    else out.bytes(value)
  }
  out.number(0)
}

function writeNumbers(out: ByteWriter, values: readonly number[]): void {
  if (values.length > 0) out.number(values.length)
  for (const value of values) out.number(value)
  out.number(0)
}
