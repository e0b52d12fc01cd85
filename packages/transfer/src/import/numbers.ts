import { parseExact } from '@firnlake/model/values/decimal'
import type { Choice } from './choices.js'

const pattern = (mark: string, group: string): RegExp =>
  new RegExp(
    // Thousands come in threes, or in India in twos before the last three.
    String.raw`^([+\-−]?)(\d*|[1-9]\d{0,2}([${group}'’ \xa0\u202f])(?:(?:\d{3}\3)*|(?:\d{2}\3)+)\d{3})(?:[${mark}](\d*))?(e[+-]?\d{1,3})?$`,
    'i',
  )
const PATTERNS = { point: pattern('.', ','), comma: pattern(',', '.') }

/** Digits that mean the same with either decimal mark, and that every type of number but `int` holds. */
export const SMALL_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/

/** A number in the form 1234.5, or `undefined` if the text is none with this decimal mark. */
export function plainNumber(text: string, mark: Choice<'decimal'>): string | undefined {
  if (mark === 'point' && /^-?\d+\.\d+$/.test(text)) return text
  const match = PATTERNS[mark].exec(/[(\uff0b-\uff19]|-$/.test(text) ? respell(text) : text)
  const [, sign, whole = '', group, fraction = '', exponent = ''] = match ?? []
  if (whole === '' && fraction === '') return undefined
  const digits = group ? whole.replaceAll(group, '') : whole
  return `${sign === '' || sign === '+' ? '' : '-'}${digits || '0'}${fraction && `.${fraction}`}${exponent}`
}

/** Full-width digits as plain ones, and the accountants' (5) and 5- as -5. */
function respell(text: string): string {
  return text
    .replace(/[\uff0b-\uff19]/g, (wide) => wide.normalize('NFKC'))
    .replace(/^\((.+)\)$|^(.+)-$/, '-$1$2')
}

/** Whether text could be a spreadsheet's count of days, for a date from 1982 to 2063. */
export function isDayCount(text: string): boolean {
  return /^[3-5]\d{4}([.,]\d+)?$/.test(text)
}

/** Whether text is like 1.23457E+18, which is how a spreadsheet shows a long id, and saves it. */
export function isShortenedId(text: string): boolean {
  return /^\d([.,]\d{1,9})?e\+(1[1-9]|2\d)$/i.test(text)
}

/** NaN or an infinity, in any of their usual spellings. */
export function specialNumber(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity
  return undefined
}

/** What a type must offer to hold some numbers with all their digits. */
export class NumberRange {
  #isWhole = true
  #fitsLong = true
  #fitsDouble = true
  #wholeDigits = 0
  #scale = 0

  /** Takes in the result of `plainNumber`, or a number of JSON. */
  add(plain: string): void {
    if (plain.length <= this.#wholeDigits && SMALL_INTEGER.test(plain)) return
    const [, whole = '', fraction = '', exponent] = /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(plain) ?? []
    const isWhole = fraction === '' && exponent === undefined
    this.#isWhole &&= isWhole
    this.#fitsLong &&= !/[1-9]/.test(fraction)
    this.#wholeDigits = Math.max(this.#wholeDigits, whole.length + Number(exponent ?? 0))
    this.#scale = Math.max(this.#scale, fraction.length - Number(exponent ?? 0))
    if (plain.length <= 15 && exponent === undefined) return
    this.#fitsLong &&= exponent === undefined && BigInt(whole) < 2n ** 63n + BigInt(plain.startsWith('-'))
    this.#fitsDouble &&= survivesDouble(plain)
  }

  /** Takes in NaN or an infinity. */
  addSpecial(): void {
    this.#isWhole = false
    this.#fitsLong = false
    this.#wholeDigits = Infinity
  }

  merge(other: NumberRange): void {
    this.#isWhole &&= other.#isWhole
    this.#fitsLong &&= other.#fitsLong
    this.#fitsDouble &&= other.#fitsDouble
    this.#wholeDigits = Math.max(this.#wholeDigits, other.#wholeDigits)
    this.#scale = Math.max(this.#scale, other.#scale)
  }

  /** `undefined` if only text keeps every digit. A whole number too long for `long` is an id, not an amount. */
  get type(): string | undefined {
    if (this.#isWhole) return this.#fitsLong ? 'long' : undefined
    if (this.#fitsDouble) return 'double'
    if (this.#fitsLong) return 'long'
    return this.#wholeDigits + this.#scale <= 38 ? `decimal(38,${this.#scale})` : undefined
  }
}

/** Whether the nearest double prints with the same digits, in its shortest form or to as many places. */
function survivesDouble(plain: string): boolean {
  const digitsOf = (text: string): string => String(parseExact(text)?.units).replace(/^-|0+$/g, '')
  const [number, digits] = [Number(plain), digitsOf(plain)]
  if (!Number.isFinite(number) || digits.length > 100) return false
  if (digitsOf(String(number)) === digits) return true
  // An id of 19 digits can be a double's exact value by chance, and would still be shown rounded.
  return (
    Math.abs(number) <= Number.MAX_SAFE_INTEGER && digitsOf(number.toPrecision(digits.length || 1)) === digits
  )
}
