// What seeds of the plot `stream` once found. Any change to the product deals them anew.

import { rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { localPath } from '@firnlake/model/storage/location'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { versionsIn, writtenTable } from '@firnlake/testkit/fixtures/thinned-delta'
import { MINUTE, streamedTable } from '@firnlake/testkit/fixtures/thinning'
import { DAY, HOUR, homeOf, range, SCHEMA, tableIn } from '@firnlake/testkit/fixtures/upkeep'
import { expect, test } from 'vitest'
import { adapterOf } from '../../src/table.js'

/** Starts a scan, and gives the function that finishes it and resolves to its count of rows. */
async function startScan(table, options) {
  const rows = table.scan(options).rows()
  await rows.next()
  return async () => {
    let count = 1
    for await (const _ of rows) count++
    return count
  }
}

/** An empty table, and the function that applies a consumer's next commit to it. */
async function mirrorIn(catalog) {
  const mirror = await catalog.createTable('db.mirror', { schema: SCHEMA })
  async function take(commits) {
    const { value: commit } = await commits.next()
    await mirror.applyChanges(commit, { on: ['id'] })
    return commit
  }
  return { mirror, take }
}

/** A mirror that has acknowledged one row, and the loop that it came from. */
async function startedMirror() {
  const { table, catalog, clock } = await streamedTable()
  const { mirror, take } = await mirrorIn(catalog)
  await table.append([row(1)])
  const first = table.consume('mirror')
  await (await take(first)).ack()
  return { table, clock, mirror, take, first }
}

/** A mirror that has applied, but not acknowledged, a commit from a clock that ran ahead. A later commit has corrected its time. */
async function mirrorPastCorrection() {
  const { table, clock, mirror, take, first } = await startedMirror()
  clock.time += 60 * DAY
  await table.append([row(2)])
  clock.time -= 60 * DAY - HOUR
  await take(first)
  await first.return()

  await table.append([row(3)])
  return { table, mirror, take }
}

test('orphan removal leaves the files of a snapshot that was thinned within the grace period', async () => {
  const { table, streamed, stream, thinLater, clock } = await streamedTable()
  await stream(1)
  const commits = await stream(5, { everyMs: 100 })
  await streamed.optimize()
  await stream(40, { everyMs: 100 })
  clock.time += 4 * DAY
  const finish = await startScan(table, { snapshotId: commits.at(-1).snapshotId })
  expect(await thinLater(0)).toBeGreaterThan(40)
  await table.removeOrphanFiles()
  expect(await finish()).toBe(6)
})

test('the files of a Delta version wait out the grace period from when it was thinned', async () => {
  const properties = { 'firnlake.thinning.log-versions': '10', 'delta.checkpointInterval': '5' }
  const { table, streamed, stream, clock } = await streamedTable({ format: 'delta', properties })
  const { upkeep } = adapterOf(table)
  await stream(1)
  const commits = await stream(5, { everyMs: 100 })
  await streamed.optimize()
  for (const _ of range(6)) await stream(5, { everyMs: 100 }).then(() => upkeep.checkpoint())
  clock.time += 2 * HOUR
  const finish = await startScan(table, { version: commits.at(-1).version })
  expect((await upkeep.thin()).thinnedVersions).toBeGreaterThan(10)
  clock.time += MINUTE
  await upkeep.deleteThinnedFiles()
  expect(await finish()).toBe(6)
})

test('frequent passes over a Delta log neither cut the grace period short nor put it off', async () => {
  const { rival, upkeep, write, clock, dataFiles } = await writtenTable()
  await write(20, 100)
  clock.time += 2 * HOUR
  const before = await dataFiles()
  const left = []
  for (const _ of range(3)) {
    expect((await upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
    // Another handle knows only what the table records.
    await adapterOf(rival).upkeep.deleteThinnedFiles()
    left.push((await dataFiles()).filter((name) => before.includes(name)).length)
    clock.time += 35 * MINUTE
    await write(8, 100)
  }
  expect(left.map((count) => count < before.length)).toEqual([false, false, true])
})

test('the files of a kept Delta version wait out the grace period once age has thinned it', async () => {
  const { table, upkeep, write, tend, clock } = await writtenTable()
  await write(20, 11_000)
  await tend()
  await write(8, 100)
  const finish = await startScan(table, { version: 3 })
  await upkeep.thin()
  expect(await versionsIn(table)).not.toContain(3)
  clock.time += MINUTE
  await upkeep.deleteThinnedFiles()
  expect(await finish()).toBe(3)
})

test.each([2, 3])('a pass gives up if another thins its commits before its listing %i', async (listing) => {
  const { rival, upkeep, write, storage } = await writtenTable({
    'firnlake.consumer.max-unmerged-commits': '2',
  })
  await write(1)
  const commits = rival.consume('behind')
  await commits.next()
  await commits.return()
  await write(20, 100)
  const others = []
  let listings = 0
  storage.before = async ({ method }) => {
    if (method === 'list' && ++listings === listing) others.push(await adapterOf(rival).upkeep.thin())
  }
  expect(await upkeep.thin()).toEqual({ thinnedVersions: 0 })
  expect(others[0].thinnedVersions).toBeGreaterThan(0)
})

test('a pass gives up if a consumer has moved on to a commit that it would drop', async () => {
  const { rival, upkeep, write, storage } = await writtenTable({
    'firnlake.consumer.max-unmerged-commits': '2',
  })
  await write(1)
  const commits = rival.consume('behind')
  await (await commits.next()).value.ack()
  const spared = (await rival.describe()).version + 2
  await write(20, 100)
  let inHand: { ack(): Promise<void> } | undefined
  storage.before = async ({ method, target }) => {
    if (method !== 'write' || !target.includes('.index.')) return
    storage.before = undefined
    // The last version that the pass spares, as after two acknowledgements.
    await rival.resetConsumer('behind', { from: spared })
    inHand = (await rival.consume('behind').next()).value
  }
  expect(await upkeep.thin()).toEqual({ thinnedVersions: 0 })
  await inHand.ack()
  expect((await upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
})

test('a pass gives up if a consumer has passed over a compaction to a commit that it would drop', async () => {
  const { rival, upkeep, write, storage } = await writtenTable({
    'firnlake.consumer.max-unmerged-commits': '2',
  })
  await write(1)
  const commits = rival.consume('behind')
  await (await commits.next()).value.ack()
  // These are the two commits that the pass spares.
  await write(1, 100)
  await rival.optimize()
  await write(20, 200)
  let inHand: { ack(): Promise<void> } | undefined
  storage.before = async ({ method, target }) => {
    if (method !== 'write' || !target.includes('.index.')) return
    storage.before = undefined
    await (await commits.next()).value.ack()
    inHand = (await commits.next()).value
  }
  const pass = await upkeep.thin()
  await inHand.ack()
  expect(pass).toEqual({ thinnedVersions: 0 })
  expect((await upkeep.thin()).thinnedVersions).toBeGreaterThan(0)
})

test('a consumer keeps its place among commits that all have one time', async () => {
  const { table, catalog, clock } = await streamedTable()
  const { mirror, take } = await mirrorIn(catalog)
  const { snapshotId } = await table.append([row(1)])
  // No commit is dated before the last.
  clock.time -= 1000
  const first = table.consume('mirror')
  await (await take(first)).ack()
  await table.append([row(2)])
  await take(first)
  await first.return()
  await table.rollbackToSnapshot(snapshotId)
  expect(await table.consumers()).toMatchObject([{ unreadCommits: 2 }])
  const second = table.consume('mirror')
  for (const _ of range(2)) await (await take(second)).ack()
  await second.return()
  expect(await idsOf(mirror)).toEqual([1])
})

test.each(['resetConsumer', 'dropConsumer'])(
  'after %s, versions are above one from a clock that ran ahead',
  async (call) => {
    const { table, mirror, take } = await mirrorPastCorrection()
    await table[call]('mirror')
    const second = table.consume('mirror')
    await take(second)
    await second.return()
    expect(await idsOf(mirror)).toEqual([1, 2, 3])
  },
)

test('an idle consumer waits on the clock of its table', async () => {
  const { table, clock } = await streamedTable()
  const commits = table.consume('mirror', { pollMs: DAY })
  const { sleep } = clock
  clock.sleep = (ms) => (ms === DAY ? table.append([row(1)]) : sleep(ms))
  expect((await commits.next()).value.operation).toBe('append')
  await commits.return()
})

test('a consumer keeps its place when the times around a rollback have been corrected', async () => {
  const { table, clock, mirror, take, first } = await startedMirror()
  clock.time += 60 * DAY
  const { snapshotId } = await table.append([row(2)])
  await table.append([row(3)])
  await table.rollbackToSnapshot(snapshotId)
  clock.time -= 60 * DAY - HOUR
  await table.append([row(4)])

  await (await take(first)).ack()
  await take(first)
  await first.return()
  const second = table.consume('mirror')
  for (const _ of range(3)) await (await take(second)).ack()
  await second.return()
  expect(await idsOf(mirror)).toEqual([1, 2, 4])
})

test('a Delta consumer is given no commit that a power cut could take back', async () => {
  const { table, catalog, storage, rival } = await streamedTable({ format: 'delta' })
  const { mirror, take } = await mirrorIn(catalog)
  await table.append([row(1)])
  const first = table.consume('mirror')
  await (await take(first)).ack()

  // The rival stands for a writer that has named its commit, and not flushed it yet.
  await rival.append([row(2)])
  const { metadataLocation } = await rival.describe()
  await take(first)
  await first.return()
  const isDurable = storage.targets('flush').includes(metadataLocation)
  const commitFile = localPath(metadataLocation)
  if (!isDurable)
    for (const file of [commitFile, join(dirname(commitFile), '_firnlake_last_commit')]) rmSync(file)

  const restarted = await tableIn(dirname(dirname(await homeOf(table))))
  await restarted.append([row(3)])
  const second = restarted.consume('mirror')
  for (const _ of range(isDurable ? 2 : 1)) await (await take(second)).ack()
  await second.return()
  expect(await idsOf(mirror)).toEqual(await idsOf(restarted))
})

test('a mirror misses nothing after it has applied a commit whose time is then corrected', async () => {
  const { table, mirror, take } = await mirrorPastCorrection()
  const second = table.consume('mirror')
  for (const _ of range(2)) await (await take(second)).ack()
  await second.return()
  expect(await idsOf(mirror)).toEqual([1, 2, 3])
})

test('a Delta writer skips a repeat only once the commit that it repeats is flushed', async () => {
  const { table, storage, rival } = await streamedTable({ format: 'delta' })
  const txn = { appId: 'loader', version: 1 }
  // The rival stands for a writer that has named its commit, and not flushed it yet.
  await rival.append([row(1)], { txn })
  const { metadataLocation } = await rival.describe()
  const writer = table.writer()
  const { committed } = await writer.write(row(1), { txn })
  const flushed = storage.targets('flush')
  await writer.close()
  expect([committed, flushed]).toEqual([false, expect.arrayContaining([metadataLocation])])
})

test("a checkpoint is written again if another process's clean-up deletes its draft", async () => {
  const { writer, upkeep, storage, namesIn, location, checkpoints } = await writtenTable()
  for (const id of range(5)) await writer.append([row(id)])
  storage.before = async ({ method }) => {
    if (method !== 'publish') return
    storage.before = undefined
    for (const name of await namesIn('_delta_log'))
      if (name.endsWith('.tmp')) rmSync(localPath(`${location}/_delta_log/${name}`))
  }
  await upkeep.checkpoint()
  expect(await checkpoints()).toEqual([5])
})
