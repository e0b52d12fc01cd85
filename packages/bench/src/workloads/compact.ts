import { check, checkTotals } from '../checks.js'
import { commitsSlowly, ROW_ENGINES } from '../engine.js'
import type { Figure, Figures } from '../figures.js'
import type { Timed } from '../operations.js'
import { type SingleCall, singleCallFigures } from '../single-calls.js'
import { ratioAtLeast, type Target } from '../targets.js'
import { type Worker, withWorker } from '../worker.js'
import type { Bench, Scale, Workload } from '../workload.js'
import { commitCount } from './commit.js'

const name = 'compact'
const ROWS_PER_FILE = 2000

export const compactMeasure = (scale: Scale): string => `${commitCount(scale)} files of 2,000 rows, ms`

/** Fills a new table with one small file from each commit. */
export async function writeSmallFiles(
  { scratch }: Bench,
  writer: Worker,
  folder: string,
  count: number,
): Promise<void> {
  await writer.call('create', { folder, durable: false })
  await writer.call('load', { file: scratch.events(count, ROWS_PER_FILE), from: 0, count })
  await writer.call('append', {})
}

/** Times merging that many small files into one. */
export async function checkedCompaction(worker: Worker, count: number): Promise<Timed> {
  const timed = await worker.call('compact', {})
  check(worker, 'the plan', await worker.call('plan', {}), { files: 1, rows: count * ROWS_PER_FILE })
  await checkTotals(worker, count * ROWS_PER_FILE)
  return timed
}

/** Many small files merged into one. */
export const compact: Workload = {
  name,
  engines: ROW_ENGINES,

  run(bench: Bench): Promise<Figure[]> {
    const count = commitCount(bench)
    const calls = bench.engines.map(
      (engine): SingleCall => ({
        engine,
        measure: compactMeasure(bench),
        async prepare(worker, folder) {
          const fill = (writer: Worker): Promise<void> => writeSmallFiles(bench, writer, folder, count)
          // Another process fills the table. PyIceberg would take a minute over it, so it compacts ours.
          await withWorker(commitsSlowly(engine) ? 'firnlake' : engine, fill)
          await worker.call('open', { folder })
        },
        run: (worker) => checkedCompaction(worker, count),
      }),
    )
    return singleCallFigures(bench, name, calls)
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const measure = compactMeasure(scale)
    return [
      ratioAtLeast(
        'the time of delta-rs / ours',
        figures.get(name, measure, 'delta-rs'),
        figures.get(name, measure),
        1,
      ),
    ]
  },
}
