import { asBuffer } from '@firnlake/model/bytes'
import { getOrCreate } from '@firnlake/model/collections'
import type { ParquetCodec } from '@firnlake/model/properties/table-properties'
import * as arrow from 'apache-arrow'
import type { Batch } from '../arrow/column.js'
import { type Chunk, Codec, chunkRange, decodeFooter } from './metadata/footer.js'
import { compressionFor } from './pages/compression.js'
import { MIN_DICTIONARY_ROWS } from './pages/dictionary.js'
import { splitPages } from './pages/page-headers.js'
import { compressPage, type EncodedChunk, storePages } from './pages/store-pages.js'
import { callLibrary } from './wasm-library.js'

/**
 * Encodes a batch with parquet-wasm, and returns the chunk of each leaf. The library writes no checksums, so its
 * pages get new headers. It compresses them itself only with gzip and LZ4.
 */
export async function encodeWithLibrary(batch: Batch, codec: ParquetCodec): Promise<EncodedChunk[]> {
  const ipc = toIpc(batch)
  const compression = compressionFor(codec)
  const call = {
    kind: 'write',
    input: ipc,
    codec: codec === 'zstd' || codec === 'snappy' ? 'uncompressed' : codec,
    rows: batch.length,
    hasDictionaries: batch.length >= MIN_DICTIONARY_ROWS,
  } as const
  const file = await callLibrary(call, ipc.length)
  const store = async (chunk: Chunk): Promise<EncodedChunk> => {
    const { offset, length } = chunkRange(chunk)
    const pages = splitPages(file.subarray(offset, offset + length), chunk).map((page) =>
      compression ? compressPage(page.header, asBuffer(page.body), compression) : page,
    )
    return storePages(await Promise.all(pages), { ...chunk, codec: Codec[codec] })
  }
  return Promise.all(decodeFooter(file).rowGroups[0]!.columns.map(({ chunk }) => store(chunk)))
}

const wireSchemas = new WeakMap<arrow.Struct, arrow.Schema>()

function toIpc(batch: Batch): Uint8Array {
  const schema = getOrCreate(
    wireSchemas,
    batch.type,
    () => new arrow.Schema(batch.type.children.map(wireField)),
  )
  return arrow.RecordBatchStreamWriter.writeAll([new arrow.RecordBatch(schema, batch)]).toUint8Array(true)
}

/** The field as the library gets it: without names or ids, which only our own footer needs. */
function wireField({ type, nullable }: arrow.Field, position: number): arrow.Field {
  return new arrow.Field(`c${position}`, wireType(type), nullable)
}

function wireType(type: arrow.DataType): arrow.DataType {
  const { DataType } = arrow
  // The library stores one digit in 64 bits, where the Iceberg spec wants 32.
  if (DataType.isDecimal(type) && type.precision === 1) return new arrow.Decimal(type.scale, 2, 128)
  if (DataType.isStruct(type)) return new arrow.Struct(type.children.map(wireField))
  if (DataType.isList(type)) return new arrow.List(wireField(type.valueField, 0))
  return DataType.isMap(type) ? new arrow.Map_(wireField(type.children[0]!, 0) as never) : type
}
