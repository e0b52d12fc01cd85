import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openSqliteCatalog } from '@firnlake/catalog'
import { sqliteDriver } from '@firnlake/catalog/internal'
import { openCatalog } from '@firnlake/firnlake'

let loading

/**
 * Has the product load the libraries that it imports on first use, since that takes real time. Gives what a
 * simulated catalog is made of, which the packages do not export: two classes, and the SQL that makes its tables.
 */
export function preload() {
  loading ??= useEveryLibrary()
  return loading
}

async function useEveryLibrary() {
  const folder = mkdtempSync(join(tmpdir(), 'firnlake-'))
  const catalog = await openCatalog(folder, { durable: false })
  const properties = { 'format-version': '3', 'write.delete.mode': 'merge-on-read' }
  const table = await catalog.createTable('db.t', { schema: { id: 'int' }, properties })
  await table.append([{ id: 1 }, { id: 2 }])
  await table.delete('id = 1')
  await table.scan().toArray()
  await catalog.close()
  const core = await openSqliteCatalog(folder)
  await core.close()
  const file = new (sqliteDriver())(join(folder, 'catalog.db'))
  const layout = file
    .prepare("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'")
    .pluck()
    .all()
    .join(';')
  file.close()
  rmSync(folder, { recursive: true })
  return { Catalog: catalog.constructor, SqlCatalog: core.constructor, layout }
}
