// A `Date` counts milliseconds, and a timestamp micro- or nanoseconds. So that a row that was read can be
// written back, its `Date` carries the remaining digits out of sight. It stays a plain `Date`, since an
// instance of a subclass would fail `deepStrictEqual` against one that a program made.

/** A constructor that returns an existing object, which makes a subclass put its private fields on that object. */
class Adopter {
  constructor(target: object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is this class's purpose
    return target
  }
}

/** Private fields cost a fraction of what a `WeakMap` does, for a million rows. */
class FinerDigits extends Adopter {
  readonly #ms: number
  #nanos: number

  constructor(date: Date, nanos: number) {
    super(date)
    this.#ms = date.getTime()
    this.#nanos = nanos
  }

  static of(date: Date): number {
    return #ms in date && date.#ms === date.getTime() ? date.#nanos : 0
  }

  static drop(date: Date): void {
    if (#nanos in date) date.#nanos = 0
  }
}

const hidden = (value: unknown): PropertyDescriptor => ({ value, writable: true, configurable: true })

const TO_JSON = hidden(function (this: Date): string | null {
  return Number.isNaN(this.getTime()) ? null : exactIsoString(this)
})

const CUTTING_SETTERS: PropertyDescriptorMap = Object.fromEntries(
  Object.getOwnPropertyNames(Date.prototype)
    .filter((name) => /^set(UTC)?(Time|Hours|Minutes|Seconds|Milliseconds)$/.test(name))
    .map((name) => [
      name,
      hidden(function (this: Date, ...parts: number[]): number {
        FinerDigits.drop(this)
        return Reflect.apply(Reflect.get(Date.prototype, name), this, parts)
      }),
    ]),
)

/** A `Date` that remembers the nanoseconds, below a million, that follow its millisecond. */
export function exactDate(ms: number, nanos: number): Date {
  const date = new Date(ms)
  if (nanos === 0) return date
  Object.defineProperty(new FinerDigits(date, nanos), 'toJSON', TO_JSON)
  // A changed time shows that the digits are stale, but `setMilliseconds(0)` on 10:00:00.000456 changes nothing.
  return ms % 1000 === 0 ? Object.defineProperties(date, CUTTING_SETTERS) : date
}

/** The nanoseconds after a `Date`'s millisecond: 0 unless `exactDate` made it and its time is unchanged. */
export function finerNanos(date: Date): number {
  return FinerDigits.of(date)
}

/** As `toISOString`, with six or nine digits of a second where the `Date` has them. */
export function exactIsoString(date: Date): string {
  const digits = String(finerNanos(date))
    .padStart(6, '0')
    .replace(/(000)+$/, '')
  return `${date.toISOString().slice(0, -1)}${digits}Z`
}
