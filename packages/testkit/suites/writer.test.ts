import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { FORMATS, inFormat, selecting, writesOf } from '@firnlake/testkit/fixtures/formats'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'

const range = (length, start = 0) => Array.from({ length }, (_, index) => start + index)
const idsOf = async (table, options) =>
  (await table.scan(options).toArray()).map(({ id }) => id).sort((a, b) => a - b)

describe.each(FORMATS)('a writer on %s', (_format, properties) => {
  async function twoHandles() {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', inFormat({ schema: { id: 'int', v: 'int' }, properties }))
    const other = await (await openTestCatalog(folder)).catalog.loadTable('db.t')
    return { catalog, table, other }
  }

  test('gathers writes and streams into commits, and refuses only the bad one', async () => {
    const { catalog, table, other } = await twoHandles()
    const writer = table.writer({ flushMs: 60_000, summary: { job: 'j' } })
    const [first, bad, last] = await Promise.allSettled([
      writer.write({ id: 0 }),
      writer.write([{ id: 100 }, { id: 'x' }]),
      writer.write([{ id: 1 }, { id: 2 }]),
    ])
    expect(bad.reason).toMatchObject({ code: 'INVALID_VALUE', details: { row: 1, column: 'id' } })
    expect(first.value).toMatchObject({ committed: true, summary: { job: 'j' } })
    expect(last.value).toEqual(first.value)
    expect(await idsOf(other, selecting(first.value))).toEqual([0, 1, 2])

    await pipeline(Readable.from(range(50, 3).map((id) => ({ id }))), writer)
    expect(await idsOf(other)).toEqual(range(53))
    expect(await writesOf(table)).toHaveLength(2)

    const unawaited = writer.write({ id: 53 })
    await catalog.close()
    expect((await unawaited).committed).toBe(true)
    expect(await idsOf(other)).toEqual(range(54))
    await expect(writer.write({ id: 54 })).rejects.toMatchObject({ code: 'WRITER_CLOSED' })
  })

  test('upserts beside another writer', async () => {
    const { table, other } = await twoHandles()
    const [ours, theirs] = [table, other].map((each) => each.writer({ on: ['id'], flushMs: 0 }))
    await Promise.all([
      ours.write({ id: 1, v: 1 }),
      ours.write({ id: 1, v: 2 }),
      ours.write({ id: 1 }),
      theirs.write({ id: 1 }),
    ])
    expect(await table.scan().toArray()).toEqual([{ id: 1, v: 2 }])
  })

  test('writes each version once, when two writers run the same applications', async () => {
    const { table, other } = await twoHandles()
    const send = (writer, count) =>
      range(count).map((id) => writer.write({ id }, { txn: { appId: `partition-${id % 3}`, version: id } }))
    const results = await Promise.all([...send(table.writer(), 7), ...send(other.writer(), 12)])
    expect(results.filter(({ committed }) => committed)).toHaveLength(12)
    expect(await idsOf(table)).toEqual(range(12))
    expect((await writesOf(table)).length).toBeLessThanOrEqual(2)
    expect(await Promise.all(range(3).map((at) => table.txnVersion(`partition-${at}`)))).toEqual([
      9n,
      10n,
      11n,
    ])
  })
})
