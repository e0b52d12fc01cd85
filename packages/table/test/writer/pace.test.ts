// When a writer commits, on a simulated clock, with commits that take 5 ms and store nothing.
import { setImmediate } from 'node:timers/promises'
import { WriteBuffer } from '@firnlake/table/writer/write-buffer'
import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { expect, test } from 'vitest'

const COMMIT_MS = 5

/** Runs `callers`, who get `write` and `sleep`, and resolves to the time taken, the commits and the longest write. */
async function simulate(callers) {
  const timers = []
  const seen = { ms: 0, commits: 0, longestMs: 0 }
  const sleep = (ms) =>
    new Promise((resolve) => {
      timers.push({ at: seen.ms + ms, resolve })
      timers.sort((a, b) => a.at - b.at)
    })
  const settings = { flushMs: 100, maxBufferedBytes: 1e9 }
  const buffer = new WriteBuffer('t', { now: () => seen.ms, sleep }, settings, async (writes) => {
    seen.commits++
    await sleep(COMMIT_MS)
    return () => writes.map(({ resolve }) => resolve())
  })
  async function write() {
    const startedMs = seen.ms
    await new Promise((resolve) => buffer.add({ kind: 'rows', bytes: 1, resolve }))
    seen.longestMs = Math.max(seen.longestMs, seen.ms - startedMs)
  }
  let isDone = false
  const done = callers({ write, sleep }).finally(() => {
    isDone = true
  })
  for (await setImmediate(); !isDone; await setImmediate()) {
    const { at, resolve } = timers.shift()
    seen.ms = at
    resolve()
  }
  await done
  return seen
}

const loops =
  (count, length, ioMs) =>
  ({ write, sleep }) =>
    Promise.all(
      range(count).map(async (index) => {
        for (const _ of range(length)) {
          await write()
          if (ioMs) await sleep(ioMs + (index % 3))
        }
      }),
    )

const arrivals =
  (count, gapMs) =>
  async ({ write, sleep }) => {
    const writes = []
    for (const _ of range(count)) {
      writes.push(write())
      await sleep(gapMs())
    }
    await Promise.all(writes)
  }

test.each([1, 50])('%i loops that await each write never wait', async (count) => {
  expect(await simulate(loops(count, 40, 0))).toEqual({
    ms: 40 * COMMIT_MS,
    commits: 40,
    longestMs: COMMIT_MS,
  })
})

test.each([10, 60])(
  'a loop with %i ms of other work between its writes waits twice in 200 writes',
  async (ioMs) => {
    expect((await simulate(loops(1, 200, ioMs))).ms).toBeLessThanOrEqual(200 * (COMMIT_MS + ioMs) + 2 * 100)
  },
)

test('several loops with other work wait for little more than the commit before theirs', async () => {
  expect((await simulate(loops(8, 100, 10))).ms).toBeLessThanOrEqual(100 * (2 * COMMIT_MS + 12) + 3 * 100)
})

test.each([1, 5, 20])(
  'writes that arrive about every %i ms share about one commit in each flushMs',
  async (gapMs) => {
    const { below } = seededRandom('pace')
    const { ms, commits, longestMs } = await simulate(arrivals(2000 / gapMs, () => below(2 * gapMs + 1)))
    expect(commits).toBeLessThanOrEqual(ms / 100 + 5)
    expect(longestMs).toBeLessThanOrEqual(100 + 2 * COMMIT_MS)
  },
)

test('writes are gathered again as soon as they overlap', async () => {
  const { commits } = await simulate(async (tools) => {
    await loops(1, 80, 10)(tools)
    await arrivals(500, () => 2)(tools)
  })
  expect(commits).toBeLessThanOrEqual(80 + 14)
})
