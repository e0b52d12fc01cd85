import { checkPlan } from '../checks.js'
import { ENGINE_NAMES, type EngineName } from '../engine.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import type { Fixture } from '../fixtures.js'
import { medianTimes, type Probe } from '../repeats.js'
import { ratioAbove, ratioAtMost, type Target } from '../targets.js'
import { type Worker, withWorkers } from '../worker.js'
import { type Bench, progress, type Workload } from '../workload.js'
import { commitCount } from './commit.js'

const name = 'history'
const WAYS = ['id', 'time'] as const
type Way = (typeof WAYS)[number]

function sizesOf(bench: Bench): { short: number; common: number; long: number } {
  const [short, long] = bench.quick ? [5, 60] : [100, 10_000]
  return { short, common: commitCount(bench), long }
}

const measureOf = (snapshots: number, by: Way): string =>
  `first of ${formatNumber(snapshots)} snapshots by ${by}, ms`

/** The lengths of history that an engine is measured at. */
function lengthsFor(bench: Bench, engine: EngineName): number[] {
  const { short, common, long } = sizesOf(bench)
  return { firnlake: [short, common, long], 'delta-rs': [common], pyiceberg: [common, long] }[engine]
}

function travel(worker: Worker, { folder, versions }: Fixture, by: Way): Probe {
  return async () => {
    const planned = await worker.call('travel', { folder, to: versions[0]!, by })
    checkPlan(worker, planned, 1)
    return planned.ms
  }
}

/** Opening a table with nothing cached, finding its first snapshot and planning it. */
export const history: Workload = {
  name,

  async run(bench: Bench): Promise<Figure[]> {
    const subjects: { engine: EngineName; table: Fixture }[] = []
    for (const engine of bench.engines) {
      for (const length of lengthsFor(bench, engine)) {
        // PyIceberg would take hours to write the long history, so it reads ours.
        const writer = length === sizesOf(bench).long ? 'firnlake' : engine
        subjects.push({ engine, table: await bench.fixtures.appended(writer, length) })
      }
    }
    progress(`${name}: measuring`)
    const engines = subjects.map(({ engine }) => engine)
    return withWorkers(engines, async (workers) => {
      // No worker may still be starting while another is timed.
      await Promise.all(workers.map((worker) => worker.call('describe', {})))
      const cases = subjects.flatMap(({ engine, table }, index) =>
        WAYS.map((by) => ({
          engine,
          measure: measureOf(table.versions.length, by),
          probe: travel(workers[index]!, table, by),
        })),
      )
      const times = await medianTimes(
        bench,
        cases.map(({ probe }) => probe),
      )
      return cases.map(({ engine, measure }, index) => ({
        workload: name,
        measure,
        engine,
        value: times[index]!,
      }))
    })
  },

  targets(figures: Figures, bench: Bench): Target[] {
    const { short, long } = sizesOf(bench)
    return WAYS.flatMap((by) => {
      const time = (length: number, engine?: EngineName): number | undefined =>
        figures.get(name, measureOf(length, by), engine)
      const growth = `by ${by}, our time at ${formatNumber(long)} snapshots / at ${short}`
      const leads = ENGINE_NAMES.filter((engine) => engine !== 'firnlake').flatMap((peer) =>
        lengthsFor(bench, peer).map((length) => {
          const goal = `by ${by} at ${formatNumber(length)} snapshots, the time of ${peer} / ours`
          return ratioAbove(goal, time(length, peer), time(length), 1)
        }),
      )
      return [ratioAtMost(growth, time(long), time(short), 1.5), ...leads]
    })
  },
}
