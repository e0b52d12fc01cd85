import { commitAsAnotherEngine } from '@firnlake/testkit/fixtures/core-catalog'
import {
  casesFor,
  DELTA,
  DELTA_MAPPED,
  EVOLVING_FORMATS,
  isDelta,
  selecting,
  writesOf,
} from '@firnlake/testkit/fixtures/formats'
import { exactRowsOf, idsOf } from '@firnlake/testkit/fixtures/rows'
import { columnsOf, expectRefused, metadataOf, sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

describe.each([
  ...[1, 2, 3].map((version) => [`format version ${version}`, { version }]),
  ['delta', { properties: DELTA_MAPPED }],
])('%s', (_, options) => {
  test('every kind of change leaves the data files and snapshots alone', async () => {
    const { table, folder } = await sharedTable({ id: 'int not null', a: 'string', b: 'float' }, options)
    const first = await table.append([{ id: 1, a: 'x', b: 1.5 }])
    const dataFiles = () => tableFiles(folder).filter((path) => !path.endsWith('.json'))
    const before = dataFiles()
    await table.addColumn('c', 'date', { after: 'id', doc: 'When' })
    await table.renameColumn('a', 'name')
    await table.moveColumn('b', { first: true })
    await table.widenColumn('b', 'double')
    await table.makeColumnOptional('id')
    await table.setColumnDoc('name', 'Who')
    await table.addColumn('gone', 'int')
    await table.dropColumn('gone')

    expect((await table.schema()).fields).toEqual([
      { id: 3, name: 'b', required: false, type: 'double' },
      { id: 1, name: 'id', required: false, type: 'int' },
      { id: 4, name: 'c', required: false, type: 'date', doc: 'When' },
      { id: 2, name: 'name', required: false, type: 'string', doc: 'Who' },
    ])
    // On Delta Lake each change is a version.
    expect([dataFiles(), (await writesOf(table)).length]).toEqual([before, table.format === 'delta' ? 9 : 1])
    await table.append([{ c: '2024-02-29', b: 0.1 }])
    expect(await table.scan().toArray()).toEqual([
      { b: 1.5, id: 1, c: null, name: 'x' },
      { b: 0.1, id: null, c: '2024-02-29', name: null },
    ])
    expect(await exactRowsOf(table, { ...selecting(first), where: "a = 'x'" })).toEqual([
      { id: 1, a: 'x', b: 1.5 },
    ])
  })
})

describe.each(EVOLVING_FORMATS)('%s', (_, properties) => {
  test('a column that takes the name of a dropped one is null in old rows, whatever their statistics', async () => {
    const { table } = await sharedTable({ id: 'int', n: 'int' }, { properties })
    await table.append([{ id: 1, n: 5 }])
    await table.dropColumn('n')
    await table.addColumn('n', 'int')
    await table.append([{ id: 2, n: 5 }])
    expect(await columnsOf(table)).toEqual(['1:id', '3:n'])
    expect(await idsOf(table, { select: ['id'], where: 'n = 5' })).toEqual([2])
    expect(await exactRowsOf(table, { where: 'n IS NULL' })).toEqual([{ id: 1, n: null }])
  })

  test('columns that swap names keep their values and statistics', async () => {
    const { table } = await sharedTable({ id: 'int', a: 'int', b: 'int' }, { properties })
    const first = await table.append([{ id: 1, a: 10, b: 20 }])
    await table.renameColumn('a', 'spare')
    await table.renameColumn('b', 'a')
    await table.renameColumn('spare', 'b')
    expect(await exactRowsOf(table, { where: 'a = 20' })).toEqual([{ id: 1, b: 10, a: 20 }])
    expect(await idsOf(table, { select: ['id'], where: 'a = 10' })).toEqual([])
    expect(await idsOf(table, { ...selecting(first), select: ['id'], where: 'a = 10' })).toEqual([1])
  })

  describe('nested fields', () => {
    const point = { struct: { x: 'int not null', y: 'int' } }
    const schema = { id: 'int', geo: point, path: { list: point }, named: { map: ['string', point] } }
    const everywhere = (value) => ({ geo: value, path: [value, null], named: new Map([['k', value]]) })

    test.each([
      ['in full', ['geo', 'path.element', 'named.value']],
      ['without "element" and "value"', ['geo', 'path', 'named']],
    ])('change in structs, lists and maps, named %s', async (_, parents) => {
      const { table } = await sharedTable(schema, { properties })
      await table.append([{ id: 1, ...everywhere({ x: 1, y: 2 }) }, { id: 2 }])
      for (const parent of parents) {
        await table.dropColumn(`${parent}.y`)
        await table.addColumn(`${parent}.y`, 'string')
        await table.widenColumn(`${parent}.x`, 'long')
        await table.makeColumnOptional(`${parent}.x`)
        await table.renameColumn(`${parent}.x`, 'east')
        await table.moveColumn(`${parent}.y`, { before: 'east' })
      }
      await table.append([{ id: 3, ...everywhere({ y: 'new' }) }])
      const rows = await exactRowsOf(table)
      expect(rows).toEqual([
        { id: 1, ...everywhere({ y: null, east: 1n }) },
        { id: 2, geo: null, path: null, named: null },
        { id: 3, ...everywhere({ y: 'new', east: null }) },
      ])
      expect(Object.keys(rows[0].path[0])).toEqual(['y', 'east'])
    })

    test('a struct whose fields have all been replaced is still null only where it was', async () => {
      const { table } = await sharedTable({ id: 'int', s: { struct: { a: 'int' } } }, { properties })
      await table.append([{ id: 1, s: { a: 1 } }, { id: 2 }])
      await table.addColumn('s.b', 'int')
      await table.dropColumn('s.a')
      expect((await exactRowsOf(table)).map(({ s }) => s)).toEqual([{ b: null }, null])
    })

    test('a new nested column gets an id for each part, and may have required parts', async () => {
      const { table } = await sharedTable({ id: 'int', tags: { list: 'int not null' } }, { properties })
      await table.append([{ id: 1, tags: [1] }])
      await table.addColumn('m', { map: ['string', { list: point }] })
      await table.widenColumn('tags.element', 'long')
      await table.makeColumnOptional('tags.element')
      const added = { id: 2, tags: [null], m: new Map([['k', [{ x: 1, y: null }]]]) }
      await table.append([added])

      if (isDelta(properties))
        expect((await table.describe()).properties['delta.columnMapping.maxColumnId']).toBe('9')
      else expect((await metadataOf(table))['last-column-id']).toBe(9)
      expect(await exactRowsOf(table)).toEqual([{ id: 1, tags: [1n], m: null }, added])
    })

    test('a name with a dot in it is given in parts', async () => {
      const { table } = await sharedTable({ id: 'int' }, { properties })
      await table.addColumn(['a.b'], 'int')
      await table.append([{ id: 1, 'a.b': 2 }])
      await table.renameColumn(['a.b'], 'c')
      expect(await exactRowsOf(table)).toEqual([{ id: 1, c: 2 }])
    })
  })

  test('a change to what is so already commits nothing, and an earlier schema is used again', async () => {
    const { table } = await sharedTable({ id: 'int', a: 'long' }, { properties })
    const results = [
      await table.widenColumn('a', 'long'),
      await table.makeColumnOptional('a'),
      await table.renameColumn('a', 'a'),
      await table.moveColumn('a', { after: 'id' }),
      await table.setColumnDoc('a', null),
      await table.setColumnDoc('a', 'Text'),
      await table.setColumnDoc('a', null),
    ]
    expect(results.map(({ committed }) => committed)).toEqual([false, false, false, false, false, true, true])
    if (isDelta(properties)) expect(await writesOf(table)).toHaveLength(2)
    else expect(await metadataOf(table)).toMatchObject({ 'current-schema-id': 0, schemas: [{}, {}] })
  })
})

const WIDENINGS = [
  ['int', 'long', -7, -7n, 2n ** 40n, ['c', 'bucket(8, c)', 'truncate(5, c)']],
  ['float', 'double', -1.5, -1.5, 1e300, ['c']],
  ['decimal(4,2)', 'decimal(30,2)', '-1.28', '-1.28', '12345678901234567890.00', ['c', 'bucket(8, c)']],
  ['date', 'timestamp', '1969-12-31', '1969-12-31T00:00:00.000000', '2024-01-01T10:00:00.000001', ['day(c)']],
  [
    'date',
    'timestamp_ns',
    '1969-12-31',
    '1969-12-31T00:00:00.000000000',
    '2024-01-01T10:00:00.000000001',
    [],
  ],
]

sampled(test, { oneIn: 2 }).each(WIDENINGS)(
  '%s widens to %s, and old bounds and partitions still prune',
  async (from, to, old, widened, big, terms) => {
    for (const partitionBy of [[], ...terms.map((term) => [term])]) {
      const properties = { 'commit.manifest.min-count-to-merge': '2' }
      const { table, folder } = await sharedTable(
        { id: 'int', c: from },
        { version: 3, partitionBy, properties },
      )
      const { snapshotId } = await table.append([{ id: 1, c: old }])
      if (from !== 'date') await table.widenColumn('c', to)
      else
        commitAsAnotherEngine(folder, (json) => {
          const [id, c] = json.schemas[0].fields
          json.schemas.push({ type: 'struct', 'schema-id': 1, fields: [id, { ...c, type: to }] })
          json['current-schema-id'] = 1
        })
      // The later appends merge the manifest that has the narrow values.
      for (const id of [2, 3, 4]) {
        await table.append([{ id, c: big }])
        const where = `c = '${widened}'`
        expect(await exactRowsOf(table, { where })).toEqual([{ id: 1, c: widened }])
        expect(await table.scan({ where }).plan()).toHaveLength(1)
        expect(await table.scan({ where: `c > '${widened}'` }).count()).toBe(id - 1)
      }
      expect(await exactRowsOf(table, { snapshotId, where: `c = '${old}'` })).toEqual([{ id: 1, c: old }])
      expect(
        (await table.inspect.files()).find((file) => file.snapshotId === snapshotId).columns.c.lower,
      ).toBe(widened)
    }
  },
)

sampled(test, { oneIn: 2 }).each(casesFor(DELTA, WIDENINGS, 1))(
  'on Delta Lake %s widens to %s, and old statistics and partitions still prune',
  async (from, to, old, widened, big, terms) => {
    for (const partitionBy of terms.includes('c') ? [[], ['c']] : [[]]) {
      const properties = { 'delta.enableTypeWidening': 'true', 'delta.checkpointInterval': '3' }
      const { table, other } = await sharedTable({ id: 'int', c: from }, { partitionBy, properties })
      const { version } = await table.append([{ id: 1, c: old }])
      await table.widenColumn('c', to)
      await table.append([{ id: 2, c: big }])
      const where = `c = '${widened}'`
      expect(await exactRowsOf(other, { where })).toEqual([{ id: 1, c: widened }])
      expect(await other.scan({ where }).plan()).toHaveLength(1)
      expect(await exactRowsOf(other, { where: `c > '${widened}'` })).toEqual([{ id: 2, c: big }])
      expect(await exactRowsOf(other, { version, where: `c = '${old}'` })).toEqual([{ id: 1, c: old }])
    }
  },
)

test.each([
  [['renameColumn', 'n', 'm'], 'INVALID_SCHEMA', 'delta.columnMapping.mode'],
  [['dropColumn', 'n'], 'INVALID_SCHEMA', 'delta.columnMapping.mode'],
  [['widenColumn', 'n', 'long'], 'INVALID_SCHEMA', 'delta.enableTypeWidening'],
  [['addColumn', 'N', 'int'], 'INVALID_SCHEMA', '"N"'],
  [['addColumn', 'c', 'int', { default: 1 }], 'UNSUPPORTED_FEATURE', 'a default value'],
  [['addColumn', 'c', { list: 'uuid' }], 'UNSUPPORTED_FEATURE', 'uuid'],
  [['addColumn', 'c', 'int not null'], 'INVALID_SCHEMA', '"c"'],
  [['updateProperties', { set: { 'format-version': '3' } }], 'UNSUPPORTED_FEATURE', 'only for Iceberg'],
])('a plain Delta table refuses %j', async ([method, ...args], code, words) => {
  const shared = await sharedTable({ id: 'int', n: 'int' }, { properties: DELTA })
  await expectRefused(shared, (table) => table[method](...args), code, words)
})

describe('a default', () => {
  sampled(test, { oneIn: 3 }).each([
    ['int', 0],
    ['boolean', false],
    ['long', 2n ** 63n - 1n],
    ['double', -0],
    ['float', -1.5],
    ['string', ''],
    ['decimal(9,2)', '-1.28'],
    ['date', '1969-12-31'],
    ['time', '23:59:59.999999'],
    ['timestamp_ns', '2024-01-01T00:00:00.000000001'],
    ['uuid', 'f79c3e09-677c-4bbd-a479-3f349cb785e7'],
    ['binary', Uint8Array.of(0, 255)],
  ])('of type %s fills old rows and omitted values, but not nulls', async (type, value) => {
    const { table, other } = await sharedTable({ id: 'int' }, { version: 3 })
    await table.append([{ id: 1 }])
    await table.addColumn('c', type, { default: value })
    await other.append([{ id: 2 }, { id: 3, c: null }])
    expect((await exactRowsOf(other)).map(({ c }) => c)).toEqual([value, value, null])
    expect(await idsOf(other, { where: 'c IS NULL' })).toEqual([3])
  })

  test('lets a column be required, at any depth, and follows it when widened', async () => {
    const { table } = await sharedTable({ id: 'int', s: { struct: { a: 'int' } } }, { version: 3 })
    await table.append([{ id: 1, s: { a: 1 } }, { id: 2 }])
    await table.addColumn('day', 'date not null', { default: '2024-02-29' })
    await table.addColumn('s.n', 'int not null', { default: 7 })
    await table.widenColumn('s.n', 'long')
    const day = '2024-02-29'
    expect(await exactRowsOf(table, { where: "day = '2024-02-29'" })).toEqual([
      { id: 1, s: { a: 1, n: 7n }, day },
      { id: 2, s: null, day },
    ])
    expect(await idsOf(table, { select: ['id'], where: 's.n = 7' })).toEqual([1])
  })
})

test("a column's metrics property follows a rename, and goes with a drop", async () => {
  const key = (name) => `write.metadata.metrics.column.${name}`
  const properties = { [key('s.a')]: 'none', [key('b')]: 'full' }
  const { table } = await sharedTable({ s: { struct: { a: 'int' } }, b: 'string' }, { properties })
  await table.renameColumn('s', 't')
  await table.dropColumn('b')
  const kept = Object.entries((await table.describe()).properties).filter(([name]) =>
    name.startsWith(key('')),
  )
  expect(kept).toEqual([[key('t.a'), 'none']])
})
