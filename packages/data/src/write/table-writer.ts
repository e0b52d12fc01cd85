import { throwIfAborted } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Partition } from '@firnlake/model/partition/partition-spec'
import type { SortOrder } from '@firnlake/model/partition/sort-order'
import { settings } from '@firnlake/model/properties/table-properties'
import { requireSupportedTypes } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import { tupleKey } from '@firnlake/model/values/datum'
import { fieldsOf } from '../arrow/arrow-types.js'
import { type Batch, byteSize } from '../arrow/column.js'
import { take } from '../arrow/kernels.js'
import { concatInSteps, stepOf } from '../arrow/steps.js'
import { ParquetWriter } from '../parquet/parquet-writer.js'
import { groupByPartition } from './partitioner.js'
import { canSort, sortBatch } from './sort.js'
import { newFilePath, type WriteProgress, type WriteTarget } from './write-target.js'

/** Rows are held until they make a row group. These two limits are what bounds a write's memory. */
const MAX_ROW_GROUP_BYTES = 32 * 1024 * 1024
const MAX_HELD_BYTES = 128 * 1024 * 1024
/** Roughly what a column's objects take, which counts when many partitions get a few rows each. */
const COLUMN_OVERHEAD_BYTES = 400
/** Splitting each batch over many partitions would give every one a few rows, so rows first gather up to these limits. */
const UNSPLIT_ROWS_PER_PARTITION = 256
const MAX_UNSPLIT_BYTES = 32 * 1024 * 1024

interface OpenPartition {
  readonly partition: Partition
  readonly held: HeldRows
  file: ParquetWriter | undefined
}

/** Writes batches to Parquet files, one or more for each partition, and describes those for a manifest. */
export async function writeDataFiles(
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  target: WriteTarget,
): Promise<ContentFile[]> {
  const progress = { rows: 0, bytes: 0 }
  const written: ContentFile[][] = []
  let writer: TableWriter | undefined
  for await (const batch of batches) {
    // A file has one schema, so a batch with other fields starts new files.
    if (writer?.fields !== fieldsOf(batch)) {
      if (writer) written.push(await writer.finish())
      writer = new TableWriter(fieldsOf(batch), target, progress)
    }
    await stepOf(batch.length, () => writer!.add(batch))
  }
  if (writer) written.push(await writer.finish())
  return written.flat()
}

/** Writes batches of one partition to one file however large it gets, in the order that they come in. */
export async function writeOneFile(
  batches: AsyncIterable<Batch>,
  fields: readonly Field[],
  target: WriteTarget,
  partition: Partition,
): Promise<ContentFile> {
  const writer = new TableWriter(fields, { ...target, sortOrder: undefined }, { rows: 0, bytes: 0 }, Infinity)
  for await (const batch of batches) await writer.addToPartition(partition, batch)
  return (await writer.finish())[0]!
}

/** The most that a row group holds. A file can only end between row groups, so small files need small groups. */
export function rowGroupLimits(properties: WriteTarget['properties']): { rows: number; bytes: number } {
  const halfFile = settings.targetFileBytes(properties) / 2
  return {
    rows: settings.rowGroupRows(properties),
    bytes: Math.min(settings.rowGroupBytes(properties), halfFile, MAX_ROW_GROUP_BYTES),
  }
}

/** Takes rows of one schema through three stages: unsplit, held for their partition, and written as a row group. */
class TableWriter {
  readonly fields: readonly Field[]
  readonly #target: WriteTarget
  readonly #order: SortOrder | undefined
  readonly #fileBytes: number
  readonly #groupLimits: ReturnType<typeof rowGroupLimits>
  readonly #partitions = new Map<string, OpenPartition>()
  readonly #unsplit = new HeldRows()
  readonly #written: ContentFile[] = []
  readonly #progress: { rows: number; bytes: number }
  /** Over all partitions. */
  #heldBytes = 0

  constructor(fields: readonly Field[], target: WriteTarget, progress: WriteProgress, fileBytes?: number) {
    requireSupportedTypes(fields)
    const { properties, sortOrder } = target
    this.fields = fields
    this.#target = target
    this.#progress = progress
    this.#order = canSort(sortOrder, fields) ? sortOrder : undefined
    this.#fileBytes = fileBytes ?? settings.targetFileBytes(properties)
    this.#groupLimits = rowGroupLimits(properties)
  }

