import { readFileSync } from 'node:fs'
import { decodeFooter } from '@firnlake/data/parquet/metadata/footer'
import { deltaTable, idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { describe, expect, test } from 'vitest'

const member = (name, type, metadata = {}, nullable = true) => ({ name, type, nullable, metadata })
const struct = (...fields) => ({ type: 'struct', fields })
const array = (elementType) => ({ type: 'array', elementType, containsNull: true })
const declared = (sqlType) => ({ __CHAR_VARCHAR_TYPE_STRING: sqlType })
const POINT = { type: 'udt', class: 'geo.PointUDT', pyClass: null, sqlType: struct(member('x', 'double')) }

/** A table whose version 1 is another engine's change to its `metaData`. */
async function redefined(change, ...actions) {
  const made = await deltaTable()
  made.log.append({ metaData: { ...made.log.actions(0, 'metaData')[0], ...change } }, ...actions)
  const latest = (kind) => made.log.actions(made.log.commits().at(-1), kind)[0]
  return { ...made, latest, fields: () => JSON.parse(latest('metaData').schemaString).fields }
}
const withColumns = (...fields) =>
  redefined({ schemaString: JSON.stringify(struct(member('id', 'integer'), ...fields)) })

describe('what we do not understand is kept', () => {
  const CHANGES = [
    (table) => table.addColumn('more', 'int'),
    (table) => table.append([{ id: 1, other: 2 }], { mergeSchema: true }),
    (table) => table.updateProperties({ set: { 'delta.columnMapping.mode': 'name' } }),
    (table) => table.renameColumn('id', 'key'),
    (table) => table.restore({ version: 2 }),
  ]

  test('through every change of the schema', async () => {
    const numbers = '"one":1.0,"list":[2.0,1.0E300,-0.0],"long":9007199254740993,"comment":7'
    const schema = struct(member('id', 'integer', { numbers: 0 }), member('point', POINT), {
      ...member('tags', { ...array('string'), later: 1 }, { __COLLATIONS: { 'tags.element': 'icu.de' } }),
      later: 2,
    })
    const schemaString = JSON.stringify(schema).replace('"numbers":0', numbers)
    const { table, latest, fields } = await redefined({ schemaString, later: { a: 1 } })
    for (const change of CHANGES) {
      await change(table)
      expect(latest('metaData')).toMatchObject({
        schemaString: expect.stringContaining(numbers),
        later: { a: 1 },
      })
      expect(fields()[1].type).toEqual(POINT)
      expect(fields()[2]).toMatchObject(schema.fields[2])
    }
  })

  test('a user-defined type takes rows, but no change', async () => {
    const { table } = await withColumns(member('point', POINT))
    await table.append([{ id: 1, point: { x: 1.5 } }])
    expect(await table.scan().toArray()).toEqual([{ id: 1, point: { x: 1.5 } }])
    await expect(table.addColumn('point.y', 'double')).rejects.toMatchObject(
      naming('UNSUPPORTED_FEATURE', 'user-defined'),
    )
  })

  test("a file's tags and unknown members outlast a deletion vector and a restore", async () => {
    const properties = { 'delta.enableDeletionVectors': 'true' }
    const { table, log } = await deltaTable({ properties }, [{ id: 1 }, { id: 2 }])
    const foreign = { tags: { ZCUBE_ID: 'z' }, later: 'kept' }
    log.edit(1, 'add', () => foreign)
    await table.delete('id = 1')
    await table.restore({ version: 1 })
    for (const version of [2, 3]) {
      expect(log.actions(version, 'add')).toMatchObject([foreign])
      expect(log.actions(version, 'remove')).toMatchObject([{ tags: foreign.tags }])
    }
  })
})

describe('char and varchar', () => {
  const COLUMNS = [
    member('code', 'string', declared('char(2)')),
    member(
      'inner',
      struct(member('n', 'decimal(9,2)'), member('a b', array('string')), member('free', 'string')),
      declared('struct<n:decimal(9,2),`a b`:array<varchar(3)>,free:string>'),
    ),
    member(
      'pairs',
      { type: 'map', keyType: 'string', valueType: 'string', valueContainsNull: true },
      declared('map<varchar(1),varchar(2)>'),
    ),
  ]

  test('limit the characters of each value, at any depth', async () => {
    const { table, log } = await withColumns(...COLUMNS)
    await table.append([
      { id: 1, code: '😀é', inner: { 'a b': ['abc', null], free: 'any length' }, pairs: { k: 'vv' } },
      { id: 2 },
    ])
    const writes = {
      code: () => table.update({ set: { code: "'abc'" }, where: 'id = 2' }),
      'inner.a b.element': () => table.append([{ id: 3 }, { inner: { 'a b': ['a', 'abcd'] } }]),
      'pairs.key': () => table.overwrite([{ pairs: { kk: 'v' } }]),
      'pairs.value': () => table.upsert([{ id: 1, pairs: { k: 'vvv' } }], { on: ['id'] }),
    }
    for (const [column, write] of Object.entries(writes))
      await expect(write()).rejects.toMatchObject(naming('VALUE_OUT_OF_RANGE', `"${column}"`))
    expect(log.commits()).toEqual([0, 1, 2])
  })

  test('the declared type follows a change inside its column', async () => {
    const { table, fields } = await withColumns(...COLUMNS)
    await table.updateProperties({ set: { 'delta.columnMapping.mode': 'name' } })
    await table.addColumn('inner.more', 'long')
    await table.renameColumn(['inner', 'a b'], 'list')
    await table.dropColumn('inner.n')
    expect(fields()[2].metadata).toMatchObject(
      declared('struct<list:array<varchar(3)>,free:string,more:bigint>'),
    )
  })
})

describe('NOT NULL in a table that lists its features', () => {
  const protocol = { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['appendOnly'] }
  const raised = { ...protocol, writerFeatures: ['appendOnly', 'invariants'] }

  test('brings the feature for invariants with it', async () => {
    const { table, latest } = await redefined({}, { protocol })
    await table.addColumn('inner', { struct: { a: 'int not null' } })
    expect(latest('protocol')).toEqual(raised)
  })

  test('gets that feature from the next commit, if it lacks it', async () => {
    const schemaString = JSON.stringify(struct(member('id', 'integer', {}, false)))
    const { table, latest } = await redefined({ schemaString }, { protocol })
    await table.append([{ id: 1 }])
    expect(latest('protocol')).toEqual(raised)
  })
})

describe('properties', () => {
  test.each([
    ['delta.logRetentionDuration', '1.5 days'],
    ['delta.checkpointRetentionDuration', '1 month'],
    ['delta.appendOnly', ' true'],
    ['delta.checkpointPolicy', 'V2'],
    ['delta.checkpointInterval', '3000000000'],
    ['delta.autoOptimize.optimizeWrite', 'yes'],
    ['delta.enableChangeDataFeed', ''],
    ['delta.randomizefileprefixes', 'true'],
    ['delta.dataSkippingStatsColumns', 'id,'],
    ['delta.dataSkippingStatsColumns', 'id,ID'],
    ['delta.dataSkippingStatsColumns', 'nope'],
  ])('%s cannot be %j, which Spark would fail on', async (key, value) => {
    const { table, catalog } = await deltaTable()
    const [properties, error] = [{ [key]: value }, naming('INVALID_ARGUMENT', key)]
    await expect(table.updateProperties({ set: properties })).rejects.toMatchObject(error)
    const definition = { format: 'delta', schema: { id: 'int' }, properties }
    await expect(catalog.createTable('db.other', definition)).rejects.toMatchObject(error)
  })

  test('the next commit respells stored values that Spark cannot parse, and only those', async () => {
    const kept = {
      'delta.setTransactionRetentionDuration': '+1 DAY -.5 seconds',
      'delta.sampleRetentionDuration': '?',
    }
    const configuration = { 'delta.logRetentionDuration': '1.5 days', 'delta.appendOnly': ' True', ...kept }
    const { table, latest } = await redefined({ configuration })
    await table.append([{ id: 1 }])
    expect(latest('metaData').configuration).toEqual({
      'delta.logRetentionDuration': 'interval 36 hours',
      'delta.appendOnly': 'true',
      ...kept,
    })
    await table.append([{ id: 2 }])
    expect(latest('metaData')).toBeUndefined()
  })

  test.each([
    ['delta.compatibility.symlinkFormatManifest.enabled', 'true'],
    ['delta.universalFormat.enabledFormats', 'hudi'],
    ['delta.coordinatedCommits.commitCoordinator-preview', 'dynamodb'],
  ])('%s makes a promise that we would break, so writes wait for its removal', async (key, value) => {
    const { table } = await redefined({ configuration: { [key]: value } })
    await expect(table.append([{ id: 1 }])).rejects.toMatchObject(naming('UNSUPPORTED_FEATURE', key))
    await table.updateProperties({ remove: [key] })
    await table.append([{ id: 1 }])
    await expect(table.updateProperties({ set: { [key]: value } })).rejects.toMatchObject(
      naming('UNSUPPORTED_FEATURE', key),
    )
    expect(await idsIn(table)).toEqual([1])
  })

  test.each([
    [{}, 6],
    [{ 'delta.parquet.compression.codec': 'gzip' }, 2],
  ])("a checkpoint has the table's codec: %j", async (codec, number) => {
    const properties = { 'delta.checkpointInterval': '1', ...codec }
    const { log } = await deltaTable({ properties }, [{ id: 1 }])
    const { rowGroups } = decodeFooter(readFileSync(log.path(1, '.checkpoint.parquet')))
    expect(rowGroups[0].columns[0].chunk.codec).toBe(number)
  })

  test('switching in-commit timestamps off forgets when they began', async () => {
    const { table } = await deltaTable()
    await table.updateProperties({ set: { 'delta.enableInCommitTimestamps': 'true' } })
    await table.updateProperties({ remove: ['delta.enableInCommitTimestamps'] })
    expect((await table.describe()).properties).toEqual({})
  })
})
