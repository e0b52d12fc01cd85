import { checkpoint } from '@firnlake/delta/commit/checkpoints'
import { encodeCheckpoint } from '@firnlake/delta/log/checkpoint-writer'
import { PLAN_PREFIX } from '@firnlake/delta/log/erasure-id'
import { logPath, STORED_LEASE_FILE, versionPath } from '@firnlake/delta/protocol/log-files'
import { adapterOf } from '@firnlake/table/table'
import { describe, expect, test } from 'vitest'
import { diskFull } from '../faults/watched-storage.js'
import { isOnDisk } from '../fixtures/backend.js'
import {
  DELTA_LAYOUTS,
  expectErased,
  liveWithSecret,
  others,
  pastOf,
  peopleTable,
  person,
  rowsIn,
  SECRET,
  WHERE,
} from '../fixtures/erased-delta.js'
import { asWriter, SHORT_LOG } from '../fixtures/thinned-delta.js'
import { tracesOf } from '../fixtures/traces.js'
import { DAY, keptTable, range } from '../fixtures/upkeep.js'
import { SWEEP } from '../sweep.js'

async function livedTable(layout) {
  const kept = await keptTable(peopleTable(layout))
  await liveWithSecret(kept.table)
  return { ...kept, past: await pastOf(kept.rival) }
}

const isWrite = ({ method }) => ['write', 'publish', 'delete', 'flush'].includes(method)
const operationsOf = async (table, from) =>
  (await table.history()).slice(from).map(({ operation }) => operation)
const idsOf = (rows) => rows.map(({ id }) => id)

describe.each(Object.keys(DELTA_LAYOUTS))('erasing from a delta table, %s', (layout) => {
  test('each version keeps its number, time and other rows, also for a handle that had cached them', async () => {
    const { table, rival, past, folder, storage } = await livedTable(layout)
    const changes = await rival.changes().toArray()
    storage.calls.length = 0
    const planned = await table.erase(WHERE, { dryRun: true })
    expect(storage.calls.filter(isWrite)).toEqual([])

    await rowsIn(rival, { version: 2 })
    const report = await table.erase(WHERE, { message: `For ${SECRET}` })
    expect(await rowsIn(rival, { version: 2 })).toEqual(others(past[2].rows))
    expect(report).toEqual({ ...planned, dryRun: false })
    expect(report).toMatchObject({ currentRows: 2, rewrittenSnapshots: past.length - 1, keptFiles: [] })
    await expectErased(rival, past, folder)
    expect(await operationsOf(rival, past.length)).toEqual(['ERASE', 'ERASE END'])
    for (const { timestamp, rows } of past)
      expect(await rowsIn(rival, { asOf: timestamp })).toEqual(others(rows))
    const brief = (all) => all.map(({ version, type, row }) => `${version} ${type} ${row.id} ${row.v}`).sort()
    expect(brief(await rival.changes().toArray())).toEqual(
      brief(changes.filter(({ row }) => row.email !== SECRET)),
    )

    expect(await table.erase(WHERE)).toMatchObject({ currentRows: 0, pastRows: 0, deletedFiles: 0 })
    expect(await operationsOf(rival, past.length)).toHaveLength(2)
    await rival.restore({ version: 1 })
    expect(idsOf(await rowsIn(table))).toEqual([1, 2, 4, 5])
  })

  test('a second erasure rewrites the first', async () => {
    const { table, rival, past, folder } = await livedTable(layout)
    await table.erase(WHERE)
    await rival.erase('id = 2')
    const without = past.map((each) => ({ ...each, rows: each.rows.filter(({ id }) => id !== 2) }))
    await expectErased(table, without, folder)
    expect(await tracesOf('p2@example.com', folder)).toEqual([])
    expect(idsOf(await rowsIn(table, { version: past.length }))).toEqual([1, 5, 7])
  })

  /** Fails every call from the given write on, as if the process had died. Resolves to whether it got that far. */
  async function survivesFailureAt(count) {
    const { table, rival, past, folder, storage, close } = await livedTable(layout)
    let left = count
    storage.before = (call) => {
      if ((isWrite(call) ? left-- : left + 1) <= 0) throw diskFull()
    }
    await table.erase(WHERE).catch(() => undefined)
    storage.before = undefined
    for (const [at, { rows, timestamp }] of (await pastOf(rival)).slice(0, past.length).entries()) {
      expect({ count, at, timestamp, rows: others(rows) }).toEqual({
        ...past[at],
        version: undefined,
        count,
        at,
        rows: others(past[at].rows),
      })
      expect(new Set(idsOf(rows)).size).toBe(rows.length)
    }
    expect(others(await rowsIn(rival))).toEqual(others(past.at(-1).rows))
    await rival.erase(WHERE)
    await expectErased(table, past, folder)
    await close()
    return left < 0
  }

  test('after a failure at one write or another, every version is whole, and the same call finishes the job', {
    ...SWEEP,
    timeout: 600_000,
  }, async () => {
    let count = 0
    while (await survivesFailureAt(count)) count += isOnDisk ? 3 : 17
    expect(count).toBeGreaterThan(20)
  })

  test('a failure halfway leaves every version whole', async () => {
    expect(await survivesFailureAt(25)).toBe(true)
  })
})

