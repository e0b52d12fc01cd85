// A failure is only worth finding if its seed brings it back: one seed gives one trace, and the same bytes.

import { createHash } from 'node:crypto'
import { simulate } from '@firnlake/testkit/simulation/simulate'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

async function record(seed, format = 'iceberg', options = {}) {
  const trace = []
  const { disk } = await simulate(seed, { format, ...options, trace: (line) => trace.push(line) })
  const digest = (bytes) => createHash('sha256').update(bytes).digest('hex')
  return { trace, files: [...disk.files].map(([path, { bytes }]) => `${path} ${digest(bytes)}`) }
}

sampled(test, [1]).each([1, 2, 3, 4])('seed %i runs the same way twice', async (seed) => {
  const first = await record(seed)
  expect(first.trace.length).toBeGreaterThan(100)
  expect(await record(seed)).toEqual(first)
})

sampled(test, [1]).each([1, 2])('seed %i runs the same way twice on Delta Lake', async (seed) => {
  const first = await record(seed, 'delta')
  expect(first.trace.length).toBeGreaterThan(100)
  expect(await record(seed, 'delta')).toEqual(first)
})

test.each(['iceberg', 'delta'])(
  'writers and their upkeep run the same way twice on %s',
  SWEEP,
  async (format) => {
    const run = (seed) =>
      record(seed, format, {
        plot: 'stream',
        script: { spells: 3, pauseMs: 12 * 60_000, turns: { appender: 20 }, isLeftAlone: false },
      })
    // Any change to the product deals the seeds anew, and not each of them comes to thinning.
    for (let seed = 1; seed <= 10; seed++) {
      const first = await run(seed)
      if (first.trace.some((line) => line.includes('upkeep db.x thin {')))
        return expect(await run(seed)).toEqual(first)
    }
    expect.unreachable('No seed thinned its table.')
  },
)

test('a seed runs the same way whatever else the process is doing', SWEEP, async () => {
  const alone = await record(5)
  const [together, other] = await Promise.all([record(5), record(6)])
  expect(together).toEqual(alone)
  expect(other.trace).not.toEqual(alone.trace)
})
