import { asBuffer } from '@firnlake/model/bytes'

// Parquet's encoding of small numbers, for dictionary indices and for which rows are null. A varint heads
// each run: an even one counts the repeats of one value, and an odd one counts packed groups of eight values.
// https://github.com/apache/parquet-format/blob/master/Encodings.md#run-length-encoding--bit-packing-hybrid-rle--3

const MIN_REPEATS = 16
/** As many as a one-byte header can count. */
const MAX_GROUPS = 63
/** Up to this width, a value and the rest of its last byte fit in 32 bits. */
const NARROW_BIT_WIDTH = 24

/** Encodes values that each fit in `bitWidth` bits. */
export function encodeRuns(values: Int32Array, bitWidth: number): Uint8Array {
  const { length } = values
  const out = new Uint8Array(Math.ceil(length / 8) * (bitWidth + 1) + 16)
  let at = 0
  for (let next = 0; next < length; ) {
    const repeats = countRepeats(values, next, length)
    if (repeats >= MIN_REPEATS || next + repeats === length) {
      at = writeRepeats(out, at, values[next]!, repeats, bitWidth)
      next += repeats
      continue
    }
    const headerAt = at++
    let groups = 0
    do {
      for (let pending = 0, bits = 0, end = next + 8; next < end; next++) {
        if (next < length) pending |= values[next]! << bits
        for (bits += bitWidth; bits >= 8; bits -= 8, pending >>>= 8) out[at++] = pending
      }
      groups++
    } while (next < length && groups < MAX_GROUPS && countRepeats(values, next, MIN_REPEATS) < MIN_REPEATS)
    out[headerAt] = 2 * groups + 1
  }
  return out.subarray(0, at)
}

/** Encodes one value that is repeated. */
export function encodeRepeats(value: number, repeats: number, bitWidth: number): Uint8Array {
  const out = new Uint8Array(8)
  return out.subarray(0, writeRepeats(out, 0, value, repeats, bitWidth))
}

function countRepeats(values: Int32Array, start: number, most: number): number {
  const last = Math.min(values.length, start + most)
  let end = start + 1
  while (end < last && values[end] === values[start]) end++
  return end - start
}

function writeRepeats(
  out: Uint8Array,
  start: number,
  value: number,
  repeats: number,
  bitWidth: number,
): number {
  let at = start
  let header = 2 * repeats
  for (; header >= 0x80; header >>>= 7) out[at++] = header | 0x80
  out[at++] = header
  for (let bits = 0; bits < bitWidth; bits += 8) out[at++] = value >>> bits
  return at
}

/** Decodes runs a few values at a time, since five bytes can stand for billions. No value may reach `limit`. */
export class RunReader {
  readonly #bytes: Uint8Array
  readonly #bitWidth: number
  readonly #limit: number
  #nextRunAt = 0
  #leftInRun = 0
  /** The value of the current run, unless that is packed. */
  #repeated: number | undefined
  /** Where the next value of a packed run is, in bits. */
  #bit = 0

  constructor(bytes: Uint8Array, bitWidth: number, limit: number) {
    if (bitWidth > 32) throw new Error(`a page holds numbers of ${bitWidth} bits`)
    this.#bytes = bytes
    this.#bitWidth = bitWidth
    this.#limit = limit
  }

  /** The next `count` values. */
  read(count: number): Int32Array {
    const values = new Int32Array(count)
    for (let next = 0; next < count; ) {
      while (this.#leftInRun === 0) this.#startRun()
      const end = Math.min(count, next + this.#leftInRun)
      if (this.#repeated !== undefined) values.fill(this.#repeated, next, end)
      const greatest = this.#repeated ?? this.#unpack(values, next, end)
      if (greatest >= this.#limit)
        throw new Error(`a page holds ${greatest}, where only ${this.#limit} values can be`)
      this.#leftInRun -= end - next
      next = end
    }
    return values
  }

  #startRun(): void {
    const bytes = this.#bytes
    let at = this.#nextRunAt
    let header = 0
    for (let scale = 1, more = true; more; scale *= 128) {
      if (at >= bytes.length || scale > 2 ** 28) throw cutShort()
      header += (bytes[at]! & 0x7f) * scale
      more = bytes[at++]! >= 0x80
    }
    const length = Math.floor(header / 2)
    if (header % 2 === 1) {
      this.#repeated = undefined
      this.#leftInRun = 8 * length
      this.#bit = 8 * at
      this.#nextRunAt = at + length * this.#bitWidth
      return
    }
    let value = 0
    for (let bits = 0; bits < this.#bitWidth; bits += 8) value |= bytes[at++]! << bits
    if (at > bytes.length) throw cutShort()
    this.#repeated = value >>> 0
    this.#leftInRun = length
    this.#nextRunAt = at
  }

  #unpack(values: Int32Array, start: number, end: number): number {
    const from = this.#bit
    this.#bit += (end - start) * this.#bitWidth
    return unpackBits(this.#bytes, from, this.#bitWidth, values, start, end)
  }
}

/** Fills `values` from `start` up to `end` with the numbers packed from a bit on, and returns the greatest. */
export function unpackBits(
  bytes: Uint8Array,
  firstBit: number,
  bitWidth: number,
  values: Int32Array,
  start: number,
  end: number,
): number {
  // Some writers leave out the padding of the last group, so only the bits that are read have to be there.
  if (firstBit + (end - start) * bitWidth > 8 * bytes.length) throw cutShort()
  let greatest = 0
  if (bitWidth > NARROW_BIT_WIDTH) {
    const buffer = asBuffer(bytes)
    for (let next = start, bit = firstBit; next < end; next++, bit += bitWidth) {
      const word = buffer.readUIntLE(Math.floor(bit / 8), Math.ceil(((bit % 8) + bitWidth) / 8))
      const value = Math.floor(word / 2 ** (bit % 8)) % 2 ** bitWidth
      greatest = Math.max(greatest, value)
      values[next] = value
    }
    return greatest
  }
  const mask = (1 << bitWidth) - 1
  const used = firstBit % 8
  let at = Math.floor(firstBit / 8)
  let pending = used > 0 ? bytes[at++]! >>> used : 0
  for (let next = start, bits = -used & 7; next < end; next++, pending >>>= bitWidth, bits -= bitWidth) {
    for (; bits < bitWidth; bits += 8) pending |= bytes[at++]! << bits
    const value = pending & mask
    if (value > greatest) greatest = value
    values[next] = value
  }
  return greatest
}

/** The error for a page that ends before its values do. */
export function cutShort(): Error {
  return new Error('a page holds fewer values than it claims')
}
