import { checkTable } from '../checks/check-table.js'
import { TABLES } from '../workload/tables.js'
import { checkCheckpoint } from './log.js'
import { checkOutcome } from './outcomes.js'
import { TableReplay } from './replay.js'

/** Checks a run on Delta tables that is over, simulated or real, through a fresh catalog. */
export async function checkDeltaRun(catalog, changes, operations, options) {
  const [landings, counts] = [new Map(), {}]
  for (const name of TABLES) {
    const own = operations.filter(({ table }) => table === name)
    const replay = new TableReplay(changes[name], own)
    for (const operation of own) checkOutcome(operation, replay, operations)
    for (const [file, state] of replay.checkpoints) await checkCheckpoint(file, state)

    const { versions, oldest, oldestKept } = replay.moments.at(-1)
    const first = Math.max(oldest, oldestKept)
    const timeline = versions.slice(first).map(({ stamp, contents }) => ({ stamp, rows: contents.rows }))
    const retained = timeline.map(({ rows }, index) => [{ version: first + index }, rows])
    await checkTable(catalog, name, { retained, timeline, rows: timeline.at(-1).rows }, options)

    for (const [id, landing] of replay.landings) landings.set(id, landing)
    for (const [key, count] of Object.entries(replay.counts)) counts[key] = (counts[key] ?? 0) + count
  }
  return { landings, counts }
}
