import { once } from 'node:events'
import { PassThrough } from 'node:stream'
import { FirnlakeError, invalidArgument, messageOf } from '@firnlake/model/errors'
import type { FastifyError, FastifyInstance, FastifyReply } from 'fastify'
import { z } from 'zod'
import type { Calls, Context } from '../calls/call.js'
import { diffCalls } from '../calls/diff-calls.js'
import { historyCalls } from '../calls/history-calls.js'
import { queryAsCsv, queryCalls } from '../calls/query-calls.js'
import { tableCalls } from '../calls/table-calls.js'
import { writeCalls } from '../calls/write-calls.js'
import type { Failure } from '../protocol/answers.js'
import { type CallName, REQUESTS } from '../protocol/requests.js'

const CALLS: Calls<CallName> = { ...tableCalls, ...historyCalls, ...diffCalls, ...queryCalls, ...writeCalls }

/** Adds a route for each call, and `/api/download`. */
export function addApiRoutes(app: FastifyInstance, shared: Omit<Context, 'signal'>): void {
  function contextOf(reply: FastifyReply): Context {
    const leaving = new AbortController()
    reply.raw.once('close', () => leaving.abort())
    return { ...shared, signal: leaving.signal }
  }

  for (const name of Object.keys(CALLS) as CallName[]) {
    app.post(`/api/${name}`, async ({ body }, reply) => {
      const [request, context] = [checked<object>(REQUESTS[name], body), contextOf(reply)]
      const table = 'table' in request ? await shared.catalog.loadTable(String(request.table)) : undefined
      const answer = await CALLS[name]({ ...request, table } as never, context)
      reply.type('application/json')
      return JSON.stringify(answer, (_, value) => (typeof value === 'bigint' ? String(value) : value))
    })
  }

  app.post('/api/download', async ({ body }, reply) => {
    const [{ sql }, context, csv] = [checked(REQUESTS.query, body), contextOf(reply), new PassThrough()]
    reply.type('text/csv; charset=utf-8').send(csv)
    await queryAsCsv(sql, context, {
      async append(chunks) {
        for (const chunk of chunks)
          if (!csv.write(chunk)) await once(csv, 'drain', { signal: context.signal })
      },
      close: async () => void csv.end(),
      // Fastify reports a failure. Once rows have been sent it cuts the connection, so half a result never looks whole.
    }).catch((error) => csv.destroy(error))
    return reply
  })

  app.setErrorHandler((error: FastifyError, _, reply) => {
    const isOurs = error instanceof FirnlakeError
    const failure: Failure = { code: isOurs ? error.code : 'FAILED', message: messageOf(error) }
    return reply
      .code(isOurs ? statusOf(error) : (error.statusCode ?? 500))
      .type('application/json')
      .send(failure)
  })
}

function checked<Request>(shape: z.ZodType<Request>, body: unknown): Request {
  const { data, error } = shape.safeParse(body)
  if (error)
    throw invalidArgument(
      `${error.issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`).join('. ')}.`,
    )
  return data
}

function statusOf({ code }: FirnlakeError): number {
  if (code === 'READ_ONLY' || code === 'ACCESS_DENIED') return 403
  return code.endsWith('_NOT_FOUND') ? 404 : code.endsWith('_CONFLICT') ? 409 : 400
}
