import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { upkeepFolder } from '@firnlake/table/adapter/history-upkeep'
import { adapterOf } from '@firnlake/table/table'
import { Upkeep } from '@firnlake/table/upkeep/upkeep'
import { UpkeepLease } from '@firnlake/table/upkeep/upkeep-lease'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { diskFull, gate, until } from '../faults/watched-storage.js'
import { DELTA_VECTORS, deleteFileCount, FORMATS } from '../fixtures/formats.js'
import { row, valuesOf } from '../fixtures/rivals.js'
import { MINUTE, streamedTable } from '../fixtures/thinning.js'
import { DAY, HOUR, range } from '../fixtures/upkeep.js'
import { SWEEP } from '../sweep.js'

/** The messages of a channel, from now to the end of the test. */
function listen(name) {
  const [events, note] = [[], (event) => events.push(event)]
  subscribe(name, note)
  onTestFinished(() => unsubscribe(name, note))
  return events
}

function beforeDataReads(storage, action) {
  const { objectStore } = storage
  // On an object store a data file's tail is read by a call that is not watched.
  storage.objectStore = (location) => (location.endsWith('.parquet') ? undefined : objectStore(location))
  storage.before = ({ method, target }) => method === 'read' && target.endsWith('.parquet') && action()
}

/** A table with an `Upkeep` whose timers fire only through `pass`. */
async function tendedTable(options) {
  const world = await streamedTable(options)
  const { clock, table, streamed } = world
  const timers = new Set()
  clock.schedule = (ms, callback) => {
    const timer = { dueMs: clock.time + ms, callback }
    timers.add(timer)
    return () => timers.delete(timer)
  }
  const open = () => new Upkeep(adapterOf(streamed), { branch: undefined, thins: true })
  return {
    ...world,
    timers,
    open,
    folder: upkeepFolder((await table.describe()).location),
    /** The upkeep of a writer that has just committed, from its opening to its close. */
    async tend() {
      const upkeep = open()
      upkeep.afterCommit()
      await upkeep.close()
    },
    /** Moves the clock, fires the timers that are due, and waits until upkeep is idle again. */
    async pass(ms) {
      clock.time += ms
      const due = [...timers].filter(({ dueMs }) => dueMs <= clock.time)
      for (const timer of due) if (timers.delete(timer)) timer.callback()
      await until(() => [...timers].some(({ dueMs }) => dueMs > clock.time + MINUTE))
    },
  }
}

describe.each(FORMATS)('the upkeep of a %s table', (format, properties) => {
  test('merges a tier once it has filled, and says so', async () => {
    const { table, stream, tend } = await tendedTable({ properties })
    const events = listen('firnlake:upkeep')
    await stream(9)
    await tend()
    expect(await table.scan().plan()).toHaveLength(9)

    await stream(1)
    await tend()
    expect(await table.scan().toArray()).toEqual(range(10).map((id) => row(id)))
    expect(await table.scan().plan()).toHaveLength(1)
    expect(events).toMatchObject([
      { table: 'db.t', task: 'compact', counts: { removedFiles: 10, addedFiles: 1 } },
    ])
  })

  test('folds in the deletes that upserts leave', SWEEP, async () => {
    const { table, streamed, tend } = await tendedTable({
      properties: format === 'delta' ? DELTA_VECTORS : {},
    })
    await streamed.append(range(20).map((id) => row(id)))
    await streamed.upsert([row(1, 5), row(2, 5)], { on: ['id'] })
    await tend()
    expect(await deleteFileCount(table)).toBe(1)

    await streamed.upsert([row(3, 5)], { on: ['id'] })
    await tend()
    expect(await deleteFileCount(table)).toBe(0)
    expect(await valuesOf(table, { where: 'id < 5' })).toEqual({ 0: 0, 1: 5, 2: 5, 3: 5, 4: 0 })
  })

  test('goes on while the writer is idle: it settles, expires and deletes', SWEEP, async () => {
    const { table, stream, open, pass, timers, storage } = await tendedTable({ properties })
    const upkeep = open()
    await stream(4)
    const small = (await table.scan().plan()).map(({ path }) => path)
    await pass(11 * MINUTE)
    expect(await table.scan().plan()).toHaveLength(4)
    await pass(HOUR)
    expect(await table.scan().plan()).toHaveLength(1)

    await pass(4 * DAY)
    for (const path of small) await storage.stat(path)
    await pass(4 * DAY)
    for (const path of small)
      await expect(storage.stat(path)).rejects.toMatchObject({ code: 'FILE_NOT_FOUND' })
    expect(await table.scan().count()).toBe(4)
    await upkeep.close()
    expect(timers.size).toBe(0)
  })

  test('reports a failure, and tries again', SWEEP, async () => {
    const { table, stream, open, pass, storage } = await tendedTable({ properties })
    const upkeep = open()
    await stream(10)
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined)
    onTestFinished(() => warn.mockRestore())
    beforeDataReads(storage, () => Promise.reject(diskFull()))
    await pass(11 * MINUTE)
    await pass(11 * MINUTE)
    expect(warn.mock.calls).toEqual([
      [expect.stringMatching(/db\.t failed \(compact\).*disk is full/), 'FirnlakeWarning'],
    ])

    const errors = listen('firnlake:upkeep-error')
    await pass(11 * MINUTE)
    expect(errors).toMatchObject([{ table: 'db.t', task: 'compact', error: { code: 'STORAGE_FAILED' } }])

    storage.before = undefined
    await pass(11 * MINUTE)
    expect(await table.scan().plan()).toHaveLength(1)
    await upkeep.close()
  })

  test('is left to the writer that is at it', SWEEP, async () => {
    const { table, stream, tend, folder } = await tendedTable({ properties })
    await stream(10)
    const lease = await UpkeepLease.take(adapterOf(table).operations, folder)
    await tend()
    expect(await table.scan().plan()).toHaveLength(10)

    await lease.release()
    await tend()
    expect(await table.scan().plan()).toHaveLength(1)
  })
})

