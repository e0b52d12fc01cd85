import { MS_IN } from './units.js'

/** Every commit of this last stretch is kept, as far as a format's limit on their number allows. */
export const RECENT_MS = 5 * MS_IN.minute

/**
 * Up to each age, what a table held at each multiple of a step is kept. Every step divides the next, so a moment
 * that a later step wants has survived the earlier ones. Five days come to about 110 moments.
 */
const STEPS: readonly (readonly [untilAgeMs: number, stepMs: number])[] = [
  [RECENT_MS, 10 * MS_IN.second],
  [30 * MS_IN.minute, MS_IN.minute],
  [3 * MS_IN.hour, 10 * MS_IN.minute],
  [MS_IN.day, MS_IN.hour],
  [7 * MS_IN.day, 6 * MS_IN.hour],
  [Infinity, MS_IN.day],
]

/** Whether thinning keeps a version that was current from one time until another, as it does the one at 12:00 sharp. */
export function spansKeptMoment(fromMs: number, untilMs: number, nowMs: number): boolean {
  const [, stepMs] = STEPS.find(([untilAgeMs]) => nowMs - untilMs < untilAgeMs)!
  return Math.ceil(fromMs / stepMs) * stepMs < untilMs
}
