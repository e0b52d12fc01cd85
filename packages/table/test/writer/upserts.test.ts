import { DELTA, DELTA_VECTORS, FORMATS, writesOf } from '@firnlake/testkit/fixtures/formats'
import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import { expect, test } from 'vitest'
import { outcomesOf, writtenTable } from '../support/writers.js'

const sortedRows = async (table) => (await table.scan().toArray()).sort((a, b) => Number(a.id - b.id))

test.each(FORMATS)(
  'partial rows add up, and a new key needs its required columns, on %s',
  async (_, properties) => {
    const schema = { id: 'long', name: 'string not null', n: 'int' }
    const { table } = await writtenTable(properties, { schema, data: [{ id: 1, name: 'old', n: 1 }] })
    const writer = table.writer({ on: ['id'] })
    const outcomes = await outcomesOf([
      writer.write({ id: 1n, n: 2 }),
      writer.write({ id: 2, n: 9 }),
      writer.write([
        { id: 2, name: 'first', n: 3 },
        { id: 2n, name: 'second' },
      ]),
      writer.write([{ id: 3, name: 'lost' }, { name: 'no key' }]),
      writer.write({ id: 3, n: 9 }),
      writer.write({ id: 1, name: null }),
      writer.write({ id: 1, n: 'x' }),
      writer.write(arrow.tableFromArrays({ id: BigInt64Array.of(2n), n: Int32Array.of(4) })),
    ])
    const isNull = 'NULL_IN_REQUIRED_COLUMN 0'
    expect(outcomes).toEqual([
      'written',
      isNull,
      'written',
      'MISSING_KEY 1',
      isNull,
      isNull,
      'INVALID_VALUE 0',
      'written',
    ])
    expect(await sortedRows(table)).toEqual([
      { id: 1n, name: 'old', n: 2 },
      { id: 2n, name: 'second', n: 4 },
    ])
    expect((await writesOf(table)).length).toBeLessThanOrEqual(2)
  },
)

test('a key that is no column, or a stream that does not fit in memory, is refused', async () => {
  const { table } = await writtenTable({})
  function* endless() {
    for (;;) yield { id: 1 }
  }
  const writer = table.writer({ on: ['id'], maxBufferedBytes: 10_000 })
  const writes = [
    table.writer({ on: ['nope'] }).write({ id: 1 }),
    writer.write(endless()),
    writer.write({ id: 2 }),
  ]
  expect(await outcomesOf(writes)).toEqual(['UNKNOWN_COLUMN', 'INVALID_ARGUMENT', 'written'])
})

const LAYOUTS = [{}, { 'format-version': '3' }, DELTA, DELTA_VECTORS]

sampled(test, [0]).each(range(24))(
  'random upserts come to the same as one by one (seed %i)',
  async (seed) => {
    const { below, pick, chance, several } = seededRandom(`upserts ${seed}`)
    const schema = {
      id: 'int',
      part: 'string',
      need: 'int not null',
      geo: { struct: { x: 'int', y: 'int' } },
    }
    const make = async () =>
      (await writtenTable(LAYOUTS[seed % 4], { schema, partitionBy: seed % 3 ? ['part'] : [] })).table
    const [gathered, oneByOne] = [await make(), await make()]
    const values = {
      part: () => pick(['a', 'b', null, chance(0.2) ? '' : 'a']),
      need: () => (chance(0.05) ? null : below(9)),
      geo: () => pick([null, { x: below(9) }, { x: 1, y: below(9) }]),
      extra: () => pick([null, below(9), below(9), 'text']),
    }
    const rowOf = (id) =>
      Object.fromEntries([
        ['id', chance(0.03) ? null : id],
        ...Object.entries(values).flatMap(([name, value]) => (chance(0.6) ? [[name, value()]] : [])),
      ])
    const writer = gathered.writer({ on: ['id'], mergeSchema: true, flushMs: 0 })
    for (const _round of range(seed === 0 ? 1 : 3)) {
      const writes = several(12, 20, () => [...new Set(several(1, 3, () => below(6)))].map(rowOf))
      const failed = (results) => results.map(({ status }) => status)
      const expected = []
      for (const rows of writes)
        expected.push(
          ...(await Promise.allSettled([oneByOne.upsert(rows, { on: ['id'], mergeSchema: true })])),
        )
      expect(failed(await Promise.allSettled(writes.map((rows) => writer.write(rows))))).toEqual(
        failed(expected),
      )
      expect(await sortedRows(gathered)).toEqual(await sortedRows(oneByOne))
    }
  },
)
