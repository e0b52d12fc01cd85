import { join } from 'node:path'
import { check } from '../checks.js'
import { expectedTotals, writeUpsert } from '../events.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import { medianCallTimes, type SingleCall } from '../single-calls.js'
import { ratioAtLeast, type Target } from '../targets.js'
import type { Bench, Workload } from '../workload.js'

const name = 'upsert'

function sizesOf({ quick }: Bench): { rows: number; changes: number } {
  return quick ? { rows: 20_000, changes: 50 } : { rows: 2_000_000, changes: 5000 }
}

function measureOf(bench: Bench, mode: string): string {
  const { rows, changes } = sizesOf(bench)
  return `${formatNumber(changes)} changed and as many new rows into ${formatNumber(rows)}, ${mode}, ms`
}

/** Scattered changes and new rows, merged into a large table by key. The peers can only copy on write. */
export const upsert: Workload = {
  name,

  async run(bench: Bench): Promise<Figure[]> {
    const { rows, changes } = sizesOf(bench)
    const [base, source] = [bench.scratch.events(1, rows), join(bench.scratch.root, 'upsert.arrow')]
    writeUpsert(source, rows, changes)
    const totals = expectedTotals(rows + changes)
    const cases = bench.engines.flatMap((engine) =>
      (engine === 'firnlake' ? ['copy-on-write', 'merge-on-read'] : ['copy-on-write']).map((mode) => ({
        engine,
        mode,
      })),
    )
    const calls = cases.map(
      ({ engine, mode }): SingleCall => ({
        engine,
        call: name,
        properties: { 'write.merge.mode': mode },
        async fill(worker) {
          await worker.call('load', { file: base, from: 0, count: 1 })
          await worker.call('append', {})
          await worker.call('load', { file: source, from: 0, count: 1 })
        },
        check: async (worker) =>
          check(worker, 'the rows', await worker.call('totals', {}), {
            ...totals,
            centsSum: totals.centsSum + 2 * changes,
          }),
      }),
    )
    const times = await medianCallTimes(bench, calls)
    return cases.map(({ engine, mode }, index) => ({
      workload: name,
      measure: measureOf(bench, mode),
      engine,
      value: times[index]!,
    }))
  },

  targets(figures: Figures, bench: Bench): Target[] {
    const [copying, merging] = [measureOf(bench, 'copy-on-write'), measureOf(bench, 'merge-on-read')]
    const [delta, pyiceberg] = [
      figures.get(name, copying, 'delta-rs'),
      figures.get(name, copying, 'pyiceberg'),
    ]
    const best = delta && pyiceberg && Math.min(delta, pyiceberg)
    return [
      ratioAtLeast("the best peer's time / ours by merge-on-read", best, figures.get(name, merging), 3),
      ratioAtLeast("the best peer's time / ours by copy-on-write", best, figures.get(name, copying), 1),
    ]
  },
}
