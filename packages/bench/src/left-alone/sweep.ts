import { check } from '../checks.js'
import type { EngineName } from '../engine.js'
import { expectedTotals, ROWS_PER_APPEND } from '../events.js'
import { type Figures, formatNumber } from '../figures.js'
import { settleDisk } from '../scratch.js'
import { median } from '../statistics.js'
import { ratioAtMost, type Target } from '../targets.js'
import { withWorker } from '../worker.js'
import type { Bench, Scale, Workload } from '../workload.js'
import { onEachFormat, targetsByFormat, type Values } from './by-engine.js'

const name = 'sweep'
const WARM_UP_TABLES = 10

const sizesOf = ({ quick }: Scale): number[] => (quick ? [10, 100] : [100, 1000])
const measureOf = (tables: number): string =>
  `catalog.maintain() over ${formatNumber(tables)} idle tables, ms`

/** Sweeps new tables in a process that did not make them. */
async function sweepMs({ scratch }: Bench, engine: EngineName, count: number): Promise<number> {
  const [warmUp, folder] = [scratch.folder(), scratch.folder()]
  await withWorker(engine, async (worker) => {
    await worker.call('createTables', { folder: warmUp, count: WARM_UP_TABLES })
    await worker.call('createTables', { folder, count })
  })
  const time = await withWorker(engine, async (worker) => {
    await worker.call('sweep', { folder: warmUp })
    settleDisk()
    const { ms, ...swept } = await worker.call('sweep', { folder })
    check(worker, 'the sweep', swept, { maintained: count, totals: expectedTotals(count * ROWS_PER_APPEND) })
    return ms
  })
  scratch.remove(folder)
  return time
}

async function valuesOf(bench: Bench, engine: EngineName): Promise<Values> {
  const times = sizesOf(bench).map((count): [number, number[]] => [count, []])
  for (let run = 0; run < bench.runs; run++)
    for (const [count, runs] of times) runs.push(await sweepMs(bench, engine, count))
  return Object.fromEntries(times.map(([count, runs]) => [measureOf(count), median(runs)]))
}

/** Maintenance of a whole catalog, whose cost is to follow the number of its tables. */
export const sweep: Workload = {
  ...onEachFormat(name, valuesOf),

  targets(figures: Figures, scale: Scale): Target[] {
    return targetsByFormat(figures, name, (get) => {
      const [few, many] = sizesOf(scale).map((count) => get(measureOf(count)))
      return [ratioAtMost('our time / that for a tenth of the tables', many, few, 12)]
    })
  },
}
