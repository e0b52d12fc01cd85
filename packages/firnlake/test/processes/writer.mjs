// Opens a warehouse that may not exist yet, and appends commits of two rows each.
import { once } from 'node:events'
import { openCatalog } from '../../../../dist/firnlake/index.js'

const [folder, writer, count] = process.argv.slice(2)
process.send('ready')
await once(process, 'message')

const catalog = await openCatalog(folder)
const schema = { writer: 'int', commit: 'int', part: 'int' }
const table = await catalog.createTable('db.t', { schema, ifNotExists: true })
const snapshotIds = []
for (let commit = 0; commit < Number(count); commit++) {
  const { snapshotId } = await table.append([0, 1].map((part) => ({ writer: Number(writer), commit, part })))
  snapshotIds.push(String(snapshotId))
}
await catalog.close()
process.send(snapshotIds, () => process.disconnect())
