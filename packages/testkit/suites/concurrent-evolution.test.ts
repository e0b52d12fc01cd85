import { describe, expect, test } from 'vitest'
import {
  allowEvolution,
  DELTA,
  DELTA_MAPPED,
  EVOLVING_FORMATS,
  FORMATS,
  isDelta,
} from '../fixtures/formats.js'
import { exactRowsOf, idsOf } from '../fixtures/rows.js'
import { columnsOf, metadataOf, sharedTable } from '../fixtures/shared-table.js'
import { sampled } from '../sweep.js'

const SCHEMA = { id: 'int', n: 'int' }

sampled(test, { oneIn: 3 }).each([
  ['a rename', (table) => table.renameColumn('n', 'm'), { id: 1, m: 5 }],
  ['a widening', (table) => table.widenColumn('n', 'long'), { id: 1, n: 5n }],
  ['a new column', (table) => table.addColumn('s', 'string'), { id: 1, n: 5, s: null }],
  ['a new partition field', (table) => table.addPartitionField('id'), { id: 1, n: 5 }],
  ['a new sort order', (table) => table.setSortOrder(['id desc']), { id: 1, n: 5 }],
  ['an upgrade', (table) => table.upgradeFormatVersion(3), { id: 1, n: 5 }],
  [
    'the loss of its partition column',
    async (table) => {
      await table.upgradeFormatVersion(2)
      await table.dropPartitionField('n')
      await table.dropColumn('n')
      await table.addColumn('n', 'int')
    },
    { id: 1, n: null },
  ],
])('an append lands after %s that overtook it', async (_, change, expected) => {
  const { table, other, race } = await sharedTable(SCHEMA, { version: 1, partitionBy: ['n'] })
  race(() => change(other))
  await table.append([{ id: 1, n: 5 }])
  expect(await exactRowsOf(other, { where: 'id = 1' })).toEqual([expected])
  await other.append([{ id: 2 }])
  expect(await idsOf(table)).toEqual([1, 2])
})

sampled(test, { oneIn: 3 }).each([
  ['a rename', DELTA_MAPPED, (table) => table.renameColumn('n', 'm'), { m: 5 }],
  ['a widening', DELTA_MAPPED, (table) => table.widenColumn('n', 'long'), { n: 5n }],
  ['a new column', DELTA, (table) => table.addColumn('s', 'string'), { n: 5, s: null }],
  ['a move', DELTA, (table) => table.moveColumn('n', { first: true }), { n: 5 }],
  ['a switch to column mapping', DELTA, allowEvolution, { n: 5 }],
  [
    'a drop',
    DELTA_MAPPED,
    async (table) => {
      await table.addColumn('s', 'string')
      await table.dropColumn('n')
      await table.addColumn('n', 'int')
    },
    { s: null, n: null },
  ],
  [
    'a rename and a widening',
    DELTA_MAPPED,
    (table) => table.renameColumn('n', 'm').then(() => table.widenColumn('m', 'long')),
    { m: 5n },
  ],
  [
    'a swap of names and a widening',
    DELTA_MAPPED,
    async (table) => {
      await table.renameColumn('n', 'm')
      await table.addColumn('n', 'int')
      await table.widenColumn('m', 'long')
    },
    { m: 5n, n: null },
  ],
])('an append to a Delta table lands after %s that overtook it', async (_, properties, change, expected) => {
  for (const partitionBy of [[], ['id']]) {
    for (const source of [(rows) => rows, (rows) => rows.values()]) {
      const { table, other, race } = await sharedTable(SCHEMA, { properties, partitionBy })
      race(() => change(other))
      await table.append(source([{ id: 1, n: 5 }]))
      expect(await exactRowsOf(other, { where: 'id = 1' })).toEqual([{ id: 1, ...expected }])
    }
  }
})

