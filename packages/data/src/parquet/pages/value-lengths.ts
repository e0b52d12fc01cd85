import { readVarint, unzigzag } from '../metadata/thrift.js'
import { cutShort, unpackBits } from './runs.js'

// Two encodings let a text or binary value take more memory than its page: a dictionary, and prefixes that
// each value shares with the one before. These read those lengths without making the values.

/** Writers use 32 or 64. */
const MAX_MINIBLOCK_VALUES = 65_536

/** The lengths of the first `count` text or binary values in the plain encoding, which dictionary pages use too. */
export function plainLengths(bytes: Uint8Array, count: number): Uint32Array {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  if (4 * count > bytes.length) throw cutShort()
  const lengths = new Uint32Array(count)
  for (let index = 0, at = 0; index < count; at += 4 + lengths[index++]!) {
    if (at + 4 > bytes.length) throw cutShort()
    lengths[index] = view.getUint32(at, true)
  }
  return lengths
}

/**
 * The length of each value's prefix in a page of `DELTA_BYTE_ARRAY`, which starts with them as `DELTA_BINARY_PACKED`:
 * https://github.com/apache/parquet-format/blob/master/Encodings.md#delta-strings-delta_byte_array--7
 */
export function* prefixLengths(bytes: Uint8Array): Generator<number, never> {
  let at = 0
  const nextByte = (): number => {
    if (at >= bytes.length) throw cutShort()
    return bytes[at++]!
  }
  const varint = (): number => readVarint(nextByte)
  const [blockValues, miniblocks, count] = [varint(), varint(), varint()]
  const miniblockValues = blockValues / miniblocks
  if (!(miniblockValues % 8 === 0 && miniblockValues > 0 && miniblockValues <= MAX_MINIBLOCK_VALUES))
    throw new Error(`a page has blocks of ${miniblockValues} values`)
  const deltas = new Int32Array(miniblockValues)
  let length = unzigzag(varint())
  yield length >>> 0
  for (let left = count - 1; left > 0; ) {
    const leastDelta = unzigzag(varint())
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
