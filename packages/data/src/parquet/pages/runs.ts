import { Declined } from './page-headers.js'

// Parquet's encoding of small numbers, for dictionary indices and for which rows are null. A varint heads
// each run: an even one counts the repeats of one value, and an odd one counts packed groups of eight values.

const MIN_REPEATS = 16
/** As many as a one-byte header can count. */
const MAX_GROUPS = 63
/** A value and the rest of its last byte have to fit in 32 bits. */
const MAX_BIT_WIDTH = 24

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

/** Decodes `count` values, none of which may reach `limit`. */
export function decodeRuns(bytes: Uint8Array, bitWidth: number, count: number, limit: number): Int32Array {
  if (bitWidth > MAX_BIT_WIDTH) throw new Declined()
  const values = new Int32Array(count)
  const mask = (1 << bitWidth) - 1
  let greatest = 0
  let at = 0
  for (let next = 0; next < count; ) {
    let header = 0
    for (let scale = 1, more = true; more; scale *= 128) {
      if (at >= bytes.length || scale > 2 ** 28) throw cutShort()
      header += (bytes[at]! & 0x7f) * scale
      more = bytes[at++]! >= 0x80
    }
    const isPacked = header % 2 === 1
    const end = Math.min(count, next + (isPacked ? 4 * (header - 1) : header / 2))
    // Some writers leave out the padding of the last group.
    if (at + Math.ceil(((isPacked ? end - next : 1) * bitWidth) / 8) > bytes.length) throw cutShort()
    if (isPacked) {
      for (let pending = 0, bits = 0; next < end; next++, pending >>>= bitWidth, bits -= bitWidth) {
        for (; bits < bitWidth; bits += 8) pending |= bytes[at++]! << bits
        const value = pending & mask
        if (value > greatest) greatest = value
        values[next] = value
      }
    } else {
      let value = 0
      for (let bits = 0; bits < bitWidth; bits += 8) value |= bytes[at++]! << bits
      if (value > greatest && end > next) greatest = value
      values.fill(value, next, end)
      next = end
    }
  }
  if (count > 0 && greatest >= limit)
    throw new Error(`a page holds ${greatest}, where only ${limit} values can be`)
  return values
}

/** The error for a page that ends before its values do. */
export function cutShort(): Error {
  return new Error('a page holds fewer values than it claims')
}
