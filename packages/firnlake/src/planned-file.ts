import { toRowValue } from '@firnlake/data'
import type { Partition, Partitioning } from '@firnlake/format'
import type { FileTask } from '@firnlake/planner'

/** A data file that a scan has to read. */
export interface PlannedFile {
  readonly path: string
  /** `parquet`, `avro` or `orc`. */
  readonly format: string
  /** By partition field name, each value as a row would hold it. */
  readonly partition: Readonly<Record<string, unknown>>
  readonly recordCount: number
  readonly sizeInBytes: number
}

/** A planner's task, as users see it. */
export function describeTask({ file, partitioning }: FileTask): PlannedFile {
  const { path, format, recordCount, sizeInBytes } = file
  return {
    path,
    format,
    partition: describePartition(partitioning, file.partition),
    recordCount,
    sizeInBytes,
  }
}

/** Partition values by name. Timestamps are text, since a `Date` could make two partitions look the same. */
export function describePartition({ fields }: Partitioning, partition: Partition): Record<string, unknown> {
  return Object.fromEntries(
    fields.map(({ name, type }, index) => [name, toRowValue(type, partition[index] ?? null)]),
  )
}
