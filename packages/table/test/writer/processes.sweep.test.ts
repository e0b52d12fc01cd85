// The child processes load the built product, so these tests need `npm run build` first.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { FORMATS } from '@firnlake/testkit/fixtures/formats'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, onTestFinished, test } from 'vitest'
import { writtenTable } from '../support/writers.js'

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const WRITER = pathOf('../support/event-writer.mjs')
const SERVICE = pathOf('../../../../examples/service.mjs')

function start(...args) {
  const child = spawn(process.execPath, args.map(String))
  const seen = { lines: [], stderr: '' }
  createInterface(child.stdout).on('line', (line) => seen.lines.push(line))
  child.stderr.on('data', (text) => Object.assign(seen, { stderr: seen.stderr + text }))
  const ended = once(child, 'close').then(([code, signal]) => ({ ...seen, code, signal }))
  onTestFinished(() => child.kill('SIGKILL') && ended)
  async function until(holds) {
    while (!(await holds(seen.lines))) {
      if (child.exitCode !== null) throw new Error(`The process ended. ${seen.stderr}`)
      await sleep(5)
    }
    return seen.lines
  }
  return { child, ended, until }
}

/** Kills a writer some time after it has acknowledged an id, and resolves to all that it acknowledged. */
async function killAfter(id, delayMs, ...args) {
  const { child, ended, until } = start(WRITER, ...args)
  await until((lines) => Number(lines.at(-1)) >= id)
  await sleep(delayMs)
  child.kill('SIGKILL')
  const { lines, signal, stderr } = await ended
  expect({ signal, stderr }).toEqual({ signal: 'SIGKILL', stderr: '' })
  return lines.map(Number)
}

describe.each(FORMATS)('on %s', { timeout: 180_000 }, (_format, properties) => {
  test('a kill loses nothing acknowledged, and doubles nothing', async () => {
    const { table, folder } = await writtenTable(properties)
    const acknowledged = []
    for (const round of range(5)) {
      const first = round * 1_000_000
      acknowledged.push(...(await killAfter(first + 300 * round, 7 * round, folder, 'plain', first)))
    }
    const stored = await idsIn(table)
    const distinct = new Set(stored)
    expect(distinct.size).toBe(stored.length)
    expect(acknowledged.filter((id) => !distinct.has(id))).toEqual([])
    expect((await table.verify()).problems).toEqual([])
  })

  test('two processes that replay one source, and are killed again and again, write each row once', async () => {
    const { table, folder } = await writtenTable(properties)
    let highest = 0
    for (const round of range(4)) {
      const runs = [0, 11].map((delayMs) => killAfter(highest + 300, delayMs + 3 * round, folder, 'txn', 0))
      highest = (await Promise.all(runs)).flat().reduce((most, id) => Math.max(most, id))
      const stored = await idsIn(table)
      expect(stored).toEqual(range(stored.length))
      expect(stored.length).toBeGreaterThan(highest)
    }
  })

  test.each(['close', 'forget'])('a process ends by itself with its writes durable (%s)', async (mode) => {
    const { table, folder } = await writtenTable(properties)
    expect(await start(WRITER, folder, mode).ended).toMatchObject({ code: 0, stderr: '' })
    expect(await idsIn(table)).toEqual([0, 1])
  })
})

test.each(['pipeline', 'iterable'])(
  '300 MB pass through a heap of 128 MB (%s)',
  { timeout: 180_000 },
  async (mode) => {
    const { table, folder } = await writtenTable({})
    expect(await start('--max-old-space-size=128', WRITER, folder, mode).ended).toMatchObject({
      code: 0,
      stderr: '',
    })
    expect(await table.scan().count()).toBe(300_000)
  },
)

test('the example service keeps its rollup exact across signals and a kill', {
  timeout: 180_000,
}, async () => {
  const folder = tempFolder()
  let acknowledged = 0
  async function serve() {
    const service = start(SERVICE, '--port', 0, '--warehouse', folder)
    const [line] = await service.until((lines) => lines.length > 0)
    return { ...service, url: line.split(' ').at(-1) }
  }
  const post = (url, body) => fetch(`${url}/events`, { method: 'POST', body })
  async function postUntilRefused(url, kind) {
    for (;;) {
      const response = await post(url, JSON.stringify({ kind, amount: 2 })).catch(() => undefined)
      if (!response) return
      expect(response.status).toBe(201)
      acknowledged++
      await response.text().catch(() => undefined)
    }
  }

  for (const signal of ['SIGTERM', 'SIGKILL', 'SIGINT']) {
    const { child, ended, until, url } = await serve()
    for (const body of ['{', '{"kind": "a"}']) expect((await post(url, body)).status).toBe(400)
    const [goal, clients] = [
      acknowledged + 60,
      range(6).map((index) => postUntilRefused(url, `kind ${index % 2}`)),
    ]
    await until(() => acknowledged >= goal)
    child.kill(signal)
    await Promise.all(clients)
    expect(await ended).toMatchObject(signal === 'SIGKILL' ? { signal } : { code: 0, stderr: '' })
  }

  const events = await (await openTestCatalog(folder)).catalog.loadTable('db.events')
  const stored = await events.scan().toArray()
  expect(stored.length).toBeGreaterThanOrEqual(acknowledged)
  const countOf = (kind) => stored.filter((row) => row.kind === kind).length
  for (const isReset of [false, true]) {
    const { child, ended, until, url } = await serve()
    const stalled = isReset && connect(new URL(url).port, '127.0.0.1').on('error', () => undefined)
    if (isReset) {
      stalled.write('POST /events HTTP/1.1\r\nHost: x\r\nContent-Length: 50\r\n\r\n{')
      await sleep(300)
      await events.resetConsumer('rollup')
    }
    await until(async () => (await events.consumers())[0].unreadCommits === 0)
    expect(await (await fetch(`${url}/rollup`)).json()).toEqual(
      ['kind 0', 'kind 1'].map((kind) => ({ kind, count: countOf(kind), amount: 2 * countOf(kind) })),
    )
    child.kill()
    expect(await ended).toMatchObject({ code: 0, stderr: '' })
  }
})
