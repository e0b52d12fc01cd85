import { datumFromAvro } from '@firnlake/model/avro/avro-value'
import { RecordIndex, type Slot } from '@firnlake/model/avro/record-index'
import { FILE_CONTENTS, type FileMetrics } from '@firnlake/model/files/content-file'
import { ENTRY_STATUSES, type EntryOutline, type ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partition, Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Datum } from '@firnlake/model/values/datum'
import { EncodedMetrics } from './encoded-metrics.js'
import type { ManifestFile } from './manifest-file.js'
import { METRIC_FIELDS, type Pairs, partitionProperty } from './manifest-schemas.js'

type Slots = ReadonlyMap<string, Slot>

/** Decodes the entries of one manifest, block by block, and fills in what they inherit from it. */
export class EntryDecoder {
  readonly #manifest: ManifestFile
  readonly #specId: number
  readonly #index: RecordIndex
  readonly #at: ReturnType<typeof knownSlots>
  readonly #snapshotId: () => bigint
  readonly #format: () => string | undefined
  readonly #partition: () => Partition
  readonly #splitOffsets: () => readonly number[] | undefined
  readonly #metrics: () => FileMetrics
  #firstRowId: bigint | undefined
  #nextRowId: bigint | undefined

  constructor(slots: Slots, manifest: ManifestFile, partitioning: Partitioning) {
    const [index, at] = [new RecordIndex(slots), knownSlots(slots)]
    this.#manifest = manifest
    this.#specId = partitioning.spec.specId
    this.#index = index
    this.#at = at
    this.#snapshotId = index.repeating(
      at.snapshotId,
      () => index.value(at.snapshotId) ?? manifest.addedSnapshotId,
    )
    this.#format = index.repeating(at.format, () => index.string(at.format)?.toLowerCase())
    this.#partition = index.repeating(at.partition, () =>
      toPartition(index.value(at.partition), partitioning),
    )
    this.#splitOffsets = index.repeating(at.splitOffsets, () => index.value(at.splitOffsets))
    this.#metrics = metricsDecoder(index, at.metrics)
    this.#nextRowId = manifest.firstRowId
  }

  /** How many bytes of the block have been read. */
  get position(): number {
    return this.#index.end
  }

  open(block: Buffer): void {
    this.#index.open(block)
  }

  /** Moves to the block's next entry. */
  next(withSplitOffsets = false): EntryOutline {
    const index = this.#index
    const at = this.#at
    index.advance()
    const status = ENTRY_STATUSES[index.number(at.status) ?? -1]
    if (!status) throw new Error(`an entry has the status ${index.number(at.status)}`)
    const content = FILE_CONTENTS[index.number(at.content) ?? 0] ?? noFile()
    const recordCount = index.number(at.recordCount) ?? noFile()

    // https://iceberg.apache.org/spec/#first-row-id-inheritance
    this.#firstRowId = index.value(at.firstRowId)
    if (this.#firstRowId === undefined && this.#nextRowId !== undefined && status !== 'deleted') {
      this.#firstRowId = this.#nextRowId
      this.#nextRowId += BigInt(recordCount)
    }
    return {
      status,
      snapshotId: this.#snapshotId(),
      content,
      partition: this.#partition(),
      recordCount,
      metrics: this.#metrics(),
      splitOffsets: withSplitOffsets ? this.#splitOffsets() : undefined,
    }
  }

  /** The whole of the entry that `next` has just outlined. */
  complete({ status, snapshotId, content, partition, recordCount, metrics }: EntryOutline): ManifestEntry {
    const index = this.#index
    const at = this.#at
    const manifest = this.#manifest
    // https://iceberg.apache.org/spec/#sequence-number-inheritance
    // Version 1 has no sequence numbers: its manifests are all 0, and so are their entries.
    const inherited =
      status === 'added' || manifest.sequenceNumber === 0 ? manifest.sequenceNumber : undefined
    const sequenceNumber = index.number(at.sequenceNumber) ?? inherited
    if (sequenceNumber === undefined && status === 'existing')
      throw new Error('an entry has no sequence number')
    return {
      status,
      snapshotId,
      sequenceNumber: sequenceNumber ?? 0,
      fileSequenceNumber: index.number(at.fileSequenceNumber) ?? inherited,
      file: {
        content,
        path: index.string(at.path) ?? noFile(),
        format: this.#format() ?? noFile(),
        specId: this.#specId,
        partition,
        recordCount,
        sizeInBytes: index.number(at.sizeInBytes) ?? noFile(),
        metrics,
        keyMetadata: index.value(at.keyMetadata),
        splitOffsets: this.#splitOffsets(),
        equalityIds: index.value(at.equalityIds),
        sortOrderId: index.number(at.sortOrderId),
        firstRowId: this.#firstRowId,
        referencedDataFile: index.string(at.referencedDataFile),
        contentOffset: index.number(at.contentOffset),
        contentSizeInBytes: index.number(at.contentSizeInBytes),
      },
      manifestPath: manifest.path,
    }
  }
}

