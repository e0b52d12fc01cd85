// Any change to the product deals the simulation's seeds anew, so what a seed once found is kept here.
import { rmSync } from 'node:fs'
import { localPath } from '@firnlake/format'
import { expect, test } from 'vitest'
import { connectionLost, once } from '../../catalog/test/support/faults.js'
import { connect } from '../../catalog/test/support/tables.js'
import { Catalog } from '../src/catalog.js'

const idsOf = async (table) => (await table.scan().toArray()).map(({ id }) => id).sort()

/** A table of one row through a watched connection, and through that of a `rival`, who wrote the row. */
async function sharedTable(properties = {}) {
  const own = await connect()
  const other = await connect(own.folder, { runtime: own.clock })
  const rival = await new Catalog(other.catalog).createTable('db.t', { schema: { id: 'int' }, properties })
  await rival.append([{ id: 1 }])
  return { ...own, rival, table: await new Catalog(own.catalog).loadTable('db.t') }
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
