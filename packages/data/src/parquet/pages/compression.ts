import { createRequire } from 'node:module'
import { type ParquetCodec, zstandardCapacity } from '@firnlake/format/internal'
import type * as Xxhash from '@node-rs/xxhash'
import type * as Zstd from '@toondepauw/node-zstd'
import type * as Snappy from 'snappy'
import { Codec } from '../footer.js'
import { Declined } from './page-headers.js'

/** A smaller page is done sooner than it could be handed to the thread pool. */
const POOL_BYTES = { compress: 32 * 1024, decompress: 128 * 1024 }
/** Higher levels take twice as long, and save a few percent. */
const ZSTD_LEVEL = 1
const HARMLESS_BYTES = 64 * 2 ** 20

/** Compresses pages, large ones on Node's thread pool. */
export interface Compression {
  readonly codec: number
  compress(page: Buffer): Uint8Array | Promise<Uint8Array>
  /** `size` is what the page's header claims. It bounds what is allocated, if loosely for Zstandard. */
  decompress(page: Buffer, size: number): Uint8Array | Promise<Uint8Array>
}

const require = createRequire(import.meta.url)

const LOADERS: Readonly<Record<number, () => Omit<Compression, 'codec'>>> = {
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
      decompress(page, size) {
        // This decoder has no limit of its own.
        if (zstandardCapacity(page) > Math.max(HARMLESS_BYTES, 16 * size)) throw new Declined()
        return size < POOL_BYTES.decompress ? decoder.decodeSync(page) : decoder.decode(page)
      },
    }
  },
}

const loaded = new Map<number, Compression | undefined>()

/** `undefined` for the other codecs, and on a platform that a native library has no build for. */
export function compressionFor(codec: number | ParquetCodec): Compression | undefined {
  const id = typeof codec === 'number' ? codec : Codec[codec]
  if (!loaded.has(id)) loaded.set(id, tryLoading(id))
  return loaded.get(id)
}

function tryLoading(codec: number): Compression | undefined {
  try {
    const loader = LOADERS[codec]
    return loader && { codec, ...loader() }
  } catch {
    return undefined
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
