import { isIPv6 } from 'node:net'
import { messageOf, show } from '@firnlake/format'
import { checkFunction, checkOptions, checkText, checkTextList, invalidArgument } from '../arguments.js'
import { type Catalog, coreOf } from '../catalog.js'
import { Confinement } from './confinement.js'
import { FairCommits } from './fair-commits.js'
import { isLoopback } from './guards.js'
import type { ServerSettings } from './http-server.js'

/** The port that Iceberg's REST catalogs customarily use. */
export const DEFAULT_PORT = 8181

/** How to serve a catalog. */
export interface ServeOptions {
  /** Default 8181. 0 picks a free one. */
  readonly port?: number
  /** The address to listen on. Default `127.0.0.1`. Any that other machines can reach needs a token. */
  readonly host?: string
  /** The bearer token that every request must carry. */
  readonly token?: string
  /** Refuses every change. */
  readonly readOnly?: boolean
  /** Names besides `localhost` that a server on loopback answers to, such as that of a proxy before it. */
  readonly allowedHosts?: readonly string[]
  /** Default 16 MiB. */
  readonly maxBodyBytes?: number
  /** Hears of each failure that is the server's own, and not a client's. */
  readonly onError?: (error: unknown) => void
}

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

/** The options, checked and with their defaults. */
export function settingsOf(options: ServeOptions): ServerSettings {
  checkOptions('serveCatalog', options, [
    'port',
    'host',
    'token',
    'readOnly',
    'allowedHosts',
    'maxBodyBytes',
    'onError',
  ])
  const {
    port = DEFAULT_PORT,
    host = '127.0.0.1',
    token,
    readOnly = false,
    allowedHosts = [],
    maxBodyBytes = 16 * 2 ** 20,
    onError,
  } = options
  checkText('host', host)
  checkTextList('allowedHosts', allowedHosts, "['lake.example.com']")
  if (onError !== undefined) checkFunction('onError', onError)
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw invalidArgument(`port takes a whole number from 0 to 65535, but got ${show(port)}.`)
  if (token !== undefined && (typeof token !== 'string' || !/^[!-~]+$/.test(token)))
    throw invalidArgument('The token must be one or more printable ASCII characters, without spaces.')
  if (token === undefined && !isLoopback(host)) {
    throw invalidArgument(
      `Other machines could reach ${show(host)}, so serving there needs a token. Pass token, or on the command line set FIRNLAKE_SERVE_TOKEN or --token-file.`,
    )
  }
  return { port, host, token, readOnly, allowedHosts, maxBodyBytes, onError }
}
