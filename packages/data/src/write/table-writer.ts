import {
  type ContentFile,
  type Field,
  joinLocation,
  type Partition,
  type Partitioning,
  partitionFolders,
  requireSupportedTypes,
  type StagedFiles,
  settings,
  throwIfAborted,
  tupleKey,
} from '@firnlake/format'
import { type Batch, byteSize } from '../arrow/column.js'
import { concat, take } from '../arrow/kernels.js'
import { ParquetWriter } from '../parquet/parquet-writer.js'
import { groupByPartition } from './partitioner.js'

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
  /** Unique to this write; file names start with it. */
  readonly namePrefix: string
  readonly fields: readonly Field[]
  readonly partitioning: Partitioning
  readonly properties: Readonly<Record<string, string>>
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: WriteProgress) => void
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
  batches: AsyncIterable<Batch>,
  target: WriteTarget,
): Promise<ContentFile[]> {
  requireSupportedTypes(target.fields)
  const writer = new TableWriter(target)
  for await (const batch of batches) await writer.add(batch)
  return writer.finish()
}

class TableWriter {
  readonly #target: WriteTarget
  readonly #fileBytes: number
  readonly #groupBytes: number
  readonly #groupRows: number
  readonly #partitions = new Map<string, OpenPartition>()
  readonly #written: ContentFile[] = []
  readonly #progress = { rows: 0, bytes: 0 }
  #fileCount = 0
  #heldBytes = 0

  constructor(target: WriteTarget) {
    const { properties } = target
    this.#target = target
    this.#fileBytes = settings.targetFileBytes(properties)
    // A file can only end between row groups, so small files need small groups.
    this.#groupBytes = Math.min(settings.rowGroupBytes(properties), this.#fileBytes / 2, MAX_ROW_GROUP_BYTES)
    this.#groupRows = settings.rowGroupRows(properties)
  }

  async add(batch: Batch): Promise<void> {
    const { fields, partitioning, signal } = this.#target
    throwIfAborted(signal)
    if (batch.length === 0) return
    // Both branches copy, since the batch may be a view of memory that its source will reuse.
    if (partitioning.fields.length === 0) await this.#hold([], concat([batch]))
    else {
      for (const { partition, rows } of groupByPartition(batch, fields, partitioning)) {
        await this.#hold(partition, take(batch, rows))
      }
    }

    if (this.#heldBytes > MAX_HELD_BYTES) {
      for (const open of [...this.#partitions.values()].sort((a, b) => b.heldBytes - a.heldBytes)) {
        if (this.#heldBytes > MAX_HELD_BYTES / 2) await this.#writeRowGroup(open)
      }
    }
    this.#progress.rows += batch.length
    this.#report()
  }

  async finish(): Promise<ContentFile[]> {
    for (const open of this.#partitions.values()) await this.#writeRowGroup(open, true)
    this.#report()
    return this.#written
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

    const rowBytes = Math.max(1, byteSize(rows) / rows.length)
    for (let start = 0; start < rows.length; ) {
      const room = Math.min(
        this.#groupRows - open.heldRows,
        Math.ceil((this.#groupBytes - open.heldBytes) / rowBytes),
      )
      const count = Math.max(1, Math.min(room, rows.length - start))
      const bytes = count * rowBytes + COLUMN_OVERHEAD_BYTES * rows.children.length
      open.held.push(count === rows.length ? rows : rows.slice(start, count))
      open.heldRows += count
      open.heldBytes += bytes
      this.#heldBytes += bytes
      start += count
      if (count >= room) await this.#writeRowGroup(open)
    }
  }

  async #writeRowGroup(open: OpenPartition, isLast = false): Promise<void> {
    throwIfAborted(this.#target.signal)
    const { held } = open
    const before = open.file?.size ?? 0
    if (held.length > 0) {
      this.#heldBytes -= open.heldBytes
      Object.assign(open, { held: [], heldRows: 0, heldBytes: 0 })
      open.file ??= this.#newFile(open.partition)
      await open.file.addRowGroup(held.length === 1 && held[0]!.offset === 0 ? held[0]! : concat(held))
    }
    const { file } = open
    if (file && (isLast || file.size >= this.#fileBytes)) {
      const { specId } = this.#target.partitioning.spec
      this.#written.push({ ...(await file.finish()), content: 'data', specId, partition: open.partition })
      open.file = undefined
    }
    this.#progress.bytes += (file?.size ?? 0) - before
  }

  #newFile(partition: Partition): ParquetWriter {
    const { files, folder, namePrefix, fields, partitioning, properties } = this.#target
    const name = `${namePrefix}-${String(this.#fileCount++).padStart(5, '0')}.parquet`
    const path = joinLocation(folder, ...partitionFolders(partitioning, partition), name)
    return new ParquetWriter(path, files.create(path), fields, properties)
  }

  #report(): void {
    this.#target.onProgress?.({ ...this.#progress })
  }
}
