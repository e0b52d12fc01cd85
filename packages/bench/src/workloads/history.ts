import { checkPlan } from '../checks.js'
import { commitsSlowly, type EngineName, FORMAT_ENGINES } from '../engine.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import type { Fixture } from '../fixtures.js'
import { medianTimes, type Probe } from '../repeats.js'
import { bestTime, deltaNoSlower, ratioAbove, ratioAtMost, type Target } from '../targets.js'
import { warmUpJava } from '../warm-up.js'
import { type Worker, withWorkers } from '../worker.js'
import { type Bench, progress, type Scale, type Workload } from '../workload.js'
import { commitCount } from './commit.js'

const name = 'history'
const PEERS = ['delta-rs', 'pyiceberg', 'iceberg-java'] as const
const WAYS = ['id', 'time'] as const
type Way = (typeof WAYS)[number]

function sizesOf(scale: Scale): { short: number; common: number; long: number } {
  const [short, long] = scale.quick ? [5, 60] : [100, 10_000]
  return { short, common: commitCount(scale), long }
}

/** The first version is the cheapest that a log can replay, so the middle one is measured too. */
type Place = 'first' | 'middle'

const measureOf = (snapshots: number, by: Way, place: Place = 'first'): string =>
  `${place} of ${formatNumber(snapshots)} snapshots by ${by}, ms`

export const longHistoryMeasure = (scale: Scale): string => measureOf(sizesOf(scale).long, 'id')

/** The lengths of history that an engine is measured at. */
function lengthsFor(scale: Scale, engine: EngineName): number[] {
  const { short, common, long } = sizesOf(scale)
  return {
    firnlake: [short, common, long],
    'firnlake-delta': [common],
    'delta-rs': [common],
    pyiceberg: [common, long],
    'iceberg-java': [common, long],
    ducklake: [],
  }[engine]
}

export function travel(worker: Worker, { folder, versions }: Fixture, by: Way, place: Place): Probe {
  const commits = place === 'first' ? 1 : versions.length / 2
  return async () => {
    const planned = await worker.call('travel', { folder, to: versions[commits - 1]!, by })
    checkPlan(worker, planned, commits)
    return planned.ms
  }
}

/** Opening a table with nothing cached, finding its first snapshot and planning it. */
export const history: Workload = {
  name,
  engines: FORMAT_ENGINES,

  async run(bench: Bench): Promise<Figure[]> {
    const subjects: { engine: EngineName; table: Fixture }[] = []
    for (const engine of bench.engines) {
      for (const length of lengthsFor(bench, engine)) {
        // The other Iceberg libraries would take up to hours to write the long history, so they read ours.
        const writer = length === sizesOf(bench).long && commitsSlowly(engine) ? 'firnlake' : engine
        subjects.push({ engine, table: await bench.fixtures.appended(writer, length) })
      }
    }
    progress(`${name}: measuring`)
    const engines = subjects.map(({ engine }) => engine)
    return withWorkers(engines, async (workers) => {
      // No worker may still be starting while another is timed.
      await Promise.all(workers.map((worker) => worker.call('describe', {})))
      const cases = subjects.flatMap(({ engine, table }, index) => {
        const { length } = table.versions
        const trips = WAYS.map((by): [Way, Place] => [by, 'first'])
        if (length === sizesOf(bench).common) trips.push(['id', 'middle'])
        return trips.map(([by, place]) => ({
          engine,
          measure: measureOf(length, by, place),
          worker: workers[index]!,
          probe: travel(workers[index]!, table, by, place),
        }))
      })
      for (const { worker, probe } of cases) await warmUpJava(bench, worker, probe)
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

  targets(figures: Figures, scale: Scale): Target[] {
    const { short, common, long } = sizesOf(scale)
    const onDelta = [...WAYS.map((by) => measureOf(common, by)), measureOf(common, 'id', 'middle')]
    const onIceberg = WAYS.flatMap((by) => {
      const time = (length: number): number | undefined => figures.get(name, measureOf(length, by))
      const growth = `by ${by}, our time at ${formatNumber(long)} snapshots / at ${short}`
      const leads = [common, long].map((length) => {
        const peers = PEERS.filter((peer) => lengthsFor(scale, peer).includes(length))
        const goal = `by ${by} at ${formatNumber(length)} snapshots, the best peer's time / ours`
        return ratioAbove(goal, bestTime(figures, name, measureOf(length, by), peers), time(length), 1)
      })
      return [ratioAtMost(growth, time(long), time(short), 1.5), ...leads]
    })
    return [...onIceberg, ...onDelta.map((measure) => deltaNoSlower(figures, name, measure))]
  },
}
