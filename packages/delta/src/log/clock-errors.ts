import { firstIndexWhere } from '@firnlake/model/collections'
import { CLOCK_SKEW_MS } from '@firnlake/model/runtime'

// Each commit bears the time of its writer's clock. These functions take such times in the order of the log.

/** A caller who asks for the present read the clock a moment before we did. */
const JUST_NOW_MS = 1000

/** Whether two times are further out of order than healthy clocks would put them. */
export function isFarAfter(timeMs: number, otherMs: number): boolean {
  return timeMs > otherMs + CLOCK_SKEW_MS
}

/**
 * When the commits were most likely made. A time in the future, or far after most later commits, came from a clock that
 * ran ahead. As in Spark, any other time that is not after the previous one counts as a millisecond later.
 */
export function likelyTimes(times: readonly number[], nowMs: number): number[] {
  const agreeing = longestAscent(times, nowMs)
  // If the whole log is in the future, it is our own clock that is behind.
  if (agreeing.size === 0 && times.length > 0) return likelyTimes(times, Infinity)
  let nextMs = nowMs
  const isAhead = times.map(() => false)
  for (let at = times.length - 1; at >= 0; at--) {
    if (agreeing.has(at)) nextMs = Math.min(nowMs, times[at]!)
    else isAhead[at] = isFarAfter(times[at]!, nextMs)
  }
  return settled(times, isAhead, nowMs)
}

/**
 * The latest that each commit can have been made, which retention must go by. Otherwise a slow clock could date a bad
 * write a month back, and the version before that write would be vacuumed at once.
 */
export function latestTimes(times: readonly number[], nowMs: number): number[] {
  let highestMs = -Infinity
  const isDoubtful = times.map((timeMs) => {
    if (isFarAfter(timeMs, nowMs)) return true
    highestMs = Math.max(highestMs, timeMs)
    return isFarAfter(highestMs, timeMs)
  })
  return settled(times, isDoubtful, nowMs)
}

/** Ascending times, in which each doubtful commit comes just before the next one, or just now if it is the last. */
function settled(times: readonly number[], isDoubtful: readonly boolean[], nowMs: number): number[] {
  const result = [...times]
  for (let at = times.length - 1; at >= 0; at--)
    if (isDoubtful[at]) result[at] = (result[at + 1] ?? nowMs - JUST_NOW_MS) - 1
  for (let at = 1; at < result.length; at++) result[at] = Math.max(result[at]!, result[at - 1]! + 1)
  return result
}

/**
 * The positions of the most times that are in order and not in the future. A tie goes to the lower times: of commits
 * dated days 1, 9, 2 and 10, it is the one of day 9 that came from a wrong clock.
 */
function longestAscent(times: readonly number[], nowMs: number): Set<number> {
  /** For each length, where the ascent of that length with the lowest last time ends. */
  const ends: number[] = []
  const previous = new Map<number, number | undefined>()
  for (const [at, timeMs] of times.entries()) {
    if (isFarAfter(timeMs, nowMs)) continue
    const length = firstIndexWhere(ends.length, (index) => times[ends[index]!]! > timeMs)
    previous.set(at, ends[length - 1])
    ends[length] = at
  }
  const ascent = new Set<number>()
  for (let at = ends.at(-1); at !== undefined; at = previous.get(at)) ascent.add(at)
  return ascent
}
