import { asBuffer } from '@firnlake/model/bytes'
import { cutShort, unpackBits } from './runs.js'

// Two encodings let a text or binary value take more memory than its page: a dictionary, and prefixes that
// each value shares with the one before. These read those lengths without making the values.

/** Writers use 32 or 64. */
const MAX_MINIBLOCK_VALUES = 65_536

/** The length of each entry in a dictionary page of text or binary values. */
export function entryLengths(page: Uint8Array, count: number): Uint32Array {
  const bytes = asBuffer(page)
  if (4 * count > bytes.length) throw cutShort()
  const lengths = new Uint32Array(count)
  for (let index = 0, at = 0; index < count; at += 4 + lengths[index++]!) {
    if (at + 4 > bytes.length) throw cutShort()
    lengths[index] = bytes.readUInt32LE(at)
  }
  return lengths
}

/**
 * The length of each value's prefix in a page of `DELTA_BYTE_ARRAY`, which starts with them as `DELTA_BINARY_PACKED`:
 * https://parquet.apache.org/docs/file-format/data-pages/encodings/
 */
export function* prefixLengths(bytes: Uint8Array): Generator<number, never> {
  let at = 0
  const varint = (): number => {
    let value = 0
    for (let scale = 1, more = true; more; scale *= 128) {
      if (at >= bytes.length) throw cutShort()
      value += (bytes[at]! & 0x7f) * scale
      more = bytes[at++]! >= 0x80
    }
    return value
  }
  const zigzag = (): number => {
    const value = varint()
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2
  }
  const [blockValues, miniblocks, count] = [varint(), varint(), varint()]
  const miniblockValues = blockValues / miniblocks
  if (!(miniblockValues % 8 === 0 && miniblockValues > 0 && miniblockValues <= MAX_MINIBLOCK_VALUES))
    throw new Error(`a page has blocks of ${miniblockValues} values`)
  const deltas = new Int32Array(miniblockValues)
  let length = zigzag()
  yield length >>> 0
  for (let left = count - 1; left > 0; ) {
    const leastDelta = zigzag()
    const bitWidths = bytes.subarray(at, at + miniblocks)
    at += miniblocks
    for (const bitWidth of bitWidths) {
      if (left === 0) break
      if (bitWidth > 32) throw new Error(`a page holds numbers of ${bitWidth} bits`)
      const end = Math.min(left, miniblockValues)
      unpackBits(bytes, 8 * at, bitWidth, deltas, 0, end)
      at += (miniblockValues * bitWidth) / 8
      left -= end
      for (let index = 0; index < end; index++) {
        length = (length + leastDelta + deltas[index]!) | 0
        yield length >>> 0
      }
    }
  }
  throw cutShort()
}
