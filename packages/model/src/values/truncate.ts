import { skipCodePoints } from './code-points.js'

/** The first `length` code points of text, or bytes of a binary value. */
export function truncateValue<Value extends string | Uint8Array>(value: Value, length: number): Value {
  if (value.length <= length) return value
  if (typeof value !== 'string') return value.subarray(0, length) as Value
  return value.slice(0, skipCodePoints(value, 0, length)) as Value
}

/** A value of at most `length` code points or bytes that is no less than `value`, if one exists. */
export function truncateUpperBound(
  value: string | Uint8Array,
  length: number,
): string | Uint8Array | undefined {
  const prefix = truncateValue(value, length)
  if (prefix.length === value.length) return value
  if (typeof prefix !== 'string') {
    const last = prefix.findLastIndex((byte) => byte < 0xff)
    if (last < 0) return undefined
    const bound = new Uint8Array(prefix.subarray(0, last + 1))
    bound[last]!++
    return bound
  }
  let end = prefix.length
  while (prefix.endsWith('\u{10ffff}', end)) end -= 2
  if (end === 0) return undefined
  const last = prefix.codePointAt(end - 2)! > 0xffff ? end - 2 : end - 1
  const point = prefix.codePointAt(last)!
  // The surrogates after U+D7FF are not characters.
  return prefix.slice(0, last) + String.fromCodePoint(point === 0xd7ff ? 0xe000 : point + 1)
}
