const rotateLeft = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits))
const scramble = (word: number): number => Math.imul(rotateLeft(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593)
const absorb = (hash: number, word: number): number =>
  (Math.imul(rotateLeft(hash ^ scramble(word), 13), 5) + 0xe6546b64) | 0

function finish(state: number, length: number): number {
  let hash = state ^ length
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return hash ^ (hash >>> 16)
}

/** The spec's hash: 32-bit Murmur3, x86 variant, with seed 0. */
export function hashBytes(bytes: Uint8Array): number {
  const whole = bytes.length & ~3
  let hash = 0
  for (let i = 0; i < whole; i += 4) {
    hash = absorb(hash, bytes[i]! | (bytes[i + 1]! << 8) | (bytes[i + 2]! << 16) | (bytes[i + 3]! << 24))
  }
  let tail = 0
  for (let i = bytes.length - 1; i >= whole; i--) tail = (tail << 8) | bytes[i]!
  return finish(hash ^ scramble(tail), bytes.length)
}

/** The hash of a whole number's 8 little-endian bytes. An int hashes as the same long does. */
export function hashLong(value: number | bigint): number {
  const low = typeof value === 'number' ? value : Number(BigInt.asIntN(32, value))
  const high = typeof value === 'number' ? value >> 31 : Number(value >> 32n)
  return finish(absorb(absorb(0, low), high), 8)
}
