// An HTTP service that takes events, keeps a rollup of them exactly once, and needs no other care.
//
//   node examples/service.mjs                      sends itself some events, prints the rollup and stops
//   node examples/service.mjs --port 8080          serves until SIGINT or SIGTERM, with its tables in ./warehouse
//
//   curl localhost:8080/events --data '{"kind": "click", "amount": 2}'
//   curl localhost:8080/rollup
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { FirnlakeError, openCatalog } from 'firnlake'

const MAX_BODY_BYTES = 1024 * 1024
const SHUTDOWN_MS = 5000

const { values: args } = parseArgs({ options: { port: { type: 'string' }, warehouse: { type: 'string' } } })
const isDemo = args.port === undefined
const scratch = isDemo && !args.warehouse ? await mkdtemp(join(tmpdir(), 'firnlake-')) : undefined

const catalog = await openCatalog(args.warehouse ?? scratch ?? './warehouse')
const events = await catalog.createTable('db.events', {
  schema: { ts: 'timestamptz not null', kind: 'string not null', amount: 'int not null' },
  partitionBy: ['day(ts)'],
  ifNotExists: true,
})
const rollup = await catalog.createTable('db.rollup', {
  schema: { kind: 'string not null', count: 'double not null', amount: 'double not null' },
  ifNotExists: true,
})
// Each writer also compacts its table and trims its history.
const eventWriter = events.writer()
const rollupWriter = rollup.writer({ on: ['kind'] })

const stopping = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort())

async function keepRollup() {
  for await (const commit of events.consume('rollup', { signal: stopping.signal })) {
    const totals = new Map((await rollup.scan().toArray()).map((total) => [total.kind, total]))
    // After a reset, the consumer starts with every row again.
    const changed = new Set(commit.isStart ? totals.values() : [])
    for (const total of changed) Object.assign(total, { count: 0, amount: 0 })
    for await (const { type, row } of commit.changes) {
      const total = totals.get(row.kind) ?? { kind: row.kind, count: 0, amount: 0 }
      const sign = type === 'insert' ? 1 : -1
      total.count += sign
      total.amount += sign * row.amount
      totals.set(row.kind, total)
      changed.add(total)
    }
    // If the process dies before the ack, this commit comes again, and its txn has the write skipped.
    await rollupWriter.write(changed, { txn: commit.txn })
    await commit.ack()
  }
}

/** `firnlake consumer reset db.events rollup` ends the running loop, and a new one rebuilds the rollup. */
function keepRollupAcrossResets() {
  return keepRollup().catch((error) =>
    error.code === 'CONSUMER_NOT_FOUND' ? keepRollupAcrossResets() : Promise.reject(error),
  )
}

async function readJson(request) {
  const chunks = []
  let bytes = 0
  for await (const chunk of request) {
    bytes += chunk.length
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk)
  }
  if (bytes > MAX_BODY_BYTES) throw new SyntaxError(`The body is over ${MAX_BODY_BYTES} bytes.`)
  return JSON.parse(Buffer.concat(chunks).toString())
}

async function answer(request) {
  switch (`${request.method} ${request.url}`) {
    case 'POST /events': {
      const rows = [await readJson(request)].flat().map((event) => ({ ...event, ts: new Date() }))
      // Requests share commits. Each gets its answer once its own rows are durable, or its own error.
      await eventWriter.write(rows)
      return [201, { written: rows.length }]
    }
    case 'GET /rollup':
      return [200, (await rollup.scan().toArray()).sort((a, b) => a.kind.localeCompare(b.kind))]
    default:
      return [404, { error: 'Use POST /events or GET /rollup.' }]
  }
}

function answerFailure(error) {
  const isBadRow = error instanceof FirnlakeError && error.details.row !== undefined
  if (isBadRow || error instanceof SyntaxError) return [400, { error: error.message }]
  // A request that was cut off is no fault of the service.
  if (error.code !== 'ECONNRESET') console.error(error)
  return [500, { error: error.code }]
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch(answerFailure)
  // A busy client would otherwise keep its connection, and the server, open for ever.
  if (stopping.signal.aborted) response.setHeader('connection', 'close')
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
})

async function demonstrate(url) {
  const get = async () => (await fetch(`${url}/rollup`)).json()
  const countOf = (totals) => totals.reduce((sum, { count }) => sum + count, 0)
  const post = async (event) =>
    (await fetch(`${url}/events`, { method: 'POST', body: JSON.stringify(event) })).json()
  const kinds = ['view', 'view', 'click', 'view', 'order']
  const [refusal] = await Promise.all([
    post({ kind: 'order', amount: 'plenty' }),
    ...Array.from({ length: 100 }, (_, index) => post({ kind: kinds[index % kinds.length], amount: index })),
  ])
  console.log(`One request was refused, and no other: ${refusal.error}`)
  const stored = await events.scan().count()
  while (countOf(await get()) < stored) await sleep(50)
  console.table(await get())
}

try {
  await once(server.listen(Number(args.port ?? 0), '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}`
  console.log(`Listening at ${url}`)
  await Promise.all([keepRollupAcrossResets(), isDemo && demonstrate(url).finally(() => stopping.abort())])
} catch (error) {
  if (error.code !== 'ABORTED') throw error
} finally {
  // The requests in flight are answered first. Whatever the rollup has yet to read waits for the next start.
  stopping.abort()
  // A client that stalls in the middle of a request must not hold the service up.
  setTimeout(() => server.closeAllConnections(), SHUTDOWN_MS).unref()
  await new Promise((resolve) => server.close(resolve))
  await catalog.close()
  if (scratch) await rm(scratch, { recursive: true })
}
console.log('Stopped')
