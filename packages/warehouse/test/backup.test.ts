import { fork } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { backupWarehouse, relocateWarehouse } from '@firnlake/firnlake'
import { LocalStorage } from '@firnlake/format'
import { once as firstTime } from '@firnlake/testkit/faults/watched-storage'
import { codeOf, pointer } from '@firnlake/testkit/fixtures/core-catalog'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import {
  abortedAt,
  addStatistics,
  appendEach,
  dataPaths,
  filesIn,
  fingerprint,
  keptTable,
  LIVES,
  liveALife,
  MERGE_ON_READ,
  plant,
  portrait,
  SCHEMA,
  tableIn,
} from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { expect, onTestFinished, test, vi } from 'vitest'

const freePath = () => join(tempFolder(), 'back up #1')

sampled(test, ['v2 upgraded to v3']).each(LIVES)(
  'a backup of %s has its whole history, and needs no original',
  async (_, properties, upgradeTo) => {
    const { table, folder, home, close, everything } = await keptTable({ partitionBy: ['part'], properties })
    await liveALife(table, upgradeTo)
    const [expected, before, backup] = [await portrait(table), fingerprint(home), freePath()]
    expect(await backupWarehouse(folder, backup)).toMatchObject({
      tables: ['db.t'],
      files: filesIn(backup).length,
    })
    expect(fingerprint(home)).toEqual(before)
    await close()
    rmSync(folder, { recursive: true })

    const copy = await tableIn(backup)
    expect([await portrait(copy), (await copy.verify({ deep: true })).problems]).toEqual([expected, []])
    expect((await copy.removeOrphanFiles(everything())).deletedFiles).toEqual([])
    await copy.delete('id = 11')
    await copy.maintain(everything())
    expect([await idsOf(copy), existsSync(folder)]).toEqual([[1, 4, 13], false])
  },
)

test('tables, data, statistics and namespaces from outside the warehouse come along', async () => {
  const [outside, backup] = [tempFolder(), freePath()]
  const properties = {
    ...MERGE_ON_READ,
    'write.data.path': `${outside}/d`,
    'write.metadata.path': `${outside}/m`,
  }
  const { table, catalog, folder, close } = await keptTable({ properties })
  const { snapshotId: first } = await table.append([row(1), row(2)])
  const { snapshotId: second } = await table.delete('id = 2')
  addStatistics(
    folder,
    [first, second].map((id) => [id, join(outside, 'shared.stats')]),
  )
  await catalog.createNamespace('far', { properties: { location: `${outside}/far`, owner: 'me' } })
  const far = await catalog.createTable('far.t', { schema: SCHEMA })
  const [shared] = await dataPaths(table)
  await far.addFiles([shared])
  await far.delete('true')
  await far.addFiles([`file:${shared}`])
  await backupWarehouse(folder, backup)
  await close()
  for (const each of [folder, outside]) rmSync(each, { recursive: true })

  const { catalog: restored } = await openTestCatalog(backup)
  await restored.createTable('far.new', { schema: SCHEMA })
  const results = []
  for (const name of ['db.t', 'far.t']) {
    const copy = await restored.loadTable(name)
    await copy.append([row(3)])
    results.push([await idsOf(copy), (await copy.verify()).problems])
  }
  expect(results).toEqual([
    [[1, 3], []],
    [[1, 2, 3], []],
  ])
  expect([(await restored.namespaceProperties('far')).owner, existsSync(outside)]).toEqual(['me', false])
})

test('two names for one folder become two tables that can each be vacuumed', async () => {
  const { table, catalog, folder, everything } = await keptTable()
  await appendEach(table, [1, 2])
  await catalog.registerTable('db.twin', pointer(folder))
  const backup = freePath()
  await backupWarehouse(folder, backup)
  const copy = await tableIn(backup)
  await copy.overwrite([row(3)])
  await copy.vacuum(everything())
  expect(await idsOf(await tableIn(backup, 'db.twin'))).toEqual([1, 2])
})

test('a warehouse that was moved is backed up from where it is', async () => {
  const { table, folder, close } = await keptTable()
  await appendEach(table, [1, 2])
  await close()
  const [moved, backup] = [freePath(), freePath()]
  renameSync(folder, moved)
  await backupWarehouse(moved, backup)
  const copy = await tableIn(backup)
  await copy.append([row(3)])
  expect(await idsOf(copy)).toEqual([1, 2, 3])
})

