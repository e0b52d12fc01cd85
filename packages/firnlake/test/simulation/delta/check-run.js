import { checkTable } from '../checks/check-run.js'
import { TABLES } from '../workload/tables.js'
import { checkCheckpoint } from './log.js'
import { checkOutcome } from './outcomes.js'
import { TableReplay } from './replay.js'
import { FILE_RETENTION_MS } from './workload.js'

/** Checks a run on Delta tables that is over, simulated or real, through a fresh catalog. */
export async function checkDeltaRun(catalog, changes, operations) {
  const [landings, counts] = [new Map(), {}]
  for (const name of TABLES) {
    const own = operations.filter(({ table }) => table === name)
    const replay = new TableReplay(changes[name], own)
    for (const operation of own) checkOutcome(operation, replay)
    for (const [file, state] of replay.checkpoints)
      await checkCheckpoint(file, state, FILE_RETENTION_MS[name])

    const { versions, oldest, oldestKept } = replay.moments.at(-1)
    const all = versions.map(({ contents }, version) => [{ version }, contents.rows])
    await checkTable(catalog, name, all.slice(Math.max(oldest, oldestKept)), versions.at(-1).contents.rows)

    for (const [id, landing] of replay.landings) landings.set(id, landing)
    for (const [key, count] of Object.entries(replay.counts)) counts[key] = (counts[key] ?? 0) + count
  }
  return { landings, counts }
}
