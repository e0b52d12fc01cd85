// What seeds of the plot `stream` once found. Any change to the product deals them anew.

import { rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { localPath } from '@firnlake/model/storage/location'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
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

test('a consumer keeps its place when the times around a rollback have been corrected', async () => {
  const { table, catalog, clock } = await streamedTable()
  const { mirror, take } = await mirrorIn(catalog)
  await table.append([row(1)])
  const first = table.consume('mirror')
  await (await take(first)).ack()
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
  const { table, catalog, clock } = await streamedTable()
  const { mirror, take } = await mirrorIn(catalog)
  await table.append([row(1)])
  const first = table.consume('mirror')
  await (await take(first)).ack()
  clock.time += 60 * DAY
  await table.append([row(2)])
  clock.time -= 60 * DAY - HOUR
  await take(first)
  await first.return()

  await table.append([row(3)])
  const second = table.consume('mirror')
  for (const _ of range(2)) await (await take(second)).ack()
  await second.return()
  expect(await idsOf(mirror)).toEqual([1, 2, 3])
})
