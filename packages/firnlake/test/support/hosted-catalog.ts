import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { parse, stringify } from 'lossless-json'
import { onTestFinished } from 'vitest'

const PREFIX = 'tenants/a%7Cb'

/**
 * Stands on loopback before a real server, and behaves as hosted catalogs do: it has a prefix, and pages of two.
 * `requests` records what came. `intercept(request, forward)` may answer in its place, with `{ status, body, headers }`,
 * with `'drop'` to cut the connection, or with nothing to pass the request on.
 */
export async function hostedCatalog(upstream) {
  const host = { requests: [], intercept: undefined, overrides: { prefix: PREFIX } }

  async function forward({ method, url, headers, body }) {
    if (url.startsWith('/v1/config'))
      return { status: 200, body: { defaults: { 'rest-page-size': '2' }, overrides: host.overrides } }
    if (!url.startsWith(`/v1/${PREFIX}/`)) return { status: 404, body: '<h1>Not here</h1>' }
    const passed = Object.entries(headers).filter(([name]) => /^(content-type|if-none-match)$/.test(name))
    const reply = await fetch(upstream + url.replace(`/${PREFIX}`, ''), {
      method,
      headers: passed,
      body: body || undefined,
    })
    const etag = reply.headers.get('etag')
    return { status: reply.status, body: await reply.text(), headers: etag ? { etag } : {} }
  }

  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming
    const request = { method, url, headers, body: await text(incoming) }
    host.requests.push(request)
    const answer = (await host.intercept?.(request, () => forward(request))) ?? (await forward(request))
    if (answer === 'drop') return incoming.socket.destroy()
    request.answer = answer
    outgoing.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers })
    return outgoing.end(typeof answer.body === 'object' ? JSON.stringify(answer.body) : answer.body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  host.url = `http://127.0.0.1:${server.address().port}`
  host.close = () => server.close().closeAllConnections()
  onTestFinished(host.close)
  return host
}

/** An error as the protocol words it. */
export function refusal(status, type = 'RESTException', message = 'No.') {
  return { status, body: { error: { message, type, code: status } } }
}

export const isCommit = ({ method, body }) => method === 'POST' && body.includes('"requirements"')

/** Adds members to the answer to a load, without passing its ids through numbers. */
export function withMembers(answer, members) {
  if (!String(answer.body).includes('"metadata":')) return answer
  return { ...answer, body: stringify({ ...parse(answer.body), ...members }) }
}
