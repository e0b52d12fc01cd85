import { Readable } from 'node:stream'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { LocalStorage } from '@firnlake/format'
import { describe, expect, test } from 'vitest'
import { fakeClock, isSwap, once } from '../faults/watched-storage.js'
import { isEmbedded, isOnDisk, openCore } from '../fixtures/backend.js'
import { IS_ZELDA, peopleTable, person, ZELDA } from '../fixtures/erasure.js'
import { goBack, isDelta, selecting } from '../fixtures/formats.js'
import { MODES, POSITION_DELETES, tableWith } from '../fixtures/row-changes.js'
import { idsOf, rowsOf } from '../fixtures/rows.js'
import { tracesOf } from '../fixtures/traces.js'
import { openTestCatalog } from '../fixtures/warehouse.js'
import { sampled } from '../sweep.js'

const rivalOf = async (folder) => (await openTestCatalog(folder)).catalog.loadTable('db.t')

sampled(describe, { oneIn: 3 }).each(MODES)('erasing with %s', (_, properties) => {
  test('takes a row out of every file, after a dry run that changes nothing', async () => {
    const { table, folder, commits, traceless, expectErased } = await peopleTable({ properties })
    const rival = await rivalOf(folder)
    expect(await idsOf(rival)).toEqual([1, 2, 4, 5, 6])
    expect(await tracesOf(ZELDA, folder)).not.toEqual([])

    const planned = await traceless(() => table.erase(IS_ZELDA, { dryRun: true }))
    const report = await table.erase(IS_ZELDA, { message: `Request 17, by ${ZELDA}`, author: 'dpo' })
    expect(report).toEqual({ ...planned, dryRun: false })
    expect(report).toMatchObject({ currentRows: 1, droppedSnapshots: [], keptFiles: [] })
    expect(report.unreached.join()).toMatch(isOnDisk ? /Backups.*file system/ : /Backups.*versioning/)
    await expectErased()
    expect((await rival.history()).at(-1)).toMatchObject({ message: 'Request 17, by …', author: 'dpo' })

    await goBack(rival, commits[0])
    await rival.append([person(7)])
    expect(await idsOf(table)).toEqual([1, 3, 4, 7])
  })

  test('finds a row that was deleted, and its partition, by another column', async () => {
    const { table, expectErased } = await peopleTable({ properties, partitionBy: ['email'] })
    await table.update({ set: { visits: 1 }, where: 'id = 2' })
    await table.delete('id = 2')
    expect(await table.erase('id = 2')).toMatchObject({ currentRows: 0, pastRows: 2 })
    await expectErased()
  })

  test('takes in a commit that lands first, and carries the row to another file', async () => {
    const { table, folder, storage, expectErased } = await peopleTable({ properties })
    const rival = await rivalOf(folder)
    const carry = once(async () => {
      await rival.optimize({ minInputFiles: 2 })
      await rival.delete('id = 4')
    })
    await table.erase(IS_ZELDA, {
      onProgress({ step }) {
        if (step === 'rewriting') storage.before = carry
      },
    })
    await expectErased()
    expect(await idsOf(table)).toEqual([1, 5, 6])
  })

  test.each([
    ['a compaction', (table) => table.optimize({ minInputFiles: 2 }), [1, 4, 5, 6]],
    ['a delete', (table) => table.delete('id = 4'), [1, 5, 6]],
    ['an append', (table) => table.append([person(7)]), [1, 4, 5, 6, 7]],
  ])('is not undone by %s that was prepared before it', async (_, write, ids) => {
    const { table, folder, storage, expectErased } = await peopleTable({ properties })
    const rival = await rivalOf(folder)
    const erase = once(() => rival.erase(IS_ZELDA))
    storage.before = ({ method }) => method === 'flush' && erase()
    await write(table)
    await expectErased()
    expect(await idsOf(table)).toEqual(ids)
  })

  test.runIf(isOnDisk)(
    'gets no partition folder back from an update that read the row before it',
    async () => {
      const { table, folder, storage, expectErased } = await peopleTable({
        properties,
        partitionBy: ['email', 'id'],
      })
      const rival = await rivalOf(folder)
      const { create } = storage
      const erase = once(() => rival.erase(IS_ZELDA))
      storage.create = (location) => {
        const file = create(location)
        return { ...file, append: async (chunks) => Promise.resolve(erase()).then(() => file.append(chunks)) }
      }
      expect(await table.update({ set: { visits: 1 }, where: 'id = 2' })).toMatchObject({ updatedRows: 0 })
      await expectErased()
    },
  )

  test.runIf(isOnDisk)('does not fail an update whose files it deleted just before their flush', async () => {
    const { table, folder, storage, expectErased } = await peopleTable({ properties })
    const rival = await catalogOn(await openCore(folder, { runtime: fakeClock(Date.now()) })).loadTable(
      'db.t',
    )
    let erased = null
    storage.before = async ({ method, target }) => {
      if (method !== 'flush') return
      erased ??= rival.erase(IS_ZELDA)
      await erased
      await new LocalStorage().flush(target)
    }
    expect(await table.update({ set: { visits: 9 }, where: 'id <= 2' })).toMatchObject({ updatedRows: 1 })
    await expectErased()
  })

  // On an object store, a Delta write's reads of Parquet files pass the watcher by.
  test.runIf(isOnDisk || !isDelta(properties))(
    'lets a write start again whose files it deleted',
    async () => {
      const { table, folder, storage, expectErased } = await peopleTable({ properties })
      const rival = await rivalOf(folder)
      const erase = once(() => rival.erase(IS_ZELDA))
      storage.before = ({ method, target }) =>
        method === 'read' && /\.(parquet|avro)$/.test(target) && erase()
      await table.update({ set: { visits: 9 }, where: 'id = 4' })
      await expectErased()
      expect(await rowsOf(table, { where: 'visits = 9' })).toEqual([{ ...person(4), visits: 9 }])
    },
  )

  test.runIf(isOnDisk).each([
    ['a compaction', (table) => table.optimize({ minInputFiles: 1, sortBy: ['id'] }), [1, 4, 5, 6]],
    ['another erasure', (table) => table.erase('id IN (1, 6)'), [4, 5]],
  ])('makes %s that starts again write anew the files that it had given up', async (_, write, ids) => {
    const { table, folder, storage } = await tableWith(
      { schema: { id: 'int', email: 'string', visits: 'int' }, partitionBy: ['visits'], properties },
      [1, 4].map(person),
      [5, 2, 6].map((id) => ({ ...person(id), visits: 1 })),
      [1, 4].map((id) => ({ ...person(id), visits: 2 })),
    )
    const rival = await catalogOn(await openCore(folder, { runtime: fakeClock(Date.now()) })).loadTable(
      'db.t',
    )
    const erase = once(() => rival.erase(IS_ZELDA))
    const { create } = storage
    storage.create = (location) => {
      storage.before = ({ target }) => String(target).includes('=1/') && erase()
      return create(location)
    }
    await write(table)
    expect(await tracesOf(ZELDA, folder)).toEqual([])
    expect([...new Set(await idsOf(table))]).toEqual(ids)
  })

  test.runIf(isOnDisk).each([
    ['a scan', (table) => idsOf(table), [1, 4, 5, 6]],
    ['a scan of the past', (table, [first]) => idsOf(table, selecting(first)), [1, 3, 4]],
    ['a count', (table) => table.scan({ where: 'id <> 4' }).count(), 3],
    [
      'a revert',
      async (table, [first]) => (await table.revert(selecting(first), { dryRun: true })).conflictCount,
      1,
    ],
    ['verify', async (table) => (await table.verify({ deep: true })).problems, []],
  ])('does not fail %s whose files it deleted', async (_, read, expected) => {
    const { table, folder, storage, commits } = await peopleTable({ properties })
    const rival = await rivalOf(folder)
    let erased = null
    storage.before = async ({ target }) => {
      if (!/-\d{5}\.parquet$/.test(target)) return
      erased ??= rival.erase(IS_ZELDA)
      await erased
    }
    expect(await read(table, commits)).toEqual(expected)
    expect(await erased).toMatchObject({ currentRows: 1 })
  })

  test('runs beside a writer of upserts, and beside another erasure', async () => {
    const { table, folder, expectErased } = await peopleTable({ properties })
    const [rival, other] = [await rivalOf(folder), await rivalOf(folder)]
    await table.append([person(7), { ...person(8), email: 'yorick@elsinore.example' }])
    await using writer = rival.writer({ on: ['id'], flushMs: 0 })
    const erasures = Promise.all([table.erase(IS_ZELDA), other.erase('id = 8')])
    let [isRunning, visits] = [true, 0]
    const stop = () => {
      isRunning = false
    }
    erasures.then(stop, stop)
    while (isRunning)
      await writer.write([1, 7].map((id) => ({ ...person(id), visits: visits + 1 }))).then(() => visits++)
    expect(await erasures).toMatchObject([
      { currentRows: 1, keptFiles: [] },
      { currentRows: 1, keptFiles: [] },
    ])
    await writer.close()
    await expectErased()
    expect(await tracesOf('yorick@elsinore.example', folder)).toEqual([])
    expect(await rowsOf(table)).toEqual([
      { ...person(1), visits },
      person(4),
      person(5),
      person(6),
      { ...person(7), visits },
    ])
  })

  test('refuses what it could not do safely, and leaves no trace', async () => {
    const { table, catalog, traceless } = await peopleTable({ properties })
    const [view] = await catalog.readView(['db.t'])
    for (const [call, code, words] of [
      [() => table.erase(), 'INVALID_ARGUMENT', 'needs a condition'],
      [() => table.erase('1 = 1'), 'INVALID_ARGUMENT', 'every row'],
      [() => table.erase('id IS NULL OR id IS NOT NULL'), 'INVALID_ARGUMENT', 'every row'],
      [() => table.erase('_pos = 1'), 'UNKNOWN_COLUMN', '"_pos"'],
      [() => table.erase(IS_ZELDA, { dryrun: true }), 'INVALID_ARGUMENT', 'dryRun'],
      [() => table.erase(IS_ZELDA, { signal: AbortSignal.abort() }), 'ABORTED', 'aborted'],
      [() => table.transaction((draft) => draft.erase(IS_ZELDA)), 'INVALID_ARGUMENT', 'transaction'],
      [() => view.erase(IS_ZELDA), 'READ_ONLY', 'loadTable'],
    ])
      expect(await traceless(call)).toMatchObject({ code, message: expect.stringContaining(words) })
    expect(await traceless(() => table.erase('id = 99'))).toMatchObject({ currentRows: 0, deletedFiles: 0 })
  })
})

