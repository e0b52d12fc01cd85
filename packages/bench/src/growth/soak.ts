import { check, checkRows } from '../checks.js'
import { ROWS_PER_APPEND } from '../events.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import { median, percentile } from '../statistics.js'
import { flat, SAME_WITHIN, type Target } from '../targets.js'
import { type Worker, withWorker } from '../worker.js'
import { type Bench, progress, type Workload } from '../workload.js'

const name = 'growth:soak'
const P50 = 'Commit p50, ms'
const HEAP = 'Heap and buffers, MiB'
const RSS = 'Resident, MiB'
const HANDLES = 'File handles'

/** A round is as many commits as maintenance retains snapshots, and then that maintenance. */
export interface SoakSizes {
  readonly stretches: number
  readonly roundsEach: number
  readonly retained: number
}

export async function soakFigures(
  worker: Worker,
  { stretches, roundsEach, retained }: SoakSizes,
): Promise<Figure[]> {
  const figures: Figure[] = []
  let commits = 0
  for (let stretch = 0; stretch < stretches; stretch++) {
    const latencies: number[] = []
    const maintenance: number[] = []
    for (let round = 0; round < roundsEach; round++) {
      await worker.call('generate', {
        firstId: commits * ROWS_PER_APPEND,
        batches: retained,
        rowsEach: ROWS_PER_APPEND,
      })
      latencies.push(...(await worker.call('append', {})).latenciesMs)
      commits += retained
      maintenance.push((await worker.call('maintain', { retainLast: retained })).ms)
      check(worker, 'the snapshots retained', (await worker.call('versions', {})).length, retained)
    }
    const { heapMib, rssMib, handles } = await worker.call('usage', {})
    const at = formatNumber(commits)
    progress(`${name}: ${at} commits`)
    const values = {
      [P50]: median(latencies),
      'Commit p99, ms': percentile(latencies, 99),
      'Maintenance, ms': median(maintenance),
      [HEAP]: heapMib,
      [RSS]: rssMib,
      [HANDLES]: handles,
    }
    for (const [measure, value] of Object.entries(values)) {
      figures.push({ workload: name, measure, at, engine: worker.engine, value })
    }
  }
  await checkRows(worker, commits)
  return figures
}

/** One long-lived writer that maintains its own table. */
export const soak: Workload = {
  name,
  engines: ['firnlake'],

  run({ quick, scratch }: Bench): Promise<Figure[]> {
    const sizes = quick
      ? { stretches: 4, roundsEach: 1, retained: 10 }
      : { stretches: 10, roundsEach: 4, retained: 500 }
    return withWorker('firnlake', async (worker) => {
      await worker.call('create', { folder: scratch.folder() })
      return soakFigures(worker, sizes)
    })
  },

  targets(figures: Figures): Target[] {
    const series = (measure: string): number[] =>
      figures.of(name).flatMap((figure) => (figure.measure === measure ? figure.value : []))
    return [
      flat('commit p50', series(P50), SAME_WITHIN),
      flat('heap and buffers', series(HEAP), SAME_WITHIN),
      flat('resident memory', series(RSS), SAME_WITHIN),
      flat('file handles', series(HANDLES), 1),
    ]
  },
}
