// FIRNLAKE_SEED=n npm run simulate -- --plot stream replays one seed, and prints every event.

import { simulate } from '@firnlake/testkit/simulation/simulate'
import { Tally } from '@firnlake/testkit/simulation/tally'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const WANTED = [
  'audits that met thinning',
  'upkeep: thin',
  'upkeep: delete-files',
  'upkeep: compact',
  'merged commits delivered',
  'commits delivered again',
  'consumer died before ack',
  'consumer died after ack',
  'repeated versions skipped',
  'long scans',
  'error: SNAPSHOT_EXPIRED',
  'undone in the end',
  'left alone',
]

describe.each(['iceberg', 'delta'])('on %s', (format) => {
  test('a short stream breaks no promise', async () => {
    const { replay } = await simulate(1, {
      format,
      plot: 'stream',
      script: { spells: 1, isLeftAlone: false },
    })
    expect(replay.landings.size).toBeGreaterThan(0)
  })

  test('streams break no promise, and meet thinning, deletion and merged commits', SWEEP, async () => {
    const tally = new Tally()
    const missing = () => WANTED.filter((name) => !tally.counts.get(name))
    // Any change to the product deals the seeds anew, so a rare event may take a few more.
    for (let seed = 1; seed <= 30 && missing().length > 0; seed++)
      tally.addRun(await simulate(seed, { format, plot: 'stream' }))
    expect(missing()).toEqual([])
  })
})
