import {
  type Datum,
  datumToBytes,
  exactInstant,
  type FileMetrics,
  isFloating,
  type PrimitiveType,
  parseExact,
  rescale,
  textParser,
  truncateUpperBound,
} from '@firnlake/format'
import { parse } from 'lossless-json'
import type { Add, FileAction } from '../log/actions.js'
import type { Definition, StatsColumn } from '../table/definition.js'

/** On a file of ours whose floating-point columns have bounds only if they hold no NaN. Other writers differ. */
export const NO_NAN_TAG = 'firnlake.boundsCoverNaN'

const NONE = new Map<number, never>()
/** The metrics of a file about which nothing is known. */
export const NO_METRICS: FileMetrics = {
  columnSizes: NONE,
  valueCounts: NONE,
  nullCounts: NONE,
  nanCounts: NONE,
  lowerBounds: NONE,
  upperBounds: NONE,
}

/** Statistics as they were logged. A number that a double might not hold exactly is text. */
export interface LoggedStats {
  readonly numRecords?: unknown
  readonly minValues?: unknown
  readonly maxValues?: unknown
  readonly nullCount?: unknown
  readonly tightBounds?: unknown
}

const LONG_NUMBER = /:\s*-?\d[\d.]{15}/
const LEADING_COUNT = /^\{"numRecords":(\d+)[,}]/
const SHORTEST_CUT_TEXT = 32
const MAX_LONG = 2n ** 63n - 1n

/** Statistics only save work, so ones that cannot be read count as absent. */
export function parseStats({ stats = '' }: FileAction): LoggedStats {
  try {
    return Object(LONG_NUMBER.test(stats) ? parse(stats, null, (digits) => digits) : JSON.parse(stats))
  } catch {
    return {}
  }
}

/** The rows in a file, deleted ones included, if its statistics say. */
export function recordCountOf(file: FileAction): number | undefined {
  if (file.stats === undefined) return undefined
  return countIn(LEADING_COUNT.exec(file.stats)?.[1] ?? parseStats(file).numRecords)
}

/** A count, if that is what a statistic is. */
export function countIn(value: unknown): number | undefined {
  return /^\d{1,15}$/.test(String(value)) ? Number(value) : undefined
}

/** One column's member of a statistic. */
export function memberAt(statistic: unknown, { physicalPath }: StatsColumn): unknown {
  return physicalPath.reduce(
    (level, name) =>
      Object.hasOwn(Object(level), name) ? (level as Record<string, unknown>)[name] : undefined,
    statistic,
  )
}

/** A logged bound as a value of its column, or `undefined` if it is none. */
export function boundIn(type: PrimitiveType, logged: unknown): Datum | undefined {
  if (logged == null || typeof logged === 'object' || type.kind === 'binary') return undefined
  if (type.kind === 'string') return typeof logged === 'string' && logged.isWellFormed() ? logged : undefined
  try {
    const instant = type.kind.startsWith('timestamp') && exactInstant(String(logged))
    return instant ? rescale(instant, 6).floor : textParser(type)(String(logged))
  } catch {
    return undefined
  }
}

/** A file's statistics, widened wherever some writer is known to log a bound too tightly. */
export function metricsOf(add: Add, { statsColumns, configuration }: Definition): FileMetrics {
  const { numRecords, minValues, maxValues, nullCount } = parseStats(add)
  const rows = countIn(numRecords)
  const cutLength = Math.min(
    SHORTEST_CUT_TEXT,
    countIn(configuration['delta.dataSkippingStringPrefixLength']) ?? Infinity,
  )
  const metrics = {
    ...NO_METRICS,
    valueCounts: new Map<number, number>(),
    nullCounts: new Map<number, number>(),
    nanCounts: new Map<number, number>(),
    lowerBounds: new Map<number, Uint8Array>(),
    upperBounds: new Map<number, Uint8Array>(),
  }
  for (const column of statsColumns) {
    const { id, type } = column.field
    const nulls = countIn(memberAt(nullCount, column))
    if (nulls !== undefined) metrics.nullCounts.set(id, nulls)
    if (nulls !== undefined && rows !== undefined) metrics.valueCounts.set(id, rows)
    const lower = safeBound(column, memberAt(minValues, column), -1, cutLength)
    const upper = safeBound(column, memberAt(maxValues, column), 1, cutLength)
    if (lower !== undefined) metrics.lowerBounds.set(id, datumToBytes(type, lower))
    if (upper !== undefined) metrics.upperBounds.set(id, datumToBytes(type, upper))
    if (upper !== undefined && isFloating(type) && add.tags?.[NO_NAN_TAG]) metrics.nanCounts.set(id, 0)
  }
  return metrics
}

function safeBound(
  { field: { type }, wasFloat }: StatsColumn,
  logged: unknown,
  outward: 1 | -1,
  cutLength: number,
): Datum | undefined {
  const bound = boundIn(type, logged)
  if (bound === undefined || Number.isNaN(bound)) return undefined
  // Timestamps are cut to the millisecond below, and long text to its start.
  if (type.kind.startsWith('timestamp') && outward > 0) return (bound as bigint) + 999n
  if (typeof bound === 'string' && outward > 0 && bound.length >= cutLength)
    return truncateUpperBound(`${bound} `, Math.max(0, Math.min(cutLength, [...bound].length) - 1))
  // A float was logged in its shortest spelling, which as a double is another number.
  if (wasFloat && typeof bound === 'number')
    return (outward > 0 ? Math.max : Math.min)(bound, Math.fround(bound))
  return type.kind === 'decimal'
    ? roundedDecimalBound(bound as bigint, type.scale, String(logged), outward)
    : bound
}

/**
 * delta-rs logs a decimal as a double, which rounds one of more than 15 digits either way. Without a scale
 * it then makes a long of that, which stops at the ends of its range.
 */
function roundedDecimalBound(
  units: bigint,
  scale: number,
  text: string,
  outward: 1 | -1,
): bigint | undefined {
  const size = units < 0n ? -units : units
  if (size < 10n ** 15n) return units
  const isAtEnd = scale === 0 && (units === MAX_LONG || units === -MAX_LONG - 1n)
  if (isAtEnd && units > 0n === outward > 0) return undefined
  const asDouble = parseExact(String(Number(text)))
  const mayBeRounded =
    isAtEnd ||
    (scale === 0 && BigInt(Number(units)) === units) ||
    (asDouble !== undefined && rescale(asDouble, scale).floor === units)
  return mayBeRounded ? units + BigInt(outward) * (size / 10n ** 15n) : units
}