describe('erasing from a delta table beside other work', () => {
  test.each([
    ['a compaction', (rival) => rival.optimize({ minInputFiles: 1, sortBy: ['id'] }), [1, 2, 5, 7]],
    ['a delete', (rival) => rival.delete('id = 5'), [1, 2, 7]],
    ['a restore', (rival) => rival.restore({ version: 1 }), [1, 2, 4, 5]],
    ['an append', (rival) => rival.append([person(11), person(12)]), [1, 2, 5, 7, 11]],
    ['another erasure', (rival) => rival.erase('id = 50 OR id = 6'), [1, 2, 5, 7]],
  ])('%s that lands first is erased from too', async (_, act, ids) => {
    const { table, rival, past, folder, interpose } = await livedTable('with deletion vectors')
    interpose(() => act(rival))
    await table.erase(WHERE)
    expect(idsOf(await rowsIn(rival))).toEqual(ids)
    await expectErased(rival, past, folder)
  })

  describe.each(['plain', 'partitioned by the value'])('%s', (layout) => {
    test.each([
      ['a compaction', (table) => table.optimize({ minInputFiles: 1, sortBy: ['id'] }), [1, 2, 5, 7]],
      ['an update', (table) => table.update({ set: { v: 5 }, where: 'id < 4' }), [1, 2, 5, 7]],
      ['a revert', (table) => table.revert({ version: 3 }), [1, 2, 5, 7]],
      [
        'a restore',
        (table) => expect(table.restore({ version: 1 })).rejects.toThrow('erased rows'),
        [1, 2, 5, 7],
      ],
    ])('%s that was prepared before brings no row back', async (_, act, ids) => {
      const { table, rival, past, folder, interpose } = await livedTable(layout)
      interpose(() => rival.erase(WHERE))
      await act(table)
      expect(idsOf(await rowsIn(rival))).toEqual(ids)
      await expectErased(table, past, folder)
    })
  })

  test('a checkpoint that was made before does not land after', async () => {
    const { table, rival, past, folder, storage } = await livedTable('partitioned by the value')
    storage.before = async ({ method, name }) => {
      if (method !== 'publish' || !name.includes('.checkpoint.')) return
      storage.before = undefined
      await rival.erase(WHERE)
    }
    for (let id = 100; storage.before; id += 3) await table.append([person(id)])
    expect(await rowsIn(table)).toEqual(others(await rowsIn(rival)))
    await expectErased(table, past, folder)
  })

  test.each([
    ['has its plan', ({ method, name }) => method === 'publish' && name.includes('.checkpoint.')],
    ['has deleted its plan', ({ method }, isLast) => isLast && method === 'publish'],
  ])(
    'a checkpoint of a state that was cached has no erased partition, while the erasure %s',
    async (_, isDue) => {
      const { table, rival, folder, storage } = await livedTable('partitioned by the value')
      const { log } = adapterOf(rival)
      let [cached, isLast, traces] = []
      storage.before = async (call) => {
        isLast ||= call.method === 'delete' && call.target.includes(PLAN_PREFIX)
        if (!cached && call.method === 'publish' && call.name.includes('.checkpoint.')) {
          await rival.append([person(100)])
          cached = await log.latest()
        }
        if (!cached || !isDue(call, isLast)) return
        storage.before = undefined
        await checkpoint(log, cached, log.runtime.now())
        traces = await tracesOf(SECRET, folder)
      }
      await table.erase(WHERE)
      expect(traces.filter((path) => path.includes(`0${cached.version}.checkpoint.`))).toEqual([])
      expect(await tracesOf(SECRET, folder)).toEqual([])
    },
  )

  test.each([0, 1])(
    'a checkpoint that is replaced before call %i on it is not taken for damaged',
    async (at) => {
      const { table, rival, storage } = await livedTable('plain')
      await table.verify()
      let calls = 0
      storage.before = ({ target }) =>
        String(target).endsWith('04.checkpoint.parquet') && calls++ === at && rival.erase(WHERE)
      expect((await table.verify()).problems).toEqual([])
    },
  )

  test.runIf(isOnDisk)('a refresh that stalls across it brings no old tombstone back', async () => {
    const { table, rival, folder, storage } = await livedTable('partitioned by the value')
    const { version } = await table.append([person(100)])
    await rival.erase(WHERE)
    storage.before = async ({ method, target }) => {
      if (method !== 'read' || !target.endsWith(`0${version + 3}.json`)) return
      storage.before = undefined
      await table.describe()
      await rival.append([person(101)])
    }
    await table.describe()
    expect(storage.before).toBeUndefined()
    for (const id of [103, 104, 106, 107]) await table.append([person(id)])
    expect(await tracesOf(SECRET, folder)).toEqual([])
  })

  test('a checkpoint of the old files that lands meanwhile is rewritten too', async () => {
    const { table, past, folder, storage } = await livedTable('plain')
    const { log } = adapterOf(table)
    const stale = await encodeCheckpoint(log, await log.at(3))
    storage.before = async ({ method, target }) => {
      if (method !== 'delete' || !/-\d{5}\.parquet$/.test(target)) return
      storage.before = undefined
      await storage.write(versionPath(log, 3, '.checkpoint.parquet'), [stale])
    }
    await table.erase(WHERE)
    expect(storage.before).toBeUndefined()
    await expectErased(table, past, folder)
  })

  test.each([
    ['has finished it and made another', (rival) => rival.erase('id = 2'), 2],
    ['has finished it', (rival) => rival.erase('id = 1000'), 0],
  ])('one that stalls writes no stale commit back, after a rival %s', async (_, act, goneId) => {
    const { table, rival, past, folder, storage } = await livedTable(
      goneId ? 'plain' : 'partitioned by the value',
    )
    const isRewrite = ({ method, target, name = target }) =>
      ['write', 'publish'].includes(method) && name.endsWith('03.json')
    storage.before = async (call) => {
      if (!isRewrite(call)) return
      storage.before = undefined
      await act(rival)
    }
    await table.erase(WHERE)
    expect(storage.before).toBeUndefined()
    const without = past.map((each) => ({ ...each, rows: each.rows.filter(({ id }) => id !== goneId) }))
    await expectErased(table, without, folder)
  })

  test.skipIf(isOnDisk)('a write outwaits the lease of an erasure that died, and deletes it', async () => {
    const { table, storage } = await keptTable(peopleTable())
    const { log } = adapterOf(table)
    const untilMs = log.runtime.now() + 500
    await storage.write(logPath(log, STORED_LEASE_FILE), [Buffer.from(String(untilMs))])
    await table.append([person(1)])
    expect(log.runtime.now()).toBeGreaterThanOrEqual(untilMs)
    expect(await storage.list(logPath(log))).not.toContain(STORED_LEASE_FILE)
  })

  test('two erasures at once both take effect', async () => {
    const { table, rival, past, folder } = await livedTable('with deletion vectors')
    await Promise.all([table.erase(WHERE), rival.erase('id = 2'), table.erase('id = 5')])
    const without = past.map((each) => ({
      ...each,
      rows: each.rows.filter(({ id }) => id !== 2 && id !== 5),
    }))
    await expectErased(table, without, folder)
  })

  test('while one is cut off, writes and vacuums go on, and nothing goes back', async () => {
    const { table, rival, past, folder, clock } = await livedTable('plain')
    const stop = new AbortController()
    const onProgress = ({ step }) =>
      step === 'rewriting' && table.describe().then(({ version }) => version >= past.length && stop.abort())
    await expect(table.erase(WHERE, { signal: stop.signal, onProgress })).rejects.toMatchObject({
      code: 'ABORTED',
    })
    expect(idsOf(await rowsIn(rival))).toEqual([1, 2, 5, 7])
    await expect(rival.restore({ version: 1 })).rejects.toThrow('run the erase again')
    await expect(rival.revert({ version: 3 })).rejects.toThrow('run the erase again')
    await rival.delete('id = 5')
    clock.time += 2 * DAY
    await rival.vacuum({ olderThan: clock.time, force: true, retainLast: 100 })
    // It needs no condition to be finished.
    await rival.erase('id = 1000')
    await expectErased(table, past, folder)
    expect(idsOf(await rowsIn(table))).toEqual([1, 2, 7])
  })

  // On an object store, the erasure would queue behind the revert that is waiting for it.
  test.runIf(isOnDisk)('a revert that runs again while one is cut off brings no row back', async () => {
    const { table, rival, storage, interpose } = await livedTable('plain')
    const { version } = await table.delete('id <= 3')
    interpose(async () => {
      storage.before = async (call) => {
        if (call.method === 'publish' && (await rival.describe()).version > version) throw diskFull()
      }
      await expect(table.erase(WHERE)).rejects.toThrow()
      storage.before = undefined
    })
    await expect(table.revert({ version })).rejects.toThrow('run the erase again')
  })

  test('consumers and txn versions go on', async () => {
    const { table, rival } = await keptTable(peopleTable())
    const consumer = rival.consume('billing')[Symbol.asyncIterator]()
    await table.append([person(1)])
    await (await consumer.next()).value.ack()
    await table.append([person(2), person(3)], { txn: { appId: 'job', version: 4 } })
    await table.erase(WHERE)
    await table.append([person(4)])
    const next = async () => (await (await consumer.next()).value.changes.toArray()).map(({ row }) => row.id)
    expect([await next(), await next()]).toEqual([[2], [4]])
    await consumer.return()
    expect(await rival.txnVersion('job')).toBe(4n)
  })

  test('changes that were asked for before are read without the rows', async () => {
    const { table, rival } = await keptTable(peopleTable())
    await table.append([person(1)])
    await table.append([2, 3, 4].map(person))
    await table.delete('id IN (2, 3)')
    const following = rival.follow({ from: 0 })[Symbol.asyncIterator]()
    await following.next()
    await table.erase(WHERE)
    const [appended, deleted] = [await following.next(), await following.next()]
    const brief = async ({ value }) =>
      (await value.changes.toArray()).map(({ type, row }) => `${type} ${row.id}`)
    expect([await brief(deleted), await brief(appended)]).toEqual([['delete 2'], ['insert 2', 'insert 4']])
    await following.return()
  })

  test('the versions that thinning has kept lose the rows too, and thinning goes on', async () => {
    const options = peopleTable('with deletion vectors')
    const { table, rival, folder, clock } = await keptTable({
      ...options,
      properties: { ...options.properties, ...SHORT_LOG },
    })
    const { writer, upkeep } = asWriter(table)
    const write = async (ids) => {
      for (const id of ids) {
        clock.time += 70_000
        await writer.append([person(id)])
        if (id % 4 === 0) await writer.optimize({ minInputFiles: 2 })
        if (id % 10 === 0) await table.delete(`id = ${id - 4}`)
        await upkeep.checkpoint()
        await upkeep.thin()
      }
    }
    await write(range(32, 1))
    expect((await tracesOf(SECRET, folder)).filter((path) => path.includes('.segment.'))).not.toEqual([])
    const past = await pastOf(rival)
    await rival.erase(WHERE)
    await expectErased(table, past, folder)

    await write(range(30, 40).filter((id) => id % 3 !== 0))
    clock.time += DAY
    await upkeep.deleteThinnedFiles()
    await table.vacuum()
    const left = (await pastOf(rival)).filter(({ version }) => version <= past.at(-1).version)
    expect(left.length).toBeGreaterThan(3)
    for (const { version, rows } of left)
      expect(rows).toEqual(others(past.find((each) => each.version === version).rows))
    expect(await tracesOf(SECRET, folder)).toEqual([])
  })
})
