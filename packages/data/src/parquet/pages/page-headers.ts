import { type Chunk, Codec } from '../metadata/footer.js'
import { decodeThriftAt, encodeThrift, type StructShape } from '../metadata/thrift.js'

/** The kinds of page. */
export const PageType = { data: 0, dictionary: 2, dataV2: 3 } as const
/** The encodings that we look into. `plainDictionary` is the older name of `dictionary`. */
export const Encoding = { plain: 0, plainDictionary: 2, runs: 3, prefixes: 7, dictionary: 8 } as const

/** What comes before each page. One of the last three members is set. */
export interface PageHeader {
  readonly type: number
  readonly size: number
  readonly compressedSize: number
  /** The CRC-32 of the page as it is stored, without this header, as a signed number. */
  readonly crc?: number
  readonly data?: {
    readonly count: number
    readonly encoding: number
    readonly definitionEncoding: number
    readonly repetitionEncoding: number
  }
  readonly dictionary?: { readonly count: number; readonly encoding: number }
  readonly dataV2?: {
    readonly count: number
    readonly nullCount: number
    readonly rowCount: number
    readonly encoding: number
    readonly definitionBytes: number
    readonly repetitionBytes: number
    readonly isCompressed?: boolean
  }
}

/** A page as it is stored. */
export interface Page {
  readonly header: PageHeader
  readonly body: Uint8Array
}

const PAGE_HEADER: StructShape = {
  type: [1, 'i32'],
  size: [2, 'i32'],
  compressedSize: [3, 'i32'],
  crc: [4, 'i32'],
  data: [
    5,
    {
      count: [1, 'i32'],
      encoding: [2, 'i32'],
      definitionEncoding: [3, 'i32'],
      repetitionEncoding: [4, 'i32'],
    },
  ],
  dictionary: [7, { count: [1, 'i32'], encoding: [2, 'i32'] }],
  dataV2: [
    8,
    {
      count: [1, 'i32'],
      nullCount: [2, 'i32'],
      rowCount: [3, 'i32'],
      encoding: [4, 'i32'],
      definitionBytes: [5, 'i32'],
      repetitionBytes: [6, 'i32'],
      isCompressed: [7, 'bool'],
    },
  ],
}

const HARMLESS_BYTES = 4 * 2 ** 20
/** Only Brotli can shrink bytes further. */
const GREATEST_RATIO = 2 ** 16
/** Writers have misreported a chunk's size, so a page that claims more than its chunk is still believed up to this ratio. */
const USUAL_RATIO = 100

/** The bytes of a header. */
export function encodePageHeader(header: PageHeader): Uint8Array {
  return encodeThrift(header, PAGE_HEADER)
}

/** The header that starts at a position, and where it ends. */
export function decodePageHeader(bytes: Uint8Array, at: number): { header: PageHeader; end: number } {
  const { value, end } = decodeThriftAt(bytes, at, PAGE_HEADER)
  return { header: value as PageHeader, end }
}

/** A chunk's pages. Throws for one that claims more than it can hold, since a decoder would allocate all of that first. */
export function splitPages(bytes: Uint8Array, chunk: Chunk): Page[] {
  const pages: Page[] = []
  const greatestRatio = chunk.codec === Codec.brotli ? Infinity : GREATEST_RATIO
  for (let at = 0; at < bytes.length; ) {
    const { header, end } = decodePageHeader(bytes, at)
    const { size, compressedSize, dictionary } = header
    at = end + compressedSize
    if (!(compressedSize >= 0 && at <= bytes.length)) throw new Error('a page lies outside its column')
    const ratio = size <= chunk.uncompressedSize ? greatestRatio : USUAL_RATIO
    if (!(size >= 0 && (size <= HARMLESS_BYTES || size <= compressedSize * ratio)))
      throw new Error(`a page of ${compressedSize} bytes claims to hold ${size}`)
    // Each value takes a byte or more, except for the two booleans.
    if (dictionary && !(dictionary.count >= 0 && dictionary.count <= size + 2))
      throw new Error(`a dictionary of ${size} bytes claims ${dictionary.count} values`)
    pages.push({ header, body: bytes.subarray(end, at) })
  }
  return pages
}
