import { check, checkStored } from '../checks.js'
import { type EngineName, OURS } from '../engine.js'
import { expectedByCountry } from '../events.js'
import { type Figure, type Figures, formatNumber } from '../figures.js'
import { medianTimes } from '../repeats.js'
import { fileMibs, folderMib, settleDisk } from '../scratch.js'
import { ratioAbove, type Target } from '../targets.js'
import { warmUpAppends, warmUpWriter } from '../warm-up.js'
import { type Worker, withWorker } from '../worker.js'
import { type Bench, progress, type Scale, type Workload } from '../workload.js'
import { figuresByEngine, targetsByFormat, type Values } from './by-engine.js'

const name = 'stream'
const ROWS_EACH = 10
const AGGREGATE = 'then an aggregate, ms'
const SQL = `SELECT country, count(*) AS events, sum(user_id)::BIGINT AS users, sum(round(amount * 100))::BIGINT AS cents
  FROM bench.events GROUP BY country ORDER BY country`

const commitsOf = ({ quick }: Scale): number => (quick ? 300 : 30_000)
const rateMeasure = (scale: Scale): string =>
  `${formatNumber(commitsOf(scale))} commits of ${ROWS_EACH} rows, commits/s`

/** Makes the commits, and gives the time that they took. */
async function commitMs(bench: Bench, worker: Worker, count: number): Promise<number> {
  if (OURS.includes(worker.engine)) {
    const request = { through: 'writer', firstId: 0, writes: count, rowsEach: ROWS_EACH } as const
    const { ms, commits, upkeepFailures } = await worker.call('writeEach', request)
    check(worker, 'the commits', { commits, upkeepFailures }, { commits: count, upkeepFailures: 0 })
    return ms
  }
  await worker.call('load', { file: bench.scratch.events(count, ROWS_EACH), from: 0, count })
  settleDisk()
  const { latenciesMs } = await worker.call('append', {})
  return latenciesMs.reduce((sum, ms) => sum + ms, 0)
}

async function valuesOf(bench: Bench, engine: EngineName, inlining?: false): Promise<Values> {
  const [folder, count] = [bench.scratch.folder(), commitsOf(bench)]
  const expected = expectedByCountry(count * ROWS_EACH)
  const values = await withWorker(engine, async (worker) => {
    const isOurs = OURS.includes(engine)
    await (isOurs ? warmUpWriter : warmUpAppends)(bench, worker)
    await worker.call('aggregate', { sql: SQL })
    await worker.call('create', { folder, inlining })
    settleDisk()
    const ms = await commitMs(bench, worker, count)
    const aggregate = async (): Promise<number> => {
      const reply = await worker.call('aggregate', { sql: SQL })
      check(worker, 'the aggregate', reply.rows, expected)
      return reply.ms
    }
    const firstMs = await aggregate()
    const [repeatedMs] = await medianTimes(bench, [aggregate])
    if (!isOurs) check(worker, 'the number of commits', (await worker.call('versions', {})).length, count)
    return {
      [rateMeasure(bench)]: count / (ms / 1000),
      [AGGREGATE]: firstMs,
      'the aggregate repeated, ms': repeatedMs!,
    }
  })
  const stored = {
    'folder, MiB': folderMib(folder),
    'Parquet files in the folder': fileMibs(folder, /\.parquet$/).length,
  }
  await checkStored(engine, folder, count * ROWS_EACH)
  bench.scratch.remove(folder)
  return { ...values, ...stored }
}

/** Small commits one after another and then a query, beside DuckLake, which keeps small inserts in its catalog. */
export const stream: Workload = {
  name,
  engines: [...OURS, 'ducklake'],

  run(bench: Bench): Promise<Figure[]> {
    return figuresByEngine(bench, name, async (engine) => {
      const values = await valuesOf(bench, engine)
      if (engine !== 'ducklake') return values
      progress(`${name}: ${engine} without inlining`)
      for (const [measure, value] of Object.entries(await valuesOf(bench, engine, false)))
        values[`inlining off: ${measure}`] = value
      return values
    })
  },

  targets(figures: Figures, scale: Scale): Target[] {
    const peer = (measure: string): number | undefined => figures.get(name, measure, 'ducklake')
    return targetsByFormat(figures, name, (get) => [
      ratioAbove('our rate / that of DuckLake', get(rateMeasure(scale)), peer(rateMeasure(scale)), 1),
      ratioAbove("the time of DuckLake's aggregate / ours", peer(AGGREGATE), get(AGGREGATE), 1),
    ])
  },
}