test('a vacuum that takes files from under a backup makes it start again', async () => {
  const { table, folder, everything } = await keptTable()
  await appendEach(table, [1, 2])
  const tidy = firstTime(() => table.overwrite([row(3)]).then(() => table.vacuum(everything())))
  const { create } = LocalStorage.prototype
  const backup = freePath()
  const spy = vi.spyOn(LocalStorage.prototype, 'create').mockImplementation(function (location) {
    const out = create.call(this, location)
    return { ...out, close: () => out.close().then(() => location.includes('back up') && tidy()) }
  })
  onTestFinished(() => spy.mockRestore())
  await backupWarehouse(folder, backup)
  const copy = await tableIn(backup)
  expect([await idsOf(copy), (await copy.removeOrphanFiles(everything())).deletedFiles]).toEqual([[3], []])
})

test.each([
  ['a missing file', 'FILE_NOT_FOUND', (paths) => rmSync(paths[1])],
  ['an abort', 'ABORTED', () => abortedAt(1)],
  ['an abort at the very end', 'ABORTED', () => abortedAt(2)],
])('after %s the destination is as it was', async (_, code, disturb) => {
  const { table, folder } = await keptTable()
  await appendEach(table, [1, 2])
  const paths = await dataPaths(table)
  const [fresh, existing] = [freePath(), tempFolder()]
  for (const destination of [fresh, existing]) {
    const options = existsSync(paths[1]) ? disturb(paths) : undefined
    expect(await codeOf(backupWarehouse(folder, destination, options))).toBe(code)
  }
  expect([existsSync(fresh), readdirSync(existing)]).toEqual([false, []])
})

test.each([
  ['has a file', (path) => plant(join(path, 'a.txt'))],
  ['is a file', (path) => plant(path)],
  ['is a link into the warehouse', (path, folder) => symlinkSync(join(folder, 'empty'), path)],
  [
    'has a link into the warehouse',
    (path, folder) => {
      mkdirSync(path)
      symlinkSync(join(folder, 'db'), join(path, 'db'))
    },
  ],
])('a destination that %s is refused', async (_, prepare) => {
  const { table, folder, home } = await keptTable()
  await table.append([row(1)])
  mkdirSync(join(folder, 'empty'))
  const [destination, before] = [freePath(), fingerprint(home)]
  prepare(destination, folder)
  const code = await codeOf(backupWarehouse(folder, destination))
  expect([code, fingerprint(home)]).toEqual(['INVALID_ARGUMENT', before])
})

test('of two backups into one folder, one is refused and the other is whole', async () => {
  const { table, folder } = await keptTable()
  await appendEach(table, [1, 2])
  const backup = freePath()
  const codes = await Promise.all([1, 2].map(() => codeOf(backupWarehouse(folder, backup))))
  expect(codes.sort()).toEqual(['INVALID_ARGUMENT', undefined])
  expect((await (await tableIn(backup)).verify()).problems).toEqual([])
})

test(
  'a backup taken while processes move money between two tables restores elsewhere, and adds up',
  SWEEP,
  async () => {
    const { catalog, folder } = await openTestCatalog(undefined)
    for (const name of ['db.x', 'db.y']) {
      const table = await catalog.createTable(name, {
        schema: { id: 'int', v: 'int' },
        properties: MERGE_ON_READ,
      })
      await table.append([0, 1, 2, 3].map((id) => ({ id, v: 100 })))
    }
    const tellers = ['0', '1'].map((teller) =>
      fork(new URL('../../testkit/fixtures/teller.mjs', import.meta.url), [folder, 'across', teller, '1e9'], {
        execArgv: [],
      }),
    )
    const ended = tellers.map((child) => once(child, 'close'))
    const stop = () =>
      Promise.all(tellers.map((child, index) => child.kill('SIGKILL') || ended[index]).concat(ended))
    onTestFinished(stop)
    await Promise.all(tellers.map((child) => once(child, 'message').then(() => child.send('go'))))
    for await (const _ of (await catalog.loadTable('db.x')).follow({ pollMs: 5 }))
      if ((await (await catalog.loadTable('db.x')).history()).length > 5) break

    const [backup, restored] = [freePath(), freePath()]
    await backupWarehouse(folder, backup)
    expect(tellers.map(({ exitCode }) => exitCode)).toEqual([null, null])
    await stop()
    cpSync(backup, restored, { recursive: true })
    rmSync(backup, { recursive: true })
    await relocateWarehouse(restored)

    const [x, y] = [await tableIn(restored, 'db.x'), await tableIn(restored, 'db.y')]
    const rows = [...(await x.scan().toArray()), ...(await y.scan().toArray())]
    expect([rows.length, rows.reduce((sum, { v }) => sum + v, 0)]).toEqual([8, 800])
    expect((await x.history()).length).toBe((await y.history()).length)
    for (const table of [x, y]) expect((await table.verify({ deep: true })).problems).toEqual([])
  },
)
