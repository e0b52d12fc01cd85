import {
  type ContentFile,
  complement,
  constantRange,
  datumFromBytes,
  type Field,
  isMetadataColumn,
  isPrimitive,
  type ManifestFile,
  mightMatch,
  type Partitioning,
  type Predicate,
  type ValueRange,
} from '@firnlake/format'
import { projectOntoPartitions } from './partition-projection.js'

/** Answers, from metadata alone, what a predicate can match among the files of one partition spec. */
export class Pruner {
  readonly partitioning: Partitioning
  readonly #predicate: Predicate
  readonly #onPartitions: Predicate
  #complement: Pruner | undefined

  constructor(predicate: Predicate, partitioning: Partitioning) {
    this.partitioning = partitioning
    this.#predicate = predicate
    this.#onPartitions = projectOntoPartitions(predicate, partitioning)
  }

  /** By the manifest's summary of its partitions. */
  manifestMightMatch({ partitions }: ManifestFile): boolean {
    return mightMatch(this.#onPartitions, (field) => {
      const summary = partitions?.[this.#position(field)]
      if (!summary) return undefined
      const { containsNull, containsNaN = true, lowerBound, upperBound } = summary
      // Without bounds every value is null or NaN, unless the writer simply left the bounds out.
      const mayHaveValue = lowerBound !== undefined || !(containsNull || summary.containsNaN)
      return {
        ...bounds(field, lowerBound, upperBound),
        mayHaveNull: containsNull,
        mayHaveNaN: containsNaN,
        mayHaveValue,
      }
    })
  }

  /** By the file's partition values. */
  partitionMightMatch({ partition }: ContentFile): boolean {
    return mightMatch(this.#onPartitions, (field) => constantRange(partition[this.#position(field)] ?? null))
  }

  /** By the file's column bounds and counts. */
  metricsMightMatch(file: ContentFile): boolean {
    return file.recordCount !== 0 && mightMatch(this.#predicate, (field) => columnRange(file, field))
  }

  /** Whether the predicate provably holds for every row of the file. */
  mustMatch(file: ContentFile): boolean {
    this.#complement ??= new Pruner(complement(this.#predicate), this.partitioning)
    return !this.#complement.partitionMightMatch(file) || !this.#complement.metricsMightMatch(file)
  }

  #position(field: Field): number {
    return this.partitioning.fields.findIndex(({ id }) => id === field.id)
  }
}

/** What a file's metrics say of a column. */
export function columnRange({ metrics, recordCount }: ContentFile, field: Field): ValueRange | undefined {
  if (!isPrimitive(field.type) || isMetadataColumn(field)) return undefined
  const { id } = field
  const values = metrics.valueCounts.get(id)
  const nulls = metrics.nullCounts.get(id)
  const nans = metrics.nanCounts.get(id)
  const lower = metrics.lowerBounds.get(id)
  return {
    ...bounds(field, lower, metrics.upperBounds.get(id)),
    // Some writers count nothing for a field in the rows where the struct around it is null.
    mayHaveNull: nulls !== 0 || (values ?? recordCount) < recordCount,
    mayHaveNaN: nans !== 0 && (values === undefined || values !== nulls),
    mayHaveValue: lower !== undefined || values === undefined || values !== (nulls ?? 0) + (nans ?? 0),
  }
}

function bounds(
  { type }: Field,
  lower?: Uint8Array,
  upper?: Uint8Array,
): Pick<ValueRange, 'lower' | 'upper'> {
  if (!isPrimitive(type)) return {}
  return { lower: lower && datumFromBytes(type, lower), upper: upper && datumFromBytes(type, upper) }
}
