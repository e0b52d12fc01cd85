import { type EngineName, isSlow } from './engine.js'
import { settleDisk } from './scratch.js'
import { median } from './statistics.js'
import { type Worker, withWorker } from './worker.js'
import { type Bench, progress } from './workload.js'

/** One long call on a table of its own. */
export interface SingleCall {
  readonly engine: EngineName
  readonly properties?: Record<string, string>
  /** Fills the worker's empty table, off the clock. */
  fill(worker: Worker): Promise<void>
  readonly call: 'upsert' | 'compact'
  check(worker: Worker): Promise<void>
}

/** The median time of each call, with a fresh process and table for every run. The calls take turns, so that noise spreads. */
export async function medianCallTimes(
  { runs, scratch }: Bench,
  calls: readonly SingleCall[],
): Promise<number[]> {
  const times = calls.map((): number[] => [])
  for (let run = 0; run < runs; run++) {
    for (const [index, { engine, properties, fill, call, check }] of calls.entries()) {
      if (run > 0 && isSlow(engine)) continue
      progress(`${call}: ${engine}, run ${run + 1}`)
      const folder = scratch.folder()
      await withWorker(engine, async (worker) => {
        await worker.call('create', { folder, properties })
        await fill(worker)
        settleDisk()
        times[index]!.push((await worker.call(call, {})).ms)
        await check(worker)
      })
      scratch.remove(folder)
    }
  }
  return times.map(median)
}
