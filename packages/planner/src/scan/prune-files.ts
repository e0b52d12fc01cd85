import { constantRange, mightMatch, type ValueRange } from '@firnlake/model/expression/might-match'
import { complement, type Predicate } from '@firnlake/model/expression/predicate'
import type { FileFacts } from '@firnlake/model/files/content-file'
import { columnMetrics } from '@firnlake/model/files/lazy-metrics'
import type { Partition, Partitioning } from '@firnlake/model/partition/partition-spec'
import { isMetadataColumn } from '@firnlake/model/schema/metadata-columns'
import { type Field, isPrimitive } from '@firnlake/model/schema/types'
import { uuidBounds } from '@firnlake/model/values/uuid-order'
import { inclusiveProjection } from './inclusive-projection.js'

/**
 * Prunes the files of one partition spec, by their partition values and their column metrics. "Might match" is false
 * only if no row of a file can match. Java: `InclusiveMetricsEvaluator`, and `StrictMetricsEvaluator` for `mustMatch`.
 * https://iceberg.apache.org/spec/#scan-planning
 */
export class FilePruner {
  readonly partitioning: Partitioning
  readonly #predicate: Predicate
  /** The predicate's inclusive projection onto the partition values. */
  readonly partitionFilter: Predicate
  /** The columns whose ranges can rule a file out. */
  readonly columns: readonly Field[]
  #complement: FilePruner | undefined
  // Neighbours in a manifest mostly share their partition, and a file's range is asked for several times in a row.
  #lastPartition: { readonly partition: Partition; readonly mightMatch: boolean } | undefined
  #lastRanges = new Map<number, { file: FileFacts; range: ValueRange | undefined }>()

  constructor(predicate: Predicate, partitioning: Partitioning) {
    this.partitioning = partitioning
    this.#predicate = predicate
    this.partitionFilter = inclusiveProjection(predicate, partitioning)
    this.columns = [...new Map(testedColumns(predicate).map((field) => [field.id, field])).values()]
  }

  /** Whether partition values can rule anything out. */
  get usesPartitions(): boolean {
    return this.partitionFilter.kind !== 'constant' || !this.partitionFilter.holds
  }

  /** By the file's partition values. */
  partitionMightMatch({ partition }: FileFacts): boolean {
    if (this.#lastPartition?.partition !== partition) {
      const rangeOf = (field: Field): ValueRange => constantRange(partition[this.#position(field)] ?? null)
      this.#lastPartition = { partition, mightMatch: mightMatch(this.partitionFilter, rangeOf) }
    }
    return this.#lastPartition.mightMatch
  }

  /** By the file's column bounds and counts. */
  metricsMightMatch(file: FileFacts): boolean {
    return file.recordCount !== 0 && this.rangesMightMatch((field) => this.columnRange(file, field))
  }

  /** By the ranges of columns in any set of rows. */
  rangesMightMatch(rangeOf: (field: Field) => ValueRange | undefined): boolean {
    return mightMatch(this.#predicate, rangeOf)
  }

  /** Whether the predicate provably holds for every row of the file: so it is if no row can match its complement. */
  mustMatch(file: FileFacts): boolean {
    if (!this.#complement) {
      this.#complement = new FilePruner(complement(this.#predicate), this.partitioning)
      this.#complement.#lastRanges = this.#lastRanges
    }
    return !this.#complement.partitionMightMatch(file) || !this.#complement.metricsMightMatch(file)
  }

  /** What a file's metrics say of a column. */
  columnRange(file: FileFacts, field: Field): ValueRange | undefined {
    const last = this.#lastRanges.get(field.id)
    if (last?.file.metrics === file.metrics && last.file.recordCount === file.recordCount) return last.range
    const range = rangeInMetrics(file, field)
    if (!last) this.#lastRanges.set(field.id, { file, range })
    else {
      last.file = file
      last.range = range
    }
    return range
  }

  #position(field: Field): number {
    return this.partitioning.fields.findIndex(({ id }) => id === field.id)
  }
}

function testedColumns(predicate: Predicate): Field[] {
  if ('operands' in predicate) return predicate.operands.flatMap(testedColumns)
  return 'field' in predicate ? [predicate.field] : []
}

function rangeInMetrics(
  { metrics, recordCount, splitOffsets }: FileFacts,
  field: Field,
): ValueRange | undefined {
  if (!isPrimitive(field.type) || isMetadataColumn(field)) return undefined
  const { values, nulls, nans, isBounded, lower, upper } = columnMetrics(metrics, field.id, field.type)
  const range = {
    lower,
    upper,
    // Some writers count nothing for a field in the rows where the struct around it is null.
    mayHaveNull: nulls !== 0 || (values ?? recordCount) < recordCount,
    mayHaveNaN: nans !== 0 && (values === undefined || values !== nulls),
    mayHaveValue: isBounded || values === undefined || values !== (nulls ?? 0) + (nans ?? 0),
  }
  if (field.type.kind !== 'uuid') return range
  return { ...range, ...uuidBounds(lower, upper, splitOffsets?.length !== 1) }
}
