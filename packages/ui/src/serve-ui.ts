import { randomBytes } from 'node:crypto'
import helmet from '@fastify/helmet'
import type { Catalog } from '@firnlake/firnlake'
import { invalidArgument, messageOf } from '@firnlake/model/errors'
import { fastify } from 'fastify'
import { addApiRoutes } from './http/api-routes.js'
import { requireOwnOrigin, requireToken, SECURITY_HEADERS } from './http/guards.js'
import { addPageRoutes } from './http/page-routes.js'
import { Timelines } from './timeline/timelines.js'

export interface UiOptions {
  /** What the page calls the warehouse. */
  readonly title: string
  /** 0 picks a free one. */
  readonly port: number
  /** Whether rollback, revert and tag are allowed. */
  readonly canWrite: boolean
}

export interface UiServer {
  /** The address to open. Its token is in the fragment, which a browser puts in no request and no `Referer`. */
  readonly url: string
  /** Stops listening, and stops the reads that are running. The catalog stays open. */
  close(): Promise<void>
}

/** Serves the browser view of a catalog on loopback. */
export async function serveUi(catalog: Catalog, { title, port, canWrite }: UiOptions): Promise<UiServer> {
  const token = randomBytes(24).toString('base64url')
  // The address of the SQL box holds its query, which can pass Node's limit of 16 KiB.
  const app = fastify({ forceCloseConnections: true, http: { maxHeaderSize: 2 ** 20 } })
  await app.register(helmet, SECURITY_HEADERS)
  app.addHook('onRequest', async (_, reply) => void reply.header('cache-control', 'no-store'))
  app.addHook('onRequest', requireOwnOrigin)
  await addPageRoutes(app)
  await app.register(async (api) => {
    api.addHook('onRequest', requireToken(token))
    addApiRoutes(api, { catalog, title, canWrite, timelines: new Timelines() })
  })
  const origin = await app.listen({ host: '127.0.0.1', port }).catch((error) => {
    throw invalidArgument(`Cannot listen on port ${port}: ${messageOf(error)}. Choose another with --port.`)
  })
  return { url: `${origin}/#token=${token}`, close: () => app.close() }
}
