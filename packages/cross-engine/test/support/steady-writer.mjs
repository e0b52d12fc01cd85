// Appends ids, or deletes them, one a commit, from a start until it is told to stop. Reports each one.
import { setTimeout } from 'node:timers/promises'
import { openCatalog, sql } from 'firnlake'

const [folder, job, start] = process.argv.slice(2)
const catalog = await openCatalog(folder, { durable: false })
const table = await catalog.loadTable('db.t')
let isStopped = false
process.once('message', () => {
  isStopped = true
})
for (let id = Number(start); !isStopped; id++) {
  await (job === 'append' ? table.append([{ id, part: id % 2 }]) : table.delete(sql`id = ${id}`))
  process.send(id)
  // A pace that leaves the machine's cores to the compaction.
  await setTimeout(100)
}
await catalog.close()
process.disconnect()
