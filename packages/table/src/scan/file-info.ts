import { toRowValue } from '@firnlake/data/arrow/row-reader'
import { groupBy } from '@firnlake/model/collections'
import { type ContentFile, onlyDataFile, partitionKey } from '@firnlake/model/files/content-file'
import { columnsById } from '@firnlake/model/schema/columns'
import { isPrimitive, type Schema, type Type } from '@firnlake/model/schema/types'
import { datumFromBytes } from '@firnlake/model/values/binary-value'
import type { ColumnInfo } from '../adapter/metadata-info.js'
import type { FileListing } from '../adapter/table-adapter.js'
import { describePartition, type PlannedFile } from './planned-file.js'

/** A live file of rows or deletes. */
export interface FileInfo extends Omit<PlannedFile, 'deletes'> {
  readonly content: 'data' | 'position-deletes' | 'equality-deletes'
  readonly specId: number
  /** The snapshot that added it. `null` on Delta Lake, where the sequence number is 0. */
  readonly snapshotId: bigint | null
  readonly sequenceNumber: number
  readonly sortOrderId: number | null
  readonly firstRowId: bigint | null
  /** The data file that a delete file is for, if there is only one. */
  readonly referencedDataFile: string | null
  /** By dotted column name. */
  readonly columns: Readonly<Record<string, ColumnInfo>>
}

/** The live files of one partition, summed up. Rows are counted before deletes. */
export interface PartitionInfo {
  readonly partition: PlannedFile['partition']
  readonly specId: number
  readonly recordCount: number
  readonly fileCount: number
  readonly sizeInBytes: number
  readonly deleteRecordCount: number
  readonly deleteFileCount: number
}

/** A recorded bound as a row would hold it. */
export function boundValue(type: Type, bytes: Uint8Array | undefined): unknown {
  return bytes && isPrimitive(type) ? toRowValue(type, datumFromBytes(type, bytes) ?? null) : null
}

/** Sums files up by partition. */
export function describePartitions({ entries }: FileListing): PartitionInfo[] {
  return Array.from(groupBy(entries, ({ file }) => partitionKey(file)).values(), (group) => {
    const { file: first, partitioning } = group[0]!
    const sum = (isData: boolean, measure: (file: ContentFile) => number): number =>
      group.reduce((total, { file }) => total + ((file.content === 'data') === isData ? measure(file) : 0), 0)
    return {
      partition: describePartition(partitioning, first.partition),
      specId: first.specId,
      recordCount: sum(true, (file) => file.recordCount),
      fileCount: sum(true, () => 1),
      sizeInBytes: sum(true, (file) => file.sizeInBytes),
      deleteRecordCount: sum(false, (file) => file.recordCount),
      deleteFileCount: sum(false, () => 1),
    }
  })
}

/** One file, as users see it. */
export function describeFile(
  { file, partitioning, snapshotId, sequenceNumber }: FileListing['entries'][number],
  schema: Schema,
): FileInfo {
  const { columnSizes, valueCounts, nullCounts, nanCounts, lowerBounds, upperBounds } = file.metrics
  const measured = [...columnsById(schema).values()].filter(({ field }) =>
    [columnSizes, valueCounts, nullCounts, nanCounts, lowerBounds, upperBounds].some((byId) =>
      byId.has(field.id),
    ),
  )
  const columns = measured.map(({ name, field: { id, type } }): [string, ColumnInfo] => [
    name,
    {
      sizeInBytes: columnSizes.get(id) ?? null,
      valueCount: valueCounts.get(id) ?? null,
      nullCount: nullCounts.get(id) ?? null,
      nanCount: nanCounts.get(id) ?? null,
      lower: boundValue(type, lowerBounds.get(id)),
      upper: boundValue(type, upperBounds.get(id)),
    },
  ])
  return {
    content: file.content,
    path: file.path,
    format: file.format,
    specId: file.specId,
    partition: describePartition(partitioning, file.partition),
    recordCount: file.recordCount,
    sizeInBytes: file.sizeInBytes,
    snapshotId,
    sequenceNumber,
    sortOrderId: file.sortOrderId ?? null,
    firstRowId: file.firstRowId ?? null,
    referencedDataFile: onlyDataFile(file) ?? null,
    columns: Object.fromEntries(columns),
  }
}
