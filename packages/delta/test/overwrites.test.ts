import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { deltaTable, idsIn, oneEach } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { expect, test } from 'vitest'

const BY_SPARK = { commitInfo: { engineInfo: 'Apache-Spark/4.1.3 Delta-Lake/4.4.0' } }
const lost = (version) => naming('LOG_GAP', `overwritten version ${version}`)

test('a commit that Spark renames its draft over is made again', async () => {
  const { table, log, storage } = await deltaTable({}, [{ id: 1 }])
  log.append(BY_SPARK)
  const draft = join(log.folder, `.${basename(log.path(3))}.6f1c.tmp`)
  writeFileSync(draft, JSON.stringify(BY_SPARK))
  const stat = storage.stat.bind(storage)
  storage.stat = (location) => {
    if (location.endsWith('.6f1c.tmp') && existsSync(draft)) renameSync(draft, log.path(3))
    return stat(location)
  }
  expect(await table.append([{ id: 2 }])).toMatchObject({ version: 4 })
  expect(await idsIn(table)).toEqual([1, 2])
})

test.each([2, 3])('the handle that made commit %d of 3 finds it overwritten', async (version) => {
  const { table, log } = await deltaTable({}, ...oneEach(1, 2, 3))
  log.write(version, [BY_SPARK])
  for (const call of [() => table.append([{ id: 4 }]), () => table.append([{ id: 4 }]), () => table.vacuum()])
    await expect(call()).rejects.toMatchObject(lost(version))
  expect(await idsIn(table)).toHaveLength(2)
})

test('any handle finds the last commit overwritten, until the note of it is deleted', async () => {
  const { log, reopen } = await deltaTable({}, ...oneEach(1, 2))
  log.write(2, [BY_SPARK])
  log.append(BY_SPARK)
  await expect((await reopen()).append([{ id: 2 }])).rejects.toMatchObject(lost(2))
  rmSync(join(log.folder, '_firnlake_last_commit'))
  await (await reopen()).append([{ id: 2 }])
  expect(await idsIn(await reopen())).toEqual([1, 2])
})

test.each(['an open', 'a new'])(
  '%s handle that reads a commit just before Spark replaces it checkpoints what Spark wrote',
  async (handle) => {
    const properties = { 'delta.checkpointInterval': '5' }
    const { table, catalog, log, storage, reopen } = await deltaTable({ properties })
    log.append(BY_SPARK)
    await table.append([{ id: 1 }])
    await (await reopen()).append([{ id: 2 }])
    await (await reopen()).append([{ id: 3 }])
    rmSync(join(log.folder, '_firnlake_last_commit'))
    const replacement = readFileSync(log.path(4))
    log.write(4, [{ commitInfo: { engineInfo: 'firnlake', txnId: 'replaced' } }])
    const read = storage.read.bind(storage)
    storage.read = async (location, range) => {
      const bytes = await read(location, range)
      if (location.endsWith(basename(log.path(4))) && !replacement.equals(bytes))
        writeFileSync(log.path(4), replacement)
      return bytes
    }
    // A catalog keeps one log for each name.
    if (handle === 'a new') await catalog.renameTable('db.t', 'db.u')
    const writer = handle === 'a new' ? await catalog.loadTable('db.u') : table
    expect(await writer.append([{ id: 4 }])).toMatchObject({ version: 5 })
    expect(await idsIn(await reopen())).toEqual([1, 2, 3, 4])
  },
)
