import { existsSync, utimesSync } from 'node:fs'
import { localPath } from '@firnlake/model/storage/location'
import { onDisk } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { metadataOf } from '@firnlake/testkit/fixtures/shared-table'
import { appendEach, DAY, dataPaths, HOUR, keptTable, retained } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

/** A table of ids 1 and 2 that nobody has written to for a month. */
async function quietTable(options) {
  const kept = await keptTable(options)
  const [first, second] = await appendEach(kept.table, [1, 2])
  kept.clock.time += 30 * DAY
  return { ...kept, first, second }
}

describe.each(['expireSnapshots', 'vacuum', 'maintain'])('%s keeps for five days', (call) => {
  async function expectRestorableForFiveDays({ table, clock }, snapshotId, ids) {
    clock.time += 5 * DAY - HOUR
    await table[call]()
    expect(await idsOf(table, { snapshotId })).toEqual(ids)
    clock.time += 2 * HOUR
    await table[call]()
    expect(await retained(table)).not.toContain(snapshotId)
    const { properties } = await metadataOf(table)
    expect(Object.keys(properties).filter((key) => key.includes(snapshotId))).toEqual([])
  }

  test('what a quiet table held before a bad write', async () => {
    const quiet = await quietTable()
    await quiet.table.delete('id > 0')
    await expectRestorableForFiveDays(quiet, quiet.second, [1, 2])
  })

  test('the head that a rollback left', async () => {
    const quiet = await quietTable()
    await quiet.table.rollbackToSnapshot(quiet.first)
    await expectRestorableForFiveDays(quiet, quiet.second, [1, 2])
  })

  test('an old snapshot that a rollback made the head again', async () => {
    const quiet = await quietTable()
    await quiet.table.rollbackToSnapshot(quiet.first)
    await quiet.table.setCurrentSnapshot(quiet.second)
    await expectRestorableForFiveDays(quiet, quiet.first, [1])
  })

  sampled(test, { oneIn: 3 }).each([
    ['a dropped branch', (table) => table.dropBranch('side')],
    ['a branch that was moved', (table) => table.createBranch('side', { replace: true })],
    ['a branch before a bad write', (table) => table.delete('id > 0', { branch: 'side' })],
  ])('the head of %s', async (_, mistake) => {
    const kept = await keptTable()
    await appendEach(kept.table, [1])
    await kept.table.createBranch('side')
    const [head] = await appendEach(kept.table, [2], { branch: 'side' })
    kept.clock.time += 30 * DAY
    await mistake(kept.table)
    await expectRestorableForFiveDays(kept, head, [1, 2])
  })

  test('the snapshot of a dropped tag', async () => {
    const quiet = await quietTable()
    await quiet.table.createTag('v1', { snapshotId: quiet.first })
    await quiet.table.dropTag('v1')
    await expectRestorableForFiveDays(quiet, quiet.first, [1])
  })
})

test('a scan of a quiet table outlives its compaction', async () => {
  const { table, clock } = await keptTable()
  await appendEach(table, [1, 2, 3, 4, 5])
  const paths = await dataPaths(table)
  clock.time += 30 * DAY
  const scan = table.scan().rows()[Symbol.asyncIterator]()
  await scan.next()
  await table.optimize()
  await table.vacuum()
  const rest = []
  for await (const { id } of scan) rest.push(id)
  expect(rest).toEqual([2, 3, 4, 5])

  clock.time += 6 * DAY
  await table.vacuum()
  expect(paths.filter(existsSync)).toEqual([])
})

