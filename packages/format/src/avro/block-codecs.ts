import { inflateRawSync } from 'node:zlib'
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
      // The last four bytes are a checksum.
      return (block) => asBuffer(snappy.uncompress(block.subarray(0, -4), MAX_BLOCK_BYTES))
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
