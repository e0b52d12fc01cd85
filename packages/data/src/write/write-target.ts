import { partitionFolders } from '@firnlake/model/partition/partition-path'
import type { Partition, Partitioning } from '@firnlake/model/partition/partition-spec'
import type { SortOrder } from '@firnlake/model/partition/sort-order'
import type { Runtime } from '@firnlake/model/runtime'
import { newFileUuid } from '@firnlake/model/storage/file-marks'
import { joinLocation } from '@firnlake/model/storage/location'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Batch } from '../arrow/column.js'
import type { ColumnNaming } from '../parquet/parquet-schema.js'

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
  /** Raises an error for rows that break a rule of the table's, beyond the types of their fields. */
  readonly checkRows?: (batch: Batch) => void
  /** The folders for a partition's files. Default: Iceberg's. */
  readonly foldersOf?: (partition: Partition) => readonly string[]
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: WriteProgress) => void
}

/** Names the files of one write: a UUID with the table's mark, and then a number. */
export function fileNamer(runtime: Runtime, tableUuid: string | undefined): () => string {
  const prefix = newFileUuid(runtime, tableUuid)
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
