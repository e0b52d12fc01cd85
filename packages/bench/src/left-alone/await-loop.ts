import { check, checkStored } from '../checks.js'
import type { EngineName } from '../engine.js'
import { type Figures, formatNumber } from '../figures.js'
import type { Request } from '../operations.js'
import { settleDisk } from '../scratch.js'
import { median } from '../statistics.js'
import { ratioAtMost, type Target } from '../targets.js'
import { warmUpWriter } from '../warm-up.js'
import { withWorker } from '../worker.js'
import type { Bench, Scale, Workload } from '../workload.js'
import { onEachFormat, targetsByFormat, type Values } from './by-engine.js'

const name = 'await-loop'

type Through = Request<'writeEach'>['through']

const sizesOf = ({ quick }: Scale): number[] => (quick ? [20, 200] : [200, 3000])
const measureOf = (writes: number, through: Through): string =>
  `${formatNumber(writes)} awaited writes, ${through === 'writer' ? 'on a writer, with its close' : 'on append'}, ms`

async function loopMs(bench: Bench, engine: EngineName, writes: number, through: Through): Promise<number> {
  const folder = bench.scratch.folder()
  const time = await withWorker(engine, async (worker) => {
    await warmUpWriter(bench, worker)
    await worker.call('create', { folder })
    settleDisk()
    const { ms, ...written } = await worker.call('writeEach', { through, firstId: 0, writes, rowsEach: 1 })
    check(worker, 'the commits', written, { commits: writes, upkeepFailures: 0 })
    return ms
  })
  await checkStored(engine, folder, writes)
  bench.scratch.remove(folder)
  return time
}

async function valuesOf(bench: Bench, engine: EngineName): Promise<Values> {
  const values: Values = {}
  for (const writes of sizesOf(bench)) {
    const times = (['writer', 'append'] as const).map((through): [Through, number[]] => [through, []])
    for (let run = 0; run < bench.runs; run++)
      for (const [through, runs] of times) runs.push(await loopMs(bench, engine, writes, through))
    for (const [through, runs] of times) values[measureOf(writes, through)] = median(runs)
  }
  return values
}

/** A loop that awaits each write, so that a writer has nothing to gather. */
export const awaitLoop: Workload = {
  ...onEachFormat(name, valuesOf),

  targets(figures: Figures, scale: Scale): Target[] {
    return targetsByFormat(figures, name, (get) =>
      sizesOf(scale).map((writes) => {
        const [writer, append] = [get(measureOf(writes, 'writer')), get(measureOf(writes, 'append'))]
        return ratioAtMost(
          `${formatNumber(writes)} writes, the time on a writer / on append`,
          writer,
          append,
          1,
        )
      }),
    )
  },
}
