// Reads, restores from and writes to a warehouse as a user who may not write it, and reports on each step.
import { backupWarehouse, openCatalog } from '../../../../dist/firnlake/index.js'

const [folder, restored, scratch] = process.argv.slice(2)

async function ids(catalog, name) {
  return (await (await catalog.loadTable(name)).scan().toArray()).map(({ id }) => id).sort()
}

// Permissions do not bind root. What loads on demand is loaded first, since another user may not reach it.
const warmUp = await openCatalog(scratch)
await warmUp.createTable('db.t', { schema: { id: 'int' }, data: [{ id: 1 }] })
await warmUp.sql('SELECT * FROM db.t')
await warmUp.close()
if (process.getuid() === 0) process.setuid(65534)

const catalog = await openCatalog(folder)
const refusal = (call) => call.then(String, ({ code, message }) => `${code}: ${message}`)
await backupWarehouse(folder, restored)
process.send({
  iceberg: await ids(catalog, 'db.iceberg'),
  delta: await ids(catalog, 'db.delta'),
  query: (await catalog.sql('SELECT sum(id)::INT AS total FROM db.iceberg')).toArray(),
  write: await refusal(catalog.createNamespace('more')),
})
process.on('message', async () => process.send(await ids(catalog, 'db.iceberg')))
