import { check, checkTotals } from '../checks.js'
import { OURS } from '../engine.js'
import { ROWS_PER_APPEND } from '../events.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import { ratioAtMost, type Target } from '../targets.js'
import { type Worker, withWorker } from '../worker.js'
import { type Bench, progress, type Scale, type Workload } from '../workload.js'
import { bulkRows } from './append.js'

const name = 'memory'
const GIB_IN_MIB = 1024

const sizesOf = (scale: Scale): number[] => [bulkRows(scale), 10 * bulkRows(scale)]

const measureOf = (rows: number): string => `stream in, scan and compact ${formatNumber(rows)} rows, peak MiB`

async function peakOf(worker: Worker, folder: string, rows: number): Promise<number> {
  const peakAfter = async (step: string): Promise<number> => {
    const { peakMib } = await worker.call('usage', {})
    progress(
      `${name}: ${worker.engine} ${step} ${formatNumber(rows)} rows, peak ${formatNumber(peakMib)} MiB`,
    )
    return peakMib
  }
  await worker.call('create', { folder })
  // The last rows come apart from the rest, so that there are two files to merge.
  const most = rows - ROWS_PER_APPEND
  await worker.call('stream', { firstId: 0, rows: most })
  await worker.call('stream', { firstId: most, rows: ROWS_PER_APPEND })
  await peakAfter('streamed')
  await checkTotals(worker, rows)
  await peakAfter('scanned')
  await worker.call('compact', { targetFileBytes: 2 ** 30 })
  const peak = await peakAfter('compacted')
  check(worker, 'the plan', await worker.call('plan', {}), { files: 1, rows })
  await checkTotals(worker, rows)
  return peak
}

/** The resident memory of one fresh process that streams a table in, scans it and compacts it. */
export const memory: Workload = {
  name,
  engines: OURS,

  async run(bench: Bench): Promise<Figure[]> {
    const figures: Figure[] = []
    for (const engine of bench.engines) {
      for (const rows of sizesOf(bench)) {
        const folder = bench.scratch.folder()
        const value = await withWorker(engine, (worker) => peakOf(worker, folder, rows))
        bench.scratch.remove(folder)
        figures.push({ workload: name, measure: measureOf(rows), engine, value })
      }
    }
    return figures
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const [small, large] = sizesOf(scale).map((rows) => figures.get(name, measureOf(rows)))
    return [
      ratioAtMost('our peak / 1 GiB', large, GIB_IN_MIB, 1),
      ratioAtMost('our peak / that for a tenth of the rows', large, small, 1.5),
    ]
  },
}
