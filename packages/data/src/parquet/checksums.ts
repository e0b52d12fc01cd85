import { crc32 } from 'node:zlib'
import { asBuffer, crc32Of, totalLength } from '@firnlake/model/bytes'
import { show } from '@firnlake/model/errors'
import { type Chunk, type Footer, footerLength, TRAILER_BYTES } from './metadata/footer.js'
import { splitPages } from './pages/page-headers.js'

// Parquet's own checksums cover the pages, but neither their headers nor the footer with its statistics. So
// our files have a seal between the last page and the footer, where no other reader looks:
//
//   the CRC-32 of each column chunk | their count | the CRC-32 of those and of the footer | the footer's length | MARK
//
// It is not among the footer's key-value pairs, because pyarrow copies those into the files that it rewrites.
// A tool that replaces a footer in place leaves the seal behind, and the recorded length then shows that the seal is stale.

const MARK = Buffer.from('\xf1FLSEAL1', 'latin1')
const WORD_BYTES = 4
const FIXED_BYTES = 3 * WORD_BYTES + MARK.length

/** The checksum of each chunk, in a file that has a seal. */
export type ChunkChecksums = ReadonlyMap<Chunk, number>

/** The bytes that go before a footer, given the checksums of the chunks in the footer's order. */
export function encodeSeal(checksums: readonly number[], footer: readonly Uint8Array[]): Uint8Array {
  const seal = Buffer.alloc(WORD_BYTES * checksums.length + FIXED_BYTES)
  let at = 0
  for (const word of [...checksums, checksums.length]) at = seal.writeUInt32LE(word, at)
  at = seal.writeUInt32LE(crc32Of([seal.subarray(0, at), ...footer]), at)
  at = seal.writeUInt32LE(totalLength(footer) - TRAILER_BYTES, at)
  seal.set(MARK, at)
  return seal
}

/** The most that the seal of a footer of this length takes. A footer spends over 16 bytes on each chunk. */
export function maxSealBytes(footerBytes: number): number {
  return Math.ceil(footerBytes / 16) * WORD_BYTES + FIXED_BYTES
}

/** The checksums in a file's seal, if it has one, from bytes that end where it does. Throws if the footer fails its own. */
export function readSeal(tail: Uint8Array): Buffer | undefined {
  const bytes = asBuffer(tail)
  const footerAt = bytes.length - TRAILER_BYTES - footerLength(bytes)
  const countAt = footerAt - FIXED_BYTES
  if (countAt < 0 || !bytes.subarray(footerAt - MARK.length, footerAt).equals(MARK)) return undefined
  if (bytes.readUInt32LE(countAt + 2 * WORD_BYTES) !== footerLength(bytes)) return undefined
  const start = countAt - WORD_BYTES * bytes.readUInt32LE(countAt)
  const covered = [bytes.subarray(start, countAt + WORD_BYTES), bytes.subarray(footerAt)]
  if (start < 0 || crc32Of(covered) !== bytes.readUInt32LE(countAt + WORD_BYTES))
    throw new Error('its footer fails its checksum')
  return bytes.subarray(start, countAt)
}

/** Gives each chunk of a footer its checksum from the seal. */
export function checksumsByChunk(seal: Buffer, { rowGroups }: Footer): ChunkChecksums {
  const chunks = rowGroups.flatMap(({ columns }) => columns)
  return new Map(chunks.map(({ chunk }, index) => [chunk, seal.readUInt32LE(WORD_BYTES * index)]))
}

/** Throws if a chunk's bytes fail the checksum from its file's seal, or in a file without a seal, those of its pages: https://github.com/apache/parquet-format#checksumming */
export function requireSoundChunk(bytes: Uint8Array, chunk: Chunk, sealed: number | undefined): void {
  const isSound =
    sealed === undefined
      ? splitPages(bytes, chunk).every(
          ({ header: { crc }, body }) => crc === undefined || crc >>> 0 === crc32(body),
        )
      : sealed === crc32(bytes)
  if (!isSound) throw new Error(`column ${show(chunk.path?.[0])} fails its checksum`)
}
