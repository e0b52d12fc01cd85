import { promisify } from 'node:util'
import { crc32, inflateRaw, inflateRawSync } from 'node:zlib'
import { asBuffer } from '../bytes.js'
import { FirnlakeError, show } from '../errors.js'
import { inMebibytes, isPastOutputLimit, LIMITS } from '../limits.js'
import { loadZstandard } from './zstandard.js'

/** Gives `undefined` for a block that it stopped reading because it is too large. */
type Decompressor = (block: Buffer) => Buffer | undefined

/** The function that decompresses blocks of a codec. Rare codecs load their library on first use. */
export async function blockDecompressor(codec: string, file: string): Promise<(block: Buffer) => Buffer> {
  const decompress = await decompressorOf(codec, file)
  return (block) => {
    const plain = decompress(block)
    if (plain && plain.length <= LIMITS.avroBlockBytes) return plain
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `${file} has an Avro block that is larger, decompressed, than the limit of ${inMebibytes(LIMITS.avroBlockBytes)}. Rewrite it with smaller blocks.`,
      { file },
    )
  }
}

/** From this size a block is worth the trip to the thread pool. */
const POOLED_FROM_BYTES = 16 * 1024
/** Many blocks are in the pool at once, so each gets far less than the limit. */
const MAX_POOLED_OUTPUT_BYTES = 16 * 2 ** 20

/** Decompresses a block on the thread pool, or gives `undefined` for one that is better done in place. */
export async function decompressOnPool(codec: string, block: Buffer): Promise<Buffer | undefined> {
  if (codec !== 'deflate' || block.length < POOLED_FROM_BYTES) return undefined
  // Each chunk of output is another trip.
  const chunkSize = Math.min(5 * block.length, MAX_POOLED_OUTPUT_BYTES)
  try {
    return await promisify(inflateRaw)(block, { chunkSize, maxOutputLength: MAX_POOLED_OUTPUT_BYTES })
  } catch (error) {
    if (isPastOutputLimit(error)) return undefined
    throw error
  }
}

async function decompressorOf(codec: string, file: string): Promise<Decompressor> {
  switch (codec) {
    case 'null':
      return (block) => block
    case 'deflate':
      return (block) => {
        try {
          return inflateRawSync(block, { maxOutputLength: LIMITS.avroBlockBytes })
        } catch (error) {
          if (isPastOutputLimit(error)) return undefined
          throw error
        }
      }
    case 'snappy': {
      const { default: snappy } = await import('snappyjs')
      return (block) => {
        const packed = block.subarray(0, -4)
        const size = snappySize(packed)
        if (size > LIMITS.avroBlockBytes) return undefined
        const plain = asBuffer(snappy.uncompress(packed, size))
        if (crc32(plain) !== block.readUInt32BE(block.length - 4))
          throw new Error('a block fails its checksum')
        return plain
      }
    }
    case 'zstandard': {
      const decompress = await loadZstandard()
      return (block) => decompress(block, LIMITS.avroBlockBytes)
    }
    default:
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `${file} is compressed with the Avro codec ${show(codec)}. Rewrite it with deflate, snappy or zstandard.`,
        { file },
      )
  }
}

/** Adds up a block's literals and copies. The library takes a very long literal as negative, and loops for ever. */
function snappySize(packed: Buffer): number {
  let at = packed.findIndex((byte) => byte < 0x80) + 1
  let size = 0
  while (at < packed.length) {
    const tag = packed[at++]!
    const kind = tag & 3
    let length = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1
    if (kind === 0 && length > 60) {
      const width = length - 60
      length = packed.readUIntLE(at, width) + 1
      at += width
    }
    at += kind === 0 ? length : 1 << (kind - 1)
    size += length
  }
  if (at > packed.length) throw new Error('a block is cut short')
  return size
}
