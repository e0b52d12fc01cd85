import { MS_IN } from '@firnlake/model/units'

// Durations in table properties, such as `interval 1 week 12 hours`.

/** Months and years have no fixed length, so there can only be none of them. */
const UNITS = new Map<string, number>([...Object.entries(MS_IN), ['month', Number.NaN], ['year', Number.NaN]])
const TERM = /([+-]?)\s*(\d+\.?\d*|\.\d+)\s+([a-z]+?)s?(?:\s+|$)/gy
/** Spark counts microseconds in 64 bits. */
const MAX_SPARK_MS = 2 ** 63 / 1000

/** The length of a duration, or `undefined` if the text is none. */
export function intervalMs(text: string): number | undefined {
  const terms = termsOf(text)
  const ms = terms?.reduce((sum, [, sign, count, unit]) => {
    const unitMs = UNITS.get(unit!) ?? -Infinity
    return sum + (Number(count) === 0 && UNITS.has(unit!) ? 0 : Number(sign! + count) * unitMs)
  }, 0)
  return ms !== undefined && Number.isFinite(ms) && ms >= 0 ? ms : undefined
}

/** Spark has no nanoseconds, and allows a fraction only for seconds. */
export function isSparkInterval(text: string): boolean {
  return (
    (intervalMs(text) ?? Infinity) < MAX_SPARK_MS &&
    !/interval[^ ]/i.test(text) &&
    termsOf(text)!.every(
      ([, , count, unit]) =>
        unit !== 'nanosecond' && (unit === 'second' ? /^\d*\.?\d{0,9}$/ : /^\d+$/).test(count!),
    )
  )
}

function termsOf(text: string): RegExpExecArray[] | undefined {
  const body = text
    .trim()
    .toLowerCase()
    .replace(/^interval\s+/, '')
  const terms = [...body.matchAll(TERM)]
  return body !== '' && terms.map(([whole]) => whole).join('') === body ? terms : undefined
}
