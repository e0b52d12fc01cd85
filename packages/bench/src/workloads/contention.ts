import { type AppendLoad, appendRates } from '../append-rate.js'
import { commitsSlowly, type EngineName, ROW_ENGINES } from '../engine.js'
import type { Figure, Figures } from '../figures.js'
import { deltaNoSlower, none, ratioAtLeast, ratioAtMost, type Target } from '../targets.js'
import type { Bench, Scale, Workload } from '../workload.js'

const name = 'contention'
const P99 = 'p99 latency, ms'
const ERRORS = 'errors retried by the caller, in all runs'
const WRONG_ROWS = 'rows lost or doubled, in all runs'

export function contentionLoad({ quick }: Scale, engine: EngineName): AppendLoad {
  const [processes, appends] = quick ? [3, 10] : [8, 100]
  return { processes, appenders: 1, appendsPerProcess: commitsSlowly(engine) ? appends / 10 : appends }
}

export const contentionMeasure = (scale: Scale): string =>
  `${contentionLoad(scale, 'firnlake').processes} processes, commits/s`

/** Several processes appending to one table at once. */
export const contention: Workload = {
  name,
  engines: ROW_ENGINES,

  async run(bench: Bench): Promise<Figure[]> {
    const rates = await appendRates(bench, name, (engine) => contentionLoad(bench, engine))
    return rates.flatMap(([engine, rate]) =>
      Object.entries({
        [contentionMeasure(bench)]: rate.perSecond,
        'appends by each process': contentionLoad(bench, engine).appendsPerProcess,
        'p50 latency, ms': rate.p50Ms,
        [P99]: rate.p99Ms,
        [ERRORS]: rate.errors,
        [WRONG_ROWS]: rate.wrongRows,
      }).map(([measure, value]) => ({ workload: name, measure, engine, value })),
    )
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const rate = contentionMeasure(scale)
    return [
      ratioAtLeast(
        'our rate / that of delta-rs',
        figures.get(name, rate),
        figures.get(name, rate, 'delta-rs'),
        2,
      ),
      ratioAtMost(
        'our p99 / that of delta-rs',
        figures.get(name, P99),
        figures.get(name, P99, 'delta-rs'),
        1,
      ),
      none('no errors', figures.get(name, ERRORS)),
      none('no row lost or doubled', figures.get(name, WRONG_ROWS)),
      deltaNoSlower(figures, name, rate, 'rate'),
      deltaNoSlower(figures, name, P99),
      none('no errors on Delta', figures.get(name, ERRORS, 'firnlake-delta')),
      none('no row lost or doubled on Delta', figures.get(name, WRONG_ROWS, 'firnlake-delta')),
    ]
  },
}
