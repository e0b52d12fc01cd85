import {
  isFloating,
  isPrimitive,
  isTimestamp,
  type PrimitiveType,
  secondDigits,
  type Type,
} from '../schema/types.js'
import { datumToBytes } from '../values/binary-value.js'
import type { Datum } from '../values/datum.js'
import { floorDivide } from '../values/decimal.js'
import { civilDate } from '../values/temporal.js'
import { truncateValue } from '../values/truncate.js'
import { hashBytes, hashLong } from './murmur3.js'

const PLAIN_TRANSFORMS = ['identity', 'year', 'month', 'day', 'hour', 'void'] as const

/** How a partition or sort value derives from a column. An `unknown` transform is kept, but never applied. */
export type Transform =
  | { readonly kind: (typeof PLAIN_TRANSFORMS)[number] }
  | { readonly kind: 'bucket' | 'truncate'; readonly width: number }
  | { readonly kind: 'unknown'; readonly name: string }

/** Reads a transform as the spec spells it, such as `bucket[16]`. */
export function parseTransform(name: string): Transform {
  const text = name.toLowerCase()
  const kind = PLAIN_TRANSFORMS.find((plain) => plain === text)
  if (kind) return { kind }
  const [, sized, width] = /^(bucket|truncate)\[\s*(\d+)\s*\]$/.exec(text) ?? []
  if (!(Number(width) >= 1 && Number(width) < 2 ** 31)) return { kind: 'unknown', name }
  return { kind: sized as 'bucket' | 'truncate', width: Number(width) }
}

/** The transform as the spec spells it. */
export function transformName(transform: Transform): string {
  if (transform.kind === 'unknown') return transform.name
  return 'width' in transform ? `${transform.kind}[${transform.width}]` : transform.kind
}

/** Whether the transform is defined for that type: https://iceberg.apache.org/spec/#partition-transforms */
export function canTransform(transform: Transform, type: Type): type is PrimitiveType {
  if (!isPrimitive(type)) return false
  switch (transform.kind) {
    case 'identity':
    case 'void':
      return true
    case 'bucket':
      return type.kind !== 'boolean' && type.kind !== 'unknown' && !isFloating(type)
    case 'truncate':
      return ['int', 'long', 'decimal', 'string', 'binary'].includes(type.kind)
    case 'year':
    case 'month':
    case 'day':
      return isTimestamp(type) || type.kind === 'date'
    case 'hour':
      return isTimestamp(type)
    case 'unknown':
      return false
  }
}

/** The type of the transform's results. */
export function resultType(transform: Transform, source: PrimitiveType): PrimitiveType {
  if (transform.kind === 'identity' || transform.kind === 'truncate' || transform.kind === 'void')
    return source
  if (transform.kind === 'unknown') return { kind: 'unknown' }
  return { kind: transform.kind === 'day' ? 'date' : 'int' }
}

/** The transform as a function of non-null values of a type for which `canTransform` holds. */
export function transformer(transform: Transform, type: PrimitiveType): (value: Datum) => Datum | null {
  switch (transform.kind) {
    case 'identity':
      return (value) => value
    case 'void':
    case 'unknown':
      return () => null
    case 'bucket': {
      // https://iceberg.apache.org/spec/#bucket-transform-details
      const hash = hasher(type)
      return (value) => (hash(value) & 0x7fffffff) % transform.width
    }
    case 'truncate':
      return truncator(type, transform.width)
    case 'hour':
      return periodCounter(type, 3600n)
    case 'day':
      return periodCounter(type, 86_400n)
    case 'month':
    case 'year': {
      const days = periodCounter(type, 86_400n)
      // Neighbouring rows mostly share a day, and the calendar is the slow part.
      let lastDay = Number.NaN
      let lastResult = 0
      return (value) => {
        const day = days(value)
        if (day !== lastDay) {
          const { year, month } = civilDate(day)
          lastResult = transform.kind === 'year' ? year - 1970 : (year - 1970) * 12 + month - 1
          lastDay = day
        }
        return lastResult
      }
    }
  }
}

/** The hash that buckets use, for values of a type: https://iceberg.apache.org/spec/#appendix-b-32-bit-hash-requirements */
export function hasher(type: PrimitiveType): (value: Datum) => number {
  // Nanoseconds hash as microseconds, so that both timestamp types put an instant in one bucket.
  if (secondDigits(type) === 9) return (value) => hashLong(floorDivide(value as bigint, 1000n))
  if (type.kind === 'decimal' || type.kind === 'string')
    return (value) => hashBytes(datumToBytes(type, value))
  return (value) => (typeof value === 'object' ? hashBytes(value) : hashLong(value as number | bigint))
}

/** https://iceberg.apache.org/spec/#truncate-transform-details */
function truncator(type: PrimitiveType, width: number): (value: Datum) => Datum {
  const step = BigInt(width)
  // Just above the type's minimum the result wraps around, as it does in the engines that share the table.
  if (type.kind === 'int') return (value) => (Math.floor((value as number) / width) * width) | 0
  if (type.kind === 'long') return (value) => BigInt.asIntN(64, floorDivide(value as bigint, step) * step)
  if (type.kind === 'decimal') return (value) => floorDivide(value as bigint, step) * step
  return (value) => truncateValue(value as string | Uint8Array, width)
}

function periodCounter(type: PrimitiveType, seconds: bigint): (value: Datum) => number {
  if (type.kind === 'date') return (value) => value as number
  const period = seconds * 10n ** BigInt(secondDigits(type) ?? 0)
  return (value) => Number(floorDivide(value as bigint, period))
}
