import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { openCatalog } from '../../src/index.js'

/** A folder that is removed when the running test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'firnlake-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** A catalog that is closed when the running test ends. */
export async function openTestCatalog(folder = tempFolder(), options = {}) {
  const catalog = await openCatalog(folder, options)
  onTestFinished(() => catalog.close())
  return { catalog, folder }
}

/** Every file of a warehouse apart from the catalog's own. */
export function tableFiles(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((path) => /\.(parquet|avro|json|puffin|bin|tmp)$/.test(path))
    .sort()
}
