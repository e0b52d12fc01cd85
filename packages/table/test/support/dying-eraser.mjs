// Erases rows, and kills its own process at the given one of its calls that change storage.

import { openSqliteCatalog } from '@firnlake/catalog'
import { LocalStorage } from '@firnlake/format'
import { catalogOn } from '../../../firnlake/dist/open-catalog.js'

const [folder, where, fatalCall] = process.argv.slice(2)
const storage = new LocalStorage({ durable: false })
let calls = 0
for (const method of ['write', 'flush', 'publish', 'delete', 'deleteEmptyFolders']) {
  const call = storage[method].bind(storage)
  storage[method] = (...values) => {
    if (calls++ === Number(fatalCall)) process.kill(process.pid, 'SIGKILL')
    return call(...values)
  }
}
const catalog = catalogOn(await openSqliteCatalog(folder, { storage, durable: false }))
await (await catalog.loadTable('db.t')).erase(where)
await catalog.close()
