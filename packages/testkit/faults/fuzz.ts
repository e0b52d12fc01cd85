import { FirnlakeError } from '@firnlake/format'
import { expect, inject, test } from 'vitest'

const SEED = Number(process.env.FIRNLAKE_SEED ?? 1)
const ASKED_CASES = Number(process.env.FIRNLAKE_CASES ?? 0)
/** How many cases to run in place of each fuzzer's own number. `npm test` runs only the first few. */
const CASES = ASKED_CASES || inject('fuzzCases')
/** No input here is over a megabyte. */
const MAX_GROWTH_KIB = 300 * 1024

function scramble(seed) {
  const once = Math.imul(seed ^ (seed >>> 16), 0x2c1b3c6d)
  const twice = Math.imul(once ^ (once >>> 13), 0x297a2d39)
  return (twice ^ (twice >>> 16)) >>> 0
}

function randomFrom(seed) {
  let calls = 0
  const below = (count) => scramble(seed ^ scramble(++calls)) % count
  return {
    below,
    oneIn: (count) => below(count) === 0,
    pick: (items) => items[below(items.length)],
    some: (most, make) => Array.from({ length: 1 + below(most) }, make),
  }
}

/**
 * Tests that each random case gives a result, or one of our errors with one of `codes`, and takes little
 * memory. `prepare` returns the function that runs a case. A failure names the seed that replays it alone.
 */
export function fuzz(name, { cases, codes }, prepare) {
  test(name, ASKED_CASES ? { timeout: 0 } : {}, async () => {
    const run = await prepare()
    const faults = []
    const outcomes = new Set()
    for (let index = 0, seed = SEED; index < (CASES || cases) && faults.length < 5; index++) {
      const peak = process.resourceUsage().maxRSS
      const fault = (what) => faults.push(`FIRNLAKE_SEED=${seed} FIRNLAKE_CASES=1: ${what}`)
      try {
        await run(randomFrom(seed))
        outcomes.add('result')
      } catch (error) {
        if (error instanceof FirnlakeError && codes.includes(error.code)) outcomes.add('error')
        else fault(`${error?.code} ${error?.stack?.split('\n', 4).join(' ') ?? error}`)
      }
      if (process.resourceUsage().maxRSS - peak > MAX_GROWTH_KIB) fault('it took too much memory')
      seed = scramble(seed + index + 1)
    }
    expect(faults).toEqual([])
    // Inputs that were all refused, or all accepted, would prove little.
    if (!CASES) expect([...outcomes].sort()).toEqual(['error', 'result'])
  })
}

/** A whole number as Avro and Thrift encode one. */
export function zigzag(value) {
  const bytes = []
  let rest = value < 0 ? -2n * BigInt(value) - 1n : 2n * BigInt(value)
  for (; rest >= 128n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128)
  return Buffer.of(...bytes, Number(rest))
}

const NUMBERS = [0, 1, -1, 2, 39, 255, 1e6, 3e7, 1e9, 2 ** 31 - 1, -(2 ** 31), 2 ** 32, 2 ** 53 - 1]

/** A copy with a few bytes changed, often into a huge count or length. Unless `resize`, nothing moves. */
export function mutateBytes(random, source, { resize = true } = {}) {
  let bytes = Buffer.from(source)
  random.some(3, () => {
    const [at, from] = [random.below(bytes.length + 1), random.below(bytes.length + 1)]
    const piece = random.pick([
      () => Buffer.of(bytes[at] ^ (1 << random.below(8))),
      () => Buffer.of(random.below(256)),
      () => zigzag(random.pick(NUMBERS)),
      () => Buffer.alloc(1 + random.below(12), random.pick([0, 0x7f, 0x80, 0xff])),
      () => Buffer.from(bytes.subarray(from, from + random.below(20))),
    ])()
    if (!resize || random.oneIn(2)) piece.copy(bytes, at)
    else
      bytes = Buffer.concat([
        bytes.subarray(0, at),
        piece,
        bytes.subarray(at + random.pick([0, 1, 1, 9, 1e9])),
      ])
  })
  return bytes
}

const CHARACTERS = [...'\'"`()[]{},.:;-+*/%_\\ \n\0eE0919é💰İ\ud800', '--', '/*', '*/', '9'.repeat(30)]

/** A copy with a few characters or words put in, taken out or repeated. */
export function mutateText(random, source, words = []) {
  let text = source
  random.some(3, () => {
    const at = random.below(text.length + 1)
    const piece = random.pick([
      () => '',
      () => random.pick(CHARACTERS),
      () => random.pick(words.length > 0 ? words : CHARACTERS),
      () => text.slice(at, at + 1 + random.below(6)).repeat(random.pick([2, 2, 30, 500])),
    ])()
    text = text.slice(0, at) + piece + text.slice(at + random.below(3))
  })
  return text
}

/** A copy with a few members replaced or removed. Replacements are odd values, `extras`, and its other members. */
export function mutateTree(random, source, extras = []) {
  const root = { value: structuredClone(source) }
  random.some(2, () => {
    const places = []
    const collect = (parent) => {
      for (const [key, value] of Object.entries(parent)) {
        places.push([parent, key])
        if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) collect(value)
      }
    }
    collect(root)
    const [parent, key] = random.pick(places)
    const old = parent[key]
    const others = places.map(([holder, name]) => holder[name])
    const alike = () => random.pick(others.filter((other) => typeof other === typeof old))
    const changed = () => (typeof old === 'string' ? mutateText(random, old) : random.pick(NUMBERS))
    const odd = () =>
      random.pick([undefined, null, true, 0.5, '', '__proto__', [], {}, [old], 2n ** 64n, ...extras])
    const extra = () => (extras.length > 0 ? random.pick(extras) : undefined)
    parent[key] = structuredClone(random.pick([alike, alike, changed, changed, odd, extra])())
  })
  return root.value
}

/** Storage in which every path names these bytes. */
export function storageOf(bytes) {
  return {
    stat: async () => ({ size: bytes.length }),
    read: async (_, { offset = 0, length = bytes.length } = {}) => bytes.subarray(offset, offset + length),
  }
}
