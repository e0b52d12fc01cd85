import { asBuffer } from '@firnlake/model/bytes'
import type { ByteRange } from '@firnlake/model/storage/storage'
import { decodeThriftAt, encodeThrift, type StructShape } from './thrift.js'

/** The four bytes that start and end a Parquet file. */
export const MAGIC: Uint8Array = Buffer.from('PAR1')
/** The footer's length and the magic. */
export const TRAILER_BYTES = 8

/** Parquet's storage types. */
export const Physical = {
  boolean: 0,
  int32: 1,
  int64: 2,
  int96: 3,
  float: 4,
  double: 5,
  bytes: 6,
  fixed: 7,
} as const
/** Parquet's numbers for its codecs. */
export const Codec = { uncompressed: 0, snappy: 1, gzip: 2, lzo: 3, brotli: 4, zstd: 6, lz4: 7 } as const
/** How often a field occurs in its parent. */
export const Repetition = { required: 0, optional: 1, repeated: 2 } as const
/** The older annotations, which some readers still go by. */
export const Converted = {
  utf8: 0,
  map: 1,
  mapKeyValue: 2,
  list: 3,
  decimal: 5,
  date: 6,
  timeMicros: 8,
  timestampMillis: 9,
  timestampMicros: 10,
  uint8: 11,
  uint16: 12,
  uint32: 13,
  uint64: 14,
  int8: 15,
  int16: 16,
  int32: 17,
  int64: 18,
  bson: 20,
  interval: 21,
} as const

type Empty = Record<string, never>
type Temporal = {
  readonly adjustedToUtc: boolean
  readonly unit: { millis?: Empty; micros?: Empty; nanos?: Empty }
}

/** What a stored value means. One member is set; none, for an annotation that we do not know. */
interface LogicalType {
  readonly string?: Empty
  readonly map?: Empty
  readonly list?: Empty
  readonly enum?: Empty
  readonly decimal?: { readonly scale: number; readonly precision: number }
  readonly date?: Empty
  readonly time?: Temporal
  readonly timestamp?: Temporal
  readonly integer?: { readonly bitWidth: number; readonly signed: boolean }
  readonly null?: Empty
  readonly json?: Empty
  readonly uuid?: Empty
  readonly float16?: Empty
}

/** A node of the schema, which is listed depth first. */
export interface SchemaElement {
  readonly type?: number
  readonly typeLength?: number
  readonly repetition?: number
  readonly name: string
  readonly childCount?: number
  readonly convertedType?: number
  readonly scale?: number
  readonly precision?: number
  readonly fieldId?: number
  readonly logicalType?: LogicalType
}

/** A column chunk's statistics. The older bounds, whose order depended on the writer, are left out. */
export interface Statistics {
  readonly nullCount?: number
  readonly max?: Uint8Array
  readonly min?: Uint8Array
  readonly maxIsExact?: boolean
  readonly minIsExact?: boolean
}

/** One leaf column's pages in one row group. */
export interface Chunk {
  readonly type: number
  readonly encodings: readonly number[]
  readonly path: readonly string[]
  readonly codec: number
  readonly valueCount: number
  readonly uncompressedSize: number
  readonly compressedSize: number
  readonly dataPageOffset: number
  readonly dictionaryPageOffset?: number
  readonly statistics?: Statistics
  readonly encodingStats?: readonly {
    readonly pageType: number
    readonly encoding: number
    readonly count: number
  }[]
}

/** A horizontal slice of a file. */
export interface RowGroup {
  readonly columns: readonly { readonly fileOffset: number; readonly chunk: Chunk }[]
  readonly uncompressedSize: number
  readonly rowCount: number
  readonly fileOffset?: number
  readonly compressedSize?: number
}

/** The metadata at the end of a Parquet file, which parquet.thrift calls `FileMetaData`: https://github.com/apache/parquet-format#file-format */
export interface Footer {
  readonly version: number
  readonly schema: readonly SchemaElement[]
  readonly rowCount: number
  readonly rowGroups: readonly RowGroup[]
  readonly keyValues?: readonly { readonly key: string; readonly value?: string }[]
  readonly createdBy?: string
  readonly columnOrders?: readonly { readonly byType?: Empty }[]
  readonly encryption?: Empty
}

const TEMPORAL: StructShape = {
  adjustedToUtc: [1, 'bool'],
  unit: [2, { millis: [1, {}], micros: [2, {}], nanos: [3, {}] }],
}

