import type {
  ContentFile,
  Field,
  Partition,
  Partitioning,
  Runtime,
  SortOrder,
  StagedFiles,
} from '@firnlake/format'
import {
  joinLocation,
  newUuid,
  partitionFolders,
  requireSupportedTypes,
  settings,
  throwIfAborted,
  tupleKey,
} from '@firnlake/format/internal'
import { fieldsOf } from '../arrow/arrow-types.js'
import { type Batch, byteSize } from '../arrow/column.js'
import { take } from '../arrow/kernels.js'
import type { ColumnNaming } from '../parquet/parquet-schema.js'
import { ParquetWriter } from '../parquet/parquet-writer.js'
import { concatInSteps, stepOf } from '../steps.js'
import { groupByPartition, UnsplitRows } from './partitioner.js'
import { canSort, sortBatch } from './sort.js'

/** Rows are held until they make a row group. These two limits are what bounds a write's memory. */
const MAX_ROW_GROUP_BYTES = 32 * 1024 * 1024
const MAX_HELD_BYTES = 128 * 1024 * 1024
/** Roughly what a column's objects take, which counts when many partitions get a few rows each. */
const COLUMN_OVERHEAD_BYTES = 400

/** How far a write has come. */
export interface WriteProgress {
  /** Rows taken from the input. */
  readonly rows: number
  /** Bytes written to data files. */
  readonly bytes: number
}

/** Where and how to write a table's rows. */
export interface WriteTarget {
  readonly files: StagedFiles
  readonly folder: string
  /** Gives a name, without its ending, that no other file has. */
  newFileName(): string
  readonly partitioning: Partitioning
  /** The order of the rows within each file. */
  readonly sortOrder?: SortOrder
  readonly properties: Readonly<Record<string, string>>
  /** Default: each column has its field's name and id. */
  readonly naming?: ColumnNaming
  /** The folders for a partition's files. Default: Iceberg's. */
  readonly foldersOf?: (partition: Partition) => readonly string[]
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: WriteProgress) => void
}

/** Names the files of one write: a UUID, and then a number. */
export function fileNamer(runtime: Runtime): () => string {
  const prefix = newUuid(runtime)
  let count = 0
  return () => `${prefix}-${String(count++).padStart(5, '0')}`
}

/** Where a new file of a partition goes. */
export function newFilePath(
  target: WriteTarget,
  partitioning: Partitioning,
  partition: Partition,
  ending: string,
): string {
  return joinLocation(
    target.folder,
    ...(target.foldersOf?.(partition) ?? partitionFolders(partitioning, partition)),
    target.newFileName() + ending,
  )
}

interface OpenPartition {
  readonly partition: Partition
  held: Batch[]
  heldRows: number
  heldBytes: number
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

class TableWriter {
  readonly fields: readonly Field[]
  readonly #target: WriteTarget
  readonly #order: SortOrder | undefined
  readonly #fileBytes: number
  readonly #groupBytes: number
  readonly #groupRows: number
  readonly #partitions = new Map<string, OpenPartition>()
  readonly #unsplit = new UnsplitRows()
  readonly #written: ContentFile[] = []
  readonly #progress: { rows: number; bytes: number }
  #heldBytes = 0

  constructor(fields: readonly Field[], target: WriteTarget, progress: WriteProgress) {
    requireSupportedTypes(fields)
    const { properties, sortOrder } = target
    this.fields = fields
    this.#target = target
    this.#progress = progress
    this.#order = canSort(sortOrder, fields) ? sortOrder : undefined
    this.#fileBytes = settings.targetFileBytes(properties)
    // A file can only end between row groups, so small files need small groups.
    this.#groupBytes = Math.min(settings.rowGroupBytes(properties), this.#fileBytes / 2, MAX_ROW_GROUP_BYTES)
    this.#groupRows = settings.rowGroupRows(properties)
  }

  async add(batch: Batch): Promise<void> {
    throwIfAborted(this.#target.signal)
    if (batch.length === 0) return
    if (this.#target.partitioning.fields.length === 0) await this.#hold([], batch)
    else if (this.#unsplit.add(batch, this.#partitions.size)) await this.#split()

    if (this.#heldBytes > MAX_HELD_BYTES) {
      for (const open of [...this.#partitions.values()].sort((a, b) => b.heldBytes - a.heldBytes)) {
        if (this.#heldBytes > MAX_HELD_BYTES / 2) await this.#release(open, false)
      }
    }
    this.#progress.rows += batch.length
    this.#report()
  }

  async finish(): Promise<ContentFile[]> {
    await this.#split()
    for (const open of this.#partitions.values()) await this.#release(open, true)
    this.#report()
    return this.#written
  }

  async #split(): Promise<void> {
    const batch = await this.#unsplit.take()
    if (!batch) return
    for (const { partition, rows } of await groupByPartition(batch, this.fields, this.#target.partitioning)) {
      const isAll = rows.length === batch.length
      await this.#hold(partition, isAll ? batch : await stepOf(batch.length, () => take(batch, rows)))
    }
  }

  async #hold(partition: Partition, rows: Batch): Promise<void> {
    const key = tupleKey(partition)
    const open = this.#partitions.get(key) ?? {
      partition,
      held: [],
      heldRows: 0,
      heldBytes: 0,
      file: undefined,
    }
    this.#partitions.set(key, open)
    if (this.#order) this.#keep(open, rows, byteSize(rows))
    else await this.#fillRowGroups(open, rows)
  }

  #keep(open: OpenPartition, rows: Batch, valueBytes: number): void {
    const bytes = valueBytes + COLUMN_OVERHEAD_BYTES * rows.children.length
    open.held.push(rows)
    open.heldRows += rows.length
    open.heldBytes += bytes
    this.#heldBytes += bytes
  }

  async #takeHeld(open: OpenPartition): Promise<Batch | undefined> {
    const { held } = open
    this.#heldBytes -= open.heldBytes
    Object.assign(open, { held: [], heldRows: 0, heldBytes: 0 })
    return held.length > 1 || held[0]?.offset ? concatInSteps(held) : held[0]
  }

  /** Sorted rows end their file, since the rows that come later would not follow them. */
  async #release(open: OpenPartition, isLast: boolean): Promise<void> {
    const run = this.#order && (await this.#takeHeld(open))
    if (run) await this.#fillRowGroups(open, await sortBatch(run, this.#order))
    await this.#writeRowGroup(open, isLast || this.#order !== undefined)
  }

  async #fillRowGroups(open: OpenPartition, rows: Batch): Promise<void> {
    const rowBytes = Math.max(1, byteSize(rows) / rows.length)
    for (let start = 0; start < rows.length; ) {
      const room = Math.min(
        this.#groupRows - open.heldRows,
        Math.ceil((this.#groupBytes - open.heldBytes) / rowBytes),
      )
      const count = Math.max(1, Math.min(room, rows.length - start))
      this.#keep(open, count === rows.length ? rows : rows.slice(start, count), count * rowBytes)

      start += count
      if (count >= room) await this.#writeRowGroup(open)
    }
  }

  async #writeRowGroup(open: OpenPartition, isLast = false): Promise<void> {
    throwIfAborted(this.#target.signal)
    const rows = await this.#takeHeld(open)
    const before = open.file?.size ?? 0
    if (rows) {
      open.file ??= this.#newFile(open.partition)
      await open.file.addRowGroup(rows)
    }

    const { file } = open
    if (file && (isLast || file.size >= this.#fileBytes)) {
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
