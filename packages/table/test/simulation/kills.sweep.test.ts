// The workers load the built product, so this test needs `npm run build` first.

import { killRun } from '@firnlake/testkit/simulation/processes/kill-run'
import { killStream } from '@firnlake/testkit/simulation/stream/kill-run'
import { expect, test } from 'vitest'

test.each(['iceberg', 'delta'])(
  '%s writers and maintainers that are killed at random moments break no promise',
  async (format) => {
    const { operations, replay } = await killRun(1, 6, format)
    expect(operations.some(({ end }) => end === undefined)).toBe(true)
    expect(replay.landings.size).toBeGreaterThan(0)
  },
)

test.each(['iceberg', 'delta'])(
  'writers that tend a table on %s, and its consumer, are killed and break no promise',
  { timeout: 400_000 },
  async (format) => {
    const { operations, replay } = await killStream(1, 6, format)
    expect(operations.some(({ end }) => end === undefined)).toBe(true)
    expect(replay.counts['versions thinned']).toBeGreaterThan(0)
  },
)