function knownSlots(slots: Slots) {
  const ofFile = (name: string): Slot | undefined => slots.get(`data_file.${name}`)
  return {
    status: slots.get('status'),
    snapshotId: slots.get('snapshot_id'),
    sequenceNumber: slots.get('sequence_number'),
    fileSequenceNumber: slots.get('file_sequence_number'),
    content: ofFile('content'),
    path: ofFile('file_path'),
    format: ofFile('file_format'),
    partition: ofFile('partition'),
    recordCount: ofFile('record_count'),
    sizeInBytes: ofFile('file_size_in_bytes'),
    metrics: METRIC_FIELDS.map(ofFile),
    keyMetadata: ofFile('key_metadata'),
    splitOffsets: ofFile('split_offsets'),
    equalityIds: ofFile('equality_ids'),
    sortOrderId: ofFile('sort_order_id'),
    firstRowId: ofFile('first_row_id'),
    referencedDataFile: ofFile('referenced_data_file'),
    contentOffset: ofFile('content_offset'),
    contentSizeInBytes: ofFile('content_size_in_bytes'),
  }
}

function noFile(): never {
  throw new Error('an entry does not describe a file')
}

function toPartition(
  record: Record<string, Datum | null> | undefined,
  { spec, fields }: Partitioning,
): Partition {
  return fields.map(({ type, name }, position) => {
    const value = record?.[partitionProperty(position)]
    // Taking a missing value for null would prune files that hold matching rows.
    if (value === undefined && spec.fields[position]!.transform.kind !== 'void' && type.kind !== 'unknown') {
      throw new Error(`an entry lacks the partition field ${name}`)
    }
    return datumFromAvro(type, value ?? null)
  })
}

/** Metrics stay encoded, unless a writer has laid them out in a way of its own. */
function metricsDecoder(index: RecordIndex, slots: readonly (Slot | undefined)[]): () => FileMetrics {
  const isUsual = slots.every(
    (slot, map) =>
      !slot || slot.shape === (METRIC_FIELDS[map]!.endsWith('bounds') ? 'bytes pairs' : 'number pairs'),
  )
  if (isUsual) {
    // Neighbouring entries share one array of offsets. An array for each would add a fifth to a plan's memory.
    let [spans, used] = [new Int32Array(0), 0]
    return () => {
      if (used === spans.length)
        [spans, used] = [new Int32Array(Math.min(4 * used || 2 * slots.length, 512 * slots.length)), 0]
      const first = used
      for (const slot of slots) {
        const start = index.valueAt(slot)
        spans[used++] = start
        spans[used++] = start < 0 ? start : index.endOf(slot!)
      }
      return new EncodedMetrics(index.block, spans, first)
    }
  }
  const toMap = <Value>(map: number): Map<number, Value> => {
    const pairs = index.value<Pairs<Value | null>>(slots[map])
    const values = new Map<number, Value>()
    if (pairs?.length) for (const { key, value } of pairs) if (value !== null) values.set(key, value)
    return values
  }
  return () => ({
    columnSizes: toMap(0),
    valueCounts: toMap(1),
    nullCounts: toMap(2),
    nanCounts: toMap(3),
    lowerBounds: toMap(4),
    upperBounds: toMap(5),
  })
}
