import { type Chunk, chunkRange } from './footer.js'
import { decodeThriftAt, type StructShape } from './thrift.js'

interface PageHeader {
  readonly size: number
  readonly compressedSize: number
  readonly dictionary?: { readonly count: number }
}

const PAGE_HEADER: StructShape = {
  size: [2, 'i32'],
  compressedSize: [3, 'i32'],
  dictionary: [7, { count: [1, 'i32'] }],
}

const BROTLI = 4
const HARMLESS_BYTES = 4 * 2 ** 20
/** Only Brotli can shrink bytes further. */
const GREATEST_RATIO = 2 ** 16
/** Writers have misreported a chunk's size, so a page that disagrees is still believed up to this. */
const USUAL_RATIO = 100

/** Throws for a page that claims more than it can hold, since the library would allocate all of that first. */
export function requirePlausiblePages(file: Uint8Array, chunk: Chunk): void {
  const { offset, length } = chunkRange(chunk)
  const bytes = file.subarray(offset, offset + length)
  const greatestRatio = chunk.codec === BROTLI ? Infinity : GREATEST_RATIO
  for (let at = 0; at < bytes.length; ) {
    const { value, end } = decodeThriftAt(bytes, at, PAGE_HEADER)
    const { size, compressedSize, dictionary } = value as PageHeader
    at = end + compressedSize
    if (!(compressedSize >= 0 && at <= bytes.length)) throw new Error('a page lies outside its column')
    const ratio = size <= chunk.uncompressedSize ? greatestRatio : USUAL_RATIO
    if (!(size >= 0 && (size <= HARMLESS_BYTES || size <= compressedSize * ratio)))
      throw new Error(`a page of ${compressedSize} bytes claims to hold ${size}`)
    // Each value takes a byte or more, except for the two booleans.
    if (dictionary && !(dictionary.count >= 0 && dictionary.count <= size + 2))
      throw new Error(`a dictionary of ${size} bytes claims ${dictionary.count} values`)
  }
}
