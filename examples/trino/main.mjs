// Hands a table to Trino through the REST server, lets Trino change it, and reads the result back.
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openCatalog, serveCatalog } from 'firnlake'
import { startTrino } from './trino.mjs'

const folder = await mkdtemp(join(tmpdir(), 'firnlake-'))
const catalog = await openCatalog(join(folder, 'warehouse'))
const orders = await catalog.createTable('shop.orders', {
  schema: { id: 'int not null', country: 'string', amount: 'decimal(9,2)' },
  partitionBy: ['country'],
})
const first = await orders.append([
  { id: 1, country: 'IS', amount: '4.50' },
  { id: 2, country: 'IS', amount: '19.99' },
  { id: 3, country: 'NP', amount: '7.25' },
])

const server = await serveCatalog(catalog, { port: 0 })
console.log(`Serving at ${server.url}. Starting Trino…`)
let trino
try {
  trino = await startTrino(join(folder, 'trino'), server)
  console.log(
    'Trino sums:',
    await trino.query('SELECT country, sum(amount) FROM iceberg.shop.orders GROUP BY 1 ORDER BY 1'),
  )
  await trino.query(`
    MERGE INTO iceberg.shop.orders o
    USING (VALUES (2, 'IS', 15.00), (4, 'CL', 3.10)) AS s (id, country, amount) ON o.id = s.id
    WHEN MATCHED THEN UPDATE SET amount = s.amount
    WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.country, s.amount)`)
  console.log('After its MERGE, firnlake reads:', await orders.scan().toArray())
  console.log(
    'Trino goes back in time:',
    await trino.query(`SELECT * FROM iceberg.shop.orders FOR VERSION AS OF ${first.snapshotId} ORDER BY id`),
  )
} finally {
  await trino?.stop()
  await server.close()
  await catalog.close()
  await rm(folder, { recursive: true })
}
