import { check } from '../checks.js'
import { ROW_ENGINES } from '../engine.js'
import { expectedTotals } from '../events.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import type { Timed } from '../operations.js'
import { type SingleCall, singleCallFigures } from '../single-calls.js'
import { ratioAtMost, type Target } from '../targets.js'
import type { Worker } from '../worker.js'
import type { Bench, Scale, Workload } from '../workload.js'
import { bulkRows, loadBulkRows } from './append.js'

const name = 'scan'

export const scanMeasure = (scale: Scale): string => `${formatNumber(bulkRows(scale))} rows to Arrow, ms`

/** Times a scan, and checks the very rows that it gave. */
export async function checkedScan(worker: Worker, rows: number): Promise<Timed> {
  const { totals, ...timed } = await worker.call('scan', {})
  check(worker, 'the rows', totals, expectedTotals(rows))
  return timed
}

/** Every row of a large table, read into one Arrow table. Each engine reads the files that it wrote. */
export const scan: Workload = {
  name,
  engines: ROW_ENGINES,

  run(bench: Bench): Promise<Figure[]> {
    const rows = bulkRows(bench)
    const calls = bench.engines.map(
      (engine): SingleCall => ({
        engine,
        measure: scanMeasure(bench),
        async prepare(worker, folder) {
          await loadBulkRows(bench, worker, { folder })
          await worker.call('write', {})
          await worker.call('open', { folder })
        },
        run: (worker) => checkedScan(worker, rows),
      }),
    )
    return singleCallFigures(bench, name, calls)
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const measure = scanMeasure(scale)
    const [ours, peer] = [figures.get(name, measure), figures.get(name, measure, 'pyiceberg')]
    return [ratioAtMost('our time / that of PyIceberg', ours, peer, 3)]
  },
}
