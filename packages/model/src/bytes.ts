import { crc32 } from 'node:zlib'

/** The same memory as a `Buffer`, for its number and text methods. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
}

/** The bytes in all the chunks together. */
export function totalLength(chunks: readonly Uint8Array[]): number {
  return chunks.reduce((sum, chunk) => sum + chunk.length, 0)
}

/** Whether `bytes` begins with `prefix`. */
export function startsWithBytes(bytes: Uint8Array, prefix: Uint8Array): boolean {
  return Buffer.compare(bytes.subarray(0, prefix.length), prefix) === 0
}

/** The CRC-32 of some pieces, end to end. */
export function crc32Of(pieces: readonly Uint8Array[]): number {
  // Given no bytes, zlib may start again from 0.
  return pieces.reduce((crc, piece) => (piece.length > 0 ? crc32(piece, crc) : crc), 0)
}
