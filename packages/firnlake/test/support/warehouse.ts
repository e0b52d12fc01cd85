import { readdirSync } from 'node:fs'
import { onTestFinished } from 'vitest'
import { tempFolder } from '../../../format/test/support/temp-folder.js'
import { Catalog } from '../../src/catalog.js'
import { openCatalog } from '../../src/index.js'
import { backendStorage, isEmbedded, isOnDisk, openCore, warehouseOf } from './backend.js'

export { tempFolder }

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
