import { toRowValue } from '@firnlake/data/arrow/row-reader'
import { mapInSteps } from '@firnlake/model/concurrency'
import type { Partition, Partitioning } from '@firnlake/model/partition/partition-spec'
import { distinctDeletes } from '@firnlake/planner/scan/delete-file-index'
import type { FileTask, PruningReport, ScanPlan } from '@firnlake/planner/scan/plan-scan'
import type { TableVersion } from '../adapter/table-adapter.js'

/** A data file that a scan has to read. */
export interface PlannedFile {
  readonly path: string
  /** `parquet`, `avro` or `orc`. */
  readonly format: string
  /** By partition field name, each value as a row would hold it. */
  readonly partition: Readonly<Record<string, unknown>>
  readonly recordCount: number
  readonly sizeInBytes: number
  /** The delete files that have to be applied to it. */
  readonly deletes: readonly {
    readonly path: string
    readonly content: string
    readonly recordCount: number
  }[]
}

/** What a scan reads and skips. */
export interface ScanExplanation extends Readonly<PruningReport> {
  readonly snapshotId: bigint | null
  /** On Delta Lake. */
  readonly version?: number
  readonly filesToRead: number
  /** All the data files that metadata ruled out, at any level. */
  readonly filesSkipped: number
  readonly deleteFilesToRead: number
  /** The rows and bytes of the data files to read, before deletes, filtering and projection. */
  readonly rowsInFiles: number
  readonly bytesInFiles: number
}

/** Sums a plan up. */
export function explainPlan(
  { snapshotId, version }: TableVersion,
  { tasks, pruning }: ScanPlan,
): ScanExplanation {
  return {
    snapshotId,
    ...(version !== undefined && { version }),
    ...pruning,
    filesSkipped:
      pruning.filesInSkippedManifests + pruning.filesSkippedByPartition + pruning.filesSkippedByBounds,
    filesToRead: tasks.length,
    deleteFilesToRead: new Set(Array.from(distinctDeletes(tasks), ({ file }) => file.path)).size,
    rowsInFiles: tasks.reduce((sum, { file }) => sum + file.recordCount, 0),
    bytesInFiles: tasks.reduce((sum, { file }) => sum + file.sizeInBytes, 0),
  }
}

/** A planner's tasks, as users see them. */
export function describeTasks(tasks: readonly FileTask[]): Promise<PlannedFile[]> {
  // Consecutive tasks mostly share their partition, so its values are converted once.
  let last: { readonly partition: Partition; readonly values: Record<string, unknown> } | undefined
  // One object for each delete file, however many data files it reaches.
  const described = new Map(
    Array.from(distinctDeletes(tasks), (entry) => {
      const { path, content, recordCount } = entry.file
      return [entry, { path, content, recordCount }]
    }),
  )
  return mapInSteps(tasks, ({ file, partitioning, deletes }) => {
    const { partition } = file
    if (last?.partition !== partition)
      last = { partition, values: describePartition(partitioning, partition) }
    return {
      path: file.path,
      format: file.format,
      partition: { ...last.values },
      recordCount: file.recordCount,
      sizeInBytes: file.sizeInBytes,
      deletes: deletes.map((entry) => described.get(entry)!),
    }
  })
}

/** Partition values by name. Timestamps are text, since a `Date` could make two partitions look the same. */
export function describePartition({ fields }: Partitioning, partition: Partition): Record<string, unknown> {
  return Object.fromEntries(
    fields.map(({ name, type }, index) => [name, toRowValue(type, partition[index] ?? null)]),
  )
}
