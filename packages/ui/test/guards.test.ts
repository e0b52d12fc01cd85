import { once } from 'node:events'
import { request } from 'node:http'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { expect, test } from 'vitest'
import { REQUESTS } from '../src/protocol/requests.js'
import { serveUi } from '../src/serve-ui.js'
import { idOf, served } from './support/served.js'

/** `fetch` would not send another Host. */
async function statusOf(url, method, headers) {
  const [response] = await once(
    request(url, { method, headers }).end(method === 'POST' ? '{}' : ''),
    'response',
  )
  response.resume()
  return response.statusCode
}

test('every call needs the token, which is new at each start', async () => {
  const [{ origin, headers, token }, other] = [await served(), await served()]
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
  expect(await statusOf(`${origin}/api/warehouse`, 'POST', headers)).toBe(200)
  for (const name of [...Object.keys(REQUESTS), 'download'])
    for (const given of [{}, other.headers, { cookie: `token=${token}` }])
      expect(await statusOf(`${origin}/api/${name}?token=${token}`, 'POST', given), name).toBe(401)
})

test('another Host or Origin is refused, even with the token', async () => {
  const { origin, headers } = await served()
  const status = (more) => statusOf(`${origin}/api/warehouse`, 'POST', { ...headers, ...more })
  expect(await status({ origin })).toBe(200)
  expect(await status({ host: 'localhost:9000', origin: 'http://localhost:9000' })).toBe(200)
  for (const host of ['example.test', 'localhost.example.test', '127.0.0.1.example.test:80']) {
    expect(await status({ host, origin: `http://${host}` })).toBe(403)
    expect(await statusOf(origin, 'GET', { host })).toBe(403)
  }
  for (const other of ['http://example.test', 'http://127.0.0.1:1', 'null'])
    expect(await status({ origin: other })).toBe(403)
})

test('the page holds no token, and comes under a strict policy', async () => {
  const { origin, token } = await served()
  const response = await fetch(`${origin}/timeline?table=db.t`)
  expect(await response.text()).not.toContain(token)
  const policy = response.headers.get('content-security-policy')
  expect(policy.split(';')).toEqual(
    expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
  )
  expect(policy).not.toContain('unsafe')
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  })
})

test('without canWrite, the server itself refuses a write', async () => {
  const { catalog, call } = await served({ canWrite: false })
  const table = await catalog.createTable('db.t', { schema: { id: 'int' } })
  const write = { kind: 'tag', name: 'v1', commit: idOf(await table.append([{ id: 1 }])) }
  const stamp = await call('stamp', { table: 'db.t' })
  for (const name of ['preview', 'apply'])
    await expect(call(name, { table: 'db.t', write, stamp })).rejects.toMatchObject(
      naming('READ_ONLY', '--write'),
    )
  expect(await table.inspect.refs()).toHaveLength(1)
})

test('a malformed request and a port in use are named', async () => {
  const { catalog, call, origin } = await served()
  await expect(call('rows', { table: 'db.t', at: 'x' })).rejects.toMatchObject(
    naming('INVALID_ARGUMENT', 'at: A commit'),
  )
  await expect(call('rows', { table: 'db.t' })).rejects.toMatchObject({
    status: 404,
    code: 'TABLE_NOT_FOUND',
  })
  await expect(serveUi(catalog, { port: Number(new URL(origin).port) })).rejects.toThrow(
    'Choose another with --port',
  )
})
