import { check, checkTotals } from '../checks.js'
import type { EngineName } from '../engine.js'
import { type Figures, formatNumber } from '../figures.js'
import { folderMib, settleDisk } from '../scratch.js'
import { mean, percentile } from '../statistics.js'
import { none, ratioAtMost, type Target } from '../targets.js'
import { type Worker, withWorker } from '../worker.js'
import { type Bench, progress, type Scale, type Workload } from '../workload.js'
import { onEachFormat, targetsByFormat, type Values } from './by-engine.js'

const name = 'soak'
const ROWS_EACH = 10
const DAY_MS = 86_400_000
const COMMIT = 'mean commit, ms'
const SCAN = 'full scan, ns a row'
const HEAP = 'heap and buffers, MiB'
const RESIDENT = 'resident memory, MiB'
const FOLDER = 'largest folder, MiB'
const COMPACTED = 'the data once compacted, MiB'
const FAILURES = 'failures of upkeep'

const early = (measure: string): string => `at a tenth: ${measure}`
const late = (measure: string): string => `at the end: ${measure}`

interface Sizes {
  readonly commits: number
  readonly days: number
  /** The commits between two probes. A prime, so that the probes fall on every phase of upkeep's cycles. */
  readonly stride: number
}

const sizesOf = ({ quick }: Scale): Sizes =>
  quick ? { commits: 600, days: 6, stride: 13 } : { commits: 100_000, days: 30, stride: 101 }

function largestMeasure(scale: Scale): string {
  const { commits, days } = sizesOf(scale)
  return `${formatNumber(commits)} commits in ${days} days, largest metadata file, MiB`
}

/** Makes the commits from one count to another, and probes the table and the process after each stride. */
async function sample(
  worker: Worker,
  folder: string,
  from: number,
  to: number,
  stride: number,
): Promise<Values> {
  const latencies: number[] = []
  const probes: Record<'scanNs' | 'heapMib' | 'rssMib' | 'handles' | 'folderMib', number>[] = []
  let upkeepMs = 0
  while (from + latencies.length < to) {
    const made = await worker.call('soak', { commits: Math.min(stride, to - from - latencies.length) })
    latencies.push(...made.latenciesMs)
    upkeepMs += made.upkeepMs
    const usage = await worker.call('usage', {})
    const { ms, rows } = await worker.call('scanSoak', {})
    check(worker, 'the rows of a scan', rows, (from + latencies.length) * ROWS_EACH)
    probes.push({ ...usage, scanNs: (ms * 1e6) / rows, folderMib: folderMib(folder) })
  }
  return {
    [COMMIT]: mean(latencies),
    'p99 commit, ms': percentile(latencies, 99),
    'upkeep between two commits, ms': upkeepMs / latencies.length,
    [SCAN]: mean(probes.map(({ scanNs }) => scanNs)),
    [HEAP]: mean(probes.map(({ heapMib }) => heapMib)),
    [RESIDENT]: mean(probes.map(({ rssMib }) => rssMib)),
    'most file handles': Math.max(...probes.map(({ handles }) => handles)),
    [FOLDER]: Math.max(...probes.map((probe) => probe.folderMib)),
  }
}

async function soakValues(bench: Bench, worker: Worker, folder: string): Promise<Values> {
  const { commits, days, stride } = sizesOf(bench)
  // A thirtieth is a day, the longest cycle of upkeep. Each sample is two, and the first is centred on a tenth.
  const after = (thirtieths: number): number => Math.round((commits * thirtieths) / 30)
  const advance = async (from: number, to: number): Promise<void> => {
    for (let part = from; part < to; part += 2) {
      await worker.call('soak', { commits: after(part + 2) - after(part) })
      progress(`${name}: ${worker.engine}, ${formatNumber(after(part + 2))} commits`)
    }
  }
  const spanMs = days * DAY_MS
  settleDisk()
  // The clock starts in the past, so that a process with the real one can read the table afterwards.
  await worker.call('startSoak', {
    folder,
    startMs: Date.now() - spanMs,
    gapMs: spanMs / commits,
    rowsEach: ROWS_EACH,
  })
  await advance(0, 2)
  const first = await sample(worker, folder, after(2), after(4), stride)
  await advance(4, 28)
  const last = await sample(worker, folder, after(28), commits, stride)
  const end = await worker.call('endSoak', {})
  check(worker, 'the number of commits', end.commits, commits)
  const pairs = Object.keys(first).flatMap((measure) => [
    [early(measure), first[measure]!],
    [late(measure), last[measure]!],
  ])
  return {
    [largestMeasure(bench)]: end.largestMetadataBytes / 2 ** 20,
    [FAILURES]: end.upkeepFailures,
    ...Object.fromEntries(pairs),
  }
}

async function valuesOf(bench: Bench, engine: EngineName): Promise<Values> {
  const folder = bench.scratch.folder()
  const rows = sizesOf(bench).commits * ROWS_EACH
  const values = await withWorker(engine, (worker) => soakValues(bench, worker, folder))
  const compactedBytes = await withWorker(engine, async (worker) => {
    await worker.call('open', { folder })
    await checkTotals(worker, rows)
    await worker.call('compact', { targetFileBytes: 2 ** 30 })
    check(worker, 'the compacted plan', await worker.call('plan', {}), { files: 1, rows })
    return worker.call('dataBytes', {})
  })
  bench.scratch.remove(folder)
  return { ...values, [COMPACTED]: compactedBytes / 2 ** 20 }
}

/** A month in the life of one writer. */
export const soak: Workload = {
  ...onEachFormat(name, valuesOf),

  targets(figures: Figures, scale: Scale): Target[] {
    return targetsByFormat(figures, name, (get, isIceberg) => {
      const compacted = get(COMPACTED)
      const allowed = compacted === undefined ? undefined : 5 * compacted + 64
      const steady = (what: string, measure: string): Target =>
        ratioAtMost(`${what} at the end / at a tenth`, get(late(measure)), get(early(measure)), 1.5)
      return [
        ratioAtMost('the largest metadata file / 1 MiB', get(largestMeasure(scale)), 1, 1),
        ...(isIceberg
          ? [ratioAtMost('the folder / (5 × the compacted data + 64 MiB)', get(late(FOLDER)), allowed, 1)]
          : []),
        steady('commit time', COMMIT),
        steady("a scan's time a row", SCAN),
        steady('heap and buffers', HEAP),
        steady('resident memory', RESIDENT),
        none('no failure of upkeep', get(FAILURES)),
      ]
    })
  },
}
