import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { openCatalog } from '@firnlake/firnlake'

let loading

/**
 * Has the product load the libraries that it imports on first use, since that takes real time. Gives the SQL that
 * makes a catalog's tables.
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
  const file = new (sqliteDriver())(join(folder, 'catalog.db'))
  const layout = file
    .prepare("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'")
    .pluck()
    .all()
    .join(';')
  file.close()
  rmSync(folder, { recursive: true })
  return layout
}
