import { groupBy } from '@firnlake/model/collections'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { isFloating, type PrimitiveType } from '@firnlake/model/schema/types'
import { datumFromBytes } from '@firnlake/model/values/binary-value'
import type { Datum } from '@firnlake/model/values/datum'
import { floorDivide } from '@firnlake/model/values/decimal'
import { formatDatum } from '@firnlake/model/values/json-value'
import { formatTimestamp } from '@firnlake/model/values/temporal'
import { isLosslessNumber, parse, stringify } from 'lossless-json'
import type { Add } from '../protocol/actions.js'
import type { Definition, StatsColumn } from '../table/definition.js'
import { NO_NAN_TAG } from './read-stats.js'

/** A file's statistics as the log holds them. They are put together as text, so that no digit is lost. */
export function statsOf(
  { metrics, recordCount }: ContentFile,
  { indexedColumns }: Definition,
): Pick<Add, 'stats' | 'tags'> {
  const bounds = (side: 'lowerBounds' | 'upperBounds'): string =>
    nest(indexedColumns, ({ field: { id, type } }) => {
      // Spark sorts NaN above all else, so bounds that left it out would hide it.
      if (isFloating(type) && metrics.nanCounts.get(id) !== 0) return undefined
      const bytes = metrics[side].get(id)
      const value = bytes && datumFromBytes(type, bytes)
      return value === undefined ? undefined : spellBound(type, value, side === 'upperBounds')
    })
  const nullCount = nest(indexedColumns, ({ field }) => metrics.nullCounts.get(field.id)?.toString())
  return {
    stats: `{"numRecords":${recordCount},"minValues":${bounds('lowerBounds')},"maxValues":${bounds('upperBounds')},"nullCount":${nullCount}}`,
    tags: indexedColumns.some(({ field }) => isFloating(field.type)) ? { [NO_NAN_TAG]: 'true' } : undefined,
  }
}

/** A file's statistics once some of its rows are deleted: the bounds still hold, but may no longer be reached. */
export function withWideBounds({ stats }: Add, recordCount: number): string {
  let known: unknown
  try {
    known = parse(stats ?? '{}')
  } catch {
    // They only save work, and the count is all that a file with a vector must have.
  }
  const { numRecords: _, ...rest } = isLosslessNumber(known) ? {} : Object(known)
  return stringify({ numRecords: recordCount, ...rest, tightBounds: false })!
}

/** An object that mirrors the schema, with the JSON that `spell` gives for each column. */
function nest(
  columns: readonly StatsColumn[],
  spell: (column: StatsColumn) => string | undefined,
  depth = 0,
): string {
  const members = [...groupBy(columns, ({ physicalPath }) => physicalPath[depth])].flatMap(
    ([name, group]) => {
      const value =
        group[0]!.physicalPath.length > depth + 1 ? nest(group, spell, depth + 1) : spell(group[0]!)
      return value === undefined || value === '{}' ? [] : `${JSON.stringify(name)}:${value}`
    },
  )
  return `{${members.join(',')}}`
}

function spellBound(type: PrimitiveType, value: Datum, isUpper: boolean): string | undefined {
  // Not every engine can parse a year of more or fewer than four digits.
  const ofCommonYear = (text: string): string | undefined =>
    /^(?!0000)\d{4}-/.test(text) ? `"${text}"` : undefined
  switch (type.kind) {
    case 'string':
      return JSON.stringify(value)
    case 'float':
    case 'double':
      return Number.isFinite(value) ? (Object.is(value, -0) ? '-0.0' : String(value)) : undefined
    case 'int':
    case 'long':
    case 'decimal':
      return formatDatum(type, value)
    case 'date':
      return ofCommonYear(formatDatum(type, value))
    case 'timestamp':
    case 'timestamptz': {
      // Rounded outward, since not every reader allows for a maximum that was cut.
      const millis = floorDivide((value as bigint) + (isUpper ? 999n : 0n), 1000n)
      const zone = type.kind === 'timestamptz' ? 'Z' : ''
      // The usual "end of time" would round into the year 10000, and delta-rs skips a file that lacks a bound.
      return (
        ofCommonYear(formatTimestamp(millis, 3) + zone) ??
        ofCommonYear(formatTimestamp(value as bigint, 6) + zone)
      )
    }
    default:
      return undefined
  }
}
