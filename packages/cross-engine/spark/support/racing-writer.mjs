// Appends a row at a time, and reports each id. It takes the messages `add`, for 1 more on the counter, and `stop`.
import { setTimeout } from 'node:timers/promises'
import { openCatalog, sql } from 'firnlake'

const [location, name, firstId] = process.argv.slice(2)
const catalog = await openCatalog(location, { durable: false })
const table = await catalog.loadTable(name)
const orders = []
process.on('message', (order) => orders.push(order))
for (let id = Number(firstId); orders[0] !== 'stop'; id++) {
  if (orders.shift() === 'add') await table.update({ set: { count: sql`count + 1` }, where: 'part = 0' })
  await table.append([{ id, part: 1 + (id % 2), count: 0 }])
  process.send(id)
  // A pace that leaves Spark a core.
  await setTimeout(150)
}
await catalog.close()
process.disconnect()
