import type { FileMetrics } from '@firnlake/model/files/content-file'
import { metricsMode } from '@firnlake/model/properties/table-properties'
import { type Column, columnsById } from '@firnlake/model/schema/columns'
import { type Field, isFloating, isPrimitive, type PrimitiveType } from '@firnlake/model/schema/types'
import { datumToBytes } from '@firnlake/model/values/binary-value'
import { compareBounds, type Datum } from '@firnlake/model/values/datum'
import { truncateUpperBound, truncateValue } from '@firnlake/model/values/truncate'
import { boundsHoldInJava } from '@firnlake/model/values/uuid-order'
import type { Chunk, SchemaElement } from './metadata/footer.js'
import { chunkValueRange } from './statistics.js'

/** One leaf column of a file, across all its row groups. */
export interface LeafSummary {
  readonly column: Column
  readonly element: SchemaElement
  readonly chunks: readonly Chunk[]
  /** Parquet does not count NaNs, so this comes from the values. */
  readonly nanCount?: number
  /** Exact bounds, where the writer took them itself. Otherwise the chunks' statistics serve. */
  readonly bounds?: Bounds
}

/**
 * The metrics for a manifest, as far as the table's metrics modes want them and the footer has them:
 * https://iceberg.apache.org/spec/#field-level-metrics-and-statistics
 */
export function fileMetrics(
  leaves: readonly LeafSummary[],
  properties: Readonly<Record<string, string>>,
): FileMetrics {
  const metrics = {
    columnSizes: new Map<number, number>(),
    valueCounts: new Map<number, number>(),
    nullCounts: new Map<number, number>(),
    nanCounts: new Map<number, number>(),
    lowerBounds: new Map<number, Uint8Array>(),
    upperBounds: new Map<number, Uint8Array>(),
  }
  for (const leaf of leaves) {
    const { id, type } = leaf.column.field
    const mode = metricsMode(properties, leaf.column.name)
    if (!mode.counts || !isPrimitive(type)) continue
    const record = (counts: Map<number, number>, measure: (chunk: Chunk) => number | undefined): void => {
      const total = leaf.chunks.reduce((sum, chunk) => sum + (measure(chunk) ?? Number.NaN), 0)
      if (!Number.isNaN(total)) counts.set(id, total)
    }
    record(metrics.columnSizes, (chunk) => chunk.compressedSize)
    record(metrics.valueCounts, (chunk) => chunk.valueCount)
    record(metrics.nullCounts, (chunk) => chunk.statistics?.nullCount)
    if (leaf.nanCount !== undefined) metrics.nanCounts.set(id, leaf.nanCount)
    if (mode.boundLength === undefined || leaf.column.repeated) continue

    const { lower, upper } = shorten(type, leaf.bounds ?? fileBounds(type, leaf), mode.boundLength)
    if (lower !== undefined) metrics.lowerBounds.set(id, datumToBytes(type, lower))
    if (upper !== undefined) metrics.upperBounds.set(id, datumToBytes(type, upper))
  }
  return metrics
}

/**
 * Another writer's metrics, without the bounds that would mislead Iceberg Java. It takes a missing count of nulls or
 * NaNs for 0, so `DELETE WHERE x < 2` would drop a whole file whose bounds are below 2, and those rows with it.
 */
export function withoutMisleadingBounds(metrics: FileMetrics, fields: readonly Field[]): FileMetrics {
  const { columnSizes, valueCounts, nullCounts, nanCounts } = metrics
  const columns = columnsById({ fields })
  const mayHideNaN = (id: number): boolean => {
    const type = columns.get(id)?.field.type
    return type !== undefined && isFloating(type) && !nanCounts.has(id)
  }
  return {
    columnSizes,
    valueCounts,
    nullCounts,
    nanCounts,
    // To Spark, NaN is the greatest number, so a lower bound holds for it.
    lowerBounds: new Map([...metrics.lowerBounds].filter(([id]) => nullCounts.has(id))),
    upperBounds: new Map([...metrics.upperBounds].filter(([id]) => nullCounts.has(id) && !mayHideNaN(id))),
  }
}

/** The least and greatest value of a column, if it has values and they are known. */
export type Bounds = { readonly lower?: Datum; readonly upper?: Datum }

/** Bounds that cover both. */
export function widenBounds(a: Bounds, b: Bounds): Bounds {
  if (a.lower === undefined || b.lower === undefined) return a.lower === undefined ? b : a
  return {
    lower: compareBounds(a.lower, b.lower) <= 0 ? a.lower : b.lower,
    upper: compareBounds(a.upper!, b.upper!) >= 0 ? a.upper : b.upper,
  }
}

/** Bounds must cover every row group, so if a group has values but no bounds, the file gets no bounds. */
function fileBounds(type: PrimitiveType, { element, chunks }: LeafSummary): Bounds {
  let bounds: Bounds = {}
  const extremes: Datum[] = []
  for (const chunk of chunks) {
    const { lower, upper, mayHaveValue } = chunkValueRange(type, element, chunk)
    if (!mayHaveValue) continue
    if (lower === undefined || upper === undefined) return {}
    bounds = widenBounds(bounds, { lower, upper })
    extremes.push(lower, upper)
  }
  if (type.kind !== 'uuid') return bounds
  return boundsHoldInJava(bounds.lower as Uint8Array, bounds.upper as Uint8Array, extremes as Uint8Array[])
    ? bounds
    : {}
}

function shorten(type: PrimitiveType, { lower, upper }: Bounds, length: number): Bounds {
  if (lower === undefined || (type.kind !== 'string' && type.kind !== 'binary')) return { lower, upper }
  return {
    lower: truncateValue(lower as string | Uint8Array, length),
    upper: truncateUpperBound(upper as string | Uint8Array, length),
  }
}
