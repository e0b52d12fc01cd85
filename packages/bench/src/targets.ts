import type { EngineName } from './engine.js'
import { type Figures, formatNumber } from './figures.js'

/** A goal, and how the run did against it. */
export interface Target {
  readonly goal: string
  /** Undefined if a figure that it needs was not measured. */
  readonly outcome?: { readonly measured: string; readonly met: boolean }
}

/** How many times longer one time may be than another and still count as the same, given the noise. */
export const SAME_WITHIN = 1.25

type Operand = number | undefined

export const formatRatio = (ratio: number): string => `${ratio.toFixed(2)}×`

function ratio(goal: string, top: Operand, bottom: Operand, isMet: (ratio: number) => boolean): Target {
  if (top === undefined || bottom === undefined) return { goal }
  return { goal, outcome: { measured: formatRatio(top / bottom), met: isMet(top / bottom) } }
}

export function ratioAtLeast(goal: string, top: Operand, bottom: Operand, least: number): Target {
  return ratio(`${goal} ≥ ${least}`, top, bottom, (value) => value >= least)
}

export function ratioAbove(goal: string, top: Operand, bottom: Operand, bound: number): Target {
  return ratio(`${goal} > ${bound}`, top, bottom, (value) => value > bound)
}

export function ratioAtMost(goal: string, top: Operand, bottom: Operand, most: number): Target {
  return ratio(`${goal} ≤ ${most}`, top, bottom, (value) => value <= most)
}

/** An amount that is to stay under a bound. */
export function below(goal: string, amount: Operand, bound: number): Target {
  const outcome = amount === undefined ? undefined : { measured: formatNumber(amount), met: amount < bound }
  return { goal: `${goal} < ${formatNumber(bound)}`, outcome }
}

export function none(goal: string, count: Operand): Target {
  return count === undefined ? { goal } : { goal, outcome: { measured: String(count), met: count === 0 } }
}

/** The shortest of the peers' times. Undefined unless each was measured, since the missing one might be best. */
export function bestTime(
  figures: Figures,
  workload: string,
  measure: string,
  peers: readonly EngineName[],
): Operand {
  const times = peers.flatMap((peer) => figures.get(workload, measure, peer) ?? [])
  return times.length === peers.length ? Math.min(...times) : undefined
}

/** Our Delta tables are to be no slower than delta-rs. `measure` is a time, unless it is said to be a rate. */
export function deltaNoSlower(
  figures: Figures,
  workload: string,
  measure: string,
  kind: 'time' | 'rate' = 'time',
): Target {
  const [ours, peer] = [
    figures.get(workload, measure, 'firnlake-delta'),
    figures.get(workload, measure, 'delta-rs'),
  ]
  const goal = `${measure}: our speed on Delta / that of delta-rs`
  return kind === 'rate' ? ratioAtLeast(goal, ours, peer, 1) : ratioAtLeast(goal, peer, ours, 1)
}
