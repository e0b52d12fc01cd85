import { existsSync } from 'node:fs'
import { tidyConsumers } from '@firnlake/planner/consumers/unread-snapshots'
import {
  acked,
  asWriter,
  changesOf,
  drain,
  mirrorOf,
  rowsOf,
  sync,
  thin,
  thinningSoon,
  writeAsWriter,
} from '@firnlake/testkit/fixtures/consumers'
import { commitAsAnotherEngine } from '@firnlake/testkit/fixtures/core-catalog'
import { DELTA, EVOLVING_FORMATS, FORMATS, positionOf, selecting } from '@firnlake/testkit/fixtures/formats'
import { row } from '@firnlake/testkit/fixtures/rivals'
import {
  appendEach,
  DAY,
  dataPaths,
  HOUR,
  keptTable,
  range,
  retained,
  SCHEMA,
} from '@firnlake/testkit/fixtures/upkeep'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'
import { adapterOf } from '../src/table.js'

const LEFT_BEHIND = {
  code: 'SNAPSHOT_EXPIRED',
  message: expect.stringMatching(/consumer "c".*resetConsumer/),
}

/** Takes snapshots out as Iceberg Java does, which cuts the log after the last of them. */
function expireAsAnotherEngine(folder, ids) {
  const isGone = (each) => ids.some((id) => String(id) === String(each['snapshot-id']))
  commitAsAnotherEngine(folder, (json) => {
    json.snapshots = json.snapshots.filter((each) => !isGone(each))
    json['snapshot-log'] = json['snapshot-log'].slice(json['snapshot-log'].findLastIndex(isGone) + 1)
  })
}

