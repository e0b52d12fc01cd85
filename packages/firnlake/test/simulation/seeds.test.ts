// FIRNLAKE_SEED=n replays one seed here. With `npm run simulate` it also prints every event.
import { expect, test } from 'vitest'
import { simulate } from './simulate.js'
import { Tally } from './tally.js'
import { PERFORM } from './workload/perform.js'
import { FAULTS } from './world/faults.js'

const { FIRNLAKE_SEED } = process.env
const SEEDS = FIRNLAKE_SEED ? [Number(FIRNLAKE_SEED)] : Array.from({ length: 60 }, (_, index) => index + 1)

const runs = new Map()

/** Each seed is run once, whichever test asks first. */
function run(seed) {
  if (!runs.has(seed)) runs.set(seed, simulate(seed))
  return runs.get(seed)
}

test.each(SEEDS)('seed %i breaks no promise', async (seed) => {
  await expect(run(seed)).resolves.toBeDefined()
})

if (!FIRNLAKE_SEED) {
  test('between them the seeds meet every fault, every operation, and every fate of a commit', async () => {
    const tally = new Tally()
    const wanted = [
      ...Object.keys(FAULTS).map((name) => `fault: ${name}`),
      ...Object.keys(PERFORM).map((kind) => `done: ${kind}`),
      ...['cut off', 'unknown outcome'].flatMap((end) => [`${end}: landed`, `${end}: absent`]),
    ]
    const missing = () => wanted.filter((name) => !tally.counts.has(name))
    // Any change to the product deals the seeds anew, so a rare one may take a few more.
    for (let seed = 1; seed <= 300 && missing().length > 0; seed++) tally.addRun(await run(seed))
    expect(missing()).toEqual([])
  })
}
