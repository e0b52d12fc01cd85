import { settleDisk } from '../scratch.js'
import { warmUpImports } from '../warm-up.js'
import { type Worker, withWorker } from '../worker.js'
import type { Bench } from '../workload.js'
import type { Cost } from './growth.js'

/** The time that some work reports, and the peak of the fresh process that did it. */
export function costOf(bench: Bench, work: (worker: Worker) => Promise<{ ms: number }>): Promise<Cost> {
  return withWorker('firnlake', async (worker) => {
    await warmUpImports(bench, worker)
    settleDisk()
    const { ms } = await work(worker)
    const { peakMib } = await worker.call('usage', {})
    return { ms, peakMib }
  })
}

/** The same on a new table. Another process fills it, so that the filling does not set the peak. */
export async function costOnTable(
  bench: Bench,
  fill: (writer: Worker, folder: string) => Promise<unknown>,
  work: (worker: Worker) => Promise<{ ms: number }>,
): Promise<Cost> {
  const folder = bench.scratch.folder()
  await withWorker('firnlake', (writer) => fill(writer, folder))
  const cost = await costOf(bench, async (worker) => {
    await worker.call('open', { folder })
    return work(worker)
  })
  bench.scratch.remove(folder)
  return cost
}
