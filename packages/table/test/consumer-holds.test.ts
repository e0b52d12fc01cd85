// Thinning beside a consumer, when more commits than it is spared change no row: compactions and acknowledgements.

import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { openCore } from '@firnlake/testkit/fixtures/backend'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { writtenTable } from '@firnlake/testkit/fixtures/thinned-delta'
import { streamedTable } from '@firnlake/testkit/fixtures/thinning'
import { DAY, HOUR, range, SCHEMA } from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, onTestFinished, test } from 'vitest'
import { adapterOf } from '../src/table.js'

const SPARES_TWO = { 'firnlake.consumer.max-unmerged-commits': '2' }

/** The table as a process sees it that remembers nothing of it. */
async function reopened({ folder, clock }) {
  const catalog = catalogOn(await openCore(folder, { runtime: clock }))
  onTestFinished(() => catalog.close())
  return catalog.loadTable('db.t')
}

/** A consumer that keeps a new table in step. `take` applies its next commit, and leaves the acknowledgement to the caller. */
async function mirrorOf(table, catalog) {
  const mirror = await catalog.createTable('db.mirror', { schema: SCHEMA })
  let commits = table.consume('mirror')
  async function take() {
    const { value: commit } = await commits.next()
    await mirror.applyChanges(commit, { on: ['id'] })
    return commit
  }
  const step = async () => (await take()).ack()
  /** Starts a new loop, reads all that is left, and expects the source's rows. */
  async function catchUp() {
    await commits.return()
    commits = table.consume('mirror')
    while ((await table.consumers()).find(({ name }) => name === 'mirror').unreadCommits > 0) await step()
    expect(await idsOf(mirror)).toEqual(await idsOf(table))
  }
  await step()
  return { take, step, catchUp }
}

describe('on Delta Lake', () => {
  /** A mirror with nothing to read. `idle` has another consumer acknowledge some of its `backlog`. */
  async function besideSlowConsumer(backlog) {
    const written = await writtenTable(SPARES_TWO)
    const { rival, catalog, write, upkeep } = written
    await write(1, 100)
    const slow = rival.consume('slow')
    await (await slow.next()).value.ack()
    await write(backlog, 10)
    async function idle(count) {
      for (const _ of range(count)) {
        await (await slow.next()).value.ack()
        await upkeep.checkpoint()
      }
    }
    return { ...written, ...(await mirrorOf(rival, catalog)), idle }
  }

  test('a second pass keeps the commit that follows a run of acknowledgements', async () => {
    const written = await writtenTable(SPARES_TWO)
    const { rival, catalog, upkeep, write, clock } = written
    await write(1, 100)
    const { take, step, catchUp } = await mirrorOf(rival, catalog)
    await write(6, 100)
    for (const at of range(6)) {
      await step()
      // A kept moment within the run.
      if (at === 3) clock.time += 10_000
    }
    await write(20, 100)
    const inHand = await take()
    expect((await upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
    await write(10, 100)
    expect((await adapterOf(await reopened(written)).upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
    await inHand.ack()
    await catchUp()
  })

  test('a consumer keeps its hold in a process that looked at it halfway through such a run', async () => {
    const { table, rival, upkeep, write, idle, catchUp } = await besideSlowConsumer(12)
    await idle(6)
    await table.consumers()
    await idle(6)
    await rival.dropConsumer('slow')
    await write(20, 100)
    expect((await adapterOf(rival).upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
    expect(await table.consumers()).toMatchObject([{ isExpired: false }])
    await write(10, 100)
    await upkeep.thin()
    await catchUp()
  })

  test('a consumer with nothing to read does not expire', async () => {
    const written = await besideSlowConsumer(25)
    await written.idle(25)
    expect((await written.upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
    written.clock.time += 8 * DAY
    expect(await (await reopened(written)).consumers()).toContainEqual(
      expect.objectContaining({ name: 'mirror', unreadCommits: 0, isExpired: false }),
    )
  })

  test.each([
    ['created', (table, from) => table.consume('new', { from }).next()],
    ['reset', (table, from) => table.resetConsumer('old', { from })],
  ])('a consumer is not %s at a version that is thinned meanwhile', async (_, start) => {
    const { table, rival, write, storage } = await writtenTable(SPARES_TWO)
    const versions = await write(25, 100)
    await (await rival.consume('old').next()).value.ack()
    const before = await rival.consumers()
    storage.before = async ({ method }) => {
      if (method !== 'write') return
      storage.before = undefined
      await adapterOf(rival).upkeep.thin()
    }
    await expect(start(table, versions[5])).rejects.toMatchObject({ code: 'SNAPSHOT_EXPIRED' })
    expect(await rival.consumers()).toEqual(before)
  })
})

describe('on Iceberg', () => {
  /** A mirror whose position is followed by three compactions. */
  async function behindCompactions() {
    const streaming = await streamedTable({ partitionBy: ['part'], properties: SPARES_TWO })
    const { table, catalog, streamed, clock } = streaming
    const parts = ['a', 'b', 'c']
    clock.time += 100
    for (const id of range(6, 1000)) await streamed.append([{ id, part: parts[id % 3], v: 0 }])
    const mirror = await mirrorOf(table, catalog)
    for (const part of parts) await streamed.optimize({ where: `part = '${part}'`, minInputFiles: 2 })
    return { ...streaming, ...mirror }
  }

  test.each([false, true])(
    'the commit after compactions is kept (acknowledged: %s)',
    async (acknowledges) => {
      const { stream, thinLater, deleteThinnedFiles, clock, take, catchUp } = await behindCompactions()
      await stream(45, { everyMs: 100 })
      const inHand = await take()
      expect(await thinLater()).toBeGreaterThan(0)
      if (acknowledges) await inHand.ack()
      clock.time += HOUR + 1
      await deleteThinnedFiles()
      await catchUp()
    },
  )
})
