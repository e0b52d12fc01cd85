import { createRequire } from 'node:module'
import { promisify } from 'node:util'
import * as zlib from 'node:zlib'
import { nativeLibrary } from '@firnlake/model/compression/native-library'
import {
  compressSnappy,
  decompressSnappy,
  decompressSnappySync,
  snappySize,
} from '@firnlake/model/compression/snappy'
import {
  compressZstd,
  decompressZstd,
  decompressZstdSync,
  zstdMayFit,
} from '@firnlake/model/compression/zstd'
import type { ParquetCodec } from '@firnlake/model/properties/table-properties'
import type * as Lz4 from 'lz4-napi'
import { Codec } from '../metadata/footer.js'

// Parquet's codecs: https://github.com/apache/parquet-format/blob/master/Compression.md#codecs

/** A smaller page is decompressed sooner than it could be handed to the thread pool. */
const POOL_BYTES = 128 * 1024

/** Decompresses a page, a large one on Node's thread pool. `size`, from the page's header, bounds what is allocated. */
export type Decompress = (page: Buffer, size: number) => Uint8Array | Promise<Uint8Array>

/** Compresses pages, large ones on Node's thread pool. */
export interface Compression {
  readonly codec: number
  compress(page: Buffer): Uint8Array | Promise<Uint8Array>
}

const require = createRequire(import.meta.url)

/** The LZ4 library, which Arrow files need too. */
export const lz4: () => typeof Lz4 = nativeLibrary('LZ4', 'lz4-napi', () => require('lz4-napi'))

const COMPRESSORS: Partial<Record<ParquetCodec, Compression['compress']>> = {
  uncompressed: (page) => page,
  snappy: compressSnappy,
  zstd: compressZstd,
}

const DECOMPRESSORS: Readonly<Record<number, Decompress>> = {
  [Codec.uncompressed]: (page) => page,
  [Codec.snappy](page, size) {
    if (snappySize(page) !== size) throw wrongPageSize()
    return size < POOL_BYTES ? decompressSnappySync(page) : decompressSnappy(page)
  },
  async [Codec.zstd](page, size) {
    if (!(await zstdMayFit(page, size))) throw wrongPageSize()
    return size < POOL_BYTES ? decompressZstdSync(page) : decompressZstd(page)
  },
  [Codec.gzip]: fromZlib(zlib.gunzipSync, promisify(zlib.gunzip)),
  [Codec.brotli]: fromZlib(zlib.brotliDecompressSync, promisify(zlib.brotliDecompress)),
  [Codec.lz4](page, size) {
    // The library takes the size before the block.
    const sized = Buffer.allocUnsafe(4 + page.length)
    sized.set(page, sized.writeUInt32LE(size))
    return size < POOL_BYTES ? lz4().uncompressSync(sized) : lz4().uncompress(sized)
  },
}

/** `undefined` for the codecs that only parquet-wasm writes: gzip and LZ4. */
export function compressionFor(name: ParquetCodec): Compression | undefined {
  const compress = COMPRESSORS[name]
  return compress && { codec: Codec[name], compress }
}

/** `undefined` for Hadoop's LZ4, which only parquet-wasm reads. */
export function decompressorFor(codec: number): Decompress | undefined {
  return DECOMPRESSORS[codec]
}

/** The error for a page whose content is longer or shorter than its header says. */
export function wrongPageSize(): Error {
  return new Error('a page is not of the size that its header claims')
}

type Inflate<Result> = (page: Buffer, options: { chunkSize: number; maxOutputLength: number }) => Result

function fromZlib(here: Inflate<Buffer>, onPool: Inflate<Promise<Buffer>>): Decompress {
  // With room to spare in the first chunk, no second chunk is allocated.
  return (page, size) =>
    (size < POOL_BYTES ? here : onPool)(page, { chunkSize: size + 64, maxOutputLength: size })
}
