import { lz4 } from '@firnlake/data/parquet/pages/compression'
import { asBuffer } from '@firnlake/model/bytes'
import { decompressZstdSync } from '@firnlake/model/compression/zstd'
import { zstdCapacity } from '@firnlake/model/compression/zstd-frames'
import { expandsTooFar, inMebibytes, LIMITS } from '@firnlake/model/limits'
import { CompressionType, compressionRegistry } from 'apache-arrow'

const LZ4_MAGIC = 0x184d2204
const LZ4_GREATEST_RATIO = 255

/** Thrown through Arrow's reader, for a batch that is past the limit. */
export class ExpandsTooFar extends Error {}

/**
 * Lets Arrow's reader open compressed files, which pandas and R write by default. The registry belongs to the whole
 * process, so a codec that the program has registered itself stays.
 */
export function registerCodecs(): void {
  register(CompressionType.LZ4_FRAME, lz4Capacity, (frame) => lz4().decompressFrameSync(frame))
  register(CompressionType.ZSTD, zstdCapacity, decompressZstdSync)
}

function register(
  type: CompressionType,
  capacityOf: (frame: Buffer) => number,
  decompress: (frame: Buffer) => Uint8Array,
): void {
  if (compressionRegistry.get(type)) return
  const decode = (bytes: Uint8Array): Uint8Array => {
    const frame = asBuffer(bytes)
    const batch = currentBatch()
    batch.storedBytes += frame.length
    if (expandsTooFar(batch.storedBytes, batch.expandedBytes + capacityOf(frame))) {
      throw new ExpandsTooFar(
        `a batch decompresses to over ${LIMITS.expansionRatio} times its size, and past the limit of ${inMebibytes(LIMITS.expandedBytes)}. Write the file in smaller batches`,
      )
    }
    const plain = decompress(frame)
    batch.expandedBytes += plain.length
    // Arrow's reader takes a plain array, which must be aligned for any column's type.
    return plain.byteOffset % 8 === 0
      ? new Uint8Array(plain.buffer, plain.byteOffset, plain.length)
      : new Uint8Array(plain)
  }
  compressionRegistry.set(type, { decode })
}

let totals: { storedBytes: number; expandedBytes: number } | undefined

/** A codec is not told where a batch ends, but Arrow decompresses all of its buffers without a pause. */
function currentBatch(): NonNullable<typeof totals> {
  if (!totals) {
    totals = { storedBytes: 0, expandedBytes: 0 }
    queueMicrotask(() => {
      totals = undefined
    })
  }
  return totals
}

/**
 * The most that an LZ4 frame can decompress to, since the library has no limit of its own. The layout is in
 * https://github.com/lz4/lz4/blob/dev/doc/lz4_Frame_format.md
 */
function lz4Capacity(frame: Buffer): number {
  if (frame.length < 7 || frame.readUInt32LE() !== LZ4_MAGIC) throw new Error('a buffer is not in LZ4 format')
  const flags = frame[4]!
  const [blockChecksumBytes, contentSizeBytes] = [flags & 0x10 ? 4 : 0, flags & 0x08 ? 8 : 0]
  const fullBlockBytes = 2 ** (8 + 2 * ((frame[5]! >> 4) & 7))
  let capacity = 0
  for (let at = 7 + contentSizeBytes; ; ) {
    // The library would take this for the end, and give fewer bytes.
    if (at + 4 > frame.length) throw new Error('a buffer is cut short')
    const header = frame.readUInt32LE(at)
    if (header === 0) return capacity
    const length = header & 0x7fffffff
    capacity += Math.min(fullBlockBytes, LZ4_GREATEST_RATIO * length)
    at += 4 + length + blockChecksumBytes
  }
}
