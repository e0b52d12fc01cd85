import { appendRates } from '../append-rate.js'
import type { Figure, Figures } from '../figures.js'
import { ratioAtLeast, type Target } from '../targets.js'
import type { Bench, Workload } from '../workload.js'
import { commit, commitMeasure } from './commit.js'

const name = 'burst'

function sizesOf({ quick }: Bench): { appenders: number; appendsEach: number; measure: string } {
  const [appenders, appendsEach] = quick ? [8, 2] : [64, 10]
  return { appenders, appendsEach, measure: `${appenders} appenders, ${appendsEach} appends each, commits/s` }
}

/** Many appenders in one process, which only we can batch. */
export const burst: Workload = {
  name,

  async run(bench: Bench): Promise<Figure[]> {
    const { appenders, appendsEach, measure } = sizesOf(bench)
    const load = { processes: 1, appenders, appendsPerProcess: appenders * appendsEach }
    const ours = bench.engines.filter((engine) => engine === 'firnlake')
    const rates = await appendRates(bench, name, ours, () => load)
    return rates.map(([engine, { perSecond }]) => ({ workload: name, measure, engine, value: perSecond }))
  },

  targets(figures: Figures, bench: Bench): Target[] {
    const together = figures.get(name, sizesOf(bench).measure)
    const alone = figures.get(commit.name, commitMeasure(bench))
    return [ratioAtLeast('our rate / our commit rate', together, alone, 2)]
  },
}
