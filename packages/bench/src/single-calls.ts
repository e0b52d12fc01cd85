import type { EngineName } from './engine.js'
import type { Figure } from './figures.js'
import type { Timed } from './operations.js'
import { settleDisk } from './scratch.js'
import { median } from './statistics.js'
import { warmUpImports } from './warm-up.js'
import { type Worker, withWorker } from './worker.js'
import { type Bench, progress } from './workload.js'

/** One long call on a table of its own. */
export interface SingleCall {
  readonly engine: EngineName
  readonly measure: string
  /** The name of the figure for the event loop's longest stall, if a workload has several. */
  readonly stallMeasure?: string
  /** Leaves the worker with a table open in the folder and its input loaded, off the clock. */
  prepare(worker: Worker, folder: string): Promise<void>
  /** Times the call, and then checks what it did. */
  run(worker: Worker): Promise<Timed>
}

export const STALL = 'longest stall of the event loop, ms'

/** Medians, with a fresh process and table for every run. The calls take turns, so that noise spreads. */
export async function singleCallFigures(
  bench: Bench,
  workload: string,
  calls: readonly SingleCall[],
): Promise<Figure[]> {
  const results = calls.map((): Timed[] => [])
  for (let run = 1; run <= bench.runs; run++) {
    for (const [index, call] of calls.entries()) {
      progress(`${workload}: ${call.engine}, run ${run}`)
      results[index]!.push(await runOnce(bench, call))
    }
  }
  return calls.flatMap(({ engine, measure, stallMeasure = STALL }, index) => {
    const runs = results[index]!
    const stalls = runs.flatMap(({ stallMs }) => stallMs ?? [])
    const figures = [{ workload, measure, engine, value: median(runs.map(({ ms }) => ms)) }]
    if (stalls.length > 0) figures.push({ workload, measure: stallMeasure, engine, value: median(stalls) })
    return figures
  })
}

async function runOnce(bench: Bench, { engine, prepare, run }: SingleCall): Promise<Timed> {
  const folder = bench.scratch.folder()
  const timed = await withWorker(engine, async (worker) => {
    await warmUpImports(bench, worker)
    await prepare(worker, folder)
    settleDisk()
    return run(worker)
  })
  bench.scratch.remove(folder)
  return timed
}
