/// <reference lib="esnext.disposable" preserve="true" />
import { isIPv6 } from 'node:net'
import type { Catalog } from '@firnlake/catalog/api/catalog'
import { invalidArgument, messageOf, show } from '@firnlake/model/errors'
import { Confinement } from './access/confinement.js'
import { FairCommits } from './commit/fair-commits.js'
import type { Service } from './routes/route.js'
import type { ServerSettings } from './settings.js'

/** A server that is listening. */
export interface CatalogServer extends AsyncDisposable {
  /** What clients take as the catalog's `uri`. */
  readonly url: string
  /** Stops listening, and finishes the commits in flight. The catalog stays open. */
  close(): Promise<void>
}

/** Starts to serve a catalog. Purging is the table layer's work, so the caller hands that in. */
export async function startServer(
  core: Catalog,
  purgeTable: Service['purgeTable'],
  settings: ServerSettings,
): Promise<CatalogServer> {
  if (!core.home)
    throw invalidArgument(
      'This catalog has no warehouse to serve. Give a PostgreSQL catalog one with the warehouse option, or --warehouse. A REST catalog needs no server: point its clients at its own URL.',
    )

  const { HttpServer } = await import('./http-server.js')
  const server = new HttpServer(
    {
      catalog: core,
      confinement: new Confinement(core, core.home),
      commits: new FairCommits(core),
      purgeTable,
    },
    settings,
  )
  const { host } = settings
  const port = await server.listen().catch((error) => {
    throw invalidArgument(
      `Cannot listen on port ${settings.port} of ${show(host)}: ${messageOf(error)}. Choose another port or host.`,
    )
  })
  const close = (): Promise<void> => server.close()
  return { url: `http://${isIPv6(host) ? `[${host}]` : host}:${port}`, close, [Symbol.asyncDispose]: close }
}