const SCHEMA_ELEMENT: StructShape = {
  type: [1, 'i32'],
  typeLength: [2, 'i32'],
  repetition: [3, 'i32'],
  name: [4, 'string'],
  childCount: [5, 'i32'],
  convertedType: [6, 'i32'],
  scale: [7, 'i32'],
  precision: [8, 'i32'],
  fieldId: [9, 'i32'],
  logicalType: [
    10,
    {
      string: [1, {}],
      map: [2, {}],
      list: [3, {}],
      enum: [4, {}],
      decimal: [5, { scale: [1, 'i32'], precision: [2, 'i32'] }],
      date: [6, {}],
      time: [7, TEMPORAL],
      timestamp: [8, TEMPORAL],
      integer: [10, { bitWidth: [1, 'i8'], signed: [2, 'bool'] }],
      null: [11, {}],
      json: [12, {}],
      uuid: [14, {}],
      float16: [15, {}],
    },
  ],
}

const CHUNK: StructShape = {
  type: [1, 'i32'],
  encodings: [2, ['i32']],
  path: [3, ['string']],
  codec: [4, 'i32'],
  valueCount: [5, 'i64'],
  uncompressedSize: [6, 'i64'],
  compressedSize: [7, 'i64'],
  dataPageOffset: [9, 'i64'],
  dictionaryPageOffset: [11, 'i64'],
  statistics: [
    12,
    {
      nullCount: [3, 'i64'],
      max: [5, 'binary'],
      min: [6, 'binary'],
      maxIsExact: [7, 'bool'],
      minIsExact: [8, 'bool'],
    },
  ],
  // Readers skip row groups by their dictionaries only if this proves that every page uses one.
  encodingStats: [13, [{ pageType: [1, 'i32'], encoding: [2, 'i32'], count: [3, 'i32'] }]],
}

const ROW_GROUP: StructShape = {
  columns: [1, [{ fileOffset: [2, 'i64'], chunk: [3, CHUNK] }]],
  uncompressedSize: [2, 'i64'],
  rowCount: [3, 'i64'],
  fileOffset: [5, 'i64'],
  compressedSize: [6, 'i64'],
}

const FOOTER: StructShape = {
  version: [1, 'i32'],
  schema: [2, [SCHEMA_ELEMENT]],
  rowCount: [3, 'i64'],
  rowGroups: [4, [ROW_GROUP]],
  keyValues: [5, [{ key: [1, 'string'], value: [2, 'string'] }]],
  createdBy: [6, 'string'],
  columnOrders: [7, [{ byType: [1, {}] }]],
  encryption: [8, {}],
}

/** The length of the footer, from bytes that end where the file does. */
export function footerLength(tail: Uint8Array): number {
  return asBuffer(tail).readUInt32LE(tail.length - TRAILER_BYTES)
}

/** Reads the footer from bytes that end where the file does, and that hold all of it. */
export function decodeFooter(tail: Uint8Array): Footer {
  const end = tail.length - TRAILER_BYTES
  return decodeThriftAt(tail.subarray(0, end), end - footerLength(tail), FOOTER).value as Footer
}

/** The bytes that end a file with this footer. */
export function encodeFooter(footer: Footer): Uint8Array[] {
  const bytes = encodeThrift(footer, FOOTER)
  const length = Buffer.allocUnsafe(4)
  length.writeUInt32LE(bytes.length)
  return [bytes, length, MAGIC]
}

/** Where a chunk's pages lie. Some writers record a missing dictionary as offset 0. */
export function chunkRange({ dataPageOffset, dictionaryPageOffset, compressedSize }: Chunk): ByteRange {
  return {
    offset: Math.min(dictionaryPageOffset || Infinity, dataPageOffset || Infinity),
    length: compressedSize,
  }
}

/** A row group whose chunks have been copied, end to end, to `offset` of another file. */
export function placeRowGroup(chunks: readonly Chunk[], rowCount: number, offset: number): RowGroup {
  let next = offset
  const columns = chunks.map((chunk) => {
    const shift = next - chunkRange(chunk).offset
    const { dataPageOffset, dictionaryPageOffset } = chunk
    next += chunk.compressedSize
    const moved = {
      dataPageOffset: dataPageOffset + shift,
      dictionaryPageOffset: dictionaryPageOffset ? dictionaryPageOffset + shift : undefined,
    }
    return { fileOffset: 0, chunk: { ...chunk, ...moved } }
  })
  const uncompressedSize = chunks.reduce((sum, chunk) => sum + chunk.uncompressedSize, 0)
  return { columns, uncompressedSize, rowCount, fileOffset: offset, compressedSize: next - offset }
}
