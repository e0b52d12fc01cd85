import { adapterOf } from '@firnlake/table/table'
import { describe, expect, inject, test } from 'vitest'
import { diskFull, gate, isSwap, once } from '../faults/watched-storage.js'
import { isOnDisk } from '../fixtures/backend.js'
import { acked, changesOf, drain } from '../fixtures/consumers.js'
import { idsIn } from '../fixtures/delta-log.js'
import { DELTA_VECTORS } from '../fixtures/formats.js'
import { asWriter, neededFiles, versionsIn, writtenTable } from '../fixtures/thinned-delta.js'
import { DAY, HOUR, range } from '../fixtures/upkeep.js'
import { SWEEP } from '../sweep.js'

const MINUTE = 60_000
const expired = { code: 'SNAPSHOT_EXPIRED' }

/** Every version in the history has its own rows, and the log has no hole. */
async function expectWhole({ idsAt, commits }, table) {
  for (const version of await versionsIn(table))
    expect(await idsIn(table, { version })).toEqual(idsAt(version))
  const inLog = await commits()
  expect(inLog).toEqual(range(inLog.length, inLog[0]))
  expect((await table.verify()).problems).toEqual([])
}

/** The ids that applying some changes to others leaves. */
function applied(ids, changes) {
  const left = [...ids]
  for (const { type, row } of changes)
    if (type === 'insert') left.push(row.id)
    else expect(left.splice(left.indexOf(row.id), 1)).toEqual([row.id])
  return left.sort((a, b) => a - b)
}

