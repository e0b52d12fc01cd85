import type { Json } from './json.js'

// The built-in parser rounds large integers, and parsers in JavaScript are several times slower. So each number
// that could be large is swapped for a stand-in before parsing, and swapped back afterwards.

/** Stand-ins count up from here. No number that stays in the text is as large, having fewer digits and no exponent. */
const FIRST_STAND_IN = 10 ** 15
const STAND_IN_DIGITS = 16
const NUMBER = /^-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/
const [QUOTE, BACKSLASH, MINUS, PLUS, DOT, ZERO, NINE, SMALL_E, CAPITAL_E] = Buffer.from('"\\-+.09eE')

/** A number that JavaScript would write differently, as it writes `1.0` as `1`. Java takes those two for values of different types. */
export class SpelledNumber {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

type ExactNumber = number | bigint | SpelledNumber

/** `JSON.parse`, but an integer beyond 2^53 becomes a `bigint`. */
export function parseWithLongNumbers(text: string, keepsSpelling = false): Json {
  const numbers: ExactNumber[] = []
  const root = [parseOrBlame(withStandIns(text, numbers, keepsSpelling), text)]
  // Not recursive, since the text decides how deep this goes.
  const pending: object[] = [root]
  for (let node = pending.pop(); node; node = pending.pop()) {
    const members = node as Record<string | number, unknown>
    for (const key of Array.isArray(node) ? node.keys() : Object.keys(node)) {
      const member = members[key]
      if (typeof member === 'object' && member !== null) pending.push(member)
      else if (typeof member === 'number' && member >= FIRST_STAND_IN)
        members[key] = numbers[member - FIRST_STAND_IN]
    }
  }
  return root[0]!
}

/** An error gives its place in the text as it was written. */
function parseOrBlame(swapped: string, original: string): Json {
  try {
    return JSON.parse(swapped)
  } catch (error) {
    JSON.parse(original)
    throw error
  }
}

/** The text with stand-ins, whose values are added to `numbers`. */
function withStandIns(text: string, numbers: ExactNumber[], keepsSpelling: boolean): string {
  let swapped = ''
  let copied = 0
  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) at = endOfString(text, at)
    else if (code !== MINUS && !isDigit(code)) at++
    else {
      const start = at
      while (isDigit(text.charCodeAt(++at)));
      const digitsEnd = at
      while (continuesNumber(text.charCodeAt(at))) at++
      const mayChange = at > digitsEnd || at - start >= STAND_IN_DIGITS || code === MINUS
      const value = mayChange ? exactNumber(text.slice(start, at), keepsSpelling) : undefined
      if (value === undefined) continue
      swapped += text.slice(copied, start) + (FIRST_STAND_IN + numbers.push(value) - 1)
      copied = at
    }
  }
  return swapped + text.slice(copied)
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (text.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++
    if (backslashes % 2 === 0) return quote + 1
  }
  return text.length
}

function isDigit(code: number): boolean {
  return code >= ZERO! && code <= NINE!
}

function continuesNumber(code: number): boolean {
  return (
    isDigit(code) || code === DOT || code === SMALL_E || code === CAPITAL_E || code === PLUS || code === MINUS
  )
}

/** Gives `undefined` for what is no number, which stays for the parser to refuse. */
function exactNumber(token: string, keepsSpelling: boolean): ExactNumber | undefined {
  const [whole, fraction, exponent] = NUMBER.exec(token) ?? []
  if (whole === undefined) return undefined
  const value = Number(token)
  if (!fraction && !exponent && !Number.isSafeInteger(value)) return BigInt(token)
  return keepsSpelling && String(value) !== token ? new SpelledNumber(token) : value
}
