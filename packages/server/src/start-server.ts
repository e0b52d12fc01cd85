import { isIPv6 } from 'node:net'
import { messageOf, show } from '@firnlake/format/internal'
import { invalidArgument } from '../arguments.js'
import { type Catalog, coreOf } from '../catalog.js'
import { Confinement } from './confinement.js'
import { FairCommits } from './fair-commits.js'
import { type ServeOptions, settingsOf } from './settings.js'

/** A server that is listening. */
export interface CatalogServer {
  /** What clients take as the catalog's `uri`. */
  readonly url: string
  /** Stops listening, and finishes the commits in flight. The catalog stays open. */
  close(): Promise<void>
}

/** Serves a catalog's Iceberg tables by the Iceberg REST protocol. The catalog can be used as before meanwhile. */
export async function serveCatalog(catalog: Catalog, options: ServeOptions = {}): Promise<CatalogServer> {
  const settings = settingsOf(options)
  const core = coreOf(catalog)
  if (!core) throw invalidArgument(`serveCatalog takes a catalog from openCatalog, but got ${show(catalog)}.`)
  if (!core.home)
    throw invalidArgument(
      'This catalog has no warehouse to serve. Give a PostgreSQL catalog one with the warehouse option, or --warehouse. A REST catalog needs no server: point its clients at its own URL.',
    )

  const { HttpServer } = await import('./http-server.js')
  const server = new HttpServer(
    { catalog: core, confinement: new Confinement(core, core.home), commits: new FairCommits(core) },
    settings,
  )
  const { host } = settings
  const port = await server.listen().catch((error) => {
    throw invalidArgument(
      `Cannot listen on port ${settings.port} of ${show(host)}: ${messageOf(error)}. Choose another port or host.`,
    )
  })
  return { url: `http://${isIPv6(host) ? `[${host}]` : host}:${port}`, close: () => server.close() }
}
