// Creates a table, appends to it and queries it.
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openCatalog, sql } from 'firnlake'

const warehouse = await mkdtemp(join(tmpdir(), 'firnlake-'))
const catalog = await openCatalog(warehouse)

const orders = await catalog.createTable('shop.orders', {
  schema: { id: 'long not null', placed: 'timestamptz', amount: 'decimal(9,2)', tags: { list: 'string' } },
  partitionBy: ['day(placed)'],
})
await orders.append([
  { id: 1, placed: '2024-03-09T18:30:00Z', amount: '4.50', tags: ['gift'] },
  { id: 2, placed: '2024-03-10T09:00:00Z', amount: '19.99', tags: [] },
  { id: 3, placed: '2024-03-10T11:45:00Z', amount: '7.25' },
])

// The template binds its values, so they can come from anywhere.
const since = new Date('2024-03-10T00:00:00Z')
const recent = orders.scan({ where: sql`placed >= ${since} AND amount > ${5}`, select: ['id', 'amount'] })
console.log(await recent.toArray())
console.log(`It read ${(await recent.plan()).length} of ${(await orders.scan().plan()).length} files.`)

await catalog.close()
await rm(warehouse, { recursive: true })
