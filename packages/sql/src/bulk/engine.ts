import { type Catalog, sqlSettingsOf } from '@firnlake/table/catalog'
import { type BulkEngine, bulkEngineOf } from '@firnlake/table/write/bulk-engine'

const catalogs = new WeakMap<BulkEngine, Catalog>()

/** The engine for a catalog's large updates, merges and sorts. It loads the rest of SQL for the first of them. */
export function bulkEngine(catalog: Catalog): BulkEngine {
  const engine: BulkEngine = {
    fromRows: 500_000,
    fromSourceBytes: 16 * 2 ** 20,
    spillFolder: sqlSettingsOf(catalog).spillFolder,
    update: async (...job) => (await import('./api-changes.js')).update(catalog, ...job),
    withSource: async (...job) => (await import('./api-changes.js')).withSource(catalog, ...job),
    sort: async (...job) => (await import('./sort-files.js')).sortFiles(catalog, ...job),
  }
  catalogs.set(engine, catalog)
  return engine
}

/** The catalog whose settings hold for a table's large jobs. */
export function catalogOf(version: Parameters<typeof bulkEngineOf>[0]): Catalog | undefined {
  const engine = bulkEngineOf(version)
  return engine && catalogs.get(engine)
}
