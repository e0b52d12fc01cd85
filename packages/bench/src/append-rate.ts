import { check, checkPlan, checkRows } from './checks.js'
import { commitsSlowly, type EngineName, OURS, ROW_ENGINES } from './engine.js'
import { ROWS_PER_APPEND } from './events.js'
import { settleDisk } from './scratch.js'
import { median, percentile } from './statistics.js'
import { warmUpAppends } from './warm-up.js'
import { type Worker, withWorker, withWorkers } from './worker.js'
import { type Bench, progress } from './workload.js'

/** Who appends to the one table, and how often. */
export interface AppendLoad {
  readonly processes: number
  /** Concurrent appenders in each process. */
  readonly appenders: number
  readonly appendsPerProcess: number
}

/** How an engine did under a load. */
export interface AppendRate {
  readonly perSecond: number
  readonly p50Ms: number
  readonly p99Ms: number
  readonly errors: number
  /** Rows that the table lacks or has twice. */
  readonly wrongRows: number
  /** Ours only, and of one run: the sum over the processes. */
  readonly peakMib?: number
}

/** Runs the engines in turn, so that a noisy minute hits them all. Gives medians, but every run's errors. */
export async function appendRates(
  bench: Bench,
  workload: string,
  loadOf: (engine: EngineName) => AppendLoad,
): Promise<[EngineName, AppendRate][]> {
  const results = bench.engines.map((engine): [EngineName, AppendRate[]] => [engine, []])
  for (let run = 1; run <= bench.runs; run++) {
    for (const [engine, rates] of results) {
      if (run > 1 && commitsSlowly(engine)) continue
      progress(`${workload}: ${engine}, run ${run}`)
      rates.push(await appendRate(bench, engine, loadOf(engine)))
    }
  }
  return results.map(([engine, rates]) => [engine, summarize(rates)])
}

function summarize(rates: readonly AppendRate[]): AppendRate {
  return {
    perSecond: median(rates.map(({ perSecond }) => perSecond)),
    p50Ms: median(rates.map(({ p50Ms }) => p50Ms)),
    p99Ms: median(rates.map(({ p99Ms }) => p99Ms)),
    errors: rates.reduce((sum, { errors }) => sum + errors, 0),
    wrongRows: rates.reduce((sum, { wrongRows }) => sum + wrongRows, 0),
  }
}

/** One run, on a new table. */
export async function appendRate(bench: Bench, engine: EngineName, load: AppendLoad): Promise<AppendRate> {
  const { scratch, fixtures } = bench
  const { processes, appenders, appendsPerProcess: count } = load
  const appends = processes * count
  const file = scratch.events(appends)
  const folder = scratch.folder()

  const rate = await withWorkers(Array<EngineName>(processes).fill(engine), async (workers) => {
    await Promise.all(workers.map((worker) => warmUpAppends(bench, worker)))
    await workers[0]!.call('create', { folder })
    for (const [index, worker] of workers.entries()) {
      await worker.call('open', { folder })
      await worker.call('load', { file, from: index * count, count })
    }
    settleDisk()

    // The barrier: every worker is ready and idle until this request reaches it.
    const start = performance.now()
    const replies = await Promise.all(workers.map((worker) => worker.call('append', { appenders })))
    const seconds = (performance.now() - start) / 1000

    const latencies = replies.flatMap(({ latenciesMs }) => latenciesMs)
    return {
      perSecond: appends / seconds,
      p50Ms: percentile(latencies, 50),
      p99Ms: percentile(latencies, 99),
      errors: replies.reduce((sum, { errors }) => sum + errors, 0),
      peakMib: OURS.includes(engine) ? await summedPeaks(workers) : undefined,
    }
  })

  // Later workloads need the same table, but Delta's must be built with pauses, to be dated by its files.
  const keep = processes * appenders === 1 && (engine === 'firnlake' || commitsSlowly(engine))
  // A new process sees only what reached the table.
  const wrongRows = await withWorker(engine, async (reader) => {
    await reader.call('open', { folder })
    if (processes > 1) {
      // Under contention, wrong rows are a result, which the report shows.
      const { rows, distinctIds } = await reader.call('totals', {})
      const wrong = appends * ROWS_PER_APPEND - distinctIds + (rows - distinctIds)
      if (wrong > 0) return wrong
    }
    if (ROW_ENGINES.includes(engine)) await checkRows(reader, appends)
    else checkPlan(reader, await reader.call('plan', {}), appends)
    check(reader, 'the number of commits', (await reader.call('versions', {})).length, appends)
    if (keep) await fixtures.adopt(reader, folder, appends)
    return 0
  })
  if (!keep) scratch.remove(folder)
  return { ...rate, wrongRows }
}

async function summedPeaks(workers: readonly Worker[]): Promise<number> {
  const usages = await Promise.all(workers.map((worker) => worker.call('usage', {})))
  return usages.reduce((sum, { peakMib }) => sum + peakMib, 0)
}
