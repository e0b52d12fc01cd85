import { checkPlan, checkRows } from '../checks.js'
import { type EngineName, FORMAT_ENGINES } from '../engine.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import type { Fixture } from '../fixtures.js'
import { medianTimes, type Probe } from '../repeats.js'
import { deltaNoSlower, ratioAtLeast, ratioAtMost, SAME_WITHIN, type Target } from '../targets.js'
import { warmUpJava } from '../warm-up.js'
import { type Worker, withWorkers } from '../worker.js'
import { type Bench, progress, type Scale, type Workload } from '../workload.js'
import { commitCount } from './commit.js'

const name = 'rollback'

/** The tables that differ only in files have as many snapshots as the smaller one has files. */
function sizesOf({ quick }: Scale): { few: number; many: number } {
  return quick ? { few: 10, many: 1000 } : { few: 100, many: 100_000 }
}

const measureOf = (snapshots: number, files: number): string =>
  `to the middle of ${snapshots} snapshots, ${formatNumber(files)} files, ms`

export function rollBackAndUndo(worker: Worker, { versions }: Fixture): Probe {
  return async () => {
    const { ms } = await worker.call('rollback', { to: versions[versions.length / 2 - 1]! })
    await worker.call('rollForward', { to: versions.at(-1)! })
    return ms
  }
}

/** On a table of its own, since each move lengthens the snapshot log. */
async function warmUpJavaRollbacks(bench: Bench, worker: Worker): Promise<void> {
  if (worker.engine !== 'iceberg-java') return
  const table = await bench.fixtures.appended(worker.engine, 20)
  await worker.call('open', { folder: table.folder })
  await warmUpJava(bench, worker, rollBackAndUndo(worker, table))
}

/** Goes through the moves once more, reading the table after each: too slow to do on every repeat. */
async function checkMoves(worker: Worker, { versions, filesEach, hasData }: Fixture): Promise<void> {
  for (const [move, commits] of [
    ['rollback', versions.length / 2],
    ['rollForward', versions.length],
  ] as const) {
    await worker.call(move, { to: versions[commits - 1]! })
    checkPlan(worker, await worker.call('plan', {}), commits * filesEach)
    if (hasData) await checkRows(worker, commits)
  }
}

/** Rolling an open table back to the middle of its history. */
export const rollback: Workload = {
  name,
  engines: FORMAT_ENGINES,

  async run(bench: Bench): Promise<Figure[]> {
    const { fixtures } = bench
    const { few, many } = sizesOf(bench)
    const subjects: { engine: EngineName; table: Fixture }[] = []
    for (const engine of bench.engines) {
      subjects.push({ engine, table: await fixtures.appended(engine, commitCount(bench)) })
      if (engine !== 'firnlake') continue
      for (const files of [few, many])
        subjects.push({ engine, table: await fixtures.entriesOnly(few, files / few) })
    }
    progress(`${name}: measuring`)
    const engines = subjects.map(({ engine }) => engine)
    return withWorkers(engines, async (workers) => {
      const cases = subjects.map(({ table }, index) => ({ table, worker: workers[index]! }))
      for (const { worker, table } of cases) {
        await warmUpJavaRollbacks(bench, worker)
        await worker.call('open', { folder: table.folder })
      }
      const times = await medianTimes(
        bench,
        cases.map(({ worker, table }) => rollBackAndUndo(worker, table)),
      )
      for (const { worker, table } of cases) await checkMoves(worker, table)
      return subjects.map(({ engine, table: { versions, filesEach } }, index) => ({
        workload: name,
        measure: measureOf(versions.length, versions.length * filesEach),
        engine,
        value: times[index]!,
      }))
    })
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const { few, many } = sizesOf(scale)
    const common = measureOf(commitCount(scale), commitCount(scale))
    const [ours, delta] = [figures.get(name, common), figures.get(name, common, 'delta-rs')]
    const [small, large] = [few, many].map((files) => figures.get(name, measureOf(few, files)))
    return [
      ratioAtLeast('the time of delta-rs / ours', delta, ours, 3),
      ratioAtMost(
        `the same, within noise: our time at ${formatNumber(many)} files / at ${few}`,
        large,
        small,
        SAME_WITHIN,
      ),
      deltaNoSlower(figures, name, common),
    ]
  },
}
