import { WRITER_MEMBER } from '@firnlake/format/metadata/thinned-history'
import { beforeSwap, diskFull, isSwap } from '@firnlake/testkit/faults/watched-storage'
import { deltaTable, idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { EVOLVING_FORMATS, FORMATS, writesOf } from '@firnlake/testkit/fixtures/formats'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { outcomesOf, storedIds, writtenTable } from '../support/writers.js'

describe.each(FORMATS)('on %s', (_format, properties) => {
  test('each bad write is refused alone, with its own row, and the rest share one commit in order', async () => {
    const { table } = await writtenTable(properties, { schema: { id: 'int not null', v: 'string' } })
    const writer = table.writer()
    function* failing() {
      yield { id: 100 }
      throw new Error('broken')
    }
    const outcomes = await outcomesOf([
      writer.write({ id: 0 }),
      writer.write([{ id: 100 }, { id: 101 }, { id: 'x' }]),
      writer.write(new Set([{ id: 1 }])),
      writer.write([{ id: 100 }, { id: 101, other: 1 }]),
      writer.write(failing()),
      writer.write([{ id: 2 }, { id: 3 }].values()),
      writer.write({ v: 'no id' }),
      writer.write('text'),
      writer.write({
        get id() {
          throw new Error('getter')
        },
      }),
      writer.write({ id: 100 }, { branch: 'b' }),
      writer.write(arrow.tableFromArrays({ id: Int32Array.of(4, 5) })),
      writer.write([]),
    ])
    expect(outcomes).toEqual([
      ...['written', 'INVALID_VALUE 2', 'written', 'UNKNOWN_COLUMN 1', 'broken', 'written'],
      ...[
        'NULL_IN_REQUIRED_COLUMN 0',
        'INVALID_ARGUMENT',
        'getter',
        'INVALID_ARGUMENT',
        'written',
        'written',
      ],
    ])
    expect(await storedIds(table)).toEqual(range(6))
    expect(await writesOf(table)).toHaveLength(1)
  })

  test('mergeSchema takes the first type of a new column, but nothing from a write that fails', async () => {
    const { table } = await writtenTable(properties)
    const writer = table.writer({ mergeSchema: true })
    const outcomes = await outcomesOf([
      writer.write({ id: 'x', a: true, unused: 1 }),
      writer.write({ id: 0, a: 'text' }),
      writer.write([
        { id: 9, b: 1n },
        { id: 9, a: 1 },
      ]),
      writer.write({ id: 9, '': 1 }),
      writer.write({ id: 1, b: { c: 1 } }),
    ])
    expect(outcomes).toEqual(['INVALID_VALUE 0', 'written', 'INVALID_VALUE 1', 'INVALID_SCHEMA', 'written'])
    expect(await table.scan().toArray()).toEqual([
      { id: 0, v: null, a: 'text', b: null },
      { id: 1, v: null, a: null, b: { c: 1 } },
    ])
    expect(await writesOf(table)).toHaveLength(1)
  })

  test('a failed commit fails its own writes, and the writer goes on', async () => {
    const { table, storage } = await writtenTable(properties)
    const writer = table.writer()
    storage.before = ({ method, target }) => {
      if (method === 'flush' || isSwap({ method, target })) throw diskFull()
    }
    const failed = outcomesOf([writer.write({ id: 0 }), writer.write({ id: 1 })])
    await writer.flush()
    expect(await failed).toEqual(['STORAGE_FAILED', 'STORAGE_FAILED'])
    storage.before = undefined
    await writer.write({ id: 2 })
    expect(await storedIds(table)).toEqual([2])
  })

  test('a writer is refused at once where it could not commit', async () => {
    const { table, catalog } = await writtenTable(properties)
    const [view] = await catalog.readView([table])
    expect(() => view.writer()).toThrow(expect.objectContaining({ code: 'READ_ONLY' }))
    await table.transaction((draft) =>
      expect(() => draft.writer()).toThrow(/cannot be part of a transaction/),
    )
    await catalog[Symbol.asyncDispose]()
    expect(() => table.writer()).toThrow(expect.objectContaining({ code: 'CATALOG_CLOSED' }))
  })

  test('a read view refuses reads once it is disposed of', async () => {
    const { table, catalog } = await writtenTable(properties, { data: [{ id: 1 }] })
    const view = await catalog.readView([table])
    expect(await storedIds(view[0])).toEqual([1])
    await view[Symbol.asyncDispose]()
    const reads = [view[0].scan().toArray(), view[0].scan({ asOf: new Date() }).count(), view[0].history()]
    expect(await outcomesOf(reads)).toEqual(reads.map(() => 'TRANSACTION_ENDED'))
    expect(await storedIds(table)).toEqual([1])
  })

  test('thousands of bad writes cost one commit, and a few conversions each', SWEEP, async () => {
    const { table } = await writtenTable(properties)
    const writer = table.writer()
    let reads = 0
    class Counted {
      get v() {
        reads++
        return 'v'
      }
    }
    const writes = range(4000).map((id) =>
      writer.write(Object.assign(new Counted(), { id: id % 2 ? 'x' : id })),
    )
    expect(await outcomesOf(writes)).toEqual(
      range(4000).map((id) => (id % 2 ? 'INVALID_VALUE 0' : 'written')),
    )
    expect(reads).toBeLessThan(4 * 4000)
    expect(await writesOf(table)).toHaveLength(1)
  })
})

sampled(test, ['delta']).each(EVOLVING_FORMATS)(
  "another process's change of schema is followed on %s",
  async (_, properties) => {
    const { table, rival, storage } = await writtenTable(properties)
    const [writer, other] = [table.writer({ flushMs: 0 }), await rival()]
    await writer.write({ id: 0, v: 'a' })
    await other.renameColumn('v', 'w')
    expect(await outcomesOf([writer.write({ id: 9, v: 'b' }), writer.write({ id: 1, w: 'b' })])).toEqual([
      'UNKNOWN_COLUMN 0',
      'written',
    ])

    // The rival takes the column's name for another type while the commit is under way.
    const merging = table.writer({ mergeSchema: true })
    beforeSwap(storage, () => other.addColumn('n', 'string'))
    expect(await outcomesOf([merging.write({ id: 9, n: 1 }), merging.write({ id: 2 })])).toEqual([
      'INVALID_VALUE 0',
      'written',
    ])
    expect(await idsIn(table)).toEqual([0, 1, 2])
  },
)

test('a write is copied at the call', async () => {
  const { table } = await writtenTable(
    {},
    { schema: { id: 'int', v: 'string', tags: { list: 'int' }, raw: 'binary' } },
  )
  const writer = table.writer()
  const row = { id: 0, tags: [1], raw: new Uint8Array(60_000) }
  const ids = Int32Array.of(9, 1, 2)
  const lists = arrow.vectorFromArray(
    [[9], [2], [3, 4]],
    new arrow.List(new arrow.Field('item', new arrow.Int32())),
  )
  const texts = arrow.vectorFromArray(['nine', null, 'two'], new arrow.Utf8())
  function* reusing(reused = { id: 3 }) {
    for (; reused.id < 5; reused.id++) yield reused
  }
  const slice = new arrow.Table({ id: arrow.makeVector(ids), v: texts, tags: lists }).slice(1)
  const writes = [writer.write(row), writer.write(slice), writer.write(reusing())]
  for (const values of [row.tags, row.raw, ids, texts.data[0].values, lists.data[0].children[0].values])
    values.fill(65)
  await Promise.all(writes)
  expect((await table.scan().toArray()).map(({ id, v, tags, raw }) => [id, v, tags, raw?.[0]])).toEqual([
    [0, null, [1], 0],
    [1, null, [2], undefined],
    [2, 'two', [3, 4], undefined],
    [3, null, null, undefined],
    [4, null, null, undefined],
  ])
})

test('a value that only the partitioning refuses has its row', async () => {
  const { table } = await writtenTable(
    {},
    { schema: { id: 'decimal(2,1)' }, partitionBy: ['truncate(10, id)'] },
  )
  const writer = table.writer()
  const writes = [writer.write({ id: 1 }), writer.write([{ id: 2 }, { id: 3 }, { id: '-9.9' }])]
  expect(await outcomesOf(writes)).toEqual(['written', 'VALUE_OUT_OF_RANGE 2'])
})

test('a value that only Delta Lake refuses has its row, also in a long stream', async () => {
  const { log, reopen } = await deltaTable({
    schema: { id: 'int', part: 'string', code: 'string', small: { list: 'int' } },
    partitionBy: ['part'],
  })
  log.edit(0, 'metaData', ({ schemaString }) => {
    const schema = JSON.parse(schemaString)
    schema.fields[2].metadata = { __CHAR_VARCHAR_TYPE_STRING: 'varchar(2)' }
    schema.fields[3].type.elementType = 'byte'
    return { schemaString: JSON.stringify(schema) }
  })
  const table = await reopen()
  const writer = table.writer({ mergeSchema: true, maxBufferedBytes: 20_000 })
  const times = new arrow.Table({ at: arrow.vectorFromArray([1n], new arrow.TimeMicrosecond()) })
  const outcomes = await outcomesOf([
    writer.write({ id: 0, part: 'a', code: 'ab', small: [127] }),
    writer.write([{ part: 'a' }, { part: '' }]),
    writer.write([{}, {}, { code: 'abc' }]),
    writer.write([{ small: [1, 2] }, { small: [3, 128] }]),
    writer.write(times),
    writer.write({ '': 1 }),
    writer.write({ id: 1 }),
    writer.write([...range(500).map((id) => ({ id })), { part: '' }].values()),
  ])
  await writer.close()
  expect(outcomes).toEqual([
    ...['written', 'INVALID_VALUE 1', 'VALUE_OUT_OF_RANGE 2', 'VALUE_OUT_OF_RANGE 1'],
    ...[expect.stringContaining('UNSUPPORTED_FEATURE'), 'INVALID_SCHEMA', 'written', 'INVALID_VALUE 500'],
  ])
  expect(await idsIn(table)).toEqual([0, 1])
  expect(await writesOf(table)).toHaveLength(1)
})

test('close flushes, can be repeated, and ends the writes', async () => {
  const { table } = await writtenTable({}, { data: [{ id: 0 }] })
  await table.createBranch('side')
  const writer = table.writer({ flushMs: 600_000, branch: 'side' })
  await writer.write({ id: 1 })
  const waiting = [writer.write({ id: 2 }), writer.write({ id: 3 }, { signal: AbortSignal.abort() })]
  const outcomes = outcomesOf(waiting)
  await Promise.all([writer[Symbol.asyncDispose](), writer.close()])
  expect(await outcomes).toEqual(['written', 'ABORTED'])
  expect([await idsIn(table), await idsIn(table, { ref: 'side' })]).toEqual([[0], [0, 1, 2]])
  expect(await outcomesOf([writer.write({ id: 4 })])).toEqual(['WRITER_CLOSED'])
})

test('writes that nobody awaits are refused past the limit, and taken again once there is room', async () => {
  const { table } = await writtenTable({})
  const writer = table.writer({ maxBufferedBytes: 1000 })
  // The rows share one string, and are refused for their id before it is converted.
  const row = { id: 'x', v: 'v'.repeat(2 ** 24) }
  const outcomes = outcomesOf(range(18).map(() => writer.write(row)))
  await writer.ready()
  await writer.write({ id: 1 })
  expect(await outcomes).toEqual([...Array(16).fill('INVALID_VALUE 0'), 'WRITER_FULL', 'WRITER_FULL'])
})

test('only a writer that may thin marks its commits', async () => {
  const { table } = await writtenTable({})
  const summaryWith = async (history) => (await table.writer({ history }).write({ id: 1 })).summary
  expect((await summaryWith(undefined))[WRITER_MEMBER]).toBe('main')
  expect((await summaryWith('all'))[WRITER_MEMBER]).toBeUndefined()
})

test('bad options are refused with their names', async () => {
  const { table } = await writtenTable({})
  const cases = {
    flushMs: -1,
    maxBufferedBytes: 0,
    on: [],
    history: 'none',
    summary: { operation: 'x' },
    flush: 1,
  }
  for (const [name, value] of Object.entries(cases))
    expect(() => table.writer({ [name]: value })).toThrow(name)
})

test('rows before a very large one that adds a column are kept', SWEEP, async () => {
  const { table } = await writtenTable({})
  await table.append([{ id: 0 }, { id: 1, large: 'x'.repeat(2 ** 23) }].values(), { mergeSchema: true })
  expect(await idsIn(table, { select: ['id'] })).toEqual([0, 1])
})
