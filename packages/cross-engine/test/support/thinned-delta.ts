import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { folderOf } from './delta-rs.js'
import { range } from './warehouse.js'

/** A Delta table of the ids 2 to 159, whose log a writer has thinned. Version `beforeMistake`, which is kept, has 0 to 9. */
export async function thinnedDeltaTable(catalog, name) {
  const table = await catalog.createTable(name, {
    format: 'delta',
    schema: { id: 'int' },
    properties: {
      'delta.checkpointInterval': '10',
      'firnlake.thinning.log-versions': '20',
      'firnlake.thinning.grace-ms': '0',
    },
  })
  // Closing a writer runs a round of upkeep.
  const write = async (ids) => {
    const writer = table.writer()
    for (const id of ids) await writer.write({ id })
    await writer.close()
  }
  await write(range(0, 10))
  const beforeMistake = (await table.delete('id < 2')).version - 1
  for (const start of range(0, 5)) await write(range(10 + start * 30, 40 + start * 30))
  const home = await folderOf(table)
  const inLog = readdirSync(join(home, '_delta_log')).filter((file) => /^\d+\.json$/.test(file))
  const horizon = Math.min(...inLog.map((file) => Number.parseInt(file, 10)))
  return { table, home, beforeMistake, horizon, history: await table.history() }
}
