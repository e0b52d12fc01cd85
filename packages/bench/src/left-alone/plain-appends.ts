import { check, checkStored } from '../checks.js'
import type { EngineName } from '../engine.js'
import { type Figures, formatNumber } from '../figures.js'
import { fileMibs, folderMib } from '../scratch.js'
import { below, type Target } from '../targets.js'
import { withWorker } from '../worker.js'
import type { Bench, Workload } from '../workload.js'
import { onEachFormat, targetsByFormat, type Values } from './by-engine.js'

const name = 'plain-appends'
const METADATA_FILE = /\.metadata\.json$/
const PEAK = 'superseded metadata at its peak, MiB'
const LEFT = 'superseded versions after maintain()'

async function valuesOf(bench: Bench, engine: EngineName): Promise<Values> {
  const [folder, count] = [bench.scratch.folder(), bench.quick ? 150 : 4000]
  // A Delta log has no file that a later one replaces: its old commits and checkpoints are its history.
  const isIceberg = engine === 'firnlake'
  const values = await withWorker(engine, async (worker) => {
    await worker.call('create', { folder })
    let peak = 0
    for (let firstId = 0; firstId < count; firstId++) {
      // The current file counts too: once the commit lands, and until it cleans up, all of these are superseded.
      if (isIceberg) peak = Math.max(peak, folderMib(folder, METADATA_FILE))
      await worker.call('writeEach', { through: 'append', firstId, writes: 1, rowsEach: 1 })
    }
    check(worker, 'the number of commits', (await worker.call('versions', {})).length, count)
    const before = folderMib(folder)
    await worker.call('maintain', {})
    return {
      [`${formatNumber(count)} one-row commits, folder, MiB`]: before,
      'folder after maintain(), MiB': folderMib(folder),
      ...(isIceberg && { [PEAK]: peak, [LEFT]: fileMibs(folder, METADATA_FILE).length - 1 }),
    }
  })
  await checkStored(engine, folder, count)
  bench.scratch.remove(folder)
  return values
}

/** What one-row appends leave on disk when there is no writer to tend the table. */
export const plainAppends: Workload = {
  ...onEachFormat(name, valuesOf),

  targets(figures: Figures): Target[] {
    return targetsByFormat(figures, name, (get, isIceberg) =>
      isIceberg ? [below(PEAK, get(PEAK), 64), below(LEFT, get(LEFT), 3)] : [],
    )
  },
}
