import { sql } from '@firnlake/firnlake'
import {
  casesFor,
  DELTA,
  DELTA_MODES,
  DELTA_VECTORS,
  FORMATS,
  isDelta,
  positionOf,
} from '@firnlake/testkit/fixtures/formats'
import {
  counts,
  DELETION_VECTORS,
  MODES,
  modeProperties,
  tableWith,
} from '@firnlake/testkit/fixtures/row-changes'
import { tuplesOf } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const bytes = (...values) => Uint8Array.from(values)
const map = (...entries) => new Map(entries)

/** A type, and two of its values that are easy to confuse. */
const PRIMITIVES = [
  ['boolean', false, true],
  ['int', 0, -(2 ** 31)],
  ['long', 2n ** 63n - 1n, 2n ** 63n - 2n],
  ['float', Number.NaN, -Infinity],
  ['double', 0.1, 0.10000000000000002],
  ['decimal(9,2)', '-0.01', '0.00'],
  ['decimal(38,0)', '18446744073709551617', '1'],
  ['date', '1969-12-31', '1970-01-01'],
  ['time', '00:00:00.000000', '00:00:00.000001'],
  ['timestamp', new Date(-1), new Date(0)],
  ['timestamptz', new Date(0), new Date(1)],
  ['timestamptz_ns', new Date(0), new Date(1)],
  ['string', '', '\0'],
  ['string', `${'💰'.repeat(20)}a`, `${'💰'.repeat(20)}b`],
  ['uuid', '00000000-0000-0000-0000-000000000000', 'f79c3e09-677c-4bbd-a479-3f349cb785e7'],
  ['fixed[3]', bytes(0, 0, 0), bytes(0, 0, 255)],
  ['binary', bytes(), bytes(0)],
]
const OTHERS = [
  ['double', 0, -0],
  [{ list: 'int' }, [], [null]],
  [{ list: { list: 'boolean' } }, [[true], [false]], [[true, false]]],
  [{ list: { struct: { a: 'string not null' } } }, [null, { a: '' }], [{ a: '' }, null]],
  [
    { struct: { a: 'int', b: { struct: { c: 'long not null' } } } },
    { a: null, b: null },
    { a: null, b: { c: 0n } },
  ],
  [{ struct: { a: 'int', u: 'unknown' } }, { a: null, u: null }, { a: 0, u: null }],
  [{ map: ['string', 'int'] }, map(['a', null]), map(['a', 0])],
  [{ map: ['long', { list: 'date' }] }, map([1n, []], [2n, null]), map([1n, null], [2n, []])],
]

describe.each([
  ['copy-on-write', modeProperties(3, 'copy-on-write')],
  ['merge-on-read', DELETION_VECTORS],
  ...DELTA_MODES,
])('with %s', (_, properties) => {
  sampled(test, { oneIn: 4 }).each(casesFor(properties, [...PRIMITIVES, ...OTHERS]))(
    '%j is set, copied, upserted and carried over',
    async (type, x, y) => {
      const start = [x, y, null, x, y].map((c, id) => ({ id, c, d: y }))
      const { table } = await tableWith({ schema: { id: 'int', c: type, d: type }, properties }, start)
      expect((await table.update({ set: { c: x }, where: 'id = 0' })).committed).toBe(false)
      const from = positionOf(await table.update({ set: { c: sql`d`, d: x }, where: 'id = 0' }))
      await table.upsert(
        [
          { id: 1, c: x },
          { id: 2, d: null },
          { id: 5, c: y },
        ],
        { on: ['id'] },
      )
      await table.delete('id = 3')
      expect(await tuplesOf(table)).toEqual([
        [0, y, x],
        [1, x, y],
        [2, null, null],
        [4, y, y],
        [5, y, null],
      ])
      const changes = await table.changes({ from }).toArray()
      expect(changes.map(({ type, row }) => `${type} ${row.id}`).sort()).toEqual([
        'delete 1',
        'delete 2',
        'delete 3',
        'insert 1',
        'insert 2',
        'insert 5',
      ])
    },
  )
})

describe.each([
  ['iceberg', DELETION_VECTORS, PRIMITIVES],
  // An empty partition value is refused there.
  ['delta', DELTA_VECTORS, casesFor(DELTA, PRIMITIVES).filter(([, x]) => x.length !== 0)],
])('%s', (_, properties, cases) => {
  sampled(test, { oneIn: 3 }).each(cases)('%s serves as a key and as a partition', async (type, x, y) => {
    const definition = {
      schema: { id: 'int', k: type },
      properties,
      partitionBy: isDelta(properties) ? ['k'] : [],
    }
    const { table } = await tableWith(
      definition,
      [x, y, null].map((k, id) => ({ id, k })),
    )
    if (!isDelta(properties)) await table.addPartitionField('k')
    expect(await table.upsert({ id: 3, k: x }, { on: ['k'] })).toMatchObject(counts({ updated: 1 }))
    expect(await table.upsert({ id: 4, k: x }, { on: ['k'] })).toMatchObject(counts({ updated: 1 }))
    expect(await tuplesOf(table)).toEqual([
      [1, y],
      [2, null],
      [4, x],
    ])
    await table.replacePartitions([
      { id: 5, k: x },
      { id: 6, k: y },
    ])
    expect(await tuplesOf(table)).toEqual([
      [2, null],
      [5, x],
      [6, y],
    ])
  })
})

sampled(describe, ['deletion vectors', 'copy-on-write on Delta']).each(MODES)(
  'a field of a struct, with %s',
  (_, properties) => {
    const schema = { id: 'int', geo: { struct: { lat: 'double', at: { struct: { x: 'int', y: 'int' } } } } }
    const START = [
      { id: 1, geo: { lat: 1, at: { x: 1, y: 2 } } },
      { id: 2, geo: { lat: 2, at: null } },
      { id: 3, geo: null },
    ]

    test('is set beside its siblings, and a null struct around it comes into being', async () => {
      const { table } = await tableWith({ schema, properties }, START)
      await table.update({ set: { 'geo.at.x': sql`coalesce(geo.at.y, 0) + id` } })
      expect(await tuplesOf(table)).toEqual([
        [1, { lat: 1, at: { x: 3, y: 2 } }],
        [2, { lat: 2, at: { x: 2, y: null } }],
        [3, { lat: null, at: { x: 3, y: null } }],
      ])
    })

    test('is set by the clauses of a merge', async () => {
      const { table } = await tableWith({ schema, properties }, START)
      await table.merge(
        [
          { id: 1, geo: null },
          { id: 4, geo: { lat: 4 } },
        ],
        {
          on: ['id'],
          whenMatched: { update: { 'geo.at': sql`source.geo.at` } },
          whenNotMatched: { insert: { id: sql`id`, 'geo.at.y': sql`geo.lat` } },
        },
      )
      expect(await tuplesOf(table)).toEqual([
        [1, { lat: 1, at: null }],
        [2, START[1].geo],
        [3, null],
        [4, { lat: null, at: { x: null, y: 4 } }],
      ])
    })
  },
)

describe.each(FORMATS)('%s', (_, properties) => {
  test('a column with a dot in its name is set by that name', async () => {
    const { table } = await tableWith(
      { schema: { id: 'int', 'a.b': 'int' }, properties },
      { id: 1, 'a.b': 1 },
    )
    await table.update({ set: { 'a.b': sql`"a.b" + 1` } })
    expect(await tuplesOf(table)).toEqual([[1, 2]])
  })
})
