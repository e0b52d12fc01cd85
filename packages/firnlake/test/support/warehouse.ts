import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Catalog } from '../../src/catalog.js'
import { openCatalog } from '../../src/index.js'
import { backendStorage, isEmbedded, isOnDisk, openCore, warehouseOf } from './backend.js'

/** A folder that is removed when the running test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'firnlake-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** A catalog that is closed when the running test ends. */
export async function openTestCatalog(folder = tempFolder(), options = {}) {
  const catalog = isEmbedded
    ? await openCatalog(folder, options)
    : new Catalog(await openCore(folder, options))
  onTestFinished(() => catalog.close())
  return { catalog, folder }
}

/** Every file of a warehouse apart from the catalog's own. */
export function tableFiles(folder) {
  if (!isOnDisk) throw new Error('This backend keeps no table files on disk. Use storedFiles.')
  return readdirSync(folder, { recursive: true })
    .filter((path) => /\.(parquet|avro|json|puffin|bin|tmp)$/.test(path))
    .sort()
}

/** As `tableFiles`, on any backend. */
export async function storedFiles(folder) {
  if (isOnDisk) return tableFiles(folder)
  const warehouse = await warehouseOf(folder)
  return (await backendStorage().walk(warehouse))
    .map(({ location }) => location.slice(warehouse.length + 1))
    .sort()
}
