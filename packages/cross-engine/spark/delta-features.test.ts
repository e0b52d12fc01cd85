import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { filesIn, readIds } from '../test/support/warehouse.js'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { folder, catalog, spark } = await sparkWarehouse()

const nameOf = (table) => `delta.\`${join(folder, table)}\``
const listed = (properties) => Object.entries(properties).map(([key, value]) => `'delta.${key}' = '${value}'`)
const register = (table) => catalog.registerTable(`db.${table}`, join(folder, table))
const idsInSpark = async (from) => (await spark.sql(`SELECT id FROM ${from}`)).map(({ id }) => id)

test.each([
  [
    'modern',
    {
      checkpointPolicy: 'v2',
      enableInCommitTimestamps: true,
      enableDeletionVectors: true,
      enableTypeWidening: true,
      'columnMapping.mode': 'id',
      'checkpoint.writeStatsAsJson': false,
      'feature.vacuumProtocolCheck': 'supported',
      'feature.domainMetadata': 'supported',
      enableMaterializePartitionColumnsFeature: true,
    },
  ],
  ['legacy', { minReaderVersion: 2, minWriterVersion: 6 }],
])('Spark and firnlake take turns on a %s table, through checkpoints of both', async (id, properties) => {
  const name = nameOf(id)
  await spark.sql(
    `CREATE TABLE ${name} USING delta PARTITIONED BY (part) TBLPROPERTIES (${listed({ ...properties, checkpointInterval: 1 })})
     AS SELECT int(id), tinyint(id) AS small, string(id % 2) AS part, TIMESTAMP'2024-03-10 01:02:03.456789' AS at FROM range(0, 6, 1, 1)`,
    `DELETE FROM ${name} WHERE id = 0`,
  )
  const table = await register(id)
  await table.append([{ id: 6, small: 6, part: '0' }])
  const { version } = await table.delete('id = 1')
  await table.addColumn('more', 'string')
  await table.optimize()
  await table.restore({ version })
  await table.vacuum({ olderThan: new Date(), force: true })
  if (properties.enableTypeWidening) await table.widenColumn('small', 'long')
  else await table.updateProperties({ set: { 'delta.enableInCommitTimestamps': 'true' } })

  const [{ timestamp }, ...earlier] = await spark.sql(`DESCRIBE HISTORY ${name}`)
  const history = await table.history()
  expect(earlier).toHaveLength(history.length - 1)
  expect((await table.scan({ asOf: new Date(timestamp) }).explain()).version).toBe(earlier.length)
  // Spark checks a file against the checksum that Hadoop left beside it, and waits seconds before it gives up.
  const readHint = `
    path = jvm.org.apache.hadoop.fs.Path(args)
    conf = spark._jsparkSession.sessionState().newHadoopConf()
    return jvm.io.delta.storage.HDFSLogStore(conf).read(path, conf).next()`
  const hint = await spark.python(readHint, join(folder, id, '_delta_log/_last_checkpoint'))
  expect(JSON.parse(hint).version).toBe(earlier.length)
  expect(await idsInSpark(`${name} WHERE small > 0`)).toEqual([2, 3, 4, 5, 6])
  await spark.sql(`UPDATE ${name} SET id = id * 10 WHERE id IN (3, 6)`)
  expect(await readIds(table)).toEqual([2, 4, 5, 30, 60])
})

describe('a table whose promises we would break is left alone', () => {
  const withProperty = (key, value = true) =>
    `(id int) USING delta TBLPROPERTIES ('delta.${key}' = '${value}')`
  test.each([
    ['rowTracking', withProperty('enableRowTracking')],
    ['changeDataFeed', withProperty('enableChangeDataFeed')],
    ['symlink', withProperty('compatibility.symlinkFormatManifest.enabled')],
    ['icebergCompatV2', withProperty('enableIcebergCompatV2')],
    ['checkpointProtection', withProperty('feature.checkpointProtection', 'supported')],
    ['clustering', '(id int) USING delta CLUSTER BY (id)'],
    [
      'allowColumnDefaults',
      withProperty('feature.allowColumnDefaults', 'supported').replace('int', 'int DEFAULT 1'),
    ],
  ])('%s', async (feature, definition) => {
    await spark.sql(`CREATE TABLE ${nameOf(feature)} ${definition}`)
    const [table, files] = [await register(feature), filesIn(join(folder, feature))]
    for (const write of [() => table.append([{ id: 1 }]), () => table.addColumn('more', 'int')])
      await expect(write()).rejects.toThrow(new RegExp(`it needs .*${feature}`))
    expect(await readIds(table)).toEqual([])
    expect(filesIn(join(folder, feature))).toEqual(files)
  })
})

