import { crc32, inflateRawSync } from 'node:zlib'
import { asBuffer } from '../bytes.js'
import { FirnlakeError, show } from '../errors.js'

/** Far above any real block. Past it a file is damaged, or built to exhaust memory. */
const MAX_BLOCK_BYTES = 1 << 30

/** The function that decompresses blocks of a codec. Rare codecs load their library on first use. */
export async function blockDecompressor(codec: string, file: string): Promise<(block: Buffer) => Buffer> {
  switch (codec) {
    case 'null':
      return (block) => block
    case 'deflate':
      return (block) => inflateRawSync(block, { maxOutputLength: MAX_BLOCK_BYTES })
    case 'snappy': {
      const { default: snappy } = await import('snappyjs')
      return (block) => {
        const plain = asBuffer(snappy.uncompress(block.subarray(0, -4), MAX_BLOCK_BYTES))
        if (crc32(plain) !== block.readUInt32BE(block.length - 4))
          throw new Error('a block fails its checksum')
        return plain
      }
    }
    case 'zstandard': {
      const { decompress } = await import('fzstd')
      return (block) => asBuffer(decompress(block))
    }
    default:
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `${file} is compressed with the Avro codec ${show(codec)}. Rewrite it with deflate, snappy or zstandard.`,
        { file },
      )
  }
}