  async add(batch: Batch): Promise<void> {
    throwIfAborted(this.#target.signal)
    if (batch.length === 0) return
    this.#target.checkRows?.(batch)
    if (this.#target.partitioning.fields.length === 0) await this.addToPartition([], batch)
    else {
      this.#unsplit.add(batch, byteSize(batch))
      if (this.#isWorthSplitting()) await this.#split()
    }
    if (this.#heldBytes > MAX_HELD_BYTES) await this.#writeLargest()
    this.#progress.rows += batch.length
    this.#report()
  }

  async finish(): Promise<ContentFile[]> {
    await this.#split()
    for (const open of this.#partitions.values()) await this.#writeHeld(open, true)
    this.#report()
    return this.#written
  }

  #isWorthSplitting(): boolean {
    const { rowCount, bytes } = this.#unsplit
    return rowCount >= this.#partitions.size * UNSPLIT_ROWS_PER_PARTITION || bytes >= MAX_UNSPLIT_BYTES
  }

  async #split(): Promise<void> {
    const batch = await this.#unsplit.take()
    if (!batch) return
    for (const { partition, rows } of await groupByPartition(batch, this.fields, this.#target.partitioning)) {
      const isAll = rows.length === batch.length
      await this.addToPartition(
        partition,
        isAll ? batch : await stepOf(batch.length, () => take(batch, rows)),
      )
    }
  }

  async addToPartition(partition: Partition, rows: Batch): Promise<void> {
    const key = tupleKey(partition)
    const open = this.#partitions.get(key) ?? { partition, held: new HeldRows(), file: undefined }
    this.#partitions.set(key, open)
    // Rows to be sorted wait for as long as memory allows, since any later row may belong before them.
    if (this.#order) this.#hold(open, rows, byteSize(rows))
    else await this.#fillRowGroups(open, rows)
  }

  #hold(open: OpenPartition, rows: Batch, valueBytes: number): void {
    const bytes = valueBytes + COLUMN_OVERHEAD_BYTES * rows.children.length
    open.held.add(rows, bytes)
    this.#heldBytes += bytes
  }

  #takeHeld({ held }: OpenPartition): Promise<Batch | undefined> {
    this.#heldBytes -= held.bytes
    return held.take()
  }

  /** Writes out the partitions that hold the most rows, until half of `MAX_HELD_BYTES` is free. */
  async #writeLargest(): Promise<void> {
    for (const open of [...this.#partitions.values()].sort((a, b) => b.held.bytes - a.held.bytes)) {
      if (this.#heldBytes > MAX_HELD_BYTES / 2) await this.#writeHeld(open, false)
    }
  }

  /** Sorted rows end their file, since rows that arrive later could sort before them. */
  async #writeHeld(open: OpenPartition, isLast: boolean): Promise<void> {
    const run = this.#order && (await this.#takeHeld(open))
    if (run) await this.#fillRowGroups(open, await sortBatch(run, this.#order))
    await this.#writeRowGroup(open, isLast || this.#order !== undefined)
  }

  async #fillRowGroups(open: OpenPartition, rows: Batch): Promise<void> {
    const rowBytes = Math.max(1, byteSize(rows) / rows.length)
    for (let start = 0; start < rows.length; ) {
      const room = Math.min(
        this.#groupLimits.rows - open.held.rowCount,
        Math.ceil((this.#groupLimits.bytes - open.held.bytes) / rowBytes),
      )
      const count = Math.max(1, Math.min(room, rows.length - start))
      this.#hold(open, count === rows.length ? rows : rows.slice(start, count), count * rowBytes)
      start += count
      if (count >= room) await this.#writeRowGroup(open)
    }
  }

  async #writeRowGroup(open: OpenPartition, endsFile = false): Promise<void> {
    throwIfAborted(this.#target.signal)
    const rows = await this.#takeHeld(open)
    const before = open.file?.size ?? 0
    if (rows) {
      open.file ??= this.#newFile(open.partition)
      await open.file.addRowGroup(rows)
    }

    const { file } = open
    if (file && (endsFile || file.size >= this.#fileBytes)) {
      const { specId } = this.#target.partitioning.spec
      this.#written.push({
        ...(await file.finish()),
        content: 'data',
        specId,
        partition: open.partition,
        sortOrderId: this.#order?.orderId,
      })
      open.file = undefined
    }
    this.#progress.bytes += (file?.size ?? 0) - before
  }

  #newFile(partition: Partition): ParquetWriter {
    const { files, partitioning, properties, naming } = this.#target
    const path = newFilePath(this.#target, partitioning, partition, '.parquet')
    return new ParquetWriter(path, files.create(path), this.fields, properties, naming)
  }

  #report(): void {
    this.#target.onProgress?.({ ...this.#progress })
  }
}

/** Batches that wait until there are enough of them for the next step of a write. */
class HeldRows {
  rowCount = 0
  bytes = 0
  #batches: Batch[] = []

  add(batch: Batch, bytes: number): void {
    this.#batches.push(batch)
    this.rowCount += batch.length
    this.bytes += bytes
  }

  /** Gives up all the rows, as one batch. A lone batch comes back as it was added. */
  async take(): Promise<Batch | undefined> {
    const batches = this.#batches
    this.#batches = []
    this.rowCount = 0
    this.bytes = 0
    return batches.length > 1 ? concatInSteps(batches) : batches[0]
  }
}
