// Opens a warehouse that may not exist yet, and appends commits of two rows each.
import { once } from 'node:events'
import { openCatalog } from '../../../../dist/firnlake/index.js'

const [folder, writer, count, format] = process.argv.slice(2)
process.send('ready')
await once(process, 'message')

const catalog = await openCatalog(folder)
const schema = { writer: 'int', commit: 'int', part: 'int' }
const table = await catalog.createTable('db.t', { schema, format, ifNotExists: true })
const commits = []
for (let commit = 0; commit < Number(count); commit++) {
  const { snapshotId, version } = await table.append(
    [0, 1].map((part) => ({ writer: Number(writer), commit, part })),
  )
  commits.push(String(version ?? snapshotId))
}
await catalog.close()
process.send(commits, () => process.disconnect())
