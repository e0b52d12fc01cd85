import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { backupWarehouse, openTable } from '@firnlake/firnlake'
import { adapterOf } from '@firnlake/table/table'
import { idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { versionsIn, writtenTable } from '@firnlake/testkit/fixtures/thinned-delta'
import { HOUR, range, tableIn } from '@firnlake/testkit/fixtures/upkeep'
import { SWEEP } from '@firnlake/testkit/sweep'
import { expect, onTestFinished, test } from 'vitest'

/** A thinned table that keeps version 2, whose files have been removed since. */
async function thinnedTable() {
  const world = await writtenTable()
  await world.write(2)
  await world.note(await world.table.delete('id = 1'))
  await world.write(16)
  await world.tend()
  return world
}

test('commits and their retries are published', async () => {
  const { table, rival, interpose } = await writtenTable()
  const events = []
  for (const name of ['firnlake:commit', 'firnlake:retry']) {
    const listener = (event) => events.push(event)
    subscribe(name, listener)
    onTestFinished(() => unsubscribe(name, listener))
  }
  interpose(() => rival.append([{ id: 1 }]))
  await table.append([{ id: 2 }])
  expect(events).toMatchObject([
    { table: 'db.t', version: 1, operation: 'WRITE', attempts: 1 },
    { table: 'db.t', reason: 'lost-race', failedAttempts: 1 },
    { version: 2, attempts: 2 },
  ])
})

test("a writer's commits are marked, leave checkpoints to upkeep, and neither list nor check the log", async () => {
  const { table, writer, upkeep, storage, clock, checkpoints } = await writtenTable()
  await writer.transaction((draft) => draft.append([{ id: 0 }]))
  const counts = []
  for (const id of range(6)) {
    storage.calls.length = 0
    clock.time += 26_000
    await writer.append([{ id }])
    counts.push(storage.calls.length)
    expect(storage.targets('list')).toEqual([])
  }
  expect(counts.at(-1)).toBe(counts[1])
  const { log } = adapterOf(table)
  for (const version of [1, 2]) expect((await log.commit(version)).info.firnlakeThinnable).toBe(true)
  expect(await checkpoints()).toEqual([])
  expect([await upkeep.checkpoint(), await upkeep.checkpoint()]).toMatchObject([
    { checkpoints: 1 },
    { checkpoints: 0 },
  ])
  expect(await checkpoints()).toEqual([7])

  const { commits, end } = await adapterOf(table).commitsSince({ from: 2, limit: 3 })
  expect([commits.map(({ version }) => version), end.version]).toEqual([[3, 4, 5], 5])
})

test('one superseded checkpoint stays in each stride of versions', SWEEP, async () => {
  const world = await writtenTable({
    'delta.checkpointInterval': '2',
    'firnlake.thinning.log-versions': '100',
  })
  await world.write(40, HOUR)
  const left = await world.checkpoints()
  expect(left.filter((version) => version < 40).map((version) => Math.floor(version / 10))).toEqual([
    0, 1, 2, 3,
  ])
  for (const version of range(50)) expect(await idsIn(world.rival, { version })).toEqual(world.idsAt(version))
})

test('a backup has the kept versions, and a purge leaves none', SWEEP, async () => {
  const { table, catalog, folder, home } = await thinnedTable()
  const destination = join(tempFolder(), 'backup')
  await backupWarehouse(folder, destination)
  const copy = await tableIn(destination)
  expect(await versionsIn(copy)).toEqual(await versionsIn(table))
  expect(await idsIn(copy, { version: 2 })).toEqual([1, 2])
  await catalog.dropTable('db.t', { purge: true })
  expect(existsSync(home)).toBe(false)
})

test('the oldest restorable version is a kept one, until a forced vacuum', SWEEP, async () => {
  const { table, clock } = await thinnedTable()
  expect((await table.health()).restorable).toMatchObject({ version: 0, isThinned: true })
  await table.vacuum({ olderThan: clock.time, force: true })
  await expect(table.restore({ version: 2 })).rejects.toMatchObject({ code: 'VERSION_VACUUMED' })
})

test.each(['index', 'segment'])(
  'a damaged %s stops no read of the log or write, and can be given up',
  SWEEP,
  async (kind) => {
    const world = await thinnedTable()
    const { home, namesIn, write, upkeep } = world
    const name = (await namesIn('_firnlake/history')).find((each) => each.includes(kind))
    writeFileSync(join(home, '_firnlake/history', name), 'damaged')
    const fresh = await openTable(home)
    await expect(idsIn(fresh, { version: 2 })).rejects.toMatchObject({ code: 'CORRUPT_LOG' })
    expect((await fresh.verify()).problems).toMatchObject([{ message: expect.stringContaining(name) }])
    const [version] = await write(10)
    expect(await idsIn(fresh, { version })).toEqual(world.idsAt(version))

    rmSync(join(home, '_firnlake/history'), { recursive: true })
    await expect(idsIn(await openTable(home), { version: 2 })).rejects.toMatchObject({
      code: 'SNAPSHOT_EXPIRED',
    })
    await upkeep.thin()
    expect((await fresh.verify()).problems).toEqual([])
  },
)

test('a new handle still looks out for Spark once its files have been thinned away', SWEEP, async () => {
  const { home, write, tend, namesIn } = await writtenTable()
  const checksum = `${'0'.repeat(20)}.crc`
  writeFileSync(join(home, '_delta_log', checksum), '{}')
  await write(20)
  await tend()
  expect(await namesIn('_delta_log')).not.toContain(checksum)
  const { log } = adapterOf(await openTable(home))
  await log.latest()
  expect(log.overwrites.sharesDiskWithSpark).toBe(true)
})
