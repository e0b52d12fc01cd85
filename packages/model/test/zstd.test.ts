import { zstdBlock, zstdFrame } from '@firnlake/testkit/fixtures/avro-files'
import { SWEEP } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { compressZstd, decompressZstd, decompressZstdSync, zstdMayFit } from '../src/compression/zstd.js'
import { framesOf } from '../src/compression/zstd-frames.js'

/** The one compressed block that holds `content`, marked as the last of its frame or not. */
async function compressedBlock(content, isLast) {
  const [{ bytes, blocksAt }] = framesOf(await compressZstd(content))
  return zstdBlock(2, bytes.length - blocksAt - 7, bytes.subarray(blocksAt + 3, -4), isLast)
}

/** A frame as a writer makes it that flushes after each `piece`. */
async function flushedFrame(piece, count) {
  const [inner, last] = [await compressedBlock(piece, false), await compressedBlock(piece, true)]
  return zstdFrame({}, [...Array(count - 1).fill(inner), last])
}

const PIECE = Buffer.from('a lake of firn, '.repeat(20))

test.each([0, 1, 300_000])('%i bytes come back, whichever thread does the work', async (size) => {
  const content = Buffer.alloc(size, PIECE)
  expect((await decompressZstd(await compressZstd(content))).equals(content)).toBe(true)
  expect(decompressZstdSync(await compressZstd(content)).equals(content)).toBe(true)
})

test('frames of thousands of small blocks are measured exactly', async () => {
  const frames = Buffer.concat([await flushedFrame(PIECE, 3000), await flushedFrame(PIECE, 1000)])
  const size = 4000 * PIECE.length
  expect(await zstdMayFit(frames, size)).toBe(true)
  expect(await zstdMayFit(frames, size - 1)).toBe(false)
  expect((await decompressZstd(frames)).equals(Buffer.alloc(size, PIECE))).toBe(true)
})

test('a frame of over 100 GiB does not fit, and is never decompressed whole', async () => {
  expect(await zstdMayFit(await flushedFrame(Buffer.alloc(128_000, PIECE), 2 ** 20), 2 ** 20)).toBe(false)
})

test('measuring gives up on a frame of endless tiny blocks', SWEEP, async () => {
  await expect(zstdMayFit(await flushedFrame(PIECE, 100_000), 2 ** 25)).rejects.toThrow('too many blocks')
})

test('a frame that is cut short anywhere is refused', async () => {
  const frame = await compressZstd(PIECE)
  for (let length = 1; length < frame.length; length++)
    expect(() => decompressZstdSync(frame.subarray(0, length))).toThrow()
})
