import { checkPlan } from '../checks.js'
import { type EngineName, isSlow } from '../engine.js'
import { ROWS_PER_APPEND } from '../events.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import type { Request } from '../operations.js'
import { median } from '../statistics.js'
import { ratioAtLeast, type Target } from '../targets.js'
import { type Worker, withWorker } from '../worker.js'
import { type Bench, progress, type Workload } from '../workload.js'

const name = 'plan'
/** The engines that read Iceberg's manifests. */
const ENGINES: readonly EngineName[] = ['firnlake', 'pyiceberg']
type Kind = 'all' | 'point' | 'point repeated' | 'day'

function sizesOf({ quick }: Bench): { days: number; filesEach: number } {
  return quick ? { days: 10, filesEach: 50 } : { days: 100, filesEach: 1000 }
}

function measureOf(bench: Bench, kind: Kind): string {
  const { days, filesEach } = sizesOf(bench)
  return `${kind}, ${formatNumber(days * filesEach)} files, ms`
}

/** The filter of a call, and how many files it must find. Each call asks for another row or day. */
function caseOf(bench: Bench, kind: Kind, call: number): [Omit<Request<'planWhere'>, 'folder'>, number] {
  const { days, filesEach } = sizesOf(bench)
  const place = ((call + 1) * 0.618) % 1
  const date = (day: number): string =>
    new Date(Date.UTC(2024, 0, 1 + day)).toISOString().replace('.000Z', '+00:00')
  const day = Math.floor(place * days)
  if (kind === 'all') return [{}, days * filesEach]
  if (kind === 'day') return [{ between: [date(day), date(day + 1)] }, filesEach]
  const id = Math.floor(place * days * filesEach * ROWS_PER_APPEND)
  return [{ id, cached: kind === 'point repeated' }, 1]
}

async function medianTime(bench: Bench, worker: Worker, folder: string, kind: Kind): Promise<number> {
  // A call of many seconds needs no warming up, and has little noise.
  const isLong = isSlow(worker.engine) && kind !== 'day'
  const [warmUps, repeats] = isLong ? [0, 1] : [3, 3 * bench.runs]
  const times: number[] = []
  for (let call = 0; call < warmUps + repeats; call++) {
    const [filter, files] = caseOf(bench, kind, call)
    const planned = await worker.call('planWhere', { folder, ...filter })
    checkPlan(worker, planned, files)
    times.push(planned.ms)
  }
  return median(times.slice(warmUps))
}

/** Listing the files of a large table: all of them, the one that holds a row, and those of a day. */
export const plan: Workload = {
  name,

  async run(bench: Bench): Promise<Figure[]> {
    const folder = bench.scratch.folder()
    progress(`${name}: building the manifests`)
    await withWorker('firnlake', (worker) => worker.call('createDays', { folder, ...sizesOf(bench) }))
    const figures: Figure[] = []
    for (const engine of bench.engines.filter((each) => ENGINES.includes(each))) {
      await withWorker(engine, async (worker) => {
        for (const kind of ['all', 'point', 'point repeated', 'day'] as const) {
          progress(`${name} ${kind}: ${engine}`)
          const value = await medianTime(bench, worker, folder, kind)
          figures.push({ workload: name, measure: measureOf(bench, kind), engine, value })
        }
      })
    }
    bench.scratch.remove(folder)
    return figures
  },

  targets(figures: Figures, bench: Bench): Target[] {
    const time = (kind: Kind, engine?: EngineName): number | undefined =>
      figures.get(name, measureOf(bench, kind), engine)
    const lead = (kind: Kind, least: number): Target =>
      ratioAtLeast(`${kind}: the time of pyiceberg / ours`, time(kind, 'pyiceberg'), time(kind), least)
    return [
      lead('all', 20),
      lead('point', 30),
      ratioAtLeast('point: our time uncached / repeated', time('point'), time('point repeated'), 10),
      lead('day', 15),
    ]
  },
}
