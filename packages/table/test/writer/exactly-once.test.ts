import { FirnlakeError } from '@firnlake/firnlake'
import { adapterOf } from '@firnlake/table/table'
import { beforeSwap, diskFull } from '@firnlake/testkit/faults/watched-storage'
import { idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { DELTA, FORMATS, goBack, writesOf } from '@firnlake/testkit/fixtures/formats'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'
import { outcomesOf, writtenTable } from '../support/writers.js'

const send = (writer, version, row = { id: version }, appId = 'app') =>
  writer.write(row, { txn: { appId, version } })
const sendAll = (writer, versions) => outcomesOf(versions.map((version) => send(writer, version)))

describe.each(FORMATS)('on %s', (_format, properties) => {
  test('only the repeated part of a batch is skipped, and a rollback takes versions back', async () => {
    const { table } = await writtenTable(properties)
    const writer = table.writer({ flushMs: 0 })
    const [first] = await Promise.all([send(writer, 0), send(writer, 1)])
    expect(await sendAll(writer, [1, 2, 2, 3])).toEqual(['skipped', 'written', 'skipped', 'written'])
    await goBack(table, first)
    expect(await sendAll(writer, [1, 2])).toEqual(['skipped', 'written'])
    await send(writer, 7, [])
    expect([await idsIn(table), await table.txnVersion('app')]).toEqual([[0, 1, 2], 7n])
  })

  sampled(test, { oneIn: 2 }).each([[undefined], [['id']]])(
    'a rival that lands part of a batch first doubles nothing (on: %j)',
    async (on) => {
      const { table, storage, rival } = await writtenTable(properties)
      const other = await rival()
      beforeSwap(storage, () => other.append([{ id: 0 }, { id: 1 }], { txn: { appId: 'app', version: 1 } }))
      const writer = table.writer({ on })
      const writes = [
        ...range(3).map((version) => send(writer, version)),
        send(writer, 0, { id: 3 }, 'other'),
        writer.write({ id: 4 }),
      ]
      expect(await outcomesOf(writes)).toEqual(['skipped', 'skipped', 'written', 'written', 'written'])
      expect(await idsIn(table)).toEqual(range(5))
      expect(await writesOf(table)).toHaveLength(2)
    },
  )

  test('a mirror gets changes in order with the writes, once', async () => {
    const { table: source, catalog } = await writtenTable(properties, { data: [{ id: 1, v: 'source' }] })
    const mirror = await catalog.createTable('db.mirror', {
      schema: await source.schema(),
      format: source.format,
    })
    const writer = mirror.writer({ on: ['id'], flushMs: 600_000 })
    for await (const commit of source.consume('mirror')) {
      const [, applied, again] = await Promise.all([
        writer.write([{ id: 1, v: 'before' }, { id: 2 }]),
        writer.applyChanges(commit),
        writer.applyChanges(commit),
      ])
      expect([applied, again]).toMatchObject([
        { committed: true, updatedRows: 1 },
        { committed: false, updatedRows: 0 },
      ])
      break
    }
    expect(await mirror.scan({ where: 'id = 1' }).toArray()).toEqual([{ id: 1, v: 'source' }])
    expect(await outcomesOf([writer.applyChanges({})])).toEqual(['INVALID_ARGUMENT'])
  })
})

test('versions behind a bad one are held back, and other applications are not', async () => {
  const { table } = await writtenTable({})
  const writer = table.writer({ flushMs: 0 })
  const writes = [
    send(writer, 0),
    send(writer, 1, { id: 'x' }),
    send(writer, 2),
    send(writer, 5, { id: 5 }, 'other'),
  ]
  expect(await outcomesOf(writes)).toEqual(['written', 'INVALID_VALUE 0', 'TXN_OUT_OF_ORDER', 'written'])
  await expect(writes[2]).rejects.toMatchObject({ cause: { code: 'INVALID_VALUE' } })
  expect(await sendAll(writer, [1, 2])).toEqual(['written', 'written'])

  const refused = writer.write({ id: 3 }, { txn: { appId: 'app', version: 3 }, typo: true })
  expect(await outcomesOf([refused, send(writer, 4)])).toEqual(['INVALID_ARGUMENT', 'TXN_OUT_OF_ORDER'])
  // The caller now knows, and goes on without version 3, which must not pass for written.
  expect(await sendAll(writer, [4])).toEqual(['written'])
  expect(await sendAll(writer, [3, 4])).toEqual(['TXN_OUT_OF_ORDER', 'skipped'])
  expect(await idsIn(table)).toEqual([0, 1, 2, 4, 5])
})

test('a version that waits behind a failing commit is held back', async () => {
  const { table, storage } = await writtenTable({})
  const writer = table.writer({ flushMs: 0 })
  let behind = Promise.resolve([])
  beforeSwap(storage, () => {
    behind = sendAll(writer, [1])
    throw diskFull()
  })
  expect([await sendAll(writer, [0]), await behind]).toEqual([['STORAGE_FAILED'], ['TXN_OUT_OF_ORDER']])
  expect(await sendAll(writer, [0, 1])).toEqual(['written', 'written'])
})

test('an unknown outcome is passed on and never retried', async () => {
  const { table } = await writtenTable({})
  const { catalog } = adapterOf(table).operations
  const commit = catalog.commit
  catalog.commit = async (...values) => {
    catalog.commit = commit
    await catalog.commit(...values)
    throw new FirnlakeError('COMMIT_STATE_UNKNOWN', 'The answer was lost.')
  }
  const writer = table.writer({ flushMs: 0 })
  expect(await outcomesOf([send(writer, 0), writer.write({ id: 2 })])).toEqual(
    Array(2).fill('COMMIT_STATE_UNKNOWN'),
  )
  expect(await sendAll(writer, [0, 1])).toEqual(['skipped', 'written'])
  expect(await sendAll(writer, [0])).toEqual(['skipped'])
  expect(await idsIn(table)).toEqual([0, 1, 2])
})

test('a txn that cannot be recorded fails its own write', async () => {
  const writer = (await writtenTable(DELTA)).table.writer()
  const writes = [
    send(writer, 0, {}, 'firnlake.x'),
    send(writer, 2n ** 63n, {}),
    send(writer, -1, {}),
    send(writer, 0),
  ]
  expect(await outcomesOf(writes)).toEqual([...Array(3).fill('INVALID_ARGUMENT'), 'written'])
})
