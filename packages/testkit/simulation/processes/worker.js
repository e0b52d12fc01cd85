// Plays a role on a real warehouse until it is killed or its parent lets go. It loads the built product.
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { openCatalog, sql } from '@firnlake/firnlake'
import { FORMATS } from '../formats.js'
import { Actor } from '../workload/actor.js'
import { Random } from '../workload/random.js'
import { fileJournal } from './journal-file.js'

const [format, folder, name, role, seed] = process.argv.slice(2)
const { workload, RealRecord } = FORMATS[format]
const catalog = await openCatalog(folder)
const swapLog = new RealRecord(folder)
const actor = new Actor({
  name,
  role,
  workload,
  client: { catalog, sql, now: Date.now },
  random: new Random(Number(seed)),
  journal: fileJournal(join(folder, `${name}.jsonl`), swapLog),
})

for (let isFirst = true; process.connected; isFirst = false) {
  await actor.act(Math.floor(swapLog.moment('x') / 10))
  if (isFirst) process.send('working')
  await setImmediate()
}
await catalog.close()
swapLog.close?.()
