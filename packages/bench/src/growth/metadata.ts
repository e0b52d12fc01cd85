import { type AppendLoad, appendRate } from '../append-rate.js'
import { medianTimes, type Probe } from '../repeats.js'
import type { Bench } from '../workload.js'
import { burstLoad } from '../workloads/burst.js'
import { commitCount } from '../workloads/commit.js'
import { contentionLoad } from '../workloads/contention.js'
import { travel } from '../workloads/history.js'
import { medianPlanTime, type PlanKind, planFiles, planTable } from '../workloads/plan.js'
import { rollBackAndUndo } from '../workloads/rollback.js'
import { costOf } from './cost.js'
import { andTenfold, type Cost, type GrowthPart, growthPart, type Job } from './growth.js'

async function costOfAppends(bench: Bench, load: AppendLoad): Promise<Cost> {
  const { perSecond, peakMib, errors, wrongRows } = await appendRate(bench, 'firnlake', load)
  if (errors + wrongRows > 0)
    throw new Error(`There were ${errors} errors, and ${wrongRows} rows were lost or doubled.`)
  return { ms: (1000 * load.processes * load.appendsPerProcess) / perSecond, peakMib: peakMib! }
}

async function medianOf(bench: Bench, probe: Probe): Promise<{ ms: number }> {
  const [ms] = await medianTimes(bench, [probe])
  return { ms: ms! }
}

function planJob(kind: PlanKind): Job {
  return async (bench, files) => {
    const table = await planTable(bench, files)
    return costOf(bench, async (worker) => ({
      ms: await medianPlanTime({ ...bench, runs: 1 }, worker, table, kind),
    }))
  }
}

/** The workloads that are mostly commits and plans. */
export const METADATA_PARTS: readonly GrowthPart[] = [
  growthPart('commit', 'appends', (scale) => andTenfold(commitCount(scale)), {
    commit: (bench, appendsPerProcess) =>
      costOfAppends(bench, { processes: 1, appenders: 1, appendsPerProcess }),
  }),
  growthPart('contention', 'processes', ({ quick }) => (quick ? [2, 4] : [8, 32]), {
    contention: (bench, processes) =>
      costOfAppends(bench, { ...contentionLoad(bench, 'firnlake'), processes }),
  }),
  growthPart('burst', 'appenders', (scale) => andTenfold(burstLoad(scale).appenders), {
    burst: (bench, appenders) => costOfAppends(bench, burstLoad(bench, appenders)),
  }),
  growthPart(
    'history',
    'snapshots',
    (scale) => andTenfold(commitCount(scale)),
    {
      async history(bench, snapshots) {
        const table = await bench.fixtures.appended('firnlake', snapshots)
        return costOf(bench, (worker) => medianOf(bench, travel(worker, table, 'time', 'first')))
      },
    },
    { isConstant: true },
  ),
  growthPart('rollback', 'snapshots', (scale) => andTenfold(commitCount(scale)), {
    async rollback(bench, snapshots) {
      const table = await bench.fixtures.appended('firnlake', snapshots)
      return costOf(bench, async (worker) => {
        await worker.call('open', { folder: table.folder })
        return medianOf(bench, rollBackAndUndo(worker, table))
      })
    },
  }),
  growthPart('plan', 'files', (scale) => andTenfold(planFiles(scale)), {
    'plan all': planJob('all'),
    'plan point': planJob('point'),
    'plan day': planJob('day'),
  }),
]