describe('erasing from an Iceberg table', () => {
  test('keeps ids, times, refs, txn versions and changes, and a branch can still be published', async () => {
    const { table, commits, expectErased } = await peopleTable({ properties: POSITION_DELETES })
    await table.createTag('first', { snapshotId: commits[0].snapshotId })
    await table.append([person(7)], { txn: { appId: 'job', version: 3 }, message: `Refund for ${ZELDA}` })
    await table.createBranch('audit')
    await table.update({ set: { visits: 1 }, where: 'id <= 2', branch: 'audit' })
    const facts = async () =>
      (await table.history()).map(({ snapshotId, parentId, timestamp }) => [snapshotId, parentId, timestamp])
    const before = await facts()

    expect(await table.erase(IS_ZELDA)).toMatchObject({
      currentRows: 1,
      pastRows: 1,
      rewrittenSnapshots: 5,
      refs: ['audit', 'first', 'main'],
    })
    await expectErased()
    expect((await facts()).slice(0, -1)).toEqual(before)
    expect(await idsOf(table, { asOf: before[0][2] })).toEqual([1, 3, 4])
    expect(await idsOf(table, { ref: 'first' })).toEqual([1, 3, 4])
    expect((await table.history())[0].summary).toMatchObject({ 'added-records': '3', 'total-records': '3' })
    await table.fastForward('main', 'audit')
    expect(await table.txnVersion('job')).toBe(3n)
    const changes = await table.changes({ from: commits[1].snapshotId }).toArray()
    expect(changes.map(({ type, row }) => `${type} ${row.id}`)).toEqual([
      'delete 3',
      'insert 7',
      'delete 1',
      'insert 1',
    ])
  })

  test('leaves a revert no erased row to bring back, even one that has begun', async () => {
    const { table, folder, storage, expectErased } = await peopleTable()
    const { snapshotId } = await table.delete('id <= 4')
    const erase = once(async () => (await rivalOf(folder)).erase(IS_ZELDA))
    storage.before = ({ method }) => method === 'flush' && erase()
    expect(await table.revert(snapshotId)).toMatchObject({ insertedRows: 2 })
    await expectErased()
    expect(await table.diff({ from: snapshotId }).summary()).toMatchObject({
      insertedRows: 2,
      deletedRows: 0,
    })
  })

  test('stops a delete by position that began before it, while the old files are still there', async () => {
    const { table, folder, storage } = await peopleTable({ properties: POSITION_DELETES })
    await table.append([person(7), person(8), { ...person(9), visits: 9 }])
    // Main is behind a branch, so no new snapshot on it tells of the erasure.
    await table.createBranch('ahead')
    await table.append([person(10)], { branch: 'ahead' })
    const [stop, steps] = [new AbortController(), new Set()]
    function onProgress({ step }) {
      if (steps.add(step).has('rewriting') && step !== 'rewriting') stop.abort()
    }
    const rival = await rivalOf(folder)
    const erase = once(() =>
      expect(rival.erase('visits = 9', { signal: stop.signal, onProgress })).rejects.toThrow('aborted'),
    )
    storage.before = ({ method, target }) => method === 'write' && target.endsWith('.avro') && erase()
    await table.delete('id = 7')
    expect(await idsOf(table)).toEqual([1, 2, 4, 5, 6, 8])
  })

  test('does not fail a vacuum that is reading the snapshots which it replaces', async () => {
    const { table, folder, storage, expectErased } = await peopleTable()
    const rival = await rivalOf(folder)
    const erase = once(() => rival.erase(IS_ZELDA))
    storage.before = ({ method, target }) => method === 'read' && target.includes('/snap-') && erase()
    await table.vacuum()
    await expectErased()
  })

  // A REST client cannot tell a commit that stalls for this long from another catalog's.
  test.runIf(isEmbedded)(
    'does not fail a commit whose metadata file it deleted as one that had lost',
    async () => {
      const { table, folder, storage, expectErased } = await peopleTable()
      const rival = await rivalOf(folder)
      const erase = once(() => rival.erase(IS_ZELDA))
      storage.before = ({ method }) => method === 'stat' && storage.calls.some(isSwap) && erase()
      storage.calls.length = 0
      expect(await table.createTag('last')).toEqual({ committed: true })
      await expectErased()
    },
  )

  test('does not fail a health check that is reading the manifests which it replaces', async () => {
    const { table, folder, storage } = await peopleTable()
    const rival = await rivalOf(folder)
    const erase = once(() => rival.erase(IS_ZELDA))
    const isList = ({ method, target }) => method === 'read' && target.includes('/snap-')
    storage.calls.length = 0
    storage.before = (call) => isList(call) && storage.calls.filter(isList).length > 3 && erase()
    expect(await table.health()).toEqual(await table.health())
  })

  test('reads and writes only the files that can hold the row', async () => {
    const { table, storage } = await peopleTable()
    const spared = [(await table.scan({ where: 'id = 5' }).plan())[0].path]
    const manifests = async () => (await table.inspect.manifests()).map(({ path }) => path)
    const before = await manifests()
    storage.calls.length = 0
    expect(await table.erase('id = 2')).toMatchObject({ rewrittenFiles: 2 })
    // A REST server checks that the files of a new manifest exist.
    const opened = storage.calls.filter(({ method }) => method !== 'stat')
    expect(opened.filter(({ target }) => target.includes(spared[0].split('/').at(-1)))).toEqual([])
    expect((await manifests()).filter((path) => before.includes(path))).toHaveLength(1)
  })

  test('lets a consumer and a follower go on', async () => {
    const { table, commits } = await peopleTable()
    const consumer = table.consume('mirror', { pollMs: 1 })[Symbol.asyncIterator]()
    await (await consumer.next()).value.ack()
    await table.delete('id = 1')
    const follower = table.follow({ from: commits[2].snapshotId, pollMs: 1 })[Symbol.asyncIterator]()
    const idsIn = async ({ value }) =>
      (await Readable.from(value.changes).toArray()).map(({ type, row }) => `${type} ${row.id}`)
    for (const reader of [consumer, follower]) expect(await idsIn(await reader.next())).toEqual(['delete 1'])

    // The erasure's own snapshot is left out when main is behind a branch, so the readers' next step starts at a rewritten one.
    await table.createBranch('ahead')
    await table.append([person(8)], { branch: 'ahead' })
    expect((await table.erase(IS_ZELDA)).unreached.join()).toContain('"mirror"')
    await table.delete('id = 4')
    for (const reader of [consumer, follower]) {
      expect(await idsIn(await reader.next())).toEqual(['delete 4'])
      await reader.return()
    }
  })

  test('refuses a table whose files may not be deleted', async () => {
    const { table, traceless } = await peopleTable({ properties: { 'gc.enabled': 'false' } })
    expect(await traceless(() => table.erase(IS_ZELDA))).toMatchObject({ code: 'GC_DISABLED' })
  })
})
