import { parseWithLongNumbers, SpelledNumber } from './json-numbers.js'
import { LIMITS } from './limits.js'

/** A JSON value. Integers beyond 2^53 are `bigint`, so that ids keep every digit. */
export type Json = null | boolean | number | bigint | SpelledNumber | string | readonly Json[] | JsonObject

/** A JSON object. Members that are `undefined` are left out when it is written. */
export interface JsonObject {
  readonly [key: string]: Json | undefined
}

const LONG_DIGIT_RUN = /[:,[]\s*-?\d{16}|^\s*-?\d{16}/

/** Parses JSON without rounding integers. Of two members with one name, the last counts. */
export function parseJson(text: string): Json {
  return LONG_DIGIT_RUN.test(text) ? parseWithLongNumbers(text) : JSON.parse(text)
}

/** As `parseJson`, for JSON that is written back: a number such as `1.0` keeps its spelling. `JsonReader` reads it as any other. */
export function parseVerbatimJson(text: string): Json {
  return parseWithLongNumbers(text, true)
}

/** The value, or if it is a number that has kept its spelling, that number. */
export function unspelled<Value>(value: Value | SpelledNumber): Value | number {
  return value instanceof SpelledNumber ? Number(value.text) : value
}

/** Writes JSON, with each `bigint` as a bare number. Every commit runs this, and `lossless-json` took three times as long. */
export function stringifyJson(value: Json): string {
  if (typeof value !== 'object' || value === null) {
    return typeof value === 'bigint' ? String(value) : JSON.stringify(value)
  }
  if (Array.isArray(value)) return `[${value.map((item) => stringifyJson(item ?? null)).join(',')}]`
  if (value instanceof SpelledNumber) return value.text
  let members = ''
  for (const key of Object.keys(value)) {
    const member = (value as JsonObject)[key]
    if (member !== undefined) members += `,${JSON.stringify(key)}:${stringifyJson(member)}`
  }
  return `{${members.slice(1)}}`
}

/** Whether a JSON value is an object. */
export function isJsonObject(value: Json | undefined): value is JsonObject {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof SpelledNumber)
  )
}

/** An object's members as text, without those that are null. Anything but an object has no members. */
export function textMembers(value: Json | undefined): Record<string, string> {
  const members = Object.entries(isJsonObject(value) ? value : {}).filter(([, member]) => member != null)
  return Object.fromEntries(
    members.map(([key, member]) => [key, typeof member === 'string' ? member : stringifyJson(member!)]),
  )
}

function nestsWithin(value: Json | undefined, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true
  return levels > 0 && Object.values(value).every((member) => nestsWithin(member, levels - 1))
}

/**
 * Reads the members of a JSON object by type, and remembers which it read, so that `rest()` can hand
 * over the ones that we do not know. A wrong shape throws a `TypeError` with the member's path; the
 * caller knows whether that means a damaged file or a bad argument.
 */
export class JsonReader {
  readonly #object: JsonObject
  readonly #path: string
  readonly #read = new Set<string>()

  constructor(value: Json | undefined, path: string) {
    if (!isJsonObject(value)) throw new TypeError(`${path} must be an object`)
    this.#object = value
    this.#path = path
  }

  /** Whether the member is there and not null. */
  has(key: string): boolean {
    return this.value(key) != null
  }

  value(key: string): Json | undefined {
    return unspelled(this.#member(key))
  }

  /** A member of any shape, which is kept to be written back. */
  kept(key: string): Json | undefined {
    const value = this.#member(key)
    if (nestsWithin(value, LIMITS.jsonDepth)) return value
    throw new TypeError(`${this.#path}.${key} nests deeper than the limit of ${LIMITS.jsonDepth} levels`)
  }

  /** The member read by `method`, or `undefined` when it is absent or null. */
  optional<Method extends 'string' | 'integer' | 'long' | 'boolean' | 'integers' | 'stringMap'>(
    method: Method,
    key: string,
  ): ReturnType<JsonReader[Method]> | undefined {
    return this.has(key) ? (this[method](key) as ReturnType<JsonReader[Method]>) : undefined
  }

  string(key: string): string {
    const value = this.value(key)
    return typeof value === 'string' ? value : this.#expected(key, 'a string')
  }

  oneOf<Choice extends string>(key: string, choices: readonly Choice[]): Choice {
    const value = this.string(key).toLowerCase()
    return choices.find((choice) => choice === value) ?? this.#expected(key, choices.join(' or '))
  }

  boolean(key: string): boolean {
    const value = this.value(key)
    return typeof value === 'boolean' ? value : this.#expected(key, 'true or false')
  }

  integer(key: string): number {
    const value = this.value(key)
    return Number.isSafeInteger(value) ? (value as number) : this.#expected(key, 'an integer')
  }

  long(key: string): bigint {
    const value = this.value(key)
    if (typeof value !== 'bigint') return BigInt(this.integer(key))
    // Some writers' ids are unsigned, and other readers accept them.
    return value >= -(2n ** 63n) && value < 2n ** 64n ? value : this.#expected(key, 'a 64-bit integer')
  }

  integers(key: string): number[] {
    return this.array(key)
      .map(unspelled)
      .map((item) =>
        Number.isSafeInteger(item) ? (item as number) : this.#expected(key, 'a list of integers'),
      )
  }

  array(key: string): readonly Json[] {
    const value = this.value(key)
    return Array.isArray(value) ? value : this.#expected(key, 'a list')
  }

  object(key: string): JsonReader {
    return new JsonReader(this.value(key), `${this.#path}.${key}`)
  }

  objects(key: string): JsonReader[] {
    return this.array(key).map((item, index) => new JsonReader(item, `${this.#path}.${key}[${index}]`))
  }

  stringMap(key: string): Record<string, string> {
    return textMembers(this.object(key).#object)
  }

  keys(): string[] {
    return Object.keys(this.#object)
  }

  /** The members that nothing has asked for, or `undefined` if there are none. */
  rest(): JsonObject | undefined {
    const unread = this.keys().filter((key) => !this.#read.has(key))
    return unread.length > 0 ? Object.fromEntries(unread.map((key) => [key, this.kept(key)])) : undefined
  }

  #member(key: string): Json | undefined {
    this.#read.add(key)
    return Object.hasOwn(this.#object, key) ? this.#object[key] : undefined
  }

  #expected(key: string, what: string): never {
    throw new TypeError(`${this.#path}.${key} ${this.has(key) ? `must be ${what}` : 'is missing'}`)
  }
}
