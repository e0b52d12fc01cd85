import { type AppendLoad, appendRates } from '../append-rate.js'
import type { Figure, Figures } from '../figures.js'
import { ratioAtLeast, type Target } from '../targets.js'
import type { Bench, Scale, Workload } from '../workload.js'
import { commit, commitMeasure } from './commit.js'

const name = 'burst'

export function burstLoad({ quick }: Scale, appenders = quick ? 8 : 64): AppendLoad {
  return { processes: 1, appenders, appendsPerProcess: appenders * (quick ? 2 : 10) }
}

function measureOf(scale: Scale): string {
  const { appenders, appendsPerProcess } = burstLoad(scale)
  return `${appenders} appenders, ${appendsPerProcess / appenders} appends each, commits/s`
}

/** Many appenders in one process, which only we can batch. */
export const burst: Workload = {
  name,
  engines: ['firnlake'],

  async run(bench: Bench): Promise<Figure[]> {
    const rates = await appendRates(bench, name, () => burstLoad(bench))
    const measure = measureOf(bench)
    return rates.map(([engine, { perSecond }]) => ({ workload: name, measure, engine, value: perSecond }))
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const together = figures.get(name, measureOf(scale))
    const alone = figures.get(commit.name, commitMeasure(scale))
    return [ratioAtLeast('our rate / our commit rate', together, alone, 2)]
  },
}
