import { checkStored } from '../checks.js'
import type { EngineName } from '../engine.js'
import { type Figures, formatNumber } from '../figures.js'
import { folderMib, settleDisk } from '../scratch.js'
import { below, none, ratioAtMost, type Target } from '../targets.js'
import { warmUpWriter } from '../warm-up.js'
import { withWorker } from '../worker.js'
import type { Bench, Workload } from '../workload.js'
import { onEachFormat, targetsByFormat, type Values } from './by-engine.js'

const name = 'requests'
const PER_SECOND = 5000
const MINUTES = 10
const DEFAULT_FLUSH_MS = 100
const P99 = 'p99 latency, ms'
const FAILURES = 'failures of upkeep'

const p99Of = (minute: number): string => `p99 in minute ${minute}, ms`

async function valuesOf(bench: Bench, engine: EngineName): Promise<Values> {
  const folder = bench.scratch.folder()
  const stretchMs = bench.quick ? 1000 : 60_000
  const rows = (PER_SECOND * MINUTES * stretchMs) / 1000
  const run = await withWorker(engine, async (worker) => {
    await warmUpWriter(bench, worker)
    await worker.call('create', { folder })
    settleDisk()
    return worker.call('offer', { perSecond: PER_SECOND, stretches: MINUTES, stretchMs })
  })
  const size = folderMib(folder)
  await checkStored(engine, folder, rows)
  bench.scratch.remove(folder)
  return {
    [`${formatNumber(rows)} rows offered at ${formatNumber(PER_SECOND)}/s, rows stored/s`]:
      rows / (run.ms / 1000),
    'p50 latency, ms': run.p50Ms,
    [P99]: run.p99Ms,
    'worst latency, ms': run.worstMs,
    ...Object.fromEntries(run.p99sMs.map((ms, index) => [p99Of(index + 1), ms])),
    'longest stall of the event loop, ms': run.stallMs!,
    'peak memory, MiB': run.peakMib,
    'folder at the end, MiB': size,
    commits: run.commits,
    [FAILURES]: run.upkeepFailures,
  }
}

/** Single rows that reach a writer at a fixed rate, as a service's requests do. */
export const requests: Workload = {
  ...onEachFormat(name, valuesOf),

  targets(figures: Figures): Target[] {
    return targetsByFormat(figures, name, (get) => [
      below('p99 in ms, against 5 × flushMs', get(P99), 5 * DEFAULT_FLUSH_MS),
      ratioAtMost("the last minute's p99 / the second's", get(p99Of(MINUTES)), get(p99Of(2)), 1.5),
      none('no failure of upkeep', get(FAILURES)),
    ])
  },
}
