import { DAY, deltaTable, idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { expect, test } from 'vitest'

const send = (table, version, appId = 'feed') => table.append([{ id: version }], { txn: { appId, version } })

test('a restore takes versions back, through a checkpoint too, and undoing it brings them forward', async () => {
  const { table, reopen } = await deltaTable({ properties: { 'delta.checkpointInterval': '4' } })
  for (const version of [1, 2]) await send(table, version)
  await send(table, 0, 'late')
  await table.restore({ version: 1 })
  const cold = await reopen()
  const versions = () => Promise.all(['feed', 'late'].map((appId) => cold.txnVersion(appId)))
  expect(await versions()).toEqual([1n, null])
  expect(await cold.restore({ version: 1 })).toMatchObject({ committed: false })
  await cold.restore({ version: 3 })
  expect(await versions()).toEqual([2n, 0n])
  await cold.restore({ version: 1 })
  for (const version of [1, 2]) await send(cold, version)
  await send(cold, 0, 'late')
  expect(await idsIn(cold)).toEqual([0, 1, 2])
})

test('a restore takes back the version of an empty write', async () => {
  const { table } = await deltaTable()
  await table.append([], { txn: { appId: 'feed', version: 1 } })
  await table.restore({ version: 0 })
  expect(await send(table, 1)).toMatchObject({ committed: true })
})

test('a transaction can restore and send the batch again, in several writes', async () => {
  const { table } = await deltaTable()
  for (const version of [1, 2]) await send(table, version)
  await table.transaction(async (draft) => {
    await draft.restore({ version: 1 })
    expect(await draft.txnVersion('feed')).toBe(1n)
    for (const version of [1, 2, 2]) await send(draft, version)
  })
  expect([await idsIn(table), await table.txnVersion('feed')]).toEqual([[1, 2, 2], 2n])
})

test('a restore in a transaction does not take back the version of a batch whose rows it leaves', async () => {
  const { table } = await deltaTable()
  for (const version of [1, 2]) await send(table, version)
  await table.transaction(async (draft) => {
    await draft.restore({ version: 1 })
    if ((await table.txnVersion('feed')) === 2n) await send(table, 3)
  })
  expect([await idsIn(table), await table.txnVersion('feed')]).toEqual([[1], 1n])
})

test("firnlake's own application ids are never taken back", async () => {
  const { table, log } = await deltaTable({}, [{ id: 1 }])
  await table.overwrite([{ id: 2 }])
  await table.vacuum({ olderThan: Date.now() + DAY, force: true })
  log.append({ txn: { appId: 'firnlake.other', version: 5 } })
  await table.append([{ id: 3 }])
  await table.restore({ version: 2 })
  expect([await table.txnVersion('firnlake.vacuum'), await table.txnVersion('firnlake.other')]).toEqual([
    2n,
    5n,
  ])
})

test("no write may use one of firnlake's own application ids", async () => {
  const { table } = await deltaTable()
  await expect(send(table, 1, 'firnlake.other')).rejects.toMatchObject(
    naming('INVALID_ARGUMENT', "firnlake's own"),
  )
})
