import { crc32Of, startsWithBytes } from '../bytes.js'

// Avro has no checksum for a header, nor for a block that is deflated or not compressed. The marker between the
// blocks may be any 16 bytes, so ours holds a checksum: a mark, six random bytes, and the CRC-32 of all else in the file.
// A tool that rewrites a file copies the header's entries but picks a new marker, so the checksum never goes stale.

/** The length of a sync marker. */
export const SYNC_BYTES = 16

const MARK = Buffer.from('\xf1FLCRC', 'latin1')
const CRC_AT = SYNC_BYTES - 4

/** Fills in the markers of a file, which start at these positions and hold random bytes so far. */
export function sealMarkers(file: Buffer, positions: readonly number[]): void {
  const crc = crcAround(file, positions)
  for (const at of positions) {
    file.set(MARK, at)
    file.writeUInt32LE(crc, at + CRC_AT)
  }
}

/** Whether a marker holds its file's checksum. */
export function isSealed(marker: Uint8Array): boolean {
  return startsWithBytes(marker, MARK)
}

/** Throws unless a file has the checksum in its markers, which start at these positions. */
export function requireSealedContent(file: Buffer, positions: readonly number[]): void {
  if (crcAround(file, positions) !== file.readUInt32LE(positions[0]! + CRC_AT))
    throw new Error('it fails its checksum')
}

function crcAround(file: Buffer, positions: readonly number[]): number {
  return crc32Of(
    positions.map((at, index) => file.subarray(index > 0 ? positions[index - 1]! + SYNC_BYTES : 0, at)),
  )
}
