import { textParser } from '@firnlake/model/expression/conversions'
import type { FileMetrics } from '@firnlake/model/files/content-file'
import { type ColumnMetrics, LazyMetrics } from '@firnlake/model/files/lazy-metrics'
import { isFloating, type PrimitiveType } from '@firnlake/model/schema/types'
import { datumFromBytes, datumToBytes } from '@firnlake/model/values/binary-value'
import { exactInstant } from '@firnlake/model/values/coerce'
import type { Datum } from '@firnlake/model/values/datum'
import { parseExact, rescale } from '@firnlake/model/values/decimal'
import { truncateUpperBound } from '@firnlake/model/values/truncate'
import { parse } from 'lossless-json'
import type { Add, FileAction } from '../protocol/actions.js'
import type { Definition, StatsColumn } from '../table/definition.js'

/** The tag on files of ours, where a float column has bounds only if it holds no NaN. Other writers differ. */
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

/**
 * Statistics as they were logged. A number that a double might not hold exactly is text.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#per-file-statistics
 */
interface LoggedStats {
  readonly numRecords?: unknown
  readonly minValues?: unknown
  readonly maxValues?: unknown
  readonly nullCount?: unknown
  readonly tightBounds?: unknown
}

const LONG_NUMBER = /:\s*-?\d[\d.]{15}/
const LEADING_COUNT = /^\{"numRecords":(\d+)[,}]/
/** Until 1972 a zone's offset could have seconds, as in `-07:52:58`, and older Sparks leave those out. */
const OFFSET_WITHOUT_SECONDS = /^([-0]|1[0-8]|19[0-6]|197[0-2]).*T.*[+-]\d\d:\d\d$/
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

/** A file's statistics with only its number of rows, and so with none of its values. */
export function countOnly(file: FileAction): string | undefined {
  const numRecords = recordCountOf(file)
  return numRecords === undefined ? undefined : JSON.stringify({ numRecords })
}

/** A logged statistic as a count, or `undefined` if it is no whole number. */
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

/** One column's statistics, with its bounds in their binary form. */
type ColumnStats = Pick<ColumnMetrics, 'values' | 'nulls' | 'nans'> &
  Record<'lower' | 'upper', Uint8Array | undefined>

/** A file's statistics, widened wherever some writer is known to log a bound too tightly. */
export class LoggedMetrics extends LazyMetrics {
  readonly #add: Add
  readonly #definition: Definition
  /** The columns that filters have named, so that a table's second scan parses nothing. */
  #asked: readonly (ColumnMetrics & { readonly id: number; readonly kind: string })[] = NOTHING_ASKED

  constructor(add: Add, definition: Definition) {
    super()
    this.#add = add
    this.#definition = definition
  }

  column(id: number, type: PrimitiveType): ColumnMetrics {
    const { kind } = type
    const known = this.#asked.find((each) => each.id === id && each.kind === kind)
    if (known) return known
    const column = this.#definition.statsColumns.find(({ field }) => field.id === id)
    const { values, nulls, nans, lower, upper }: Partial<ColumnStats> = column ? this.#statsOf(column) : {}
    const metrics = {
      id,
      kind,
      values,
      nulls,
      nans,
      isBounded: lower !== undefined,
      lower: lower && datumFromBytes(type, lower),
      upper: upper && datumFromBytes(type, upper),
    }
    this.#asked = this.#asked.concat(metrics)
    return metrics
  }

  protected decode(): FileMetrics {
    const columns = this.#definition.statsColumns.map(
      (column) => [column.field.id, this.#statsOf(column)] as const,
    )
    const byId = <Name extends keyof ColumnStats>(name: Name): Map<number, NonNullable<ColumnStats[Name]>> =>
      new Map(columns.flatMap(([id, stats]) => (stats[name] === undefined ? [] : [[id, stats[name]!]])))
    return {
      columnSizes: NONE,
      valueCounts: byId('values'),
      nullCounts: byId('nulls'),
      nanCounts: byId('nans'),
      lowerBounds: byId('lower'),
      upperBounds: byId('upper'),
    }
  }

  #statsOf(column: StatsColumn): ColumnStats {
    const [add, { configuration }] = [this.#add, this.#definition]
    // Only the last file's parse is kept: its columns are asked for together, and each parse takes kilobytes.
    if (lastParsed?.add !== add) lastParsed = { add, stats: parseStats(add) }
    const { numRecords, minValues, maxValues, nullCount } = lastParsed.stats
    const cutLength = Math.min(
      SHORTEST_CUT_TEXT,
      countIn(configuration['delta.dataSkippingStringPrefixLength']) ?? Infinity,
    )
    const { type } = column.field
    const nulls = countIn(memberAt(nullCount, column))
    const lower = safeBound(column, memberAt(minValues, column), -1, cutLength)
    const upper = safeBound(column, memberAt(maxValues, column), 1, cutLength)
    return {
      values: nulls === undefined ? undefined : countIn(numRecords),
      nulls,
      nans: upper !== undefined && isFloating(type) && add.tags?.[NO_NAN_TAG] ? 0 : undefined,
      lower: lower === undefined ? undefined : datumToBytes(type, lower),
      upper: upper === undefined ? undefined : datumToBytes(type, upper),
    }
  }
}

const NOTHING_ASKED: readonly never[] = []
let lastParsed: { readonly add: Add; readonly stats: LoggedStats } | undefined

function safeBound(
  { field: { type }, wasFloat }: StatsColumn,
  logged: unknown,
  outward: 1 | -1,
  cutLength: number,
): Datum | undefined {
  const bound = boundIn(type, logged)
  if (bound === undefined || Number.isNaN(bound)) return undefined
  // Timestamps are cut to the millisecond below, and long text to its start.
  if (type.kind.startsWith('timestamp')) {
    const slack = OFFSET_WITHOUT_SECONDS.test(String(logged)) ? BigInt(outward) * 60_000_000n : 0n
    return (bound as bigint) + slack + (outward > 0 ? 999n : 0n)
  }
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
 * delta-rs logs a decimal bound as a double, so one of more than 15 digits may be rounded either way. With a scale of 0
 * it then converts the double to a long, which clamps it to that type's range.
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
