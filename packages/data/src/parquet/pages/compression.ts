import { createRequire } from 'node:module'
import { promisify } from 'node:util'
import * as zlib from 'node:zlib'
import { zstandardCapacity } from '@firnlake/model/avro/zstandard'
import { LIMITS } from '@firnlake/model/limits'
import type { ParquetCodec } from '@firnlake/model/properties/table-properties'
import type * as Xxhash from '@node-rs/xxhash'
import type * as Zstd from '@toondepauw/node-zstd'
import type * as Lz4 from 'lz4-napi'
import type * as Snappy from 'snappy'
import { Codec } from '../metadata/footer.js'

/** A smaller page is done sooner than it could be handed to the thread pool. */
const POOL_BYTES = { compress: 32 * 1024, decompress: 128 * 1024 }
/** Higher levels take twice as long, and save a few percent. */
const ZSTD_LEVEL = 1
const HARMLESS_BYTES = 64 * 2 ** 20

/** Decompresses pages, large ones on Node's thread pool. */
export interface Decompression {
  /** `size` is what the page's header claims. It bounds what is allocated, unless `isBounded` says otherwise. */
  decompress(page: Buffer, size: number): Uint8Array | Promise<Uint8Array>
  isBounded?(page: Buffer, size: number): boolean
}

/** Compresses pages, large ones on Node's thread pool. */
export interface Compression {
  readonly codec: number
  compress(page: Buffer): Uint8Array | Promise<Uint8Array>
}

type PageCodec = Decompression & Partial<Pick<Compression, 'compress'>>

const require = createRequire(import.meta.url)

const LOADERS: Readonly<Record<number, () => PageCodec>> = {
  [Codec.uncompressed]: () => ({ compress: (page) => page, decompress: (page) => page }),
  [Codec.snappy]() {
    const snappy: typeof Snappy = require('snappy')
    return {
      compress: (page) =>
        page.length < POOL_BYTES.compress ? snappy.compressSync(page) : snappy.compress(page),
      decompress(page, size) {
        if (snappyLength(page) !== size) throw new Error('a page is not of the size that its header claims')
        return (
          size < POOL_BYTES.decompress ? snappy.uncompressSync(page) : snappy.uncompress(page)
        ) as Buffer
      },
    }
  },
  [Codec.zstd]() {
    const { Encoder, Decoder }: typeof Zstd = require('@toondepauw/node-zstd')
    const [encoder, decoder] = [new Encoder(ZSTD_LEVEL), new Decoder()]
    const { xxh64 }: typeof Xxhash = require('@node-rs/xxhash')
    return {
      async compress(page) {
        const frame = page.length < POOL_BYTES.compress ? encoder.encodeSync(page) : encoder.encode(page)
        const hash = xxh64(page)
        return withContentChecksum(await frame, hash)
      },
      decompress: (page, size) =>
        size < POOL_BYTES.decompress ? decoder.decodeSync(page) : decoder.decode(page),
      // This decoder has no limit of its own. A frame's capacity is loose, since its blocks need not be full.
      isBounded: (page, size) =>
        zstandardCapacity(page) <= Math.max(HARMLESS_BYTES, Math.min(16 * size, size + LIMITS.expandedBytes)),
    }
  },
  [Codec.gzip]: () => fromZlib(zlib.gunzipSync, promisify(zlib.gunzip)),
  [Codec.brotli]: () => fromZlib(zlib.brotliDecompressSync, promisify(zlib.brotliDecompress)),
  [Codec.lz4]() {
    const lz4: typeof Lz4 = require('lz4-napi')
    return {
      decompress(page, size) {
        // The library takes the size before the block.
        const sized = Buffer.allocUnsafe(4 + page.length)
        sized.set(page, sized.writeUInt32LE(size))
        return size < POOL_BYTES.decompress ? lz4.uncompressSync(sized) : lz4.uncompress(sized)
      },
    }
  },
}

const loaded = new Map<number, PageCodec | undefined>()

/** `undefined` for the codecs that only the library writes, and as for `decompressionFor`. */
export function compressionFor(name: ParquetCodec): Compression | undefined {
  const codec = Codec[name]
  const compress = load(codec)?.compress
  return compress && { codec, compress }
}

/** `undefined` for Hadoop's LZ4, and on a platform that a native library has no build for. */
export function decompressionFor(codec: number): Decompression | undefined {
  return load(codec)
}

function load(codec: number): PageCodec | undefined {
  if (!loaded.has(codec)) loaded.set(codec, tryLoading(codec))
  return loaded.get(codec)
}

function tryLoading(codec: number): PageCodec | undefined {
  try {
    return LOADERS[codec]?.()
  } catch {
    return undefined
  }
}

type Inflate<Result> = (page: Buffer, options: { chunkSize: number; maxOutputLength: number }) => Result

function fromZlib(here: Inflate<Buffer>, onPool: Inflate<Promise<Buffer>>): Decompression {
  // With room to spare in the first chunk, no second one is allocated.
  return {
    decompress: (page, size) =>
      (size < POOL_BYTES.decompress ? here : onPool)(page, { chunkSize: size + 64, maxOutputLength: size }),
  }
}

/**
 * Every Zstandard decoder checks a frame's checksum, while most engines ignore a page's. The encoder has no
 * setting for it: it is a flag in the frame's header, and the low half of the content's XXH64 (RFC 8878, 3.1.1).
 */
function withContentChecksum(frame: Buffer, hash: bigint): Buffer {
  const checked = Buffer.allocUnsafe(frame.length + 4)
  checked.set(frame)
  checked[4]! |= 0b100
  checked.writeUInt32LE(Number(BigInt.asUintN(32, hash)), frame.length)
  return checked
}

/** Snappy starts with the length of its content, as a varint. */
function snappyLength(page: Uint8Array): number {
  const digits = page.subarray(0, page.findIndex((byte) => byte < 0x80) + 1)
  return digits.reduceRight((length, byte) => length * 128 + (byte & 0x7f), 0)
}
