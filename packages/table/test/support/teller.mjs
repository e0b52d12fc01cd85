// Does one of several jobs on a warehouse, in rounds, and reports what each round came to.
import { once } from 'node:events'
import { openCatalog, sql } from '../../../../dist/firnlake/index.js'

const [folder, job, ...numbers] = process.argv.slice(2)
const [teller, rounds] = numbers.map(Number)
const catalog = await openCatalog(folder, { durable: false })
const table = await catalog.loadTable('db.x')

const accounts = (round) => [(teller + round) % 4, (teller + round + 1 + (teller % 3)) % 4]

/** Writes balances that it has read, so that a lost update would change the total. */
async function move(source, target, round) {
  const [from, to] = accounts(round)
  for (const [held, id, amount] of [
    [source, from, -(teller + 1)],
    [target, to, teller + 1],
  ]) {
    const [{ v }] = await held.scan({ where: sql`id = ${id}` }).toArray()
    await held.update({ set: { v: v + amount }, where: sql`id = ${id}` })
  }
}

const jobs = {
  within: (round) => table.transaction((draft) => move(draft, draft, round)),
  across: (round) =>
    catalog.transaction(teller % 2 ? ['db.y', 'db.x'] : ['db.x', 'db.y'], (a, b) => move(a, b, round)),
  upsert: async (id) => (await table.upsert([{ id, v: teller }], { on: ['id'] })).insertedRows,
  batch: async (id) =>
    (await table.append([{ id, v: teller }], { txn: { appId: 'app', version: id } })).committed,
  async churn(id) {
    await table.append([{ id, v: 0 }])
    await table.update({ set: { v: 1 }, where: sql`id = ${id}` })
  },
}

process.send('ready')
await once(process, 'message')
const results = []
for (let round = 0; round < rounds; round++) results.push(await jobs[job](round))
await catalog.close()
process.send(results, () => process.disconnect())
