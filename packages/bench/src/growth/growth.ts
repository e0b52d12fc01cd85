import { type Figure, type Figures, formatNumber } from '../figures.js'
import { SAME_WITHIN } from '../targets.js'
import { type Bench, type Measurement, progress, type Scale } from '../workload.js'

/** What a job took. */
export interface Cost {
  readonly ms: number
  readonly peakMib: number
}

/** Does some work at a size, in fresh processes, and checks it. */
export type Job = (bench: Bench, size: number) => Promise<Cost>

/** A job at two sizes. */
export interface Growth {
  readonly job: string
  readonly unit: string
  readonly sizes: readonly [number, number]
  readonly costs: readonly [Cost, Cost]
  /** Whether its costs are not to grow at all. */
  readonly isConstant?: boolean
}

/** Jobs whose costs are to grow no faster than one size. */
export interface GrowthPart extends Measurement {
  /** Empty if the part has not run. */
  growth(figures: Figures, scale: Scale): Growth[]
}

/** Whether time and memory both grew no faster than the job, given the noise. */
export function keepsPace({
  sizes,
  costs: [small, large],
  isConstant,
}: Omit<Growth, 'job' | 'unit'>): boolean {
  const allowed = (isConstant ? 1 : sizes[1] / sizes[0]) * SAME_WITHIN
  return large.ms / small.ms <= allowed && large.peakMib / small.peakMib <= allowed
}

export function growthPart(
  topic: string,
  unit: string,
  sizesOf: (scale: Scale) => [number, number],
  jobs: Readonly<Record<string, Job>>,
  { isConstant }: Pick<Growth, 'isConstant'> = {},
): GrowthPart {
  const name = `growth:${topic}`
  const measuresOf = (job: string, size: number): Record<keyof Cost, string> => {
    const subject = `${job}, ${formatNumber(size)} ${unit}`
    return { ms: `${subject}, ms`, peakMib: `${subject}, peak MiB` }
  }
  return {
    name,
    engines: ['firnlake'],

    async run(bench: Bench): Promise<Figure[]> {
      const figures: Figure[] = []
      for (const [job, run] of Object.entries(jobs)) {
        for (const size of sizesOf(bench)) {
          progress(`${name}: ${job}, ${formatNumber(size)} ${unit}`)
          const cost = await run(bench, size)
          for (const key of ['ms', 'peakMib'] as const) {
            figures.push({
              workload: name,
              measure: measuresOf(job, size)[key],
              engine: 'firnlake',
              value: cost[key],
            })
          }
        }
      }
      return figures
    },

    growth(figures: Figures, scale: Scale): Growth[] {
      const sizes = sizesOf(scale)
      return Object.keys(jobs).flatMap((job) => {
        const [small, large] = sizes.map((size): Cost | undefined => {
          const measures = measuresOf(job, size)
          const [ms, peakMib] = [figures.get(name, measures.ms), figures.get(name, measures.peakMib)]
          return ms === undefined || peakMib === undefined ? undefined : { ms, peakMib }
        })
        return small && large ? [{ job, unit, sizes, costs: [small, large], isConstant }] : []
      })
    },
  }
}

export const andTenfold = (size: number): [number, number] => [size, 10 * size]
