import { crc32 } from 'node:zlib'
import { asBuffer, type ContentFile, encrypted, type Storage } from '@firnlake/format'
import { viewAs } from '../arrow/column.js'
import { damagedFile } from '../parquet/parquet-file.js'

const MAGIC = 0xd1d33964
/** The blob's length, the magic, the number of bitmaps, and the first bitmap's key. */
const BITMAP_OFFSET = 20

/** The deleted positions of a data file, ascending. The manifest says where the blob is, so Puffin's footer is not read. */
export async function readDeletionVector(storage: Storage, file: ContentFile): Promise<Uint32Array> {
  const { path, contentOffset: offset, contentSizeInBytes: length, recordCount } = file
  if (file.keyMetadata?.length) throw encrypted(path)
  try {
    if (offset === undefined || length === undefined || offset < 0 || length < 0)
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
    if (positions?.length === recordCount && isAscending(positions)) return positions
    throw new Error(`its deletion vector does not hold the ${recordCount} positions that the table recorded`)
  } catch (error) {
    throw damagedFile(path, error)
  }
}

function isAscending(positions: Uint32Array): boolean {
  for (let index = 1; index < positions.length; index++)
    if (positions[index]! <= positions[index - 1]!) return false
  return true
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

/** The blob of a deletion vector, with its length and checksum around it. */
export async function encodeDeletionVector(positions: Int32Array): Promise<Uint8Array> {
  const { default: roaring } = await import('roaring-wasm')
  const bitmap = new roaring.RoaringBitmap32(viewAs(Uint32Array, positions))
  try {
    bitmap.optimize()
    const blob = Buffer.concat([Buffer.alloc(BITMAP_OFFSET), bitmap.serialize('portable'), Buffer.alloc(4)])
    blob.writeUInt32BE(blob.length - 8, 0)
    blob.writeUInt32BE(MAGIC, 4)
    blob.writeBigUInt64LE(1n, 8)
    blob.writeUInt32BE(crc32(blob.subarray(4, -4)), blob.length - 4)
    return blob
  } finally {
    bitmap.dispose()
  }
}
