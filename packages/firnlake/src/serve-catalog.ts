import { invalidArgument, show } from '@firnlake/model/errors'
import { type ServeOptions, settingsOf } from '@firnlake/server/settings'
import { type CatalogServer, startServer } from '@firnlake/server/start-server'
import { type Catalog, coreOf } from '@firnlake/table/catalog'
import { purgeTable } from '@firnlake/table/iceberg/purge'

/** Serves a catalog's Iceberg tables by the Iceberg REST protocol. The catalog can be used as before meanwhile. */
export async function serveCatalog(catalog: Catalog, options: ServeOptions = {}): Promise<CatalogServer> {
  const settings = settingsOf(options)
  const core = coreOf(catalog)
  if (!core) throw invalidArgument(`serveCatalog takes a catalog from openCatalog, but got ${show(catalog)}.`)
  return startServer(core, purgeTable, settings)
}
