// Creates db.t if need be and appends ids to it, one a commit, reporting each. Its arguments are JSON.
import { openCatalog } from 'firnlake'

const { url, options, ids } = JSON.parse(process.argv[2])
const catalog = await openCatalog(url, options)
const table = await catalog.createTable('db.t', { schema: { id: 'int' }, ifNotExists: true })
for (const id of ids) {
  await table.append([{ id }])
  console.log(id)
}
// The catalog is left open: its idle connections must not keep the process alive.
