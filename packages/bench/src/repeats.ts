import { settleDisk } from './scratch.js'
import { median } from './statistics.js'
import type { Bench } from './workload.js'

/** Does a short operation once, checks it, and gives its time in milliseconds. */
export type Probe = () => Promise<number>

/**
 * The median time of each probe. They take turns in rounds, so that noise spreads over all of them, and
 * the first round only warms up.
 */
export async function medianTimes({ quick }: Bench, probes: readonly Probe[]): Promise<number[]> {
  const { rounds, repeats } = quick ? { rounds: 1, repeats: 2 } : { rounds: 3, repeats: 9 }
  const times = probes.map((): number[] => [])
  for (let round = 0; round <= rounds; round++) {
    for (const [index, probe] of probes.entries()) {
      settleDisk()
      for (let repeat = 0; repeat < repeats; repeat++) {
        const ms = await probe()
        if (round > 0) times[index]!.push(ms)
      }
    }
  }
  return times.map(median)
}