test('a new column leaves user-defined types, metadata and length limits as Spark made them', async () => {
  await spark.python(
    `
    types = jvm.org.apache.spark.sql.types
    schema = (types.StructType().add('id', 'int', True).add('vector', jvm.org.apache.spark.ml.linalg.SQLDataTypes.VectorType())
      .add('weight', types.DataType.fromDDL('double'), True, types.Metadata.fromJson('{"scale":1.0,"steps":[1.0,2.5]}'))
      .add('inner', 'struct<codes:array<varchar(2)>>', True))
    jvm.io.delta.tables.DeltaTable.create(spark._jsparkSession).location(args).addColumns(schema).execute()`,
    join(folder, 'typed'),
  )
  const table = await register('typed')
  await table.addColumn('more', 'int')
  const [before, after] = [0, 1].map((version) => {
    const commit = readFileSync(
      join(folder, 'typed/_delta_log', `${String(version).padStart(20, '0')}.json`),
      'utf8',
    )
    return JSON.parse(commit.split('\n').find((line) => line.startsWith('{"metaData'))).metaData.schemaString
  })
  expect(after.startsWith(before.slice(0, -']}'.length))).toBe(true)

  await table.addColumn('inner.n', 'long')
  await table.updateProperties({ set: { 'delta.columnMapping.mode': 'name' } })
  await table.append([{ id: 1, vector: { type: 1, values: [0.5] }, inner: { codes: ['ab'], n: 7 } }])
  await expect(table.append([{ inner: { codes: ['abc'] } }])).rejects.toThrow('varchar(2)')
  const name = nameOf('typed')
  expect(await spark.sql(`SELECT string(vector) AS vector, inner.* FROM ${name}`)).toEqual([
    { vector: '[0.5]', codes: ['ab'], n: '7' },
  ])
  const tooLong = `INSERT INTO ${name} (inner) VALUES (named_struct('codes', array('abc'), 'n', 1))`
  await expect(spark.sql(tooLong)).rejects.toThrow(/EXCEED.*(LIMIT|VARCHAR)/)
})

test('Spark loads a table that lists its features after we add a nested NOT NULL', async () => {
  const features = listed({ minReaderVersion: 1, minWriterVersion: 7, 'feature.domainMetadata': 'supported' })
  await spark.sql(`CREATE TABLE ${nameOf('strict')} (id int) USING delta TBLPROPERTIES (${features})`)
  const table = await register('strict')
  expect((await table.describe()).protocol.features).not.toContain('invariants')
  await table.addColumn('inner', { struct: { a: 'int not null' } })
  await table.append([{ id: 1, inner: { a: 1 } }])
  expect(await idsInSpark(nameOf('strict'))).toEqual([1])
})

test("we accept no value that Spark cannot parse, for any of Spark's properties", async () => {
  const CONFIGS = `
    all = jvm.org.apache.spark.sql.delta.DeltaConfigs.getAllConfigs()
    configs = {each.key(): each for each in jvm.scala.jdk.javaapi.CollectionConverters.asJava(all).values()}`
  const values = [
    ...['', 'x', 'TRUE', ' true', '0', '+3', '-1', '1.5', '3000000000', 'V2', 'NAME', '2.12.0', '1 month'],
    ...['1.5 days', '1.5 seconds', '1 nanosecond', '1 day -1 hour', '-1 day', '200000000 days'],
  ]
  const table = await catalog.createTable('db.configured', { format: 'delta', schema: { id: 'int' } })
  const accepted = []
  for (const key of await spark.python(`${CONFIGS}\n    return list(configs)`)) {
    for (const value of values) {
      const trial = table.transaction(async (draft) => {
        await draft.updateProperties({ set: { [key]: value } })
        accepted.push([key, value])
        throw new Error('taken back')
      })
      await expect(trial).rejects.toThrow(/taken back|table property/)
    }
  }
  expect(accepted).toContainEqual(['delta.logRetentionDuration', '1.5 seconds'])
  await spark.python(
    `${CONFIGS}\n    for key, value in args: configs[key].fromString().apply(value)`,
    accepted,
  )
})

test('Spark alters and rewrites a table once it has column mapping and its nested fields are optional', async () => {
  const strict = { struct: { a: 'int not null' } }
  const table = await catalog.createTable('db.limited', {
    format: 'delta',
    schema: { id: 'int', 'a b': 'int', inner: strict, items: { list: strict } },
    data: [{ id: 1 }, { id: 2, inner: { a: 1 } }],
  })
  const name = await deltaName(table)
  const [alter, rewrite] = [`ALTER TABLE ${name} ADD COLUMN more int`, `DELETE FROM ${name} WHERE id = 2`]
  await expect(spark.sql(rewrite)).rejects.toThrow('NOT_NULL_CONSTRAINT_VIOLATED')
  await table.makeColumnOptional('inner.a')
  await expect(spark.sql(alter)).rejects.toThrow(/NESTED_NOT_NULL|INVALID_CHARACTERS/)
  await table.makeColumnOptional('items.element.a')
  await expect(spark.sql(alter)).rejects.toThrow('INVALID_CHARACTERS')
  await table.updateProperties({ set: { 'delta.columnMapping.mode': 'name' } })
  await spark.sql(alter, rewrite)
  expect(await readIds(table)).toEqual([1])
})
