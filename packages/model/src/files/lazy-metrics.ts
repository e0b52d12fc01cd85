import type { PrimitiveType } from '../schema/types.js'
import { datumFromBytes } from '../values/binary-value.js'
import type { Datum } from '../values/datum.js'
import type { FileMetrics } from './content-file.js'

/** What a file's metrics say of one column. What is missing is unknown. */
export interface ColumnMetrics {
  readonly values: number | undefined
  readonly nulls: number | undefined
  readonly nans: number | undefined
  /** Whether a lower bound is recorded, even if its bytes are not a value of the type. */
  readonly isBounded: boolean
  readonly lower: Datum | undefined
  readonly upper: Datum | undefined
}

/** Metrics that stay as they were stored until they are asked for. A plan wants one column of every file, or none. */
export abstract class LazyMetrics implements FileMetrics {
  #decoded: FileMetrics | undefined

  get columnSizes(): FileMetrics['columnSizes'] {
    return this.#maps().columnSizes
  }

  get valueCounts(): FileMetrics['valueCounts'] {
    return this.#maps().valueCounts
  }

  get nullCounts(): FileMetrics['nullCounts'] {
    return this.#maps().nullCounts
  }

  get nanCounts(): FileMetrics['nanCounts'] {
    return this.#maps().nanCounts
  }

  get lowerBounds(): FileMetrics['lowerBounds'] {
    return this.#maps().lowerBounds
  }

  get upperBounds(): FileMetrics['upperBounds'] {
    return this.#maps().upperBounds
  }

  /** Reads the metrics of one column, without building the maps. */
  abstract column(id: number, type: PrimitiveType): ColumnMetrics

  protected abstract decode(): FileMetrics

  #maps(): FileMetrics {
    this.#decoded ??= this.decode()
    return this.#decoded
  }
}

/** One column's part of a file's metrics, with its bounds as values of the type. */
export function columnMetrics(metrics: FileMetrics, id: number, type: PrimitiveType): ColumnMetrics {
  if (metrics instanceof LazyMetrics) return metrics.column(id, type)
  const [lower, upper] = [metrics.lowerBounds.get(id), metrics.upperBounds.get(id)]
  return {
    isBounded: lower !== undefined,
    lower: lower && datumFromBytes(type, lower),
    upper: upper && datumFromBytes(type, upper),
    values: metrics.valueCounts.get(id),
    nulls: metrics.nullCounts.get(id),
    nans: metrics.nanCounts.get(id),
  }
}
