import { bestEffort } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { isFloating, type PrimitiveType } from '@firnlake/model/schema/types'
import { datumFromBytes } from '@firnlake/model/values/binary-value'
import type { Datum } from '@firnlake/model/values/datum'
import { floorDivide } from '@firnlake/model/values/decimal'
import { formatDatum } from '@firnlake/model/values/json-value'
import { formatTimestamp } from '@firnlake/model/values/temporal'
import { isLosslessNumber, parse, stringify } from 'lossless-json'
import type { Add } from '../protocol/actions.js'
import { type Definition, type Members, mirrorSchema } from '../table/definition.js'
import { NO_NAN_TAG } from './read-stats.js'

/** A file's statistics as the log holds them. They are put together as text, so that no digit is lost. */
export function statsOf(
  { metrics, recordCount }: ContentFile,
  { indexedColumns }: Definition,
): Pick<Add, 'stats' | 'tags'> {
  const bounds = (side: 'lowerBounds' | 'upperBounds'): string | undefined =>
    mirrorSchema(indexedColumns, jsonObject, ({ field: { id, type } }) => {
      // Spark sorts NaN above all else, so bounds that left it out would hide it.
      if (isFloating(type) && metrics.nanCounts.get(id) !== 0) return undefined
      const bytes = metrics[side].get(id)
      const value = bytes && datumFromBytes(type, bytes)
      return value === undefined ? undefined : spellBound(type, value, side === 'upperBounds')
    })
  const nullCount = mirrorSchema(indexedColumns, jsonObject, ({ field }) =>
    metrics.nullCounts.get(field.id)?.toString(),
  )
  return {
    stats: `{"numRecords":${recordCount},"minValues":${bounds('lowerBounds')},"maxValues":${bounds('upperBounds')},"nullCount":${nullCount}}`,
    tags: indexedColumns.some(({ field }) => isFloating(field.type)) ? { [NO_NAN_TAG]: 'true' } : undefined,
  }
}

/**
 * A file's statistics once some of its rows are deleted: the bounds still hold, but may no longer be reached.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#writer-requirement-for-deletion-vectors
 */
export function withWideBounds({ stats }: Add, recordCount: number): string {
  // Unreadable statistics are dropped. A file with a deletion vector needs only `numRecords`.
  const known = bestEffort(() => parse(stats ?? '{}'))
  const { numRecords: _, ...rest } = isLosslessNumber(known) ? {} : Object(known)
  return stringify({ numRecords: recordCount, ...rest, tightBounds: false })!
}

/** A JSON object of members that are JSON text already. Those without a value are left out. */
function jsonObject(members: Members<string>): string {
  const present = members.filter(([, value]) => value !== undefined && value !== '{}')
  return `{${present.map(([name, value]) => `${JSON.stringify(name)}:${value}`).join(',')}}`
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
