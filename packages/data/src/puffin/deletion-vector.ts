import { crc32 } from 'node:zlib'
import { asBuffer } from '@firnlake/model/bytes'
import { encrypted } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Storage } from '@firnlake/model/storage/storage'
import { viewAs } from '../arrow/column.js'
import { damagedFile } from '../parquet/parquet-file.js'

// Both formats store a deletion vector in the same bytes:
// https://iceberg.apache.org/puffin-spec/#deletion-vector-v1-blob-type
// https://github.com/delta-io/delta/blob/master/PROTOCOL.md#deletion-vector-format

const MAGIC = 0xd1d33964
/** Delta's first layout, which its writers still use for some vectors in the log. It has been written in both byte orders. */
const OLD_MAGIC = 0x6439d3d0
/** The blob's length, the magic, the number of bitmaps, and the first bitmap's key. */
const BITMAP_OFFSET = 20

/** The deleted positions of a data file, ascending. The manifest says where the blob is, so Puffin's footer is not read. */
export async function readDeletionVector(storage: Storage, file: ContentFile): Promise<Uint32Array> {
  const { path, inlineVector, recordCount } = file
  if (file.keyMetadata?.length) throw encrypted(path)
  try {
    const bitmap = firstBitmap(inlineVector ? asBuffer(inlineVector) : await readVectorBytes(storage, file))
    const positions = bitmap ? await decodeRoaring(bitmap, recordCount) : new Uint32Array(0)
    if (positions?.length === recordCount && isAscending(positions)) return positions
    throw new Error(`its deletion vector does not hold the ${recordCount} positions that the table recorded`)
  } catch (error) {
    throw damagedFile(path, error)
  }
}

/** Both formats store a vector between its length and its checksum. */
async function readVectorBytes(storage: Storage, file: ContentFile): Promise<Buffer> {
  const { path, contentOffset: offset, contentSizeInBytes: length } = file
  if (offset === undefined || length === undefined || offset < 0 || length < 0)
    throw new Error('its manifest does not say where its deletion vector is')
  const blob = asBuffer(await storage.read(path, { offset, length }))
  if (blob.length < length || blob.readUInt32BE(0) !== length - 8)
    throw new Error('its deletion vector is cut short')
  const vector = blob.subarray(4, -4)
  if (crc32(vector) !== blob.readUInt32BE(length - 4))
    throw new Error('its deletion vector fails its checksum')
  return vector
}

/** Any further bitmap is for rows past 2^32. It is ignored, and the check of the recorded count then fails. */
function firstBitmap(vector: Buffer): Buffer | undefined {
  if (vector.readUInt32BE(0) === MAGIC) {
    const hasBitmap = vector.readBigUInt64LE(4) > 0n && vector.readUInt32LE(12) === 0
    return hasBitmap ? vector.subarray(16) : undefined
  }
  if (vector.readUInt32BE(0) !== OLD_MAGIC && vector.readUInt32LE(0) !== OLD_MAGIC)
    throw new Error('its deletion vector is of an unknown kind')
  return vector.readUInt32LE(4) > 0 ? vector.subarray(12) : undefined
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
