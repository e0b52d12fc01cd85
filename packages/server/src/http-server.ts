import type { AddressInfo } from 'node:net'
import { RENAMES_PROPERTY, REPLACES_PROPERTY } from '@firnlake/catalog/rest/rest-commit-target'
import { stringifyJson } from '@firnlake/model/json'
import {
  errorCodes,
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
  fastify,
} from 'fastify'
import { admit } from './access/guards.js'
import { identifierOf, LEVEL_SEPARATOR, readBody } from './protocol/read-request.js'
import { badRequest, forbidden, Refusal, refusalFor } from './protocol/refusal.js'
import { NAMESPACE_ROUTES } from './routes/namespace-routes.js'
import type { Answer, Call, Route, Service } from './routes/route.js'
import { TABLE_ROUTES } from './routes/table-routes.js'
import { VIEW_ROUTES } from './routes/view-routes.js'
import type { ServerSettings } from './settings.js'

const ROUTES = [...NAMESPACE_ROUTES, ...TABLE_ROUTES, ...VIEW_ROUTES]
const CONFIG: Route = {
  method: 'GET',
  path: 'config',
  handle: async () => ({
    body: {
      defaults: { [RENAMES_PROPERTY]: 'true', [REPLACES_PROPERTY]: 'true' },
      overrides: {},
      endpoints: ROUTES.map(({ method, path }) => `${method} /v1/{prefix}/${path}`),
    },
  }),
}

const REQUEST_TIMEOUT_MS = 60_000
/** How long a closing server waits for clients to take their last answers. */
const LINGER_MS = 1000

/** The routes, on Fastify. */
export class HttpServer {
  readonly #app: FastifyInstance
  readonly #service: Service
  readonly #settings: ServerSettings
  /** Kept apart from the connections, since a commit goes on after its client has hung up. */
  readonly #inFlight = new Set<Promise<unknown>>()
  #closing: Promise<void> | undefined

  constructor(service: Service, settings: ServerSettings) {
    this.#service = service
    this.#settings = settings
    const app = fastify({
      bodyLimit: settings.maxBodyBytes,
      requestTimeout: REQUEST_TIMEOUT_MS,
      exposeHeadRoutes: false,
      return503OnClosing: false,
      routerOptions: { maxParamLength: 4096 },
      // Iceberg Java encodes a space in a name as `+`.
      rewriteUrl: ({ url = '' }) => url.replaceAll('+', '%20'),
      frameworkErrors: (_error, _request, reply) =>
        this.#refuse(badRequest('The URL is not validly escaped.'), reply),
    })
    this.#app = app
    // A browser lets any web page post a form or plain text to any server, but not JSON. So only JSON is accepted.
    app.removeAllContentTypeParsers()
    app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) =>
      done(null, body),
    )
    app.addHook('onRequest', async ({ headers }) => admit(headers, settings))
    app.setErrorHandler((error, _request, reply) => this.#refuse(error, reply))
    app.setNotFoundHandler(async ({ method }) => {
      throw new Refusal(
        404,
        'NotFoundException',
        `This server has no such ${method} endpoint. GET /v1/config lists those that it has.`,
      )
    })
    for (const route of [CONFIG, ...ROUTES]) {
      const url = `/v1/${route.path.replace(/\{(\w+)\}/g, ':$1')}`
      app.route({
        method: route.method,
        url,
        handler: (request, reply) => this.#handle(route, request, reply),
      })
    }
  }

  /** Resolves to the port. */
  async listen(): Promise<number> {
    await this.#app.listen({ host: this.#settings.host, port: this.#settings.port })
    return (this.#app.server.address() as AddressInfo).port
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      this.#service.commits.close()
      const closed = this.#app.close()
      await Promise.allSettled(this.#inFlight)
      const timer = setTimeout(() => this.#app.server.closeAllConnections(), LINGER_MS)
      await closed.finally(() => clearTimeout(timer))
    })()
    return this.#closing
  }

  async #handle(route: Route, request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    if (this.#closing)
      throw new Refusal(503, 'ServiceUnavailableException', 'The server is shutting down, and did nothing.')
    if (route.writes && this.#settings.readOnly) throw forbidden('This server is read-only.')
    const work = route.handle(this.#service, callOf(request))
    this.#inFlight.add(work)
    return this.#send(reply, (await work.finally(() => this.#inFlight.delete(work))) ?? {})
  }

  #refuse(error: unknown, reply: FastifyReply): void {
    const { status, type, message } = this.#frameworkRefusal(error) ?? refusalFor(error)
    if (status === 401) reply.header('www-authenticate', 'Bearer')
    this.#send(reply, { status, body: { error: { message, type, code: status } } })
    if (status === 500) this.#settings.onError?.(error)
  }

  #frameworkRefusal(error: unknown): Refusal | undefined {
    if (error instanceof errorCodes.FST_ERR_CTP_BODY_TOO_LARGE)
      return new Refusal(
        413,
        'BadRequestException',
        `The body is larger than the limit of ${this.#settings.maxBodyBytes} bytes.`,
      )
    if (error instanceof errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE)
      return new Refusal(415, 'BadRequestException', 'The Content-Type must be application/json.')
    return (error as Partial<FastifyError> | undefined)?.statusCode === 400
      ? badRequest('The body did not arrive whole.')
      : undefined
  }

  #send(reply: FastifyReply, { body, status = body ? 200 : 204, etag }: Answer): FastifyReply {
    reply.code(status).header('x-content-type-options', 'nosniff')
    if (etag) reply.header('etag', etag)
    if (this.#closing) reply.header('connection', 'close')
    if (!body) return reply.send()
    return reply.type('application/json').send(Buffer.isBuffer(body) ? body : stringifyJson(body))
  }
}

function callOf({ params, query, headers, body, socket }: FastifyRequest): Call {
  const { namespace, view = '', table = view } = params as Partial<Record<string, string>>
  const levels = namespace?.split(LEVEL_SEPARATOR) ?? []
  return {
    levels,
    connection: `${socket.remoteAddress}:${socket.remotePort}`,
    table: () => identifierOf(levels, table),
    query(name) {
      const value = (query as Partial<Record<string, string | string[]>>)[name]
      if (Array.isArray(value)) throw badRequest(`The parameter ${name} is given twice.`)
      return value
    },
    header: (name) => headers[name]?.toString(),
    body: (read) => readBody(body, read),
  }
}
