/** The first `length` code points of text, or bytes of a binary value. */
export function truncateValue<Value extends string | Uint8Array>(value: Value, length: number): Value {
  if (value.length <= length) return value
  if (typeof value !== 'string') return value.subarray(0, length) as Value
  let end = 0
  for (let kept = 0; kept < length && end < value.length; kept++)
    end += value.codePointAt(end)! > 0xffff ? 2 : 1
  return value.slice(0, end) as Value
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
    return last < 0 ? undefined : Uint8Array.of(...prefix.subarray(0, last), prefix[last]! + 1)
  }
  const points = Array.from(prefix, (character) => character.codePointAt(0)!)
  const last = points.findLastIndex((point) => point < 0x10ffff)
  if (last < 0) return undefined
  // The surrogates after U+D7FF are not characters.
  return String.fromCodePoint(...points.slice(0, last), points[last] === 0xd7ff ? 0xe000 : points[last]! + 1)
}
