import { describe, expect, test } from 'vitest'
import { acked, changesOf, drain, mirrorOf, rowsOf, sync } from '../fixtures/consumers.js'
import { EVOLVING_FORMATS, goBack, positionOf } from '../fixtures/formats.js'
import { row } from '../fixtures/rivals.js'
import { DAY, SCHEMA, tableIn } from '../fixtures/upkeep.js'
import { openTestCatalog } from '../fixtures/warehouse.js'
import { SWEEP } from '../sweep.js'

describe.each(EVOLVING_FORMATS)('a consumer on %s', (format, properties) => {
  async function open() {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { format, schema: SCHEMA, properties })
    return { catalog, table, rival: await tableIn(folder) }
  }

  test('starts with the present rows, gets them again until it acknowledges, and then goes on', async () => {
    const { table, rival } = await open()
    await table.append([row(1), row(2)])
    await table.delete('id = 1')
    await table.append([row(3)])
    const [first] = await drain(table, 'c')
    await table.append([row(4)])

    const [again, next] = await drain(rival, 'c')
    expect([await changesOf(again), await changesOf(next)]).toEqual([['+2', '+3'], ['+4']])
    expect([again.txn, again.previousTxnVersion]).toEqual([first.txn, null])
    expect(next.previousTxnVersion).toBe(first.txn.version)
    expect(next.txn.version).toBeGreaterThan(first.txn.version)
    expect(await table.consumers()).toMatchObject([{ name: 'c', unreadCommits: 2, isExpired: false }])

    await next.ack()
    await first.ack()
    expect(await table.consumers()).toMatchObject([{ unreadCommits: 0, lagMs: 0, maxLagMs: 7 * DAY }])
    expect(positionOf((await table.consumers())[0])).toBe(positionOf(next))
    await table.optimize({ minInputFiles: 2 })
    await table.update({ set: { v: 5 }, where: 'id = 4' })
    expect(await acked(table, 'c')).toEqual([['-4', '+4']])
    const { metadataLocation, properties: after } = await table.describe()
    expect(await acked(table, 'c')).toEqual([])
    expect((await table.describe()).metadataLocation).toBe(metadataLocation)
    expect(Object.keys(after).filter((key) => key.includes('head-until'))).toEqual([])
  })

  test('is brought back in line after a rollback of a commit that it never acknowledged', async () => {
    const { table, catalog } = await open()
    const mirror = await mirrorOf(catalog, format)
    const good = await table.append([row(1), row(2)])
    await sync(table, mirror)
    await table.upsert([{ id: 2, v: 9 }, row(3)], { on: ['id'] })
    const [bad] = await drain(table, 'mirror')
    expect(await mirror.applyChanges(bad, { on: ['id'] })).toMatchObject({ insertedRows: 1, updatedRows: 1 })
    await goBack(table, good)

    expect(await sync(table, mirror)).toMatchObject([
      { committed: false },
      { updatedRows: 1, deletedRows: 1 },
    ])
    expect(await rowsOf(mirror)).toEqual([row(1), row(2)])
  })

  test('gets no commit that only records a txn, and is told when it starts again', async () => {
    const { table } = await open()
    await table.append([row(1)])
    await acked(table, 'c')
    await table.append([], { txn: { appId: 'app', version: 1 } })
    await table.append([row(2)])
    expect(await drain(table, 'c')).toMatchObject([{ isStart: false }])
    await table.resetConsumer('c')
    expect(await drain(table, 'c')).toMatchObject([{ isStart: true }])
  })

  test('cannot be applied midway to a mirror that was made anew, until it is reset', async () => {
    const { table, catalog } = await open()
    await table.append([row(1)])
    await sync(table, await mirrorOf(catalog, format))
    await catalog.dropTable('db.mirror', { purge: true })
    const mirror = await mirrorOf(catalog, format)
    await table.append([row(2)])
    await expect(sync(table, mirror)).rejects.toMatchObject({ code: 'TXN_OUT_OF_ORDER' })
    expect(await rowsOf(mirror)).toEqual([])
    await table.resetConsumer('mirror')
    await sync(table, mirror)
    expect(await rowsOf(mirror)).toEqual([row(1), row(2)])
  })

  test.runIf(format === 'iceberg')('keeps its tag from being moved or dropped', async () => {
    const { table } = await open()
    await table.append([row(1)])
    await acked(table, 'c')
    const tag = 'firnlake.consumer.c'
    await expect(table.dropTag(tag)).rejects.toThrow('Reset or drop the consumer "c"')
    await expect(table.createTag(tag, { replace: true })).rejects.toThrow('Reset or drop the consumer "c"')
  })

  test('refuses an acknowledgement after a reset or a drop', SWEEP, async () => {
    const { table } = await open()
    const one = await table.append([row(1)])
    await table.append([row(2)])
    const [before] = await drain(table, 'c')
    await table.resetConsumer('c', { from: positionOf(one) })
    await expect(before.ack()).rejects.toMatchObject({
      code: 'CONSUMER_NOT_FOUND',
      message: expect.stringMatching(/was reset/),
    })
    const [after] = await drain(table, 'c')
    expect(await changesOf(after)).toEqual(['+2'])
    expect(after.txn.version).toBeGreaterThan(before.txn.version)

    await table.dropConsumer('c')
    await expect(after.ack()).rejects.toThrow(/was dropped/)
    expect(await table.consumers()).toEqual([])
    if (format === 'iceberg') expect(await table.inspect.refs()).toMatchObject([{ name: 'main' }])
    await expect(table.dropConsumer('c')).rejects.toMatchObject({ code: 'CONSUMER_NOT_FOUND' })
    await expect(table.resetConsumer('c')).rejects.toMatchObject({ code: 'CONSUMER_NOT_FOUND' })
    const [anew] = await drain(table, 'c')
    expect(anew.txn.version).toBeGreaterThan(after.txn.version)
    await expect(after.ack()).rejects.toThrow(/was reset/)
  })

  test('lists, resets and drops txn applications, unseen by consumers', async () => {
    const { table } = await open()
    const write = async (appId, version) =>
      (await table.append([row(version)], { txn: { appId, version } })).committed
    await write('b', 5)
    await write('a', 7)
    await acked(table, 'c')
    expect(await table.resetTxnApplication('a', 2)).toEqual({ committed: true })
    expect(await table.resetTxnApplication('a', 2)).toEqual({ committed: false })
    expect(await table.txnApplications()).toEqual([
      { appId: 'a', version: 2n },
      { appId: 'b', version: 5n },
    ])
    expect(await table.dropTxnApplication('b')).toEqual({ committed: true })
    expect(await table.dropTxnApplication('b')).toEqual({ committed: false })
    expect([await write('a', 2), await write('a', 3)]).toEqual([false, true])
    expect(await table.txnApplications()).toEqual([{ appId: 'a', version: 3n }])
    expect(await write('b', 0)).toBe(true)
    expect(await acked(table, 'c')).toEqual([['+3'], ['+0']])
  })
})
