import { PassThrough, Readable } from 'node:stream'
import { finished, pipeline } from 'node:stream/promises'
import { gate } from '@firnlake/testkit/faults/watched-storage'
import { idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { FORMATS, writesOf } from '@firnlake/testkit/fixtures/formats'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { listenTo, outcomesOf, storedIds, writtenTable } from '../support/writers.js'

const ENDS = {
  pipeline: (source, writer) => pipeline(source, writer),
  pipe: (source, writer) => finished(Readable.from(source, { highWaterMark: 1 }).pipe(writer.writable())),
}

test.each(Object.keys(ENDS))(
  '%s pauses its source while the buffer is full, and ends once all is durable',
  async (end) => {
    const { table } = await writtenTable({})
    const [commits, waits] = [listenTo('firnlake:commit'), listenTo('firnlake:wait')]
    let mostAhead = 0
    async function* source() {
      for (let id = 0; id < 400; id++) {
        mostAhead = Math.max(mostAhead, id - 103 * commits.length)
        yield { id }
      }
    }
    await ENDS[end](source(), table.writer({ flushMs: 600_000, maxBufferedBytes: 100_000 }))
    expect(await idsIn(table)).toEqual(range(400))
    expect(commits.length).toBeLessThanOrEqual(5)
    expect(mostAhead).toBeLessThan(220)
    expect(waits).toContainEqual({ table: 'db.t', reason: 'back-pressure', durationMs: expect.any(Number) })
  },
)

test('a bad chunk fails an idle pipeline with its own error, and the writer stays open', async () => {
  const { table } = await writtenTable({})
  const writer = table.writer({ flushMs: 0 })
  for (const end of [writer, writer.writable()]) {
    const source = new PassThrough({ objectMode: true })
    source.write([{ id: 9 }, { id: 'x' }])
    expect(await outcomesOf([pipeline(source, end)])).toEqual(['INVALID_VALUE 1'])
    expect(source.destroyed).toBe(true)
  }
  await expect(pipeline(Readable.from([{ id: 'x' }, { id: 'y' }]), writer)).rejects.toMatchObject({
    code: 'INVALID_VALUE',
  })
  await pipeline([{ id: 1 }], writer)
  expect(await idsIn(table)).toEqual([1])
})

test('a source that fails keeps the chunks that it gave', async () => {
  const { table } = await writtenTable({})
  async function* source() {
    yield { id: 1 }
    throw new Error('broken')
  }
  await expect(pipeline(source(), table.writer({ flushMs: 600_000 }))).rejects.toThrow('broken')
  expect(await idsIn(table)).toEqual([1])
})

sampled(test, ['iceberg']).each(FORMATS)(
  'a long stream is one write, all or nothing and in its turn, on %s',
  async (_, properties) => {
    const { table } = await writtenTable(properties)
    const writer = table.writer({ maxBufferedBytes: 5000, flushMs: 0 })
    let openSources = 0
    async function* rows(start, last = []) {
      openSources++
      try {
        yield* [...range(200, start).map((id) => ({ id })), ...last]
      } finally {
        openSources--
      }
    }
    const txn = { appId: 'app', version: 1 }
    const outcomes = await outcomesOf([
      writer.write({ id: 0 }),
      writer.write(rows(1), { txn }),
      writer.write(rows(1000, [{ id: 'x' }, { id: 0 }])),
      writer.write(rows(1000), { txn }),
      writer.write({ id: 201 }),
    ])
    expect(outcomes).toEqual(['written', 'written', 'INVALID_VALUE 200', 'skipped', 'written'])
    expect(await storedIds(table)).toEqual(range(202))
    expect(await writesOf(table)).toHaveLength(3)
    expect(openSources).toBe(0)
  },
)

test('a stalled stream holds up only later writes, until its signal fires', async () => {
  const { table } = await writtenTable({})
  const [writer, stop] = [table.writer({ flushMs: 0 }), new AbortController()]
  async function* stalled() {
    yield { id: 9 }
    await gate().opened
  }
  const broken = new PassThrough({ objectMode: true })
  const first = writer.write({ id: 0 })
  const later = outcomesOf([
    writer.write(stalled(), { signal: stop.signal }),
    writer.write(broken),
    writer.write({ id: 1 }),
  ])
  broken.destroy(new Error('broken'))
  await first
  expect(await idsIn(table)).toEqual([0])
  stop.abort()
  expect(await later).toEqual(['ABORTED', 'broken', 'written'])
  expect(await idsIn(table)).toEqual([0, 1])
})
