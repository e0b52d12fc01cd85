import { invalidArgument, show } from '../errors.js'
import { exactInstant } from '../values/coerce.js'
import { rescale } from '../values/decimal.js'

/**
 * A snapshot id: a `bigint`, its decimal text, or a safe integer. `null` is in the type so that a write's
 * result can be passed straight on, and is refused.
 */
export type SnapshotId = bigint | string | number | null

/** A moment: a `Date`, ISO 8601 text (in UTC unless it has a zone), or milliseconds since the epoch. */
export type Moment = Date | string | number

/** Reads a snapshot id without ever rounding it. */
export function toSnapshotId(id: SnapshotId): bigint {
  const isExact =
    typeof id === 'bigint' || Number.isSafeInteger(id) || (typeof id === 'string' && /^-?\d{1,20}$/.test(id))
  if (isExact && BigInt(id!) >= -(2n ** 63n) && BigInt(id!) < 2n ** 64n) return BigInt(id!)
  throw invalidArgument(
    Number.isInteger(id)
      ? `The snapshot id ${id} is a number beyond 2^53, so it has lost digits. Pass it as a bigint or as text.`
      : `${show(id)} is not a snapshot id. Pass a 64-bit id from the table's history, as a bigint or as text.`,
  )
}

/** Reads the number of a Delta Lake version. */
export function toVersion(version: unknown): number {
  const isWhole =
    ['number', 'bigint', 'string'].includes(typeof version) && /^\d{1,15}$/.test(String(version))
  if (isWhole) return Number(version)
  throw invalidArgument(`${show(version)} is not a version. Pass a whole number from the table's history.`)
}

/** Reads a moment as milliseconds since the epoch. */
export function toTimestampMs(moment: Moment): number {
  if (typeof moment === 'number' && Math.abs(moment) <= 8.64e15) return moment
  const instant = exactInstant(moment)
  if (!instant) {
    throw invalidArgument(
      `${show(moment)} is not a time. Pass a Date, or text such as '2024-03-10T10:00:00Z'.`,
    )
  }
  // Commit times are whole milliseconds, so 0.5 stands for any fraction: it compares with them the same way.
  const { floor, exact } = rescale(instant, 3)
  return Number(floor) + (exact ? 0 : 0.5)
}
