// Appends one row, and kills its own process at the given point of the commit.

import { SqlCatalog } from '@firnlake/catalog/sql/sql-catalog'
import { openSqliteParts } from '@firnlake/catalog/sqlite/open-sqlite-catalog'
import { LocalStorage } from '@firnlake/format'
import { catalogOn } from '../../../firnlake/dist/open-catalog.js'

const [folder, fatalPoint] = process.argv.slice(2)

function reach(point) {
  if (point === fatalPoint) process.kill(process.pid, 'SIGKILL')
}

class DyingStorage extends LocalStorage {
  async write(location, chunks) {
    const isMetadata = location.endsWith('.metadata.json')
    if (location.includes('/snap-')) reach('holding the turn')
    const isTorn = isMetadata && fatalPoint === 'halfway through the metadata file'
    await super.write(location, isTorn ? chunks.slice(0, 2) : chunks)
    if (!isMetadata) return
    reach('halfway through the metadata file')
    reach('after writing the metadata file')
  }
}

const wrapDatabase = (database) => ({
  read: (work) => database.read(work),
  close: () => database.close(),
  async write(work, options) {
    let swaps = false
    const result = await database.write(async (sql) => {
      const run = (text, ...values) => {
        swaps ||= text.startsWith('UPDATE iceberg_tables')
        return sql.run(text, ...values)
      }
      const value = await work({ ...sql, run })
      if (swaps) reach('inside the SQL transaction')
      return value
    }, options)
    if (swaps) reach('just after the swap')
    return result
  },
})

const parts = await openSqliteParts(folder, { storage: new DyingStorage() })
const catalog = catalogOn(new SqlCatalog({ ...parts, database: wrapDatabase(parts.database) }))
await (await catalog.loadTable('db.t')).append([{ id: 2 }])
