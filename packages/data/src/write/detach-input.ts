import { valueCopier } from '@firnlake/model/values/copy-value'
import { copyArrow } from '../arrow/copy-arrow.js'
import { isArrowData, isAsyncIterable, isIterable } from '../arrow/input-shapes.js'

/** Copying every nested value would double the heap that a large write needs, as for rows of embeddings. */
const NESTED_VALUES = 50_000

/**
 * The input as it is now, so that a caller may empty its array, or reuse a row and what is in it, without
 * awaiting the write. Plain rows and their dates are always copied, and the rest up to `NESTED_VALUES`.
 */
export function detachInput(input: unknown): unknown {
  return detachWith(input, valueCopier(NESTED_VALUES))
}

/** As `detachInput`, but with every nested value and Arrow buffer copied, for input that is held for a while. */
export function copyInput(input: unknown): unknown {
  const copy = valueCopier(Number.POSITIVE_INFINITY)
  return detachWith(input, (value) => (isArrowData(value) ? copyArrow(value) : copy(value)))
}

function detachWith(input: unknown, copy: (value: unknown) => unknown): unknown {
  function detach(item: unknown, depth: number): unknown {
    if ((Array.isArray(item) || item instanceof Set) && depth < 2)
      return Array.from(item, (inner) => detach(inner, depth + 1))
    if (!isPlainRow(item)) return copy(item)
    const row = { ...item }
    for (const name in row) if (typeof row[name] === 'object') row[name] = copy(row[name])
    return row
  }

  return detach(input, 0)
}

/** A row of an Arrow table passes for a plain object too, and is copied like one. */
function isPlainRow(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return (
    (prototype === Object.prototype || prototype === null) && !isIterable(value) && !isAsyncIterable(value)
  )
}
