// Any change to the product deals the simulation's seeds anew, so what a seed once found is kept here.

import { readdirSync, rmSync } from 'node:fs'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { localPath } from '@firnlake/model/storage/location'
import { beforeSwap, connectionLost, diskFull, isSwap, once } from '@firnlake/testkit/faults/watched-storage'
import { connect } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { expect, test } from 'vitest'

/** A table of one row through a watched connection, and through that of a `rival`, who wrote the row. */
async function sharedTable(properties = {}, format = 'iceberg') {
  const own = await connect()
  const other = await connect(own.folder, { runtime: own.clock })
  const rival = await catalogOn(other.catalog).createTable('db.t', {
    format,
    schema: { id: 'int' },
    properties,
  })
  await rival.append([{ id: 1 }])
  return { ...own, rival, table: await catalogOn(own.catalog).loadTable('db.t') }
}

/** Has the rival supersede and expire the current snapshot, just as its manifest list is about to be read. */
function expireUnderReader({ rival, storage, clock }) {
  const overtake = once(async () => {
    await rival.append([{ id: 2 }])
    await rival.expireSnapshots({ olderThan: new Date(clock.time), force: true })
  })
  storage.before = ({ method, target }) => method === 'read' && target.includes('/snap-') && overtake()
}

test('an append lands though its parent expires while it reads it', async () => {
  const shared = await sharedTable()
  expireUnderReader(shared)
  await shared.table.append([{ id: 3 }])
  expect(await idsOf(shared.table)).toEqual([1, 2, 3])
})

test('with no retry left, that append reports a lost race and not a lost file', async () => {
  const shared = await sharedTable({ 'commit.retry.num-retries': '0' })
  expireUnderReader(shared)
  await expect(shared.table.append([{ id: 3 }])).rejects.toMatchObject({ code: 'COMMIT_RETRIES_EXHAUSTED' })
  expect(await idsOf(shared.table)).toEqual([1, 2])
})

test('an append fails if the manifest list of the current snapshot is really gone', async () => {
  const { table, rival } = await sharedTable()
  const [{ manifestList }] = await rival.inspect.snapshots()
  rmSync(localPath(manifestList))

  await expect(table.append([{ id: 2 }])).rejects.toMatchObject({
    code: 'FILE_NOT_FOUND',
    details: { file: manifestList },
  })
})

test('verify raises an error from the catalog, and does not blame the index for it', async () => {
  const { table, database } = await sharedTable()
  database.onStatement = (text) => {
    if (text.startsWith('SELECT snapshot FROM')) throw connectionLost()
  }
  await expect(table.verify()).rejects.toMatchObject({ code: 'CATALOG_FAILED' })
})

/** A Delta table at version 1, whose log is cleaned up to every second version at once. */
async function shortLog() {
  const properties = { 'delta.checkpointInterval': '2', 'delta.logRetentionDuration': '0 seconds' }
  const shared = await sharedTable(properties, 'delta')
  const folder = `${localPath((await shared.table.describe()).location)}/_delta_log`
  return {
    ...shared,
    async rivalAppends(...ids) {
      for (const id of ids) await shared.rival.append([{ id }])
    },
    logFiles: () =>
      readdirSync(folder)
        .flatMap((name) => /^0+(\d.*)/.exec(name)?.[1] ?? [])
        .sort(),
  }
}

const LOG_AT_4 = ['4.checkpoint.parquet', '4.json']

test('a stalled Delta commit cannot take the name of a version that was cleaned up', async () => {
  const { table, storage, rivalAppends, logFiles } = await shortLog()
  beforeSwap(storage, () => rivalAppends(2, 3, 4))
  await expect(table.append([{ id: 9 }])).rejects.toMatchObject({ code: 'COMMIT_STATE_UNKNOWN' })
  expect(logFiles()).toEqual(LOG_AT_4)
  expect(await idsOf(table)).toEqual([1, 2, 3, 4])
})

test.each([
  ['flushed', ({ method, target }) => method === 'flush' && target[0].endsWith('.tmp')],
  ['published', isSwap],
])('a Delta append lands though a clean-up takes its draft before it is %s', async (_step, isStep) => {
  const { table, storage, rivalAppends } = await shortLog()
  const overtake = once(() => rivalAppends(2))
  // As a real flush would, which this storage leaves out.
  storage.before = async (call) => {
    if (!isStep(call)) return
    await overtake()
    if (call.method === 'flush') await storage.stat(call.target[0])
  }
  expect(await table.append([{ id: 9 }])).toMatchObject({ version: 3 })
  expect(await idsOf(table)).toEqual([1, 2, 9])
})

test.each([
  ['begun', ({ method, target }) => method === 'create' && target.endsWith('.tmp')],
  ['published', ({ name }) => name?.endsWith('.checkpoint.parquet')],
])('a checkpoint is dropped if the log is cleaned past it before it is %s', async (_step, isStep) => {
  const { table, storage, rivalAppends, logFiles } = await shortLog()
  const overtake = once(() => rivalAppends(3, 4))
  const { create } = storage
  storage.before = (call) => isStep(call) && overtake()
  storage.create = (target) => {
    const file = create(target)
    const append = async (chunks) => {
      await storage.before({ method: 'create', target })
      return file.append(chunks)
    }
    return { ...file, append }
  }
  expect(await table.append([{ id: 2 }])).toMatchObject({ version: 2 })
  expect(logFiles()).toEqual(LOG_AT_4)
  expect((await table.verify()).problems).toEqual([])
})

test('a repeated publish is not taken for a lost race once its commit has been cleaned up', async () => {
  const { table, storage, rivalAppends } = await shortLog()
  const { publish } = storage
  storage.publish = async (...values) => {
    storage.publish = publish
    await publish(...values)
    await rivalAppends(3, 4)
    return false
  }
  await expect(table.append([{ id: 2 }])).rejects.toMatchObject({ code: 'COMMIT_STATE_UNKNOWN' })
  expect(await idsOf(table)).toEqual([1, 2, 3, 4])
})

test('a Delta write that finds itself done already flushes the commit that did it', async () => {
  const { table, storage } = await sharedTable({}, 'delta')
  const load = () => table.append([{ id: 2 }], { txn: { appId: 'loader', version: 1 } })
  storage.before = ({ method, target }) => {
    if (method === 'flush' && target[0].endsWith('.json')) throw diskFull()
  }
  await expect(load()).rejects.toMatchObject({ code: 'COMMIT_STATE_UNKNOWN' })
  await expect(load()).rejects.toMatchObject({ code: 'STORAGE_FAILED' })

  storage.before = undefined
  storage.calls.length = 0
  expect(await load()).toMatchObject({ committed: false, version: 2 })
  expect(await load()).toMatchObject({ committed: false, version: 2 })
  expect(storage.targets('flush')).toEqual([(await table.describe()).metadataLocation])
})

test('a disk error while looking for a lost draft is reported, and not the draft', async () => {
  const { table, storage, rivalAppends } = await shortLog()
  const overtake = once(() => rivalAppends(2))
  const failure = diskFull()
  storage.before = async (call) => {
    if (isSwap(call)) await overtake()
    if (call.method === 'stat' && call.target.endsWith('.tmp')) throw failure
  }
  await expect(table.append([{ id: 9 }])).rejects.toBe(failure)
  expect(await idsOf(table)).toEqual([1, 2])
})
