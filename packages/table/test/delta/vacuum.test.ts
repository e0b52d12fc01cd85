import { existsSync, rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { DAY, deltaTable, filesUnder, idsIn, oneEach } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { plant, plantOrphan } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const now = () => ({ olderThan: new Date(), force: true })

/** Versions 1 to 4 each hold one row in one file, and were committed 40, 20, 10 and 1 days ago. */
async function overwritten(definition) {
  const made = await deltaTable(definition)
  const { table, log } = made
  for (const id of [1, 2, 3, 4]) await table.overwrite([{ id }])
  for (const [version, days] of [50, 40, 20, 10, 1].entries()) {
    const ms = Date.now() - days * DAY
    log.edit(version, 'remove', () => ({ deletionTimestamp: ms }))
    log.date(version, ms)
    for (const { path } of log.actions(version, 'add')) plantTime(join(made.home, path), ms)
  }
  return { ...made, table: await made.reopen() }
}

const plantTime = (path, ms) => utimesSync(path, new Date(ms), new Date(ms))

async function readable(table) {
  const found = []
  for (const version of [1, 2, 3, 4])
    found.push(await idsIn(table, { version }).catch(({ code }) => (code === 'VERSION_VACUUMED' ? [] : code)))
  return found.flat()
}

describe('retention', () => {
  sampled(test, { oneIn: 3 }).each([
    ['7 days by default', {}, () => ({}), [3, 4]],
    ["the table's own", { 'delta.deletedFileRetentionDuration': 'interval 2 weeks' }, () => ({}), [2, 3, 4]],
    ['longer if asked', {}, () => ({ olderThan: Date.now() - 30 * DAY }), [1, 2, 3, 4]],
    ['the last few versions', {}, () => ({ ...now(), retainLast: 3 }), [2, 3, 4]],
    ['nothing old if forced', {}, now, [4]],
  ])('keeps %s', async (_, properties, options, kept) => {
    const { table, home } = await overwritten({ properties })
    const before = filesUnder(home)
    const planned = await table.vacuum({ ...options(), dryRun: true })
    expect(filesUnder(home)).toEqual(before)
    expect(await table.vacuum(options())).toEqual({ ...planned, dryRun: false })
    expect([planned.deletedFiles.length, await readable(table)]).toEqual([4 - kept.length, kept])
  })

  test('a longer retention holds even when a checkpoint has dropped the tombstones', async () => {
    const { table, reopen } = await overwritten({ properties: { 'delta.checkpointInterval': '5' } })
    await table.append([{ id: 5 }])
    const cold = await reopen()
    expect((await cold.vacuum({ olderThan: Date.now() - 15 * DAY })).deletedFiles).toHaveLength(1)
    expect(await readable(cold)).toEqual([2, 3, 4])
  })

  test("less than the table's is refused without force", async () => {
    const { table } = await overwritten()
    for (const call of ['vacuum', 'maintain'])
      await expect(table[call]({ olderThan: Date.now() - 6 * DAY })).rejects.toMatchObject(
        naming('RETENTION_TOO_SHORT', '168 hours'),
      )
    expect(await readable(table)).toEqual([1, 2, 3, 4])
  })
})

test('a vacuumed version says so to a count, a restore and its changes, and the table is unharmed', async () => {
  const { table, log } = await overwritten()
  await table.vacuum()
  const vacuumed = { ...naming('VERSION_VACUUMED', 'Version 1 of'), details: { version: 1 } }
  await expect(table.scan({ version: 1 }).count()).rejects.toMatchObject(vacuumed)
  await expect(table.restore({ version: 1 })).rejects.toMatchObject(vacuumed)
  await expect(table.changes({ from: 0 }).toArray()).rejects.toMatchObject(vacuumed)
  expect([log.commits().at(-1), await idsIn(table), (await table.verify()).ok]).toEqual([5, [4], true])
  expect(await table.restore({ version: 3 })).toMatchObject({
    committed: true,
    version: 6,
    previousVersion: 5,
  })
  expect(await idsIn(table)).toEqual([3])
})

test('a version that is vacuumed while it is read says so', async () => {
  const { table } = await deltaTable()
  for (const id of [1, 2]) await table.append([{ id }])
  await table.overwrite([{ id: 3 }])
  const rows = table.scan({ version: 2, limit: 5 }).rows()
  await rows.next()
  await table.vacuum(now())
  await expect(rows.next()).rejects.toMatchObject(naming('VERSION_VACUUMED', 'Version 2 of'))
})

test('a restore cannot bring back files that a running vacuum is about to delete', async () => {
  const { catalog, storage, reopen } = await overwritten()
  const outcomes = []
  const remove = storage.delete.bind(storage)
  storage.delete = async (path) => {
    if (path.endsWith('.parquet'))
      outcomes.push(await (await reopen()).restore({ version: 2 }).catch(({ code }) => code))
    return remove(path)
  }
  await (await catalog.loadTable('db.t')).vacuum()
  expect(outcomes).toEqual(['VERSION_VACUUMED', 'VERSION_VACUUMED'])
  expect(await idsIn(await reopen())).toEqual([4])
})

test("old orphans go, but no young one, hidden file or nested table's, whatever the retention", async () => {
  const properties = { 'delta.deletedFileRetentionDuration': 'interval 0 hours' }
  const { table, catalog, home } = await deltaTable({ properties }, [{ id: 1 }])
  const nested = await catalog.createTable('db.nested', {
    format: 'delta',
    schema: { id: 'int' },
    location: join(home, 'nested'),
  })
  await nested.append([{ id: 9 }])
  for (const path of filesUnder(join(home, 'nested')))
    plantTime(join(home, 'nested', path), Date.now() - 9 * DAY)
  for (const path of ['_change_data/a.parquet', '.a.crc']) plant(join(home, path), Date.now() - 2 * DAY)
  const old = await plantOrphan(table, home, Date.now() - 2 * DAY)
  await plantOrphan(table, home, Date.now() - 60_000)
  expect((await table.vacuum()).deletedFiles).toEqual([old])
  await catalog.dropTable('db.t', { purge: true })
  expect([existsSync(join(home, '_delta_log')), await idsIn(nested)]).toEqual([false, [9]])
})

test('a file that a retained version lost stops the vacuum, so that a restore can still mend the table', async () => {
  const { table, log, home } = await overwritten()
  const lost = join(home, log.actions(4, 'add')[0].path)
  rmSync(lost)
  await expect(table.vacuum(now())).rejects.toMatchObject(naming('FILE_NOT_FOUND', lost))
  await expect(idsIn(table, { version: 4 })).rejects.toMatchObject(naming('FILE_NOT_FOUND', lost))
  expect((await table.verify()).problems).toMatchObject([{ file: expect.stringContaining(lost) }])
  await table.restore({ version: 3 })
  expect(await idsIn(table)).toEqual([3])
})

test('deletion vectors stay while a version needs them', async () => {
  const { table, home } = await deltaTable(
    { properties: { 'delta.enableDeletionVectors': 'true' } },
    oneEach(1, 2, 3).flat(),
  )
  for (const id of [1, 2]) await table.delete(`id = ${id}`)
  const vectors = () => filesUnder(home).filter((path) => path.startsWith('deletion_vector_'))
  expect(vectors()).toHaveLength(2)
  await table.vacuum(now())
  expect([vectors().length, await idsIn(table), (await table.verify({ deep: true })).ok]).toEqual([
    1,
    [3],
    true,
  ])
  await table.maintain(now())
  await table.vacuum(now())
  expect([vectors().length, await idsIn(table)]).toEqual([0, [3]])
})

test('a version can be restored while its files are left, though its deletion vectors have changed since', async () => {
  const properties = { 'delta.enableDeletionVectors': 'true' }
  const { table } = await deltaTable({ properties }, [{ id: 1 }, { id: 2 }, { id: 3 }])
  for (const id of [1, 2]) await table.delete(`id = ${id}`)
  expect((await table.vacuum({ olderThan: Date.now() + DAY, force: true })).deletedFiles).toHaveLength(1)
  await expect(table.restore({ version: 2 })).rejects.toMatchObject({ code: 'VERSION_VACUUMED' })
  await table.restore({ version: 1 })
  expect(await idsIn(table)).toEqual([1, 2, 3])
})
