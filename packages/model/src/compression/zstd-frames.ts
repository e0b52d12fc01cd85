import { createRequire } from 'node:module'
import type * as Xxhash from '@node-rs/xxhash'
import type * as Fzstd from 'fzstd'

// The library allocates whatever a frame's header claims, has no limit of its own and ignores checksums, so the
// headers are read here first. Their layout is that of RFC 8878.

const FRAME_MAGIC = 0xfd2fb528
const SKIPPABLE_MAGIC = 0x184d2a5
const WINDOW_AT = 5
const FULL_BLOCK_BYTES = 128 * 1024
const [RUN_BLOCK, COMPRESSED_BLOCK] = [1, 2]
/** The library moves its whole window after each block. This is twice what 256 MiB take with an 8 MiB one. */
const MAX_MOVED_BYTES = 2 ** 35

interface Frame {
  readonly bytes: Buffer
  /** The size of its content, or 0 if it does not say. */
  readonly declared: number
  /** The most that its blocks can hold. */
  readonly capacity: number
  readonly blockCount: number
  readonly hasWindow: boolean
  /** The low half of its content's XXH64, if it has that. */
  readonly checksum: number | undefined
}

/** The content of Zstandard frames, or `undefined` as soon as it is known to pass `maxBytes`. */
type FrameDecompressor = (source: Buffer, maxBytes: number) => Buffer | undefined

/** Loads a decompressor that has a limit, and that checks the frames' checksums. */
export async function loadZstandard(): Promise<FrameDecompressor> {
  const library = await import('fzstd')
  return (source, maxBytes) => decompressFrames(library, source, maxBytes)
}

function decompressFrames(library: typeof Fzstd, source: Buffer, maxBytes: number): Buffer | undefined {
  const pieces: Uint8Array[] = []
  let size = 0
  let moved = 0
  const keep = (piece: Uint8Array): void => {
    size += piece.length
    if (size > maxBytes) throw new RangeError('too large')
    pieces.push(piece)
  }
  try {
    for (const frame of framesOf(source)) {
      if (frame.declared > frame.capacity) throw new Error('a block holds less than it claims')
      if (size + frame.declared > maxBytes) return undefined
      const firstPiece = pieces.length
      if (frame.declared > 0) keep(library.decompress(frame.bytes))
      else if (frame.hasWindow) {
        const [bytes, window] = withFittingWindow(frame)
        moved += window * frame.blockCount
        if (moved > MAX_MOVED_BYTES) throw new Error('a block has too large a Zstandard window to be read')
        new library.Decompress(keep).push(bytes, true)
      }
      if (frame.checksum !== undefined && frame.checksum !== checksumOf(pieces.slice(firstPiece)))
        throw new Error('a block fails its checksum')
    }
  } catch (error) {
    if (size > maxBytes) return undefined
    throw error
  }
  return Buffer.concat(pieces)
}

/** The hash comes from a native library, which is loaded only for the few writers that use checksums. */
function checksumOf(pieces: readonly Uint8Array[]): number {
  const { Xxh64 }: typeof Xxhash = createRequire(import.meta.url)('@node-rs/xxhash')
  return Number(BigInt.asUintN(32, pieces.reduce((hash, piece) => hash.update(piece), new Xxh64()).digest()))
}

/** The most that Zstandard frames can decompress to, whatever their headers claim. */
export function zstandardCapacity(source: Buffer): number {
  let total = 0
  for (const { capacity } of framesOf(source)) total += capacity
  return total
}

/** The frame with a window no larger than its content could need, and that window's size. */
function withFittingWindow({ bytes, capacity }: Frame): [Buffer, number] {
  const fitting = (Math.ceil(Math.log2(Math.max(capacity, FULL_BLOCK_BYTES))) - 10) << 3
  const descriptor = Math.min(bytes[WINDOW_AT]!, fitting)
  const copy = Buffer.from(bytes)
  copy[WINDOW_AT] = descriptor
  return [copy, 2 ** (7 + (descriptor >> 3)) * (8 + (descriptor & 7))]
}

function* framesOf(source: Buffer): Generator<Frame> {
  for (let at = 0; at < source.length; ) {
    const start = at
    const magic = source.readUInt32LE(at)
    if (magic >>> 4 === SKIPPABLE_MAGIC) {
      at += 8 + source.readUInt32LE(at + 4)
      continue
    }
    if (magic !== FRAME_MAGIC) throw new Error('a block is not in Zstandard format')
    const flags = source.readUInt8(at + 4)
    const hasWindow = (flags & 0x20) === 0
    at += WINDOW_AT + Number(hasWindow) + [0, 1, 2, 4][flags & 3]!
    const width = [Number(!hasWindow), 2, 4, 8][flags >> 6]!
    const declared =
      source.subarray(at, at + width).reduceRight((sum, byte) => sum * 256 + byte, 0) +
      (width === 2 ? 256 : 0)
    at += width

    let [capacity, blockCount] = [0, 0]
    for (let isLast = false; !isLast; blockCount++) {
      const header = source.readUIntLE(at, 3)
      const [kind, length] = [(header >> 1) & 3, header >> 3]
      isLast = (header & 1) === 1
      capacity += kind === COMPRESSED_BLOCK ? FULL_BLOCK_BYTES : length
      at += 3 + (kind === RUN_BLOCK ? 1 : length)
    }
    const checksum = flags & 4 ? source.readUInt32LE(at) : undefined
    at += flags & 4
    yield { bytes: source.subarray(start, at), declared, capacity, blockCount, hasWindow, checksum }
  }
}
