import { checkFunction, checkOptions, checkText, checkTextList } from '@firnlake/model/arguments/checks'
import { invalidArgument, show } from '@firnlake/model/errors'
import { type Admission, isLoopback } from './access/guards.js'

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

/** How to serve, with every default filled in. */
export interface ServerSettings extends Admission {
  readonly port: number
  readonly readOnly: boolean
  readonly maxBodyBytes: number
  readonly onError: ((error: unknown) => void) | undefined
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
