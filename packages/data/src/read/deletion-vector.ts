import { crc32 } from 'node:zlib'
import { asBuffer, type ContentFile, encrypted, type Storage } from '@firnlake/format'
import { damagedFile } from '../parquet/parquet-file.js'

const MAGIC = 0xd1d33964
/** The blob's length, the magic, the number of bitmaps, and the first bitmap's key. */
const BITMAP_OFFSET = 20

/** The deleted positions of a data file, ascending. The manifest says where the blob is, so Puffin's footer is not read. */
export async function readDeletionVector(storage: Storage, file: ContentFile): Promise<Uint32Array> {
  const { path, contentOffset: offset, contentSizeInBytes: length, recordCount } = file
  if (file.keyMetadata?.length) throw encrypted(path)
  try {
    if (offset === undefined || length === undefined)
      throw new Error('its manifest does not say where its deletion vector is')
    const blob = asBuffer(await storage.read(path, { offset, length }))
    if (blob.length < length || blob.readUInt32BE(0) !== length - 8)
      throw new Error('its deletion vector is cut short')
    if (blob.readUInt32BE(4) !== MAGIC || crc32(blob.subarray(4, -4)) !== blob.readUInt32BE(length - 4)) {
      throw new Error('its deletion vector fails its checksum')
    }
    // Further bitmaps would be for rows past the four billionth, and the count below would notice them.
    const hasBitmap = blob.readBigUInt64LE(8) > 0n && blob.readUInt32LE(16) === 0
    const positions = hasBitmap
      ? await decodeRoaring(blob.subarray(BITMAP_OFFSET, -4), recordCount)
      : new Uint32Array(0)
    if (positions?.length === recordCount) return positions
    throw new Error(`its deletion vector does not hold the ${recordCount} positions that the table recorded`)
  } catch (error) {
    throw damagedFile(path, error)
  }
}

async function decodeRoaring(bytes: Uint8Array, expected: number): Promise<Uint32Array | undefined> {
  const { default: roaring } = await import('roaring-wasm')
  const bitmap = roaring.RoaringBitmap32.deserialize(bytes, 'portable')
  try {
    // A few bytes can describe billions of positions.
    return bitmap.size === expected ? bitmap.toUint32Array() : undefined
  } finally {
    bitmap.dispose()
  }
}