describe('a ref’s age limit', () => {
  /** When the reference implementation drops the ref: once its snapshot is older than the limit. */
  async function deadline(table, name) {
    const { snapshotId, maxRefAgeMs } = (await table.inspect.refs()).find((ref) => ref.name === name)
    const { snapshots } = await metadataOf(table)
    return snapshots.find((each) => each['snapshot-id'] === Number(snapshotId))['timestamp-ms'] + maxRefAgeMs
  }

  test.each(['createTag', 'createBranch'])('counts from %s, for other engines too', async (create) => {
    const { table, clock, first } = await quietTable()
    await table[create]('r', { snapshotId: first, maxRefAgeMs: 7 * DAY })
    expect(((await deadline(table, 'r')) - clock.time) / DAY).toBeCloseTo(7, 4)
    clock.time += 7 * DAY - HOUR
    expect((await table.vacuum()).expiredRefs).toEqual([])
    expect(await idsOf(table, { ref: 'r' })).toEqual([1])
    clock.time += 2 * HOUR
    expect((await table.vacuum()).expiredRefs).toEqual(['r'])
  })

  test('that is the table’s counts from the tag too, and follows the table’s setting', async () => {
    const limit = (days) => ({ 'history.expire.max-ref-age-ms': String(days * DAY) })
    const { table, clock, first } = await quietTable({ properties: limit(7) })
    await table.createTag('r', { snapshotId: first })
    expect((await table.vacuum()).expiredRefs).toEqual([])
    await table.updateProperties({ set: limit(20) })
    clock.time += 19 * DAY
    expect((await table.vacuum()).expiredRefs).toEqual([])
    clock.time += 2 * DAY
    expect((await table.vacuum()).expiredRefs).toEqual(['r'])
  })

  test('ends when it would have, if the ref is moved to an older snapshot', async () => {
    const { table, first } = await quietTable()
    await appendEach(table, [3])
    await table.createTag('r', { maxRefAgeMs: 7 * DAY })
    const before = await deadline(table, 'r')
    await table.createTag('r', { snapshotId: first, replace: true })
    expect(await deadline(table, 'r')).toBe(before)
  })
})

describe('a wrong clock', () => {
  const YEAR = 365 * DAY

  async function withCommitAt(offsetMs) {
    const kept = await keptTable()
    const [first] = await appendEach(kept.table, [1])
    kept.clock.time += HOUR
    const nowMs = kept.clock.time
    kept.clock.time += offsetMs
    await appendEach(kept.rival, [2])
    kept.clock.time = nowMs + HOUR
    return { ...kept, first }
  }

  test.each([YEAR, -YEAR])('that is off by %d ms for one commit does not break asOf', async (offsetMs) => {
    const { table, rival, folder, clock } = await withCommitAt(offsetMs)
    expect(await idsOf(table, { asOf: clock.time })).toEqual([1, 2])
    await appendEach(table, [3])
    clock.time += HOUR
    const between = clock.time
    clock.time += HOUR
    await appendEach(table, [4])
    expect(await idsOf(rival, { asOf: between })).toEqual([1, 2, 3])
    expect(await idsOf(rival, { asOf: clock.time + 10 })).toEqual([1, 2, 3, 4])
    const times = onDisk(folder).log.map(({ timestampMs }) => timestampMs)
    expect(times).toEqual(times.toSorted((a, b) => a - b))
    expect([times.at(-1) < clock.time + HOUR, (await table.verify()).problems]).toEqual([true, []])
  })

  test('that ran ahead once does not stop expiry, nor hasten it', async () => {
    const { table, clock } = await withCommitAt(YEAR)
    const [head] = await appendEach(table, [3])
    expect((await table.vacuum()).expiredSnapshots).toEqual([])
    clock.time += 6 * DAY
    await table.vacuum()
    expect(await retained(table)).toEqual([head])
  })

  test('that ran ahead once does not mislead rollbackToTimestamp', async () => {
    const { table, clock } = await withCommitAt(YEAR)
    const good = clock.time + HOUR
    await appendEach(table, [3])
    clock.time += 2 * HOUR
    await table.delete('id > 0')
    await table.rollbackToTimestamp(good)
    expect(await idsOf(table)).toEqual([1, 2, 3])
    await table.rollbackToTimestamp(good - HOUR - 1)
    expect(await idsOf(table)).toEqual([1, 2])
  })

  test.each([20, 60])('that is %d days behind cannot make a bad write look old', async (days) => {
    const { table, rival, folder, clock } = await quietTable()
    const [head] = await appendEach(table, [3])
    utimesSync(localPath(onDisk(folder).location), new Date(clock.time), new Date(clock.time))
    clock.time += (8 - days) * DAY
    await rival.delete('id > 0')
    clock.time += days * DAY
    await table.vacuum()
    expect(await idsOf(table, { snapshotId: head })).toEqual([1, 2, 3])
    clock.time += 6 * DAY
    await table.vacuum()
    expect(await retained(table)).not.toContain(head)
  })
})
