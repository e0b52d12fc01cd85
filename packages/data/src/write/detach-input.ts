import { exactDate, finerNanos } from '@firnlake/format/internal'
import { isAsyncIterable, isIterable } from '../rows/shapes.js'

/** From this depth on, each object is copied only once, which ends the walk through one that holds itself. */
const TRACKED_DEPTH = 4
/** Deeper than any schema, so the write will refuse the value. */
const MAX_DEPTH = 100

/**
 * The input as it is now, so that a caller may empty its array, or reuse a row and what is in it, without
 * awaiting the write. Bytes and Arrow data are too large to copy, and streams have yet to give their rows.
 */
export function detachInput(input: unknown): unknown {
  const copies = new Map<object, unknown>()

  function copy(value: unknown, depth: number): unknown {
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return value
    if (value instanceof Date) return exactDate(value.getTime(), finerNanos(value))
    if (depth < TRACKED_DEPTH) return copyMembers(value, depth + 1)
    if (!copies.has(value)) copies.set(value, value).set(value, copyMembers(value, depth + 1))
    return copies.get(value)
  }

  function copyMembers(value: object, depth: number): unknown {
    if (Array.isArray(value) || (value instanceof Set && depth <= 2))
      return Array.from(value, (item) => copy(item, depth))
    if (value instanceof Set) return new Set(Array.from(value, (item) => copy(item, depth)))
    if (value instanceof Map)
      return new Map(Array.from(value, ([key, item]) => [copy(key, depth), copy(item, depth)]))
    // A row of an Arrow table passes for a plain object too, and is copied like one.
    if (Object.getPrototypeOf(value) !== Object.prototype || isIterable(value) || isAsyncIterable(value))
      return value
    const row: Record<string, unknown> = { ...value }
    for (const name in row) if (typeof row[name] === 'object') row[name] = copy(row[name], depth)
    return row
  }

  return copy(input, 0)
}
