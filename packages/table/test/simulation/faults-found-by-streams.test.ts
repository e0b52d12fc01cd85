// What seeds of the plot `stream` once found. Any change to the product deals them anew.

import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { MINUTE, streamedTable } from '@firnlake/testkit/fixtures/thinning'
import { DAY, HOUR, range } from '@firnlake/testkit/fixtures/upkeep'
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
  const mirror = await catalog.createTable('db.mirror', { schema: { id: 'int', part: 'string', v: 'int' } })
  await table.append([row(1)])
  const first = table.consume('mirror')
  const take = async (commits) => {
    const { value: commit } = await commits.next()
    await mirror.applyChanges(commit, { on: ['id'] })
    return commit
  }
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