describe.skipIf(inject('isRest'))('thinning a Delta log', () => {
  test('keeps the first version, kept moments and the versions around other commits, and only their files', async () => {
    const world = await writtenTable()
    const { table, rival, write, note, tend, commits, clock } = world
    const [, second, , fourth] = await write(6, 3 * MINUTE)
    const mistake = await note(await table.delete('id <= 2'))
    await write(12, 3 * MINUTE)
    const timeOf = new Map((await table.history()).map(({ version, timestamp }) => [version, timestamp]))
    clock.time += 30 * MINUTE
    expect((await tend()).deletedFiles).toBeGreaterThan(0)

    const [horizon] = await commits()
    expect(horizon).toBeGreaterThan(mistake)
    // Version 3 was the latest ten minutes past the hour.
    expect((await versionsIn(rival)).filter((version) => version <= mistake)).toEqual([
      0,
      3,
      mistake - 1,
      mistake,
    ])
    await expectWhole(world, rival)
    expect(await world.dataFiles()).toEqual(await neededFiles(rival))

    await expect(idsIn(rival, { version: second })).rejects.toMatchObject({
      ...expired,
      message: expect.stringContaining('Choose version 0 or 3'),
    })
    expect(await idsIn(rival, { asOf: new Date(timeOf.get(fourth) - 1) })).toEqual([1, 2, 3])
    await expect(idsIn(rival, { asOf: timeOf.get(fourth) })).rejects.toMatchObject({
      ...expired,
      details: { keptBefore: timeOf.get(3), keptAfter: timeOf.get(mistake - 1) },
    })
    expect(await idsIn(rival, { asOf: timeOf.get(fourth), nearest: true })).toEqual([1, 2, 3])
    expect((await rival.history()).find(({ version }) => version === mistake)).toMatchObject({
      operation: 'DELETE',
      timestamp: timeOf.get(mistake),
    })

    expect(applied([], await rival.changes().toArray())).toEqual(world.ids())
    const bridged = await rival.changes({ from: 3, to: mistake - 1 }).toArray()
    expect(bridged.map(({ type, row }) => `${type} ${row.id}`).sort()).toEqual([
      'insert 4',
      'insert 5',
      'insert 6',
    ])
    await expect(rival.changes({ from: 1 }).toArray()).rejects.toMatchObject(expired)

    await rival.restore({ version: mistake - 1 })
    expect(await idsIn(table)).toEqual([1, 2, 3, 4, 5, 6])
  })

  test(
    'leaves the files of thinned versions for the grace period, and then drops their tombstones',
    SWEEP,
    async () => {
      const world = await writtenTable()
      const { table, catalog, upkeep, write, clock } = world
      await write(2)
      const [view] = await catalog.readView(['db.t'])
      await write(24)
      const before = await world.dataFiles()
      expect((await upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
      expect(await upkeep.deleteThinnedFiles()).toMatchObject({ deletedFiles: 0 })
      expect([await idsIn(view), await idsIn(view, { version: 2 })]).toEqual([
        [1, 2],
        [1, 2],
      ])
      expect(applied([], await view.changes().toArray())).toEqual([1, 2])

      clock.time += HOUR
      await upkeep.deleteThinnedFiles()
      const after = await world.dataFiles()
      expect(after.length).toBeLessThan(before.length)
      await table.vacuum()
      await write(5)
      const { live, tombstones } = (await adapterOf(table).log.reload()).state.files()
      expect([...live.keys(), ...tombstones.keys()].sort()).toEqual(await world.dataFiles())
    },
  )

  test.each([
    ['rewritten files', {}],
    ['deletion vectors', DELTA_VECTORS],
  ])('thins further with age, up to the retention, with %s', SWEEP, async (_, properties) => {
    const world = await writtenTable(properties)
    const { table, rival, writer, write, note, tend, commits } = world
    let undone = 0
    for (const round of range(12)) {
      await write(4, 5 * HOUR)
      await note(await writer.delete(`id = ${round * 4 + 1}`))
      await note(await writer.delete(`id = ${round * 4 + 2}`))
      if (round === 5) undone = await note(await table.restore({ version: (await versionsIn(table))[2] }))
      await tend()
      await expectWhole(world, rival)
      expect(await world.dataFiles()).toEqual(await neededFiles(rival))
    }
    const history = await rival.history()
    expect(history.map(({ version }) => version)).toEqual(expect.arrayContaining([undone - 1, undone]))
    expect(world.clock.time - history[1].timestamp).toBeLessThan(7 * DAY + HOUR + MINUTE)
    expect(applied([], await rival.changes().toArray())).toEqual(world.ids())
    expect((await world.namesIn('_firnlake/history')).filter((name) => name.includes('index'))).toHaveLength(
      1,
    )

    // A vacuum spares the kept versions, and a restore to one still works after it.
    // An object store dates the log by its own clock, which is days behind this one.
    if (isOnDisk) await table.vacuum({ olderThan: history[2].timestamp, force: true })
    expect(history[2].version).toBeLessThan((await commits())[0])
    await table.restore({ version: history[2].version })
    expect(await idsIn(rival)).toEqual(world.idsAt(history[2].version))
  })

  test('goes at the retention of the log once no writer is left', SWEEP, async () => {
    const { table, write, tend, clock, namesIn } = await writtenTable()
    await write(20)
    await tend()
    for (const id of range(12)) {
      clock.time += id < 6 ? 0 : 31 * DAY
      await table.append([{ id }])
    }
    // An object store's own clock says that nothing has expired.
    if (isOnDisk) expect(await namesIn('_firnlake/history')).toEqual([])
    expect((await table.verify()).problems).toEqual([])
  })

  test.each([
    ['the log is within its limit', { 'firnlake.thinning.log-versions': '30' }, true],
    ['log clean-up is off', { 'delta.enableExpiredLogCleanup': 'false' }, true],
    ['gc is off', { 'gc.enabled': 'false' }, true],
    ['the commits are not marked', {}, false],
  ])('does nothing if %s', SWEEP, async (_, properties, isThinnable) => {
    const { table, write, tend, commits } = await writtenTable(properties)
    await write(20, 1000, asWriter(table, isThinnable).writer)
    expect(await tend()).toMatchObject({ deletedFiles: 0 })
    expect(await commits()).toEqual(range(26))
  })

  test(
    'spares a consumer its next commits, and merges the later ones in the same way each time',
    SWEEP,
    async () => {
      const world = await writtenTable({ 'firnlake.consumer.max-unmerged-commits': '3' })
      const { table, rival, write, tend, clock } = world
      await write(1)
      expect(await acked(table, 'c')).toEqual([['+1']])
      await write(30)
      await tend()
      await table.vacuum({ olderThan: clock.time, force: true })
      const deliveries = async () => Promise.all((await drain(rival, 'c')).map(changesOf))
      const first = await deliveries()
      expect(first[0]).toEqual(['+2'])
      expect(first.length).toBeLessThan(30)
      expect(
        first
          .flat()
          .map(Number)
          .sort((a, b) => a - b),
      ).toEqual(range(30, 2))

      // It stops just before a thinned stretch, which is then delivered and not acknowledged.
      const merged = first.findIndex((changes) => changes.length > 1)
      await (await drain(rival, 'c'))[merged - 1].ack()
      for (const _ of range(2)) {
        await write(10)
        await tend(asWriter(rival).upkeep)
      }
      await table.vacuum({ olderThan: clock.time, force: true })
      const again = await deliveries()
      expect(again[0]).toEqual(first[merged])
      expect(
        [...first.slice(0, merged), ...again]
          .flat()
          .map(Number)
          .sort((a, b) => a - b),
      ).toEqual(range(50, 2))
    },
  )

  test('refuses a restore to a version that is thinned before it lands', SWEEP, async () => {
    const world = await writtenTable()
    const { table, rival, write, tend, upkeep, storage, clock } = world
    await write(20)
    // The files are still there, as they are just before another process deletes them.
    storage.before = async (call) => {
      if (!isSwap(call)) return
      storage.before = undefined
      await asWriter(rival).upkeep.thin()
    }
    await expect(table.restore({ version: 2 })).rejects.toMatchObject(expired)

    const [target] = await write(20)
    const restoring = table.transaction(async (draft) => {
      await draft.restore({ version: target })
      await asWriter(rival).upkeep.thin()
    })
    await expect(restoring).rejects.toMatchObject(expired)

    // One that lands first keeps its files, though its version is thinned.
    const [restored] = await write(20)
    await world.note(await rival.restore({ version: restored }))
    await tend()
    expect(await versionsIn(table)).not.toContain(restored)
    await world.note(await table.delete('id > 0'))
    clock.time += 2 * HOUR
    await upkeep.deleteThinnedFiles()
    await expectWhole(world, rival)
  })

  test(
    'lets a change whose start was cleaned land if what it read is the same, and only then',
    SWEEP,
    async () => {
      const { table, rival, writer, upkeep, note } = await writtenTable()
      await note(await writer.append([{ id: 1, v: 1 }]))
      const runs = []
      for (const id of [2, 1]) {
        runs.push(0)
        await rival.transaction(async (draft) => {
          await draft.update({ set: { v: 8 - id }, where: 'id = 1' })
          if (runs[runs.length - 1]++ > 0) return
          for (const each of range(20)) {
            await writer.append([{ id: each === 3 ? id : 100 }])
            await upkeep.checkpoint()
          }
          expect((await upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
        })
      }
      expect(runs).toEqual([1, 2])
      expect(await table.scan({ where: 'id = 1', select: ['v'] }).toArray()).toEqual([{ v: 7 }, { v: 7 }])
    },
  )

  test('never lets a stalled or idle handle commit as a version that was cleaned', SWEEP, async () => {
    const world = await writtenTable()
    const { table, rival, storage, write, upkeep, commits } = world
    await rival.append([{ id: -1 }])
    const others = asWriter(rival)
    storage.before = async (call) => {
      if (!isSwap(call)) return
      storage.before = undefined
      for (const id of range(20, 100)) {
        await others.writer.append([{ id }])
        await others.upkeep.checkpoint()
      }
      await others.upkeep.thin()
    }
    await expect(table.append([{ id: -2 }])).rejects.toMatchObject({ code: 'COMMIT_STATE_UNKNOWN' })
    expect(await commits()).not.toContain(2)

    await write(20)
    await upkeep.thin()
    const [last] = (await commits()).slice(-1)
    expect((await rival.append([{ id: -3 }])).version).toBe(last + 1)
    expect(await idsIn(table)).toEqual([-3, -1, ...range(20, 1), ...range(20, 100)])
  })

  describe('a time in a thinned stretch has its nearest version', () => {
    async function dueForThinning() {
      const world = await writtenTable()
      const [, , , fourth] = await world.write(18, 3 * MINUTE)
      const { timestamp } = (await world.table.history()).find(({ version }) => version === fourth)
      world.clock.time += 30 * MINUTE
      return { ...world, asOf: timestamp }
    }

    test('after a pass that died before it deleted anything', SWEEP, async () => {
      const { table, storage, tend, commits, asOf } = await dueForThinning()
      storage.before = ({ method, target }) => {
        if (method === 'delete' && /\d\.json$/.test(target)) throw diskFull()
      }
      await tend().catch(() => {})
      expect((await commits())[0]).toBe(0)
      expect(await idsIn(table, { asOf, nearest: true })).toEqual([1, 2, 3])
      await expect(idsIn(table, { asOf })).rejects.toMatchObject({
        details: { keptBefore: expect.any(Date) },
      })
    })

    test('after a pass whose clock was behind', SWEEP, async () => {
      const { table, write, tend, commits, clock, idsAt } = await writtenTable()
      await write(8, 3 * MINUTE)
      await write(1, 3 * MINUTE, table)
      await write(9, 3 * MINUTE)
      const timeOf = new Map((await table.history()).map(({ version, timestamp }) => [version, timestamp]))
      clock.time -= 40 * MINUTE
      await tend()
      clock.time += 40 * MINUTE
      await tend()
      const [horizon] = await commits()
      for (const [version, asOf] of timeOf)
        expect((await idsIn(table, { asOf, nearest: true })).length).toBeLessThanOrEqual(
          idsAt(version).length,
        )
      const kept = Math.max(...(await versionsIn(table)).filter((version) => version < horizon))
      expect(await idsIn(table, { asOf: timeOf.get(horizon) - 1, nearest: true })).toEqual(idsAt(kept))
    })

    test('when a pass takes the version that was just chosen', SWEEP, async () => {
      const { table, tend, asOf } = await dueForThinning()
      const { log } = adapterOf(table)
      const at = log.at.bind(log)
      log.at = async (version) => {
        log.at = at
        await tend()
        return at(version)
      }
      expect(await idsIn(table, { asOf, nearest: true })).toEqual([1, 2, 3])
    })
  })

  test('takes effect once when two passes cross', SWEEP, async () => {
    const world = await writtenTable()
    const { rival, upkeep, write, storage } = world
    await write(20)
    const [stalled, resumed] = [gate(), gate()]
    const stall = once(() => {
      stalled.open()
      return resumed.opened
    })
    storage.before = ({ method, target }) => method === 'write' && target.includes('.index.') && stall()
    const late = upkeep.thin()
    await stalled.opened
    await world.tend(asWriter(rival).upkeep)
    resumed.open()
    expect(await late).toEqual({ thinnedVersions: 0 })
    expect(await world.namesIn('_firnlake/history')).toHaveLength(2)
    await expectWhole(world, rival)
  })

  test.runIf(isOnDisk)(
    'can be cut off at any change to the storage, and is finished by another process',
    { ...SWEEP, timeout: 300_000 },
    async () => {
      for (let calls = 0, isDone = false; !isDone; calls++) {
        const world = await writtenTable()
        const { table, rival, write, note, tend, storage } = world
        await write(2)
        const mistake = await note(await table.delete('id = 1'))
        await write(13)
        let left = calls
        storage.calls.length = 0
        storage.before = ({ method }) => {
          if (['write', 'publish', 'flush', 'delete'].includes(method) && left-- <= 0) throw diskFull()
        }
        isDone = await tend().then(
          () => left >= 0,
          () => false,
        )
        storage.before = undefined
        if (isDone) {
          // A power cut must not undo the index, its commit or the checkpoint, and keep the deletions.
          const first = storage.calls.findIndex(
            ({ method, target }) => method === 'delete' && /\d\.json$/.test(target),
          )
          const flushed = storage.calls
            .slice(0, first)
            .flatMap(({ method, target }) => (method === 'flush' ? target : []))
          for (const kind of [/checkpoint\.parquet$/, /segment/, /index/, /\d\.json$/])
            expect(flushed).toContainEqual(expect.stringMatching(kind))
        }
        await expectWhole(world, rival)
        expect(await idsIn(rival, { version: mistake - 1 })).toEqual([1, 2])
        await tend(asWriter(rival).upkeep)
        expect((await world.commits())[0]).toBeGreaterThan(mistake)
        expect(await world.dataFiles()).toEqual(await neededFiles(rival))
        await world.close()
      }
    },
  )
})
