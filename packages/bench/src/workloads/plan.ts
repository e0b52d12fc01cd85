import { checkPlan } from '../checks.js'
import type { EngineName } from '../engine.js'
import { ROWS_PER_APPEND } from '../events.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import type { DayTable } from '../fixtures.js'
import type { Request } from '../operations.js'
import { median } from '../statistics.js'
import { ratioAtLeast, type Target } from '../targets.js'
import { warmUpJava } from '../warm-up.js'
import { type Worker, withWorker } from '../worker.js'
import { type Bench, progress, type Scale, type Workload } from '../workload.js'

const name = 'plan'
const WARM_UPS = 3
const KINDS = ['all', 'point', 'point repeated', 'day'] as const
export type PlanKind = (typeof KINDS)[number]

export const planFiles = ({ quick }: Scale): number => (quick ? 500 : 100_000)

export const planMeasure = (scale: Scale, kind: PlanKind): string =>
  `${kind}, ${formatNumber(planFiles(scale))} files, ms`

/** More files make more days. */
export function planTable({ quick, fixtures }: Bench, files: number): Promise<DayTable> {
  const filesEach = quick ? 50 : 1000
  return fixtures.days(files / filesEach, filesEach)
}

/** The filter of a call, and how many files it must find. Each call asks for another row or day. */
function caseOf(
  { days, filesEach }: DayTable,
  kind: PlanKind,
  call: number,
): [Omit<Request<'planWhere'>, 'folder'>, number] {
  const place = ((call + 1) * 0.618) % 1
  const date = (day: number): string =>
    new Date(Date.UTC(2024, 0, 1 + day)).toISOString().replace('.000Z', '+00:00')
  const day = Math.floor(place * days)
  if (kind === 'all') return [{}, days * filesEach]
  if (kind === 'day') return [{ between: [date(day), date(day + 1)] }, filesEach]
  const id = Math.floor(place * days * filesEach * ROWS_PER_APPEND)
  return [{ id, cached: kind === 'point repeated' }, 1]
}

export async function medianPlanTime(
  bench: Bench,
  worker: Worker,
  table: DayTable,
  kind: PlanKind,
): Promise<number> {
  let calls = 0
  const planOnce = async (): Promise<number> => {
    const [filter, files] = caseOf(table, kind, calls++)
    const planned = await worker.call('planWhere', { folder: table.folder, ...filter })
    checkPlan(worker, planned, files)
    return planned.ms
  }
  // A call of many seconds needs no warming up, and has little noise.
  if (worker.engine === 'pyiceberg' && kind !== 'day') return planOnce()
  await warmUpJava(bench, worker, planOnce)
  const times: number[] = []
  while (times.length < WARM_UPS + 3 * bench.runs) times.push(await planOnce())
  return median(times.slice(WARM_UPS))
}

/** Listing the files of a large table: all of them, the one that holds a row, and those of a day. */
export const plan: Workload = {
  name,
  engines: ['firnlake', 'pyiceberg', 'iceberg-java'],

  async run(bench: Bench): Promise<Figure[]> {
    const table = await planTable(bench, planFiles(bench))
    const figures: Figure[] = []
    for (const engine of bench.engines) {
      await withWorker(engine, async (worker) => {
        for (const kind of KINDS) {
          progress(`${name} ${kind}: ${engine}`)
          const value = await medianPlanTime(bench, worker, table, kind)
          figures.push({ workload: name, measure: planMeasure(bench, kind), engine, value })
        }
      })
    }
    return figures
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const time = (kind: PlanKind, engine?: EngineName): number | undefined =>
      figures.get(name, planMeasure(scale, kind), engine)
    const lead = (kind: PlanKind, least: number): Target =>
      ratioAtLeast(`${kind}: the time of PyIceberg / ours`, time(kind, 'pyiceberg'), time(kind), least)
    return [
      lead('all', 20),
      lead('point', 30),
      ratioAtLeast('point: our time uncached / repeated', time('point'), time('point repeated'), 10),
      lead('day', 15),
    ]
  },
}