test('an append lands after a Delta restore took away a column that its rows leave out', async () => {
  const { table, other, race } = await sharedTable(SCHEMA, { properties: DELTA })
  await table.addColumn('s', 'string')
  race(() => other.restore({ version: 0 }))
  await table.append([{ id: 1, n: 5 }])
  expect(await exactRowsOf(other)).toEqual([{ id: 1, n: 5 }])
})

describe.each([...FORMATS, ['delta with mapped columns', DELTA_MAPPED]])('%s', (_, properties) => {
  test('a change that loses a race keeps the rows and columns of the winner', async () => {
    const { table, other, race } = await sharedTable(SCHEMA, { properties })
    race(async () => {
      await other.addColumn('theirs', 'int')
      await other.append([{ id: 1, theirs: 7 }])
    })
    await table.addColumn('ours', 'int')
    expect(await columnsOf(table)).toEqual(['1:id', '2:n', '3:theirs', '4:ours'])
    expect(await exactRowsOf(table)).toEqual([{ id: 1, n: null, theirs: 7, ours: null }])
  })

  test('changes and appends started all at once from two connections all land', async () => {
    const { table, other } = await sharedTable(SCHEMA, { properties })
    const ids = [0, 1, 2, 3, 4, 5]
    await Promise.all(
      ids.map(async (id) => {
        const writer = id % 2 ? table : other
        await Promise.all([
          writer.addColumn(`c${id}`, 'int'),
          writer.updateProperties({ set: { [id]: 'set' } }),
        ])
        await writer.append([{ id, [`c${id}`]: id }])
      }),
    )
    const own = (id) => Object.fromEntries(ids.map((each) => [`c${each}`, each === id ? id : null]))
    expect(await exactRowsOf(table)).toEqual(ids.map((id) => ({ id, n: null, ...own(id) })))
    expect((await table.describe()).properties).toMatchObject({ ...ids.map(() => 'set') })
  })
})

const CLASHES = [
  [['addColumn', 's', 'int'], ['addColumn', 's', 'string'], 'INVALID_SCHEMA'],
  [['dropColumn', 'n'], ['dropColumn', 'id'], 'INVALID_SCHEMA'],
  [['widenColumn', 'n', 'long'], ['renameColumn', 'n', 'm'], 'UNKNOWN_COLUMN'],
]
const ICEBERG_CLASHES = [
  [['dropColumn', 'n'], ['addPartitionField', 'n'], 'INVALID_SCHEMA'],
  [['dropColumn', 'n'], ['setSortOrder', ['n']], 'INVALID_SCHEMA'],
  [['addPartitionField', 'n'], ['dropColumn', 'n'], 'UNKNOWN_COLUMN'],
  [['upgradeFormatVersion', 2], ['upgradeFormatVersion', 3], 'INVALID_ARGUMENT'],
]

describe.each(EVOLVING_FORMATS)('%s', (_, properties) => {
  test.each(isDelta(properties) ? CLASHES : [...CLASHES, ...ICEBERG_CLASHES])(
    '%j is checked again after losing to %j',
    async ([ours, ...ourArgs], [theirs, ...theirArgs], code) => {
      const { table, other, race } = await sharedTable(SCHEMA, { version: 1, properties })
      let winner = null
      race(async () => {
        await other[theirs](...theirArgs)
        winner = await other.describe()
      })
      await expect(table[ours](...ourArgs)).rejects.toMatchObject({ code })
      expect(await table.describe()).toEqual(winner)
    },
  )
})

test('partition fields that race get ids of their own', async () => {
  const { table, other, race } = await sharedTable(SCHEMA)
  race(() => other.addPartitionField('n'))
  await table.addPartitionField('id')
  expect((await metadataOf(table))['partition-specs'].at(-1).fields).toEqual([
    { name: 'n', transform: 'identity', 'source-id': 2, 'field-id': 1000 },
    { name: 'id', transform: 'identity', 'source-id': 1, 'field-id': 1001 },
  ])
})
