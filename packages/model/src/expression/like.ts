import { LIMITS } from '../limits.js'

/** A LIKE pattern as code points, with two negative numbers for the wildcards. */
export type LikePattern = readonly number[]

/** As long as a filter's text may be. A pattern takes many times the memory of its text. */
export const MAX_PATTERN_LENGTH: number = LIMITS.sqlBytes

const ANY_RUN = -1
const ANY_ONE = -2

/** Reads a LIKE pattern, or returns `undefined` if it ends in its escape character. */
export function parseLike(text: string, escapeCharacter?: string): LikePattern | undefined {
  const pattern: number[] = []
  let escaped = false
  for (const character of text) {
    if (!escaped && character === escapeCharacter) {
      escaped = true
      continue
    }
    const wildcard = character === '%' ? ANY_RUN : character === '_' ? ANY_ONE : undefined
    pattern.push((escaped ? undefined : wildcard) ?? character.codePointAt(0)!)
    escaped = false
  }
  return escaped ? undefined : pattern
}

/** The pattern for all text that starts with `prefix`. */
export function prefixPattern(prefix: string): LikePattern {
  return [...Array.from(prefix, (character) => character.codePointAt(0)!), ANY_RUN]
}

/** The text that every match starts with, its length in code points, and whether starting so suffices. */
export function likePrefix(pattern: LikePattern): { text: string; length: number; suffices: boolean } {
  const wildcard = pattern.findIndex((point) => point < 0)
  const length = wildcard < 0 ? pattern.length : wildcard
  const text = pattern.slice(0, length).reduce((sum, point) => sum + String.fromCodePoint(point), '')
  return {
    text,
    length,
    suffices: wildcard >= 0 && pattern.slice(length).every((point) => point === ANY_RUN),
  }
}

/** Whether text matches. Only the last `%` is ever retried; a regular expression could take forever. */
export function matchesLike(pattern: LikePattern, text: string): boolean {
  const width = (index: number): number => (text.codePointAt(index)! > 0xffff ? 2 : 1)
  let at = 0
  let step = 0
  let retryStep = -1
  let retryAt = 0
  while (at < text.length) {
    const wanted = pattern[step]
    if (wanted === ANY_RUN) {
      retryStep = ++step
      retryAt = at
      if (step === pattern.length) return true
    } else if (wanted === ANY_ONE || wanted === text.codePointAt(at)) {
      at += width(at)
      step++
    } else if (retryStep >= 0) {
      retryAt += width(retryAt)
      at = retryAt
      step = retryStep
    } else {
      return false
    }
  }
  while (pattern[step] === ANY_RUN) step++
  return step === pattern.length
}
