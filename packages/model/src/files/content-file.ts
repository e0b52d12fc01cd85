import type { Partition } from '../partition/partition-spec.js'
import { listColumns } from '../schema/columns.js'
import { POSITION_DELETE_FIELDS } from '../schema/metadata-columns.js'
import type { Field } from '../schema/types.js'
import { tupleKey } from '../values/datum.js'

/** What a file holds, in the order of the spec's numbering. */
export const FILE_CONTENTS = ['data', 'position-deletes', 'equality-deletes'] as const

/** Statistics of a file's columns, by field id. A missing entry means unknown. */
export interface FileMetrics {
  readonly columnSizes: ReadonlyMap<number, number>
  /** Nulls and NaNs included. */
  readonly valueCounts: ReadonlyMap<number, number>
  readonly nullCounts: ReadonlyMap<number, number>
  readonly nanCounts: ReadonlyMap<number, number>
  /** In the spec's binary single-value form. */
  readonly lowerBounds: ReadonlyMap<number, Uint8Array>
  readonly upperBounds: ReadonlyMap<number, Uint8Array>
}

/** A file of rows, or of deletes: https://iceberg.apache.org/spec/#data-file-fields */
export interface ContentFile {
  readonly content: (typeof FILE_CONTENTS)[number]
  readonly path: string
  /** In lower case: `parquet`, `avro`, `orc` or `puffin`. */
  readonly format: string
  readonly specId: number
  readonly partition: Partition
  readonly recordCount: number
  readonly sizeInBytes: number
  readonly metrics: FileMetrics
  readonly keyMetadata?: Uint8Array
  readonly splitOffsets?: readonly number[]
  readonly equalityIds?: readonly number[]
  readonly sortOrderId?: number
  readonly firstRowId?: bigint
  /** The one data file that a delete file applies to, if it says. */
  readonly referencedDataFile?: string
  /** Where a deletion vector lies in its Puffin file. */
  readonly contentOffset?: number
  readonly contentSizeInBytes?: number
  /** A deletion vector that lies in no file, as a Delta log may hold one. */
  readonly inlineVector?: Uint8Array
}

/** The parts of a file's description that pruning looks at. */
export type FileFacts = Pick<
  ContentFile,
  'content' | 'partition' | 'recordCount' | 'metrics' | 'splitOffsets'
>

/** The data file that a position delete file applies to, if it names just one or its bounds on `file_path` are equal. */
export function onlyDataFile({ content, referencedDataFile, metrics }: ContentFile): string | undefined {
  if (content !== 'position-deletes') return undefined
  const [{ id }] = POSITION_DELETE_FIELDS
  const [lower, upper] = [metrics.lowerBounds.get(id), metrics.upperBounds.get(id)]
  return (
    referencedDataFile ??
    (lower && upper && Buffer.compare(lower, upper) === 0 ? Buffer.from(lower).toString() : undefined)
  )
}

/** A file's description without the values of any row. */
export function withoutBounds(file: ContentFile): ContentFile {
  const { columnSizes, valueCounts, nullCounts, nanCounts } = file.metrics
  const counts = { columnSizes, valueCounts, nullCounts, nanCounts }
  return { ...file, metrics: { ...counts, lowerBounds: new Map(), upperBounds: new Map() } }
}

/** A key that is unique to a file within its table. Deletion vectors may share their Puffin file's path. */
export function fileKey({ path, contentOffset }: ContentFile): string {
  return contentOffset === undefined ? path : `${contentOffset} ${path}`
}

/** A key that is the same for files of one spec and partition. */
export function partitionKey({ specId, partition }: ContentFile): string {
  return tupleKey([specId, ...partition])
}

/** Returns the function that changes the field ids in a file's metrics, given the same columns with their old and new ids. */
export function renumbering(
  from: readonly Field[],
  to: readonly Field[],
): (file: ContentFile) => ContentFile {
  const targets = listColumns(to)
  const ids = new Map(listColumns(from).map(({ field }, position) => [field.id, targets[position]!.field.id]))
  const renumber = <Value>(byId: ReadonlyMap<number, Value>): Map<number, Value> =>
    new Map([...byId].flatMap(([id, value]) => (ids.has(id) ? [[ids.get(id)!, value] as const] : [])))
  return ({ metrics, ...file }) => ({
    ...file,
    metrics: {
      columnSizes: renumber(metrics.columnSizes),
      valueCounts: renumber(metrics.valueCounts),
      nullCounts: renumber(metrics.nullCounts),
      nanCounts: renumber(metrics.nanCounts),
      lowerBounds: renumber(metrics.lowerBounds),
      upperBounds: renumber(metrics.upperBounds),
    },
  })
}
