import { promisify } from 'node:util'
import { crc32, inflateRaw, inflateRawSync } from 'node:zlib'
import { decompressSnappySync, snappySize } from '../compression/snappy.js'
import { decompressZstdSync, zstdMayFit } from '../compression/zstd.js'
import { FirnlakeError, show } from '../errors.js'
import { inMebibytes, isPastOutputLimit, LIMITS } from '../limits.js'

// Avro's codecs: https://avro.apache.org/docs/1.12.0/specification/#required-codecs

/** The function that decompresses any of a file's `blocks`, within the limit on a block's size. */
export async function blockDecompressor(
  codec: string,
  file: string,
  blocks: Iterable<{ readonly bytes: Buffer }>,
): Promise<(block: Buffer) => Buffer> {
  const decompress = decompressorOf(codec, file)
  // Only Zstandard's decompressor cannot stop at a limit.
  if (codec === 'zstandard')
    for (const { bytes } of blocks)
      if (!(await zstdMayFit(bytes, LIMITS.avroBlockBytes))) throw tooLarge(file)
  return (block) => {
    const plain = decompress(block)
    if (plain.length > LIMITS.avroBlockBytes) throw tooLarge(file)
    return plain
  }
}

function tooLarge(file: string): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `${file} has an Avro block that is larger, decompressed, than the limit of ${inMebibytes(LIMITS.avroBlockBytes)}. Rewrite it with smaller blocks.`,
    { file },
  )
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

function decompressorOf(codec: string, file: string): (block: Buffer) => Buffer {
  switch (codec) {
    case 'null':
      return (block) => block
    case 'deflate':
      return (block) => {
        try {
          return inflateRawSync(block, { maxOutputLength: LIMITS.avroBlockBytes })
        } catch (error) {
          throw isPastOutputLimit(error) ? tooLarge(file) : error
        }
      }
    case 'snappy':
      return (block) => {
        // The last four bytes are the CRC-32 of the content.
        const packed = block.subarray(0, -4)
        if (snappySize(packed) > LIMITS.avroBlockBytes) throw tooLarge(file)
        const plain = decompressSnappySync(packed)
        if (crc32(plain) !== block.readUInt32BE(packed.length)) throw new Error('a block fails its checksum')
        return plain
      }
    case 'zstandard':
      return decompressZstdSync
    default:
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `${file} is compressed with the Avro codec ${show(codec)}. Rewrite it with deflate, snappy or zstandard.`,
        { file },
      )
  }
}
