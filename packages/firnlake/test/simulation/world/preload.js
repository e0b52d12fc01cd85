import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openCatalog } from '@firnlake/firnlake'

let loading

/** Has the product load the libraries that it imports on first use, since that takes real time. */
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
  rmSync(folder, { recursive: true })
  // The package exports only its type, and `openCatalog` takes no storage or clock.
  return { Catalog: catalog.constructor }
}
