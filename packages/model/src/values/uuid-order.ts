import type { Datum } from './datum.js'

// The specification, Parquet and most engines order UUIDs by their bytes. Iceberg Java compares the two halves as
// signed numbers, so for it `90000000-…` comes before `10000000-…`.

/** Whether bounds that hold for these UUIDs by their bytes hold in Java's order too. If not, Java would skip them. */
export function boundsHoldInJava(lower: Uint8Array, upper: Uint8Array, uuids: Iterable<Uint8Array>): boolean {
  for (const uuid of uuids) if (!isOrderedInJava(lower, uuid) || !isOrderedInJava(uuid, upper)) return false
  return true
}

/** Whether Java agrees that `a` is not after `b`, given that it is not by their bytes. */
function isOrderedInJava(a: Uint8Array, b: Uint8Array): boolean {
  const deciding = sharesFirstHalf(a, b) ? 8 : 0
  return a[deciding]! >> 7 === b[deciding]! >> 7
}

/**
 * Bounds by bytes, from recorded ones that may be in either order.
 * @param isMerged Whether they may be Java's least and greatest of several row groups' bounds, which are by bytes.
 * Of the groups `10…`–`20…` and `20…`–`90…` it makes `10…`–`20…`.
 */
export function uuidBounds(
  lower: Datum | undefined,
  upper: Datum | undefined,
  isMerged: boolean,
): { lower: Uint8Array | undefined; upper: Uint8Array | undefined } {
  if (typeof lower !== 'object' || typeof upper !== 'object' || Buffer.compare(lower, upper) > 0)
    return { lower: undefined, upper: undefined }
  if (!isMerged && sharesFirstHalf(lower, upper)) return { lower, upper }
  // Among UUIDs with a bound's first half, the orders may disagree on which is the outermost.
  return {
    lower: isMerged && lower[0]! >= 0x80 ? undefined : Buffer.from(lower).fill(0x00, 8),
    upper: isMerged && upper[0]! < 0x80 ? undefined : Buffer.from(upper).fill(0xff, 8),
  }
}

function sharesFirstHalf(a: Uint8Array, b: Uint8Array): boolean {
  for (let index = 0; index < 8; index++) if (a[index] !== b[index]) return false
  return true
}
