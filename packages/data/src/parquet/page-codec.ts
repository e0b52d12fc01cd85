import { FirnlakeError, messageOf, type ParquetCodec } from '@firnlake/format'
import * as arrow from 'apache-arrow'
import type * as ParquetWasm from 'parquet-wasm/node'
import { BATCH_ROWS, type Batch } from '../arrow/column.js'
import { withLibrary } from './wasm-library.js'

// Everything that parquet-wasm does for us: Arrow to Parquet pages and back, one row group at a time,
// since its memory never shrinks. The files around the pages are ours to read and write.

// Below this a dictionary page costs more bytes and time than it saves.
const MIN_DICTIONARY_ROWS = 256

/** A batch as a whole Parquet file of one row group. Only its pages and statistics are worth keeping. */
export async function encodePages(batch: Batch, codec: ParquetCodec): Promise<Uint8Array> {
  try {
    return withLibrary((library) => writePages(library, batch, codec))
  } catch (cause) {
    throw new FirnlakeError(
      'INVALID_VALUE',
      `The rows cannot be encoded as Parquet: ${messageOf(cause)}. If their values are very large, write fewer at a time.`,
      { cause },
    )
  }
}

function writePages(library: typeof ParquetWasm, batch: Batch, codec: ParquetCodec): Uint8Array {
  const { Compression, EnabledStatistics, Table, WriterPropertiesBuilder, writeParquet } = library
  const compression = {
    zstd: Compression.ZSTD,
    snappy: Compression.SNAPPY,
    gzip: Compression.GZIP,
    brotli: Compression.BROTLI,
    lz4: Compression.LZ4_RAW,
    uncompressed: Compression.UNCOMPRESSED,
  }[codec]
  const table = Table.fromIPCStream(toIpc(batch))
  const properties = new WriterPropertiesBuilder()
    .setCompression(compression)
    .setStatisticsEnabled(EnabledStatistics.Chunk)
    .setDictionaryEnabled(batch.length >= MIN_DICTIONARY_ROWS)
    .setMaxRowGroupSize(batch.length)
    .build()
  // This call frees both of its arguments.
  return writeParquet(table, properties)
}

/** The rows of a whole Parquet file, or the first `limit` of them, in the types that its schema implies. */
export async function decodePages(file: Uint8Array, limit?: number): Promise<arrow.Table> {
  return arrow.tableFromIPC(
    withLibrary(({ readParquet }) => readParquet(file, { batchSize: BATCH_ROWS, limit }).intoIPCStream()),
  )
}

const wireSchemas = new WeakMap<arrow.Struct, arrow.Schema>()

function toIpc(batch: Batch): Uint8Array {
  let schema = wireSchemas.get(batch.type)
  if (!schema) {
    schema = new arrow.Schema(batch.type.children.map(wireField))
    wireSchemas.set(batch.type, schema)
  }
  return arrow.RecordBatchStreamWriter.writeAll([new arrow.RecordBatch(schema, batch)]).toUint8Array(true)
}

/** The field without names or ids, which only the final footer needs. */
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
