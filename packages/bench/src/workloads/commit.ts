import { appendRates } from '../append-rate.js'
import { FORMAT_ENGINES } from '../engine.js'
import type { Figure, Figures } from '../figures.js'
import { deltaNoSlower, ratioAtLeast, type Target } from '../targets.js'
import type { Bench, Scale, Workload } from '../workload.js'

const name = 'commit'

/** The length of the history that this workload makes, and that others compare the engines on. */
export const commitCount = ({ quick }: Scale): number => (quick ? 12 : 300)

export const commitMeasure = (scale: Scale): string => `${commitCount(scale)} appends in a row, commits/s`

/** Small appends, one after another. */
export const commit: Workload = {
  name,
  engines: FORMAT_ENGINES,

  async run(bench: Bench): Promise<Figure[]> {
    const load = { processes: 1, appenders: 1, appendsPerProcess: commitCount(bench) }
    const rates = await appendRates(bench, name, () => load)
    const measure = commitMeasure(bench)
    return rates.map(([engine, { perSecond }]) => ({ workload: name, measure, engine, value: perSecond }))
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const measure = commitMeasure(scale)
    const [ours, delta] = [figures.get(name, measure), figures.get(name, measure, 'delta-rs')]
    return [
      ratioAtLeast('our rate / that of delta-rs', ours, delta, 2),
      deltaNoSlower(figures, name, measure, 'rate'),
    ]
  },
}
