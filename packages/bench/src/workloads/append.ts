import { checkTotals } from '../checks.js'
import { ROW_ENGINES } from '../engine.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import type { Request, Timed } from '../operations.js'
import { type SingleCall, singleCallFigures } from '../single-calls.js'
import { ratioAtMost, type Target } from '../targets.js'
import type { Worker } from '../worker.js'
import type { Bench, Scale, Workload } from '../workload.js'

const name = 'append'

/** The size of the table that the bulk workloads use. */
export const bulkRows = ({ quick }: Scale): number => (quick ? 20_000 : 2_000_000)

export const appendMeasure = (scale: Scale): string => `${formatNumber(bulkRows(scale))} rows, ms`

/** Leaves the worker with a new table open, and the bulk rows loaded. */
export async function loadBulkRows(bench: Bench, worker: Worker, table: Request<'create'>): Promise<void> {
  await worker.call('create', table)
  await worker.call('load', { file: bench.scratch.events(1, bulkRows(bench)), from: 0, count: 1 })
}

/** Times writing the loaded rows to an empty table. */
export async function checkedWrite(worker: Worker, rows: number): Promise<Timed> {
  const timed = await worker.call('write', {})
  await checkTotals(worker, rows)
  return timed
}

/** One large Arrow table, written in one commit. */
export const append: Workload = {
  name,
  engines: ROW_ENGINES,

  run(bench: Bench): Promise<Figure[]> {
    const rows = bulkRows(bench)
    const calls = bench.engines.map(
      (engine): SingleCall => ({
        engine,
        measure: appendMeasure(bench),
        prepare: (worker, folder) => loadBulkRows(bench, worker, { folder }),
        run: (worker) => checkedWrite(worker, rows),
      }),
    )
    return singleCallFigures(bench, name, calls)
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const measure = appendMeasure(scale)
    const [ours, peer] = [figures.get(name, measure), figures.get(name, measure, 'pyiceberg')]
    return [ratioAtMost('our time / that of PyIceberg', ours, peer, 1.75)]
  },
}
