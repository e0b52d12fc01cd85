// FIRNLAKE_SEED=n replays one seed here. With `npm run simulate` it also prints every event.

import { FORMATS } from '@firnlake/testkit/simulation/formats'
import { simulate } from '@firnlake/testkit/simulation/simulate'
import { Tally } from '@firnlake/testkit/simulation/tally'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const { FIRNLAKE_SEED } = process.env

describe.each([
  ['iceberg', 60, []],
  ['delta', 40, ['checkpoints', 'commits lost unflushed', 'files vacuumed', 'log files cleaned']],
])('%s', (format, count, events) => {
  const seeds = FIRNLAKE_SEED
    ? [Number(FIRNLAKE_SEED)]
    : Array.from({ length: count }, (_, index) => index + 1)
  const runs = new Map()

  /** Each seed is run once, whichever test asks first. */
  function run(seed) {
    if (!runs.has(seed)) runs.set(seed, simulate(seed, { format }))
    return runs.get(seed)
  }

  sampled(test, seeds.slice(0, 2)).each(seeds)('seed %i breaks no promise', async (seed) => {
    await expect(run(seed)).resolves.toBeDefined()
  })

  if (FIRNLAKE_SEED) return
  test(
    'between them the seeds meet every fault, every operation, and every fate of a commit',
    SWEEP,
    async () => {
      const { faults, workload, epilogues } = FORMATS[format]
      const tally = new Tally()
      const wanted = [
        ...Object.keys(faults).map((name) => `fault: ${name}`),
        ...Object.keys(workload.perform).map((kind) => `done: ${kind}`),
        ...['cut off', 'unknown outcome'].flatMap((end) => [`${end}: landed`, `${end}: absent`]),
        ...Object.keys(epilogues).map((name) => `epilogue: ${name}`),
        ...['plot: rush', 'plot: weeks', 'with foreign files', 'with a second catalog'],
        ...events,
      ]
      const missing = () => wanted.filter((name) => !tally.counts.get(name))
      // Any change to the product deals the seeds anew, so a rare one may take a few more.
      for (let seed = 1; seed <= 300 && missing().length > 0; seed++) tally.addRun(await run(seed))
      expect(missing()).toEqual([])
    },
  )
})
