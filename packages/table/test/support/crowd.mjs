// Starts hundreds of calls at once, and prints how many rows the tables have after each kind of call.
import { randomBytes } from 'node:crypto'
import { openCatalog, sql } from '../../../../dist/firnlake/index.js'

const [warehouse, format, tableCount] = process.argv.slice(2)
const CALLS = 300
// Random, and large enough to be written and read in the thread pool, with the file open meanwhile.
const payload = randomBytes(540_000)

const all = (count, call) => Promise.all(Array.from({ length: count }, (_, index) => call(index)))
const catalog = await openCatalog(warehouse)
const tables = await all(Number(tableCount), (index) =>
  catalog.createTable(`db.t${index}`, { schema: { id: 'int', payload: 'binary' }, format }),
)
const tableOf = (id) => tables[id % tables.length]
const sum = (counts) => counts.reduce((total, count) => total + count, 0)
const countRows = async () => sum(await all(tables.length, (index) => tables[index].scan().count()))

await all(CALLS, (id) => tableOf(id).append([{ id, payload }]))
const appended = await countRows()
const scans = await all(CALLS, (id) =>
  tableOf(id)
    .scan({ where: sql`id = ${id}` })
    .toArray(),
)
const read = scans.flat().filter((row) => payload.equals(row.payload)).length
await all(tables.length, (index) => tables[index].delete('id % 2 = 0 OR payload IS NOT NULL'))
console.log(JSON.stringify({ appended, read, left: await countRows() }))
await catalog.close()
