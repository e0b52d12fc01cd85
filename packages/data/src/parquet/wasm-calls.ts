import { createRequire } from 'node:module'
import type { ParquetCodec } from '@firnlake/model/properties/table-properties'
import type * as ParquetWasm from 'parquet-wasm/node'

type Library = typeof ParquetWasm

/** A failed call that leaves more memory than this behind is worth a new instance. */
const MAX_WASTED_BYTES = 256 * 2 ** 20

/** A call to parquet-wasm, as plain data that can be posted to a worker. */
export type WasmCall = ReadCall | WriteCall

/** Turns a Parquet file into an Arrow IPC stream. */
interface ReadCall {
  readonly kind: 'read'
  readonly input: Uint8Array
  readonly options: ParquetWasm.ReaderOptions
}

/** Turns an Arrow IPC stream into a Parquet file of one row group. */
interface WriteCall {
  readonly kind: 'write'
  readonly input: Uint8Array
  readonly codec: Exclude<ParquetCodec, 'zstd' | 'snappy'>
  readonly rows: number
  readonly hasDictionaries: boolean
}

let instance: Library | undefined

/**
 * Makes a call on this thread. A panic in the library never gives back its stack or memory, so a few hundred
 * damaged files would leave it unable to read a sound file. An instance that has panicked is therefore dropped.
 */
export function runWasmCall(call: WasmCall): Uint8Array {
  instance ??= load()
  try {
    return call.kind === 'read'
      ? instance.readParquet(call.input, call.options).intoIPCStream()
      : write(instance, call)
  } catch (error) {
    // The library reports its own errors as a plain `Error`.
    const isOrderly = error instanceof Error && error.name === 'Error'
    if (!isOrderly || instance.wasmMemory().buffer.byteLength > MAX_WASTED_BYTES) instance = undefined
    throw error
  }
}

/** Compiling the module takes a while, so it waits until it is needed. Only `require` can load a module twice. */
function load(): Library {
  const require = createRequire(import.meta.url)
  const library: Library = require('parquet-wasm/node')
  delete require.cache[require.resolve('parquet-wasm/node')]
  return library
}

function write(library: Library, { input, codec, rows, hasDictionaries }: WriteCall): Uint8Array {
  const { Compression, EnabledStatistics, Table, WriterPropertiesBuilder, writeParquet } = library
  const compression = {
    gzip: Compression.GZIP,
    lz4: Compression.LZ4_RAW,
    uncompressed: Compression.UNCOMPRESSED,
  }[codec]
  const table = Table.fromIPCStream(input)
  const properties = new WriterPropertiesBuilder()
    .setCompression(compression)
    .setStatisticsEnabled(EnabledStatistics.Chunk)
    .setDictionaryEnabled(hasDictionaries)
    .setMaxRowGroupSize(rows)
    .build()
  // This call frees both of its arguments.
  return writeParquet(table, properties)
}