describe.each(FORMATS)('on %s', (_, properties) => {
  test('a forced vacuum keeps what a consumer has yet to read, until it passes its limit', async () => {
    const { table, clock, everything } = await keptTable({ properties })
    await appendEach(table, [1])
    await acked(table, 'c')
    await table.overwrite([row(2)])
    await table.overwrite([row(3)])
    clock.time += 6 * DAY
    await table.vacuum(everything())
    expect(await drain(table, 'c', changesOf)).toEqual([
      ['-1', '+2'],
      ['-2', '+3'],
    ])

    clock.time += 2 * DAY
    const [standing] = await table.consumers()
    expect([standing.isExpired, Math.round(standing.lagMs / DAY)]).toEqual([true, 8])
    expect(await drain(table, 'c', changesOf)).toHaveLength(2)
    await table.vacuum(everything())
    await expect(drain(table, 'c', changesOf)).rejects.toMatchObject(LEFT_BEHIND)
    expect(await table.consumers()).toMatchObject([{ isExpired: true }])
    await table.resetConsumer('c')
    expect(await acked(table, 'c')).toEqual([['+3']])
  })

  test('an idle consumer never expires, keeps no compacted file, and runs on', SWEEP, async () => {
    const { table, clock, everything } = await keptTable({ properties })
    await appendEach(table, [1, 2])
    const commits = table.consume('c', { pollMs: 1 })
    await (await commits.next()).value.ack()
    const old = await dataPaths(table)
    await table.optimize({ minInputFiles: 2 })
    await table.optimize({ sortBy: ['id desc'] })
    clock.time += 20 * DAY
    await table.vacuum(everything())
    expect(old.filter(existsSync)).toEqual([])
    expect(await table.consumers()).toMatchObject([{ unreadCommits: 0, lagMs: 0, isExpired: false }])
    await table.delete('id = 1')
    expect(await drain(table, 'c', changesOf)).toEqual([['-1']])
    expect(await changesOf((await commits.next()).value)).toEqual(['-1'])
    await commits.return()
  })

  test('the first commit outlasts a vacuum, and an empty table has none', SWEEP, async () => {
    const { table, everything } = await keptTable({ properties })
    expect(await acked(table, 'early')).toEqual([])
    await appendEach(table, [1, 2])
    expect(await acked(table, 'early')).toEqual([['+1'], ['+2']])
    await table.dropConsumer('early')
    await drain(table, 'c')
    await table.overwrite([row(3)])
    await table.vacuum(everything())
    expect(await acked(table, 'c')).toEqual([
      ['+1', '+2'],
      ['-1', '-2', '+3'],
    ])
  })

  test('the first commit since the table was empty is a start', SWEEP, async () => {
    const { table } = await keptTable({ properties })
    await drain(table, 'early')
    const first = await table.append([row(1)])
    await appendEach(table, [2, 3])
    const isStart = (commit) => commit.isStart
    expect(await drain(table, 'early', isStart)).toEqual([true, false, false])
    expect(await drain(table, 'late', isStart, { from: positionOf(first) })).toEqual([false, false])
  })

  test('thinning keeps the last write before a mistake, with a compaction between them', SWEEP, async () => {
    const { table, clock } = await keptTable({ properties: thinningSoon(properties, 3) })
    await writeAsWriter(table, 5)
    const last = await asWriter(table).append([row(6)])
    const rows = await rowsOf(table)
    const writtenAt = new Date(clock.time + 500)
    clock.time += 1000
    expect((await asWriter(table).optimize()).committed).toBe(true)
    await table.delete('true')
    await writeAsWriter(table, 70, 100)
    clock.time += 2 * HOUR
    await thin(table, clock)
    expect((await table.history()).length).toBeLessThan(50)
    expect(await rowsOf(table, selecting(last))).toEqual(rows)
    expect(await rowsOf(table, { asOf: writtenAt })).toEqual(rows)
  })

  test('from counts only for a new consumer, and where and select shape its rows', SWEEP, async () => {
    const { table } = await keptTable({ properties })
    const from = positionOf(await table.append([row(1)]))
    await table.append([row(2), row(3)])
    const rows = (commit) => commit.changes.toArray().then((all) => all.map((each) => each.row))
    expect(await drain(table, 'c', rows, { from, where: 'id > 2', select: ['id'] })).toEqual([[{ id: 3 }]])
    await acked(table, 'c')
    expect(await acked(table, 'c', { from })).toEqual([])
  })

  test('two running consumers do not answer each other, and notice a reset', SWEEP, async () => {
    const { table, rival } = await keptTable({ properties })
    await appendEach(table, [1])
    const [a, b] = [table.consume('a', { pollMs: 1 }), rival.consume('b', { pollMs: 1 })]
    for (const commits of [a, b]) await (await commits.next()).value.ack()
    const waiting = [a.next(), b.next()]
    await appendEach(table, [2])
    for (const next of waiting) expect(await changesOf((await next).value)).toEqual(['+2'])
    await table.resetConsumer('a')
    await expect(a.next()).rejects.toThrow(/"a" of db.t was reset/)
    await b.return()
  })

  test('bad input is refused, and makes no consumer', SWEEP, async () => {
    const { table } = await keptTable({ properties })
    const first = (name, options) => table.consume(name, options).next()
    for (const name of ['', 7, undefined, 'a\0', 'x'.repeat(201)])
      await expect(first(name)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
    await expect(first('c', { to: 1 })).rejects.toThrow(/consume has no option "to"/)
    await expect(first('c', { select: ['nope'] })).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN' })
    await expect(first('c', { from: 99 })).rejects.toMatchObject({ code: 'SNAPSHOT_NOT_FOUND' })
    await expect(first('c', { branch: 'nope' })).rejects.toThrow(/branch/)
    await expect(first('c', { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORTED' })
    await expect(table.transaction((inner) => inner.consume('c').next())).rejects.toThrow(/transaction/)
    await expect(table.resetTxnApplication('a', -1)).rejects.toThrow(/whole number/)
    expect(await table.consumers()).toEqual([])
  })

  test('a consumer gets a thinned stretch merged, after the commits that are spared', SWEEP, async () => {
    const { table, clock, catalog } = await keptTable({
      properties: thinningSoon(properties, 3),
    })
    const mirror = await mirrorOf(catalog, 'iceberg')
    await appendEach(table, [0])
    await sync(table, mirror)
    await writeAsWriter(table, 80)
    clock.time += 2 * HOUR
    await thin(table, clock)
    await table.append([row(1000)])
    const all = await drain(table, 'mirror', changesOf)
    expect(all.slice(0, 2)).toEqual([['+1'], ['+2']])
    expect(all.length).toBeLessThan(40)
    await sync(table, mirror)
    expect(await rowsOf(mirror)).toEqual(await rowsOf(table))
  })

  test(
    'a running consumer acknowledges each commit while the rest is thinned, and restarts anywhere',
    SWEEP,
    async () => {
      const { table, clock, catalog } = await keptTable({
        properties: thinningSoon(properties, 3),
      })
      const mirror = await mirrorOf(catalog, 'delta')
      await sync(table, mirror)
      await writeAsWriter(table, 80)
      const commits = table.consume('mirror')
      for (let step = 0; step < 6 && (await table.consumers())[0].unreadCommits > 0; step++) {
        const { value } = await commits.next()
        await mirror.applyChanges(value, { on: ['id'] })
        clock.time += 2 * HOUR
        await thin(table, clock)
        await value.ack()
      }
      await commits.return()
      await sync(table, mirror)
      expect(await rowsOf(mirror)).toEqual(await rowsOf(table))
    },
  )
})

describe('on Iceberg', () => {
  test('each snapshot of a shared swap is a commit, and can be resumed from', async () => {
    const { table } = await keptTable()
    await acked(table, 'c')
    await Promise.all(range(6).map((id) => table.append([row(id)])))
    expect((await table.inspect.history()).length).toBeLessThan(6)
    const all = await drain(table, 'c')
    await all[2].ack()
    expect((await drain(table, 'c')).map(({ txn }) => txn)).toEqual(all.slice(3).map(({ txn }) => txn))
    expect((await Promise.all(all.map(changesOf))).flat().sort()).toEqual(range(6).map((id) => `+${id}`))
  })

  sampled(test, ['2']).each(['1', '2'])(
    'a merged commit that overlaps what the target has applied is refused, in version %s',
    async (version) => {
      const { table, catalog, folder } = await keptTable({ properties: { 'format-version': version } })
      const mirror = await mirrorOf(catalog, 'iceberg')
      await appendEach(table, [0])
      await sync(table, mirror)
      // They share a swap, so that they have one time.
      await Promise.all(range(4, 1).map((id) => table.append([row(id)])))
      const unread = await drain(table, 'mirror')
      for (const commit of unread.slice(0, 2)) await mirror.applyChanges(commit)
      expireAsAnotherEngine(
        folder,
        unread.slice(0, 3).map(({ snapshotId }) => snapshotId),
      )
      await appendEach(table, [5])

      const [merged] = await drain(table, 'mirror')
      expect([merged.operation, await changesOf(merged)]).toEqual([null, ['+1', '+2', '+3', '+4']])
      await expect(sync(table, mirror)).rejects.toMatchObject({
        code: 'TXN_OUT_OF_ORDER',
        message: expect.stringMatching(/resetConsumer/),
      })
      await table.resetConsumer('mirror')
      await sync(table, mirror)
      expect(await rowsOf(mirror)).toEqual(await rowsOf(table))
    },
  )

  test('a consumer of a branch gets its commits, and main those of a fast-forward', SWEEP, async () => {
    const { table, clock, everything } = await keptTable()
    await appendEach(table, [1])
    await table.createBranch('b')
    await acked(table, 'c', { branch: 'b' })
    await acked(table, 'main')
    await appendEach(table, [2, 3], { branch: 'b' })
    expect([await acked(table, 'main'), await acked(table, 'c')]).toEqual([[], [['+2'], ['+3']]])
    await table.fastForward('main', 'b')
    expect(await acked(table, 'main')).toEqual([['+2'], ['+3']])

    await table.dropBranch('b')
    await expect(table.consume('c').next()).rejects.toMatchObject({ code: 'REF_NOT_FOUND' })
    await table.vacuum(everything())
    clock.time += 8 * DAY
    await table.vacuum(everything())
    expect((await table.inspect.refs()).map(({ name }) => name)).toEqual(['firnlake.consumer.main', 'main'])
  })

  test(
    'a consumer reaches its limit although another engine keeps expiring what it has yet to read',
    SWEEP,
    async () => {
      const { table, clock, folder } = await keptTable()
      await appendEach(table, [0])
      await acked(table, 'c')
      for (const day of range(4)) {
        await appendEach(table, [day + 1, day + 11])
        expireAsAnotherEngine(folder, (await retained(table)).slice(1, -1))
        await adapterOf(table).commit(tidyConsumers(clock.time))
        expect((await table.consumers())[0].isExpired).toBe(day === 3)
        clock.time += 3 * DAY
      }
    },
  )

  test('a dropped application stays dropped under other engines and expiry', SWEEP, async () => {
    const { table, folder, everything } = await keptTable()
    for (const appId of ['kept', 'gone', 'back']) await table.append([row(1)], { txn: { appId, version: 5 } })
    await table.dropTxnApplication('gone')
    await table.resetTxnApplication('back', 1)
    await table.append([row(2)])
    commitAsAnotherEngine(folder, (json) => {
      const last = json.snapshots.at(-1)
      const sequence = { 'sequence-number': ++json['last-sequence-number'], summary: { operation: 'append' } }
      json.snapshots.push({
        ...last,
        ...sequence,
        'snapshot-id': 7,
        'parent-snapshot-id': last['snapshot-id'],
      })
      json['current-snapshot-id'] = json.refs.main['snapshot-id'] = 7
      json['snapshot-log'].push({ 'snapshot-id': 7, 'timestamp-ms': last['timestamp-ms'] })
    })
    const expected = [
      { appId: 'back', version: 1n },
      { appId: 'kept', version: 5n },
    ]
    expect(await table.txnApplications()).toEqual(expected)
    await table.expireSnapshots(everything())
    expect([(await retained(table)).length, await table.txnApplications()]).toEqual([1, expected])
  })

  test('changes and follow cross a thinned stretch, even from a position inside it', SWEEP, async () => {
    const { table, clock } = await keptTable()
    const [from] = await appendEach(table, [0])
    await writeAsWriter(table, 20)
    const commits = table.follow({ from, pollMs: 1 })
    const mirror = new Set([0])
    const take = async () => {
      const { value } = await commits.next()
      for await (const { type, row } of value.changes) mirror[type === 'insert' ? 'add' : 'delete'](row.id)
      return value
    }
    const before = await retained(table)
    while ((await take()).snapshotId !== before.at(-1));
    await writeAsWriter(table, 60, 21)
    clock.time += HOUR
    await adapterOf(table).upkeep.thin()
    const kept = await retained(table)
    expect(kept).not.toContain(before.at(-1))
    while ((await take()).snapshotId !== kept.at(-1));
    await commits.return()

    const ids = (await rowsOf(table)).map(({ id }) => id)
    expect([...mirror].sort((a, b) => a - b)).toEqual(ids)
    const net = (await table.changes().toArray()).reduce(
      (sum, { type }) => sum + (type === 'insert' ? 1 : -1),
      0,
    )
    expect(net).toBe(ids.length)
    expect((await adapterOf(table).commitsSince({ from, limit: 1 })).commits).toHaveLength(1)
    await expect(table.changes({ from: before.at(-1) }).toArray()).rejects.toMatchObject({
      code: 'SNAPSHOT_EXPIRED',
    })
  })

  test('a commit that was thinned before its acknowledgement is still resumed from', SWEEP, async () => {
    const { table, clock, catalog } = await keptTable({
      properties: { 'firnlake.consumer.max-unmerged-commits': '1' },
    })
    const mirror = await mirrorOf(catalog, 'iceberg')
    await sync(table, mirror)
    await writeAsWriter(table, 60)
    const read = (await drain(table, 'mirror')).slice(0, 20)
    for (const commit of read) await mirror.applyChanges(commit, { on: ['id'] })
    clock.time += HOUR
    await adapterOf(table).upkeep.thin()
    expect(await retained(table)).not.toContain(read.at(-1).snapshotId)
    await read.at(-1).ack()
    await sync(table, mirror)
    expect(await rowsOf(mirror)).toEqual(await rowsOf(table))
  })

  test('an idle poll reads no file', SWEEP, async () => {
    const { table, storage } = await keptTable()
    await appendEach(table, [1, 2])
    await acked(table, 'c')
    const feed = await adapterOf(table).positions.consume('c', { from: null })
    await feed.next()
    storage.calls.length = 0
    expect([await feed.next(), await feed.next()]).toEqual([undefined, undefined])
    expect(storage.calls.filter(({ method }) => method !== 'stat')).toEqual([])
  })
})

test(
  'a Delta consumer that reads far past its position cannot acknowledge what was thinned, and loses nothing',
  SWEEP,
  async () => {
    const { table, clock } = await keptTable({ properties: thinningSoon(DELTA, 1) })
    await acked(table, 'c')
    await writeAsWriter(table, 60)
    const read = await drain(table, 'c')
    clock.time += HOUR
    await thin(table, clock)
    await expect(read[20].ack()).rejects.toThrow(/acknowledge more often/)
    const changes = (await acked(table, 'c')).flat()
    const ids = changes
      .filter((each) => each[0] === '+' && !changes.includes(`-${each.slice(1)}`))
      .map(Number)
    expect(ids).toEqual((await rowsOf(table)).map(({ id }) => id))
  },
)

test('a long Delta backlog is read in pages, in the latest schema', SWEEP, async () => {
  const { table } = await keptTable({ properties: DELTA })
  await acked(table, 'c')
  await appendEach(table, range(300))
  expect((await drain(table, 'c', changesOf)).flat()).toEqual(range(300).map((id) => `+${id}`))
  await table.addColumn('late', 'int')
  const commits = table.consume('c', { select: ['late'] })
  expect(await (await commits.next()).value.changes.toArray()).toMatchObject([{ row: { late: null } }])
  await commits.return()
})

describe.each(EVOLVING_FORMATS)('applyChanges to %s', (format, properties) => {
  const other = format === 'delta' ? {} : DELTA
  const open = async (definition = {}, source = {}) => {
    const kept = await keptTable({ properties: other, ...definition, ...source })
    return { ...kept, mirror: await mirrorOf(kept.catalog, format, { properties, ...definition }) }
  }

  test('keeps exact values, lets the last of equal keys win, and takes one commit', async () => {
    const schema = { id: 'long', at: 'timestamptz', sum: 'decimal(30, 10)', tags: { list: 'string' } }
    const { table, mirror } = await open({ schema })
    const exact = {
      id: 2n ** 62n + 1n,
      at: '2024-01-02T03:04:05.123456+00:00',
      sum: '12345678901234567890.0123456789',
      tags: ['a', null],
    }
    await table.append([{ id: 1n, sum: '1' }, exact, { id: 1n, sum: '2' }])
    const before = (await mirror.history()).length
    expect(await sync(table, mirror)).toMatchObject([{ insertedRows: 2 }])
    expect(await mirror.history()).toHaveLength(before + 1)
    expect(await rowsOf(mirror, { timestamps: 'string' })).toMatchObject([{ sum: '2.0000000000' }, exact])
  })

  test('without keys appends once, and refuses a delete', SWEEP, async () => {
    const { table, mirror } = await open()
    await table.append([row(1), row(1)])
    const [commit] = await drain(table, 'mirror')
    const results = await Promise.all([mirror.applyChanges(commit), mirror.applyChanges({ ...commit })])
    expect(results.map(({ insertedRows }) => insertedRows).sort()).toEqual([0, 2])
    await table.delete('id = 1')
    await expect(sync(table, mirror, {})).rejects.toMatchObject({
      code: 'MISSING_KEY',
      message: expect.stringMatching(/on: /),
    })
    expect(await rowsOf(mirror)).toEqual([row(1), row(1)])
    await sync(table, mirror)
    expect(await rowsOf(mirror)).toEqual([])
  })

  test('takes new columns with mergeSchema, and leaves its own alone', SWEEP, async () => {
    const { table, mirror } = await open()
    await table.append([row(1), row(2)])
    await sync(table, mirror)
    await mirror.addColumn('own', 'string')
    await mirror.update({ set: { own: 'note' } })
    await table.addColumn('geo', { struct: { x: 'int' } })
    await table.merge([{ id: 1, geo: { x: 5 } }, { id: 2 }], {
      on: ['id'],
      whenMatched: [{ where: 'source.id = 2', delete: true }, { update: '*' }],
    })
    await expect(sync(table, mirror)).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN' })
    await sync(table, mirror, { on: ['id'], mergeSchema: true })
    expect(await rowsOf(mirror)).toEqual([{ ...row(1), own: 'note', geo: { x: 5 } }])
    await mirror.addColumn('next', 'int')
    expect((await rowsOf(mirror))[0].next).toBe(null)
  })

  test(
    'refuses to pass over a commit, or to keep rows across a reset, until it is told to',
    SWEEP,
    async () => {
      const { table, mirror } = await open()
      await table.append([row(1)])
      await sync(table, mirror)
      await appendEach(table, [2, 3])
      const [skipped, next] = await drain(table, 'mirror')
      await expect(mirror.applyChanges(next)).rejects.toThrow(
        `resetTxnApplication('${next.txn.appId}', ${skipped.txn.version}n)`,
      )
      await mirror.resetTxnApplication(next.txn.appId, skipped.txn.version)
      await mirror.applyChanges(next)

      await table.delete('id = 1')
      await table.resetConsumer('mirror')
      for (const options of [{}, { on: ['id'] }])
        await expect(sync(table, mirror, options)).rejects.toThrow(/dropTxnApplication/)
      await mirror.dropTxnApplication(next.txn.appId)
      await sync(table, mirror)
      expect(await rowsOf(mirror)).toEqual([row(1), row(2), row(3)])
    },
  )

  test.each([
    ['with rows', {}, false],
    ['with rows and keys', { on: ['id'] }, false],
    ['empty', { on: ['id'] }, true],
  ])('refuses to keep the rows of a source that was made again %s', SWEEP, async (_, options, isEmpty) => {
    const { table, mirror, catalog } = await open()
    await table.append([row(1), row(2)])
    await sync(table, mirror, options)
    await catalog.dropTable(table.name)
    const again = await catalog.createTable(table.name, { schema: SCHEMA })
    if (isEmpty) await drain(again, 'mirror')
    await again.append([row(1)])
    await expect(sync(again, mirror, options)).rejects.toThrow(/brought from another table/)
    await mirror.delete('true')
    await sync(again, mirror, options)
    expect(await rowsOf(mirror)).toEqual([row(1)])

    await again.append([row(3)])
    await drain(again, 'second', (commit) => mirror.applyChanges(commit))
    expect(await rowsOf(mirror)).toEqual([row(1), row(1), row(3)])
  })

  test('refuses to keep the values of a column that a Delta restore takes away', SWEEP, async () => {
    const { table, mirror } = await open({}, { properties: DELTA })
    const options = { on: ['id'], mergeSchema: true }
    const before = await table.append([row(1)])
    await table.upsert([{ id: 1, z: 5 }], options)
    await sync(table, mirror, options)
    await table.restore(selecting(before))
    await expect(sync(table, mirror, options)).rejects.toThrow(/has values in the column "z"/)
    await mirror.update({ set: { z: null } })
    await sync(table, mirror, options)
    await table.append([{ ...row(2), z: 6 }], { mergeSchema: true })
    await sync(table, mirror, options)
    expect(await rowsOf(mirror)).toEqual([
      { ...row(1), z: null },
      { ...row(2), z: 6 },
    ])
  })

  test("refuses to leave old rows without a new column's default", SWEEP, async () => {
    const { table, mirror } = await open({}, { properties: { 'format-version': '3' } })
    const options = { on: ['id'], mergeSchema: true }
    await table.append([row(1)])
    await sync(table, mirror, options)
    await table.addColumn('z', 'int', { default: 7 })
    await table.append([row(2)])
    await expect(sync(table, mirror, options)).rejects.toThrow(/default of the source's new column "z"/)
    if (mirror.format === 'iceberg') {
      await mirror.upgradeFormatVersion(3)
      await mirror.addColumn('z', 'int', { default: 7 })
    } else {
      await table.resetConsumer('mirror')
      await mirror.delete('true')
    }
    await sync(table, mirror, options)
    await table.append([row(3)])
    await sync(table, mirror, options)
    expect((await rowsOf(mirror)).map(({ z }) => z)).toEqual([7, 7, 7])
  })

  describe.each(EVOLVING_FORMATS)('after a change of columns on %s', (_, sourceProperties) => {
    const options = { on: ['id'], mergeSchema: true }
    const again = async (table) => {
      await table.dropColumn('v')
      await table.optimize()
      await table.addColumn('v', 'int')
    }
    const renamed = (table) => table.renameColumn('v', 'w')
    const replaced = async (table) => {
      await renamed(table)
      await table.addColumn('v', 'int')
    }
    test.each([
      ['dropped', (table) => table.dropColumn('v'), /"v", which the source has lost/],
      ['dropped and added again', again, /"v", which the source has lost/],
      ['renamed', renamed, /"v", which the source calls "w"/],
      ['renamed and replaced', replaced, /"v", which the source calls "w"/],
    ])('refuses until a column that was %s is so here too', SWEEP, async (_, change, message) => {
      const { table, mirror } = await open({}, { properties: sourceProperties })
      await table.append([row(1, 5)])
      await sync(table, mirror, options)
      await table.append([row(2, 6)])
      await change(table)
      await table.append([{ id: 3 }])
      await expect(sync(table, mirror, options)).rejects.toThrow(message)
      await change(mirror)
      await sync(table, mirror, options)
      await table.append([{ id: 4 }])
      await sync(table, mirror, options)
      expect(await rowsOf(mirror)).toEqual(await rowsOf(table))
    })

    /** `v>w` renames, `-v` drops and `+v` adds. */
    async function edit(table, edits) {
      for (const each of edits.split(' ')) {
        if (each[0] === '-') await table.dropColumn(each.slice(1))
        else if (each[0] === '+') await table.addColumn(each.slice(1), 'int')
        else await table.renameColumn(...each.split('>'))
      }
    }
    async function inStep() {
      const { table, mirror } = await open({}, { properties: sourceProperties })
      await table.append([{ ...row(1, 5), w: 6, s: { a: 7, b: 8 } }], { mergeSchema: true })
      await sync(table, mirror, options)
      async function expectEqual() {
        await sync(table, mirror, options)
        expect(await rowsOf(mirror)).toEqual(await rowsOf(table))
      }
      const expectRefusal = (message) => expect(sync(table, mirror, options)).rejects.toThrow(message)
      return { table, mirror, expectEqual, expectRefusal }
    }

    test.each([
      ['a swap', '', 'v>t w>v t>w', /"v", which the source calls "w"/],
      ['a name that is handed on', '', 'v>old w>v', /"v", which the source calls "old"/],
      ["taking a dropped column's name", '', '-w v>w', /"w", which the source has lost/],
      ['another letter case', '', 'v>V', /"v", which the source calls "V"/],
      ['a swap after a rename', 'v>n', 'n>t w>n t>w', /"n", which the source calls "w"/],
      ['a drop after a rename', 'v>n', '-n +n', /"n", which the source has lost/],
      ['a swap in a renamed struct', 's>r', 'r.a>t r.b>a r.t>b', /"r.a", which the source calls "r.b"/],
      ['a drop in a renamed struct', 's>r', '-r.a +r.a', /"r.a", which the source has lost/],
    ])('refuses %s until it is made here too', SWEEP, async (_, inBoth, edits, message) => {
      const { table, mirror, expectEqual, expectRefusal } = await inStep()
      for (const each of inBoth ? [table, mirror] : []) await edit(each, inBoth)
      await edit(table, edits)
      await table.append([{ id: 2 }])
      await expectRefusal(message)
      await edit(mirror, edits)
      await expectEqual()
    })

    test('adding the new name, or a reset, is no rename', SWEEP, async () => {
      const { table, mirror, expectEqual, expectRefusal } = await inStep()
      await edit(table, 'v>n')
      await edit(mirror, '+n')
      await table.append([{ id: 2 }])
      await expectRefusal(/"v", which the source calls "n"/)
      await table.resetConsumer('mirror')
      await expectRefusal(/"v", which the source calls "n"/)
      await edit(mirror, '-n v>n')
      await expectEqual()
    })

    test(
      'a column that is renamed to keep its values stays, until the source uses its name',
      SWEEP,
      async () => {
        const { table, mirror, expectRefusal } = await inStep()
        await edit(table, '-v')
        await edit(mirror, 'v>kept')
        await table.append([{ id: 2 }])
        await sync(table, mirror, options)
        expect((await rowsOf(mirror)).map(({ kept }) => kept)).toEqual([5, null])
        await table.append([{ id: 3, kept: 1 }], { mergeSchema: true })
        await expectRefusal(/"kept", which the source has lost/)
      },
    )

    test('a running consumer notices it behind a compaction', SWEEP, async () => {
      const { table, mirror } = await open({}, { properties: sourceProperties })
      const commits = table.consume('mirror', { pollMs: 1 })
      const next = async () => (await commits.next()).value
      await table.append([{ id: 1 }])
      await table.dropColumn('v')
      await mirror.applyChanges(await next(), options)
      await table.addColumn('v', 'int')
      await table.append([row(2, 6)])
      await mirror.applyChanges(await next(), options)
      await again(table)
      await table.append([row(3, 7)])
      const commit = await next()
      await expect(mirror.applyChanges(commit, options)).rejects.toThrow(/has lost/)
      await again(mirror)
      await mirror.applyChanges(commit, options)
      await table.append([row(4, 8)])
      await mirror.applyChanges(await next(), options)
      await commits.return()
      expect((await rowsOf(mirror)).map(({ v }) => v)).toEqual([null, null, 7, 8])
    })
  })

  test('applies several commits in one transaction', SWEEP, async () => {
    const { table, mirror } = await open()
    await table.append([row(1)])
    await sync(table, mirror)
    await appendEach(table, [2, 3])
    await table.delete('id = 2')
    const commits = await drain(table, 'mirror')
    await mirror.transaction(async (inner) => {
      for (const commit of [...commits, ...commits]) await inner.applyChanges(commit, { on: ['id'] })
    })
    expect((await sync(table, mirror)).map(({ committed }) => committed)).toEqual([false, false, false])
    expect(await rowsOf(mirror)).toEqual([row(1), row(3)])
  })

  test('applies a commit that is too large to hold', SWEEP, async () => {
    const { table, mirror } = await open()
    const wide = (id, v) => ({ id, v, part: String(id).repeat(100_000) })
    await table.append([...range(250, 10).map((id) => wide(id, 0)), wide(10, 1)])
    expect(await sync(table, mirror)).toMatchObject([{ insertedRows: 250 }])
    expect(await rowsOf(mirror, { where: 'id = 10', select: ['v'] })).toEqual([{ v: 1 }])
    await table.overwrite(range(200, 100).map((id) => wide(id, 2)))
    await sync(table, mirror)
    expect(await rowsOf(mirror, { select: ['id', 'v'] })).toEqual(range(200, 100).map((id) => ({ id, v: 2 })))
  })

  test(
    'refuses what is not a consumed commit, a null key, and a key that is not selected',
    SWEEP,
    async () => {
      const { table, mirror } = await open()
      await table.append([{ id: null, v: 1 }])
      const followed = table.follow()
      for (const commit of [undefined, 5, {}, (await followed.next()).value])
        await expect(mirror.applyChanges(commit)).rejects.toThrow(/takes a commit from/)
      await expect(sync(table, mirror)).rejects.toMatchObject({ code: 'MISSING_KEY' })
      const [narrow] = await drain(table, 'mirror', undefined, { select: ['v'] })
      await expect(mirror.applyChanges(narrow, { on: ['id'] })).rejects.toThrow(/Add it to select/)
      await expect(mirror.applyChanges(narrow, { onn: [] })).rejects.toThrow(/no option "onn"/)
      expect(await mirror.txnApplications()).toEqual([])
    },
  )
})

test('applyChanges goes by identifier fields, and writes to a branch', SWEEP, async () => {
  const fields = [
    { id: 1, name: 'id', type: 'int', required: true },
    { id: 2, name: 'v', type: 'int', required: false },
  ]
  const { table, catalog } = await keptTable({
    schema: { type: 'struct', fields, 'identifier-field-ids': [1] },
  })
  const mirror = await mirrorOf(catalog, 'iceberg', { schema: { id: 'long', v: 'int' } })
  await mirror.createBranch('b')
  await table.append([{ id: 1, v: 1 }])
  await sync(table, mirror, { branch: 'b' })
  await table.upsert([{ id: 1, v: 2 }])
  await sync(table, mirror, { branch: 'b' })
  expect([await rowsOf(mirror), await rowsOf(mirror, { ref: 'b' })]).toEqual([[], [{ id: 1n, v: 2 }]])
})
