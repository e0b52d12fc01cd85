import { zstdBlock, zstdFrame } from '@firnlake/testkit/fixtures/avro-files'
import { expect, test } from 'vitest'
import {
  compressZstd,
  compressZstdSync,
  decompressZstd,
  decompressZstdSync,
  zstdMayFit,
} from '../src/compression/zstd.js'
import { framesOf } from '../src/compression/zstd-frames.js'

/** The one compressed block that holds `content`, marked as the last of its frame or not. */
function compressedBlock(content, isLast) {
  const [{ bytes, blocksAt }] = framesOf(compressZstdSync(content))
  return zstdBlock(2, bytes.length - blocksAt - 7, bytes.subarray(blocksAt + 3, -4), isLast)
}

/** A frame as a writer makes it that flushes after each `piece`. */
const flushedFrame = (piece, count) =>
  zstdFrame({}, [...Array(count - 1).fill(compressedBlock(piece, false)), compressedBlock(piece, true)])

const PIECE = Buffer.from('a lake of firn, '.repeat(20))

test.each([0, 1, 300_000])('%i bytes come back, whichever thread does the work', async (size) => {
  const content = Buffer.alloc(size, PIECE)
  expect((await decompressZstd(compressZstdSync(content))).equals(content)).toBe(true)
  expect(decompressZstdSync(await compressZstd(content)).equals(content)).toBe(true)
})

test('frames of thousands of small blocks are measured exactly', async () => {
  const frames = Buffer.concat([flushedFrame(PIECE, 3000), flushedFrame(PIECE, 1000)])
  const size = 4000 * PIECE.length
  expect(await zstdMayFit(frames, size)).toBe(true)
  expect(await zstdMayFit(frames, size - 1)).toBe(false)
  expect((await decompressZstd(frames)).equals(Buffer.alloc(size, PIECE))).toBe(true)
})

test('a frame of over 100 GiB does not fit, and is never decompressed whole', async () => {
  expect(await zstdMayFit(flushedFrame(Buffer.alloc(128_000, PIECE), 2 ** 20), 2 ** 20)).toBe(false)
})

test('measuring gives up on a frame of endless tiny blocks', async () => {
  await expect(zstdMayFit(flushedFrame(PIECE, 100_000), 2 ** 25)).rejects.toThrow('too many blocks')
})

test('a frame that is cut short anywhere is refused', () => {
  const frame = compressZstdSync(PIECE)
  for (let length = 1; length < frame.length; length++)
    expect(() => decompressZstdSync(frame.subarray(0, length))).toThrow()
})