test("a table that asks for copy-on-write gets it from a writer's upserts too", SWEEP, async () => {
  const { table, streamed } = await tendedTable({ properties: { 'write.merge.mode': 'copy-on-write' } })
  await streamed.append([row(1), row(2)])
  await streamed.upsert([row(1, 5)], { on: ['id'] })
  expect(await deleteFileCount(table)).toBe(0)
})

test(
  'a compaction that hangs holds up neither commits nor thinning, and closing gives it up',
  SWEEP,
  async () => {
    const { table, stream, open, storage, clock, timers } = await tendedTable()
    const [events, errors, hang] = [listen('firnlake:upkeep'), listen('firnlake:upkeep-error'), gate()]
    beforeDataReads(storage, () => hang.opened)
    const upkeep = open()
    for (const _ of range(100)) {
      await stream(1)
      upkeep.afterCommit()
    }
    await until(() => events.some(({ task }) => task === 'thin'))

    const closed = upkeep.close()
    clock.time += 5000
    for (const { callback } of timers) callback()
    hang.open()
    await closed
    expect([await table.scan().plan(), errors]).toMatchObject([{ length: 100 }, []])
  },
)

describe('the lease on upkeep', () => {
  async function leases() {
    const { table, folder, clock, storage } = await tendedTable()
    return { clock, storage, folder, take: () => UpkeepLease.take(adapterOf(table).operations, folder) }
  }

  test('goes to one of those who race for it, and hands on what has run', async () => {
    const { take, storage, folder } = await leases()
    const holders = (await Promise.all(range(5).map(take))).filter(Boolean)
    expect(holders).toHaveLength(1)
    holders[0].lastRuns.vacuum = 12
    await holders[0].release()
    expect((await take()).lastRuns).toEqual({ vacuum: 12 })
    expect(await storage.list(folder)).toHaveLength(1)
  })

  test('lasts while it is renewed, and is lost by a holder that stalls', SWEEP, async () => {
    const { take, clock } = await leases()
    const first = await take()
    for (const _ of range(3)) {
      clock.time += 20_000
      expect([await first.renew(), await take()]).toEqual([true, undefined])
    }
    clock.time += 31_000
    await (await take()).release()
    const third = await take()
    expect(await first.renew()).toBe(false)
    await first.release()
    expect([await third.renew(), await take()]).toEqual([true, undefined])
  })

  test.each([
    ['a power cut emptied', () => ''],
    ['a clock that ran ahead took', (nowMs) => JSON.stringify({ untilMs: nowMs + DAY })],
  ])('is free if %s it', SWEEP, async (_, contentAt) => {
    const { take, storage, folder, clock } = await leases()
    await storage.write(`${folder}/lease-7`, [Buffer.from(contentAt(clock.time))])
    expect(await take()).toBeDefined()
  })
})
