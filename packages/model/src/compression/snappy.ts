import { createRequire } from 'node:module'
import type * as Snappy from 'snappy'
import { COMPRESS_ON_POOL_BYTES, nativeLibrary } from './native-library.js'

// Snappy's raw format: https://github.com/google/snappy/blob/main/format_description.txt

const require = createRequire(import.meta.url)
const library = nativeLibrary('Snappy', 'snappy', (): typeof Snappy => require('snappy'))

/** The densest element is a copy of 64 bytes, stored in 3. */
const GREATEST_RATIO = 64 / 3

/** The size that a block declares for its content. Decompressing allocates this much, and never more. */
export function snappySize(block: Uint8Array): number {
  const varint = block.subarray(0, block.findIndex((byte) => byte < 0x80) + 1)
  const size = varint.reduceRight((sum, byte) => sum * 128 + (byte & 0x7f), 0)
  if (size > GREATEST_RATIO * block.length) throw new Error('a Snappy block holds less than it claims')
  return size
}

/** Compresses, on the thread pool if the content is large. */
export function compressSnappy(content: Buffer): Buffer | Promise<Buffer> {
  return content.length < COMPRESS_ON_POOL_BYTES
    ? library().compressSync(content)
    : library().compress(content)
}

/** Decompresses on the thread pool. Check `snappySize` first. */
export function decompressSnappy(block: Buffer): Promise<Buffer> {
  return library().uncompress(block) as Promise<Buffer>
}

/** Decompresses on the calling thread. Check `snappySize` first. */
export function decompressSnappySync(block: Buffer): Buffer {
  return library().uncompressSync(block) as Buffer
}
