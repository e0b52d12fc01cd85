import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { checkPlan } from '../checks.js'
import { ROWS_PER_APPEND } from '../events.js'
import { type Figure, formatNumber } from '../figures.js'
import type { Fixture } from '../fixtures.js'
import { medianTimes, type Probe } from '../repeats.js'
import { warmUpAppends } from '../warm-up.js'
import { type Worker, withWorker } from '../worker.js'
import { type Bench, type Measurement, progress } from '../workload.js'
import { rollBackAndUndo } from '../workloads/rollback.js'

const name = 'growth:curve'

/** The bytes of the table's last metadata file, whose name starts with its number. */
function lastMetadata({ folder }: Fixture): Buffer {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.metadata.json'))
    .sort((a, b) => Number.parseInt(basename(a), 10) - Number.parseInt(basename(b), 10))
  return readFileSync(join(folder, paths.at(-1)!))
}

/** What no commit can do without: writing those bytes to a new file, and flushing it. */
function plainCopy(bytes: Buffer, folder: string): Probe {
  let count = 0
  return async () => {
    const start = performance.now()
    writeFileSync(join(folder, String(count++)), bytes, { flush: true })
    return performance.now() - start
  }
}

/** The median times of a rollback, and then of a small append beside a plain copy. The table comes out longer. */
async function timesOn(bench: Bench, worker: Worker, table: Fixture): Promise<Record<string, number>> {
  await warmUpAppends(bench, worker)
  await worker.call('open', { folder: table.folder })
  const [rollback] = await medianTimes(bench, [rollBackAndUndo(worker, table)])
  let commits = table.versions.length
  const appendOne = async (): Promise<number> => {
    await worker.call('generate', {
      firstId: commits++ * ROWS_PER_APPEND,
      batches: 1,
      rowsEach: ROWS_PER_APPEND,
    })
    return (await worker.call('append', {})).latenciesMs[0]!
  }
  const [metadata, copies] = [lastMetadata(table), bench.scratch.folder()]
  const [commit, copy] = await medianTimes(bench, [appendOne, plainCopy(metadata, copies)])
  bench.scratch.remove(copies)
  checkPlan(worker, await worker.call('plan', {}), commits)
  return {
    'Metadata file, MiB': metadata.length / 2 ** 20,
    'Writing and flushing it, ms': copy!,
    'Commit, ms': commit!,
    'Rollback, ms': rollback!,
  }
}

/** What the format itself makes grow: each commit writes the entry of every retained snapshot. */
export const curve: Measurement = {
  name,
  engines: ['firnlake'],

  async run(bench: Bench): Promise<Figure[]> {
    const figures: Figure[] = []
    for (const snapshots of bench.quick ? [12, 60] : [100, 300, 1000, 3000, 10_000]) {
      const table = await bench.fixtures.appended('firnlake', snapshots)
      const at = formatNumber(snapshots)
      progress(`${name}: ${at} snapshots`)
      const times = await withWorker('firnlake', (worker) => timesOn(bench, worker, table))
      for (const [measure, value] of Object.entries(times)) {
        figures.push({ workload: name, measure, at, engine: 'firnlake', value })
      }
    }
    return figures
  },
}
