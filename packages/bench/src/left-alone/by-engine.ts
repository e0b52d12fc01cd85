import { type EngineName, OURS } from '../engine.js'
import type { Figure, Figures } from '../figures.js'
import type { Target } from '../targets.js'
import { type Bench, progress } from '../workload.js'

/** One engine's values, by their measures. */
export type Values = Record<string, number>

/** Measures each engine in turn. */
export async function figuresByEngine(
  bench: Bench,
  workload: string,
  valuesOf: (engine: EngineName) => Promise<Values>,
): Promise<Figure[]> {
  const figures: Figure[] = []
  for (const engine of bench.engines) {
    progress(`${workload}: ${engine}`)
    for (const [measure, value] of Object.entries(await valuesOf(engine)))
      figures.push({ workload, measure, engine, value })
  }
  return figures
}

/** The targets of each of our formats, under its name. `get` gives that format's figures. */
export function targetsByFormat(
  figures: Figures,
  workload: string,
  targetsOf: (get: (measure: string) => number | undefined, isIceberg: boolean) => Target[],
): Target[] {
  return OURS.flatMap((engine) => {
    const isIceberg = engine === 'firnlake'
    return targetsOf((measure) => figures.get(workload, measure, engine), isIceberg).map((target) => ({
      ...target,
      goal: `${isIceberg ? 'Iceberg' : 'Delta'}: ${target.goal}`,
    }))
  })
}
