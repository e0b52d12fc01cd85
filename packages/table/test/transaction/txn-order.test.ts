import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { openCatalog, openTable } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { codeOf } from '@firnlake/testkit/fixtures/core-catalog'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, onTestFinished, test } from 'vitest'

const batch = (version, appId = 'feed') => ({ txn: { appId, version } })
const BAD = [{ id: 'not a number' }]

/** Rows that come only once `release` is called. */
function heldBack(rows) {
  let release = () => {}
  const released = new Promise((resolve) => {
    release = resolve
  })
  async function* stream() {
    await released
    yield* rows
  }
  return { rows: stream(), release }
}

describe.each(['iceberg', 'delta'])('%s', (format) => {
  async function setUp() {
    const folder = tempFolder()
    const [catalog, second] = [await openCatalog(folder), await openCatalog(folder)]
    onTestFinished(() => Promise.all([catalog.close(), second.close()]))
    const table = await catalog.createTable('db.t', { format, schema: { id: 'int' } })
    const other = await second.loadTable('db.t')
    /** Takes as long as a few commits, so that a write that does not wait has landed by its end. */
    async function meanwhile() {
      for (const version of [1, 2, 3]) await other.append([], batch(version, 'another'))
    }
    return { catalog, table, other, meanwhile }
  }

  test('writes of every kind land in the order of their calls, through any handle', async () => {
    const { table, other, meanwhile } = await setUp()
    const link = join(tempFolder(), 'link')
    symlinkSync(localPath((await table.describe()).location), link)
    const third = format === 'delta' ? await openTable(link) : other
    const first = heldBack([{ id: 1 }])
    const writes = [
      table.append(first.rows, batch(1)),
      other.overwrite([{ id: 2 }, { id: 3 }], batch(2)),
      third.upsert([{ id: 4 }], { on: ['id'], ...batch(3) }),
      table.delete('id = 2', batch(4)),
      other.update({ set: { id: 5 }, where: 'id = 4', ...batch(5) }),
      third.transaction((draft) => draft.append([{ id: 6 }], batch(6))),
    ]
    await meanwhile()
    first.release()
    expect((await Promise.all(writes)).map(({ committed }) => committed)).toEqual(Array(6).fill(true))
    expect([await idsOf(table), await table.txnVersion('feed')]).toEqual([[3, 5, 6], 6n])
  })

  test('one options object can serve every call, and closing waits for them all', async () => {
    const { catalog, table, other } = await setUp()
    const options = batch(0)
    const writes = [1, 2, 3].map((id) => {
      options.txn.version = id
      return table.append([{ id }], options)
    })
    await catalog.close()
    await Promise.all(writes)
    expect(await idsOf(other)).toEqual([1, 2, 3])
  })

  test("another table's writes do not wait", async () => {
    const { catalog, table } = await setUp()
    const copy = await catalog.createTable('db.copy', { format, schema: { id: 'int' } })
    const first = heldBack([{ id: 1 }])
    const write = table.append(first.rows, batch(1))
    expect(await copy.append([{ id: 2 }], batch(2))).toMatchObject({ committed: true })
    first.release()
    await write
  })

  sampled(test, { oneIn: 3 }).each([
    ['rows', (table) => table.append(BAD, batch(2)), 'INVALID_VALUE'],
    ['options', (table) => table.upsert([{ id: 2 }], { onn: ['id'], ...batch(2) }), 'INVALID_ARGUMENT'],
    ['signal', (table) => table.append([], { ...batch(2), signal: AbortSignal.abort() }), 'ABORTED'],
  ])(
    'a batch that fails for its %s fails those behind it, and all can be sent again',
    async (_, fail, code) => {
      const { table } = await setUp()
      const send = (id) => table.append([{ id }], batch(id))
      const writes = [send(1), fail(table), send(3), send(4)]
      expect(await Promise.all(writes.map(codeOf))).toEqual([
        undefined,
        code,
        'TXN_OUT_OF_ORDER',
        'TXN_OUT_OF_ORDER',
      ])
      await expect(writes[2]).rejects.toMatchObject({
        ...naming('TXN_OUT_OF_ORDER', 'from version 2'),
        cause: { code },
      })
      await Promise.all([1, 2, 3, 4].map(send))
      expect(await idsOf(table)).toEqual([1, 2, 3, 4])
    },
  )

  test('a failure holds nothing back if its version was written all the same', async () => {
    const { table } = await setUp()
    const writes = [
      table.append(BAD, batch(1)),
      table.append([{ id: 1 }], batch(1)),
      table.append([{ id: 2 }], batch(2)),
    ]
    await Promise.allSettled(writes)
    expect(await idsOf(table)).toEqual([1, 2])
  })

  test('a caller may go on after a failure, but that batch is then refused and not skipped', async () => {
    const { table } = await setUp()
    await table.append([{ id: 1 }], batch(1))
    await expect(table.append(BAD, batch(2))).rejects.toMatchObject({ code: 'INVALID_VALUE' })
    await table.append([{ id: 3 }], batch(3))
    expect(await table.append([{ id: 1 }], batch(1))).toMatchObject({ committed: false })
    await expect(table.append([{ id: 2 }], batch(2))).rejects.toMatchObject(
      naming('TXN_OUT_OF_ORDER', 'new version'),
    )
    await table.append([{ id: 2 }], batch(4))
    expect(await idsOf(table)).toEqual([1, 2, 3])
  })

  test('a write that waits can be aborted', async () => {
    const { table } = await setUp()
    const [first, controller] = [heldBack([{ id: 1 }]), new AbortController()]
    const write = table.append(first.rows, batch(1))
    const waiting = table.append([{ id: 2 }], { ...batch(2), signal: controller.signal })
    controller.abort()
    expect(await codeOf(waiting)).toBe('ABORTED')
    first.release()
    await write
    expect(await idsOf(table)).toEqual([1])
  })

  test('a transaction that a later version overtakes fails', async () => {
    const { table, other } = await setUp()
    const write = table.transaction(async (draft) => {
      await draft.append([{ id: 1 }], batch(1))
      await other.append([{ id: 2 }], batch(2))
    })
    await expect(write).rejects.toMatchObject(naming('TXN_OUT_OF_ORDER', 'Version 1'))
    expect(await idsOf(table)).toEqual([2])
  })

  test('a transaction whose batch another writer has sent, and gone on from, is skipped', async () => {
    const { table, other } = await setUp()
    await table.transaction(async (draft) => {
      await draft.append([{ id: 1 }], batch(1))
      for (const id of [1, 2]) await other.append([{ id }], batch(id))
    })
    expect(await idsOf(table)).toEqual([1, 2])
  })
})
