import { check } from '../checks.js'
import { expectedTotals } from '../events.js'
import type { Figure, Figures } from '../figures.js'
import { medianCallTimes, type SingleCall } from '../single-calls.js'
import { ratioAtLeast, type Target } from '../targets.js'
import type { Bench, Workload } from '../workload.js'
import { commitCount } from './commit.js'

const name = 'compact'
const ROWS_PER_FILE = 2000

const measureOf = (bench: Bench): string => `${commitCount(bench)} files of 2,000 rows, ms`

/** Many small files, one from each commit, merged into one. */
export const compact: Workload = {
  name,

  async run(bench: Bench): Promise<Figure[]> {
    const count = commitCount(bench)
    const file = bench.scratch.events(count, ROWS_PER_FILE)
    const calls = bench.engines.map(
      (engine): SingleCall => ({
        engine,
        call: name,
        async fill(worker) {
          await worker.call('load', { file, from: 0, count })
          await worker.call('append', {})
        },
        async check(worker) {
          check(worker, 'the plan', await worker.call('plan', {}), { files: 1, rows: count * ROWS_PER_FILE })
          check(worker, 'the rows', await worker.call('totals', {}), expectedTotals(count * ROWS_PER_FILE))
        },
      }),
    )
    const times = await medianCallTimes(bench, calls)
    return bench.engines.map((engine, index) => ({
      workload: name,
      measure: measureOf(bench),
      engine,
      value: times[index]!,
    }))
  },

  targets(figures: Figures, bench: Bench): Target[] {
    const measure = measureOf(bench)
    return [
      ratioAtLeast(
        'the time of delta-rs / ours',
        figures.get(name, measure, 'delta-rs'),
        figures.get(name, measure),
        1,
      ),
    ]
  },
}
