import { adapterOf } from '@firnlake/table/table'
import { describe, expect, test } from 'vitest'
import { row, streamOf, valuesOf } from '../fixtures/rivals.js'
import { MINUTE, streamedTable } from '../fixtures/thinning.js'
import { DAY, HOUR, MERGE_ON_READ, range, retained } from '../fixtures/upkeep.js'
import { SWEEP, sampled } from '../sweep.js'

const idsAt = async (table, options) => Object.keys(await valuesOf(table, options)).map(Number)
const outcome = (promise) => promise.catch((error) => error)

describe('a thinned Iceberg table', () => {
  sampled(test, ['2']).each(['1', '2', '3'])(
    'of version %s gives each time its own rows, or names the kept moments around it',
    async (version) => {
      const { table, rival, stream, thinLater } = await streamedTable({
        properties: { 'format-version': version },
      })
      const commits = await stream(50, { everyMs: 25_000 })
      expect(await thinLater()).toBe(46)

      const kept = new Set(await retained(table))
      // The first, those that were current at 10 and 20 minutes past the hour, and the last.
      expect(commits.filter(({ snapshotId }) => kept.has(snapshotId)).map(({ id }) => id)).toEqual([
        0, 23, 47, 49,
      ])
      const times = (await table.inspect.history()).map(({ madeCurrentAt }) => madeCurrentAt)
      for (const id of [0, 23, 47, 49])
        expect(await rival.scan({ asOf: commits[id].at }).count()).toBe(id + 1)
      for (const [id, before] of [
        [1, 0],
        [22, 0],
        [24, 1],
        [48, 2],
      ]) {
        const asOf = commits[id].at
        const refusal = {
          code: 'SNAPSHOT_EXPIRED',
          details: { keptBefore: times[before], keptAfter: times[before + 1] },
        }
        await expect(rival.scan({ asOf }).count()).rejects.toMatchObject(refusal)
        await expect(rival.restore({ asOf })).rejects.toMatchObject(refusal)
        await expect(rival.rollbackToTimestamp(asOf)).rejects.toMatchObject(refusal)
        expect(await rival.scan({ asOf, nearest: true }).count()).toBe([1, 24, 48][before])
      }
      await expect(table.scan({ asOf: times[0] - 1, nearest: true }).count()).rejects.toMatchObject({
        code: 'TIME_BEFORE_FIRST_SNAPSHOT',
      })
      expect(await table.history()).toMatchObject([
        { parentId: null, isCurrentAncestor: true },
        { parentId: commits[0].snapshotId, isCurrentAncestor: true, followsThinned: true },
        { parentId: commits[23].snapshotId, followsThinned: true },
        { parentId: commits[47].snapshotId, followsThinned: true },
      ])

      await table.rollbackToTimestamp(commits[47].at)
      expect(await table.scan().count()).toBe(48)
      await table.rollbackToSnapshot(commits[0].snapshotId)
      expect(await table.scan().count()).toBe(1)
      await table.restore({ asOf: commits[30].at, nearest: true })
      expect(await table.scan().count()).toBe(24)
      expect((await table.verify()).problems).toEqual([])
    },
  )

  test(
    'shows other engines true parents, and a snapshot log that starts after the last gap',
    SWEEP,
    async () => {
      const { table, stream, thinLater, storage } = await streamedTable()
      const commits = await stream(40)
      await thinLater()
      const text = Buffer.from(await storage.read((await table.describe()).metadataLocation)).toString()
      const json = JSON.parse(text.replace(/(id"): ?(\d+)/g, '$1:"$2"'))
      expect(json['snapshot-log'].map((entry) => entry['snapshot-id'])).toEqual([
        String(commits[39].snapshotId),
      ])
      expect(json.snapshots.at(-1)['parent-snapshot-id']).toBe(String(commits[38].snapshotId))
      expect(Object.keys((await table.describe()).properties).join()).not.toContain('thinned')
    },
  )

  test('keeps what undoes any other commit, and whatever a ref has or had', SWEEP, async () => {
    const { table, stream, thinLater } = await streamedTable()
    const expected = []
    const run = async (options) => {
      const commits = await stream(12, { everyMs: 100, ...options })
      return Object.assign(
        commits.map(({ snapshotId }) => snapshotId),
        { last: commits.at(-1).snapshotId },
      )
    }
    const first = await run()
    expected.push(first[0], first.last, (await table.delete('id = 3')).snapshotId)

    const tagged = await run()
    await table.createTag('kept', { snapshotId: tagged[2] })
    await table.createTag('dropped', { snapshotId: tagged[5] })
    await table.dropTag('dropped')
    await table.addColumn('extra', 'int')
    expected.push(tagged[2], tagged[5], tagged.last)

    const undone = await run()
    await table.rollbackToSnapshot(undone[4])
    await table.setCurrentSnapshot(undone.last)
    expected.push(undone[4], undone.last)

    const forked = await run()
    await table.createBranch('side')
    const side = await run({ branch: 'side' })
    await table.fastForward('main', 'side')
    const further = await run({ branch: 'side' })
    await table.fastForward('main', 'side')
    const last = await run()
    expected.push(forked.last, side.last, further.last, last.last)

    await thinLater()
    expect(await retained(table)).toEqual(expected)
  })

  test.each([
    ['commits that no writer made', {}, false],
    ['a table with gc.enabled=false', { 'gc.enabled': 'false' }, true],
    ['the snapshots that the table must keep', { 'history.expire.min-snapshots-to-keep': '10' }, true],
  ])('leaves alone %s', SWEEP, async (_, properties, byWriter) => {
    const { table, stream, thinLater } = await streamedTable({ properties })
    if (byWriter) await stream(40)
    else for (const id of range(40)) await table.append([row(id)])
    expect(await thinLater()).toBe(0)
  })

  test('keeps all of the last minutes, and later thins what it kept', SWEEP, async () => {
    const { table, stream, thinLater, clock } = await streamedTable({
      properties: { 'history.expire.max-snapshot-age-ms': String(30 * DAY) },
    })
    const commits = [...(await stream(100, { everyMs: 20_000 })), ...(await stream(40, { everyMs: 1000 }))]
    await thinLater(0)
    const recent = commits.filter(({ at }) => at > clock.time - 5 * MINUTE)
    expect((await retained(table)).slice(-recent.length)).toEqual(recent.map(({ snapshotId }) => snapshotId))
    const before = (await retained(table)).length

    await thinLater(2 * HOUR)
    expect([before, (await retained(table)).length]).toEqual([79, 5])
    for (const { id, at } of commits) {
      const count = await outcome(table.scan({ asOf: at }).count())
      if (count !== id + 1) expect(count).toMatchObject({ code: 'SNAPSHOT_EXPIRED' })
    }
    await table.rollbackToSnapshot(commits[0].snapshotId)
  })

  test('expires a kept moment once the stretch after it is past retention', SWEEP, async () => {
    const { table, stream, thinLater, clock } = await streamedTable()
    const commits = await stream(50, { everyMs: 25_000 })
    await thinLater()

    clock.time = commits[30].at + 5 * DAY
    expect((await table.expireSnapshots()).expiredSnapshots).toEqual([commits[0].snapshotId])
    expect(await table.scan({ asOf: commits[30].at, nearest: true }).count()).toBe(24)
    await expect(table.scan({ asOf: commits[5].at }).count()).rejects.toMatchObject({
      code: 'TIME_BEFORE_FIRST_SNAPSHOT',
    })

    clock.time += DAY
    await table.expireSnapshots()
    expect(await retained(table)).toEqual([commits[49].snapshotId])
    const { properties } = (await adapterOf(table).load()).metadata
    expect(Object.keys(properties).join()).not.toContain('thinned')
  })
})

describe("a thinned snapshot's files", () => {
  test('outlast the scans that have begun, and then go', async () => {
    const { table, streamed, stream, thinLater, deleteThinnedFiles, clock, strays } = await streamedTable()
    await stream(20)
    const rows = table.scan({ limit: 20 }).rows()
    const seen = [(await rows.next()).value]
    await streamed.optimize()
    await stream(20)
    await thinLater(4 * DAY)

    clock.time += 59 * MINUTE
    // The files are dated by the real clock, so by now they are older than any orphan needs to be.
    await table.removeOrphanFiles()
    expect(await deleteThinnedFiles()).toMatchObject({ deletedFiles: 0 })
    for await (const each of rows) seen.push(each)
    expect(seen).toEqual(range(20).map((id) => row(id)))

    clock.time += 2 * MINUTE
    expect((await deleteThinnedFiles()).deletedFiles).toBeGreaterThan(70)
    expect((await strays()).filter((path) => !/metadata\.json$|_firnlake/.test(path))).toEqual([])
    expect((await table.verify()).problems).toEqual([])
    expect(await idsAt(table)).toEqual(range(40))
  })

  test('stay if the table has taken them in again, and go with a purge', SWEEP, async () => {
    const { catalog, table, streamed, stream, thinLater, deleteThinnedFiles, clock, storage } =
      await streamedTable()
    await stream(20)
    const { path } = (await table.scan({ where: 'id = 5' }).plan())[0]
    await streamed.delete('id = 5')
    await stream(20)
    await thinLater()
    await table.addFiles([path])

    clock.time += 2 * HOUR
    await deleteThinnedFiles()
    expect(await idsAt(table)).toEqual(range(40))

    await stream(40)
    await thinLater()
    const { location } = await table.describe()
    await catalog.dropTable('db.t', { purge: true })
    expect(await storage.walk(location)).toEqual([])
  })
})

test("maintain's compactions among a writer's commits are thinned with them", SWEEP, async () => {
  const { table, stream, thinLater } = await streamedTable()
  for (const _ of range(6)) {
    await stream(6, { everyMs: 1000 })
    expect((await table.maintain()).optimize.committed).toBe(true)
  }
  const before = await retained(table)
  await thinLater()
  // The first snapshot stays, and the last compaction with the write before it.
  expect(await retained(table)).toEqual([before[0], ...before.slice(-2)])
  expect(await idsAt(table)).toEqual(range(36))
})

test('fewer recent commits are kept where each has a long summary', SWEEP, async () => {
  const { stream, thinLater } = await streamedTable()
  await stream(60, { everyMs: 10, summary: { note: 'x'.repeat(20_000) } })
  // The first stays, and the last 20.
  expect(await thinLater(0)).toBe(39)
})

describe('an operation that outlasts the commits which are kept', () => {
  /** Upserts a row from a stream, which cannot be run again, while `meanwhile` happens among 40 commits that are then thinned. */
  async function slowUpsert(meanwhile, id) {
    const { table, streamed, stream, thinLater } = await streamedTable({ properties: MERGE_ON_READ })
    await streamed.append([row(-1)])
    await streamed.append([row(-3), row(-2)])
    const source = streamOf([row(id, 7)], async () => {
      await stream(20)
      await meanwhile(streamed)
      await stream(20)
      expect(await thinLater()).toBeGreaterThan(39)
    })
    return { table, result: await outcome(table.upsert(source, { on: ['id'] })) }
  }

  test('lands if they left its rows alone', async () => {
    const { table, result } = await slowUpsert((streamed) => streamed.delete('id = 4'), -2)
    expect(result).toMatchObject({ updatedRows: 1 })
    expect(await valuesOf(table, { where: 'id < 0' })).toEqual({ '-1': 0, '-2': 7, '-3': 0 })
  })

  test.each([
    ['deleted its row', (streamed) => streamed.delete('id = -2'), -2],
    ['rewrote its file', (streamed) => streamed.optimize(), -2],
    ['added its key', (streamed) => streamed.append([row(-9)]), -9],
  ])('conflicts if one of them %s', SWEEP, async (_, meanwhile, id) => {
    expect((await slowUpsert(meanwhile, id)).result).toMatchObject({ code: 'COMMIT_CONFLICT' })
  })
})
