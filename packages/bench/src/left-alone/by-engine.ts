import { type EngineName, OURS } from '../engine.js'
import type { Figure, Figures } from '../figures.js'
import type { Target } from '../targets.js'
import { type Bench, type Measurement, progress } from '../workload.js'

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

/** A measurement of our formats alone, each of which can be run and saved by itself. */
export function onEachFormat(
  name: string,
  valuesOf: (bench: Bench, engine: EngineName) => Promise<Values>,
): Measurement {
  return {
    name,
    engines: OURS,
    isPerEngine: true,
    run: (bench) => figuresByEngine(bench, name, (engine) => valuesOf(bench, engine)),
  }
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
