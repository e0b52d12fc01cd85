import { deltaTable, filesUnder, idsIn, withColumnMetadata } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { describe, expect, test } from 'vitest'

const listing = (writerFeatures, readerFeatures) => ({
  minReaderVersion: readerFeatures ? 3 : 1,
  minWriterVersion: 7,
  readerFeatures,
  writerFeatures,
})
const configured = (configuration) => () => ({ configuration })

const WRITES = [
  (table) => table.append([{ id: 2 }]),
  (table) => table.overwrite([{ id: 2 }]),
  (table) => table.delete('id = 1'),
  (table) => table.upsert([{ id: 2 }], { on: ['id'] }),
  (table) => table.optimize(),
  (table) => table.addColumn('more', 'int'),
  (table) => table.restore({ version: 0 }),
  (table) => table.vacuum({ olderThan: new Date(), force: true }),
]

describe('what we do not support', () => {
  test.each([
    ['variantType', listing(['variantType'], ['variantType'])],
    ['catalogManaged', listing(['catalogManaged'], ['catalogManaged'])],
    ['reader version 4', { minReaderVersion: 4, minWriterVersion: 7 }],
  ])('%s is refused for reading, while earlier versions still read', async (name, protocol) => {
    const { table, log } = await deltaTable({}, [{ id: 1 }])
    log.append({ protocol })
    await expect(idsIn(table)).rejects.toMatchObject(naming('UNSUPPORTED_FEATURE', name))
    await expect(table.append([{ id: 2 }])).rejects.toMatchObject(naming('UNSUPPORTED_FEATURE', name))
    expect(await idsIn(table, { version: 1 })).toEqual([1])
  })

  test.each([
    ['checkConstraints', { minWriterVersion: 3 }, configured({ 'delta.constraints.positive': 'id > 0' })],
    ['changeDataFeed', { minWriterVersion: 4 }, configured({ 'delta.enableChangeDataFeed': 'true' })],
    ['generatedColumns', { minWriterVersion: 4 }, withColumnMetadata({ 'delta.generationExpression': '1' })],
    ['identityColumns', { minWriterVersion: 6 }, withColumnMetadata({ 'delta.identity.start': 1 })],
    ['invariants', {}, withColumnMetadata({ 'delta.invariants': '{"expression":{"expression":"id > 0"}}' })],
    ['allowColumnDefaults', listing(['allowColumnDefaults']), withColumnMetadata({ CURRENT_DEFAULT: '1' })],
    ['rowTracking', listing(['rowTracking', 'domainMetadata'])],
    ['clustering', listing(['clustering'])],
    ['fromTheFuture', listing(['fromTheFuture'])],
    ['writer version 8', { minWriterVersion: 8 }],
  ])(
    '%s is refused before anything is written, and the table still reads',
    async (name, protocol, change = () => ({})) => {
      const { table, log, home, storage } = await deltaTable({}, [{ id: 1 }])
      const [metaData] = log.actions(0, 'metaData')
      log.append(
        { protocol: { minReaderVersion: 1, minWriterVersion: 2, ...protocol } },
        { metaData: { ...metaData, ...change(metaData) } },
      )
      const before = filesUnder(home)
      storage.write = () => expect.unreachable('a file was written')
      for (const write of WRITES)
        await expect(write(table)).rejects.toMatchObject(naming('UNSUPPORTED_FEATURE', name))
      expect(filesUnder(home)).toEqual(before)
      expect(await idsIn(table)).toEqual([1])
    },
  )

  test('a feature that the protocol allows but the table does not use is no obstacle', async () => {
    const { table, log } = await deltaTable()
    log.append({ protocol: { minReaderVersion: 2, minWriterVersion: 6 } })
    expect(await table.append([{ id: 1 }])).toMatchObject({ committed: true })
  })

  test('a constraint that lands during a write stops it', async () => {
    const { table, log, home } = await deltaTable()
    const [metaData] = log.actions(0, 'metaData')
    function* rows() {
      log.append({ metaData: { ...metaData, configuration: { 'delta.constraints.positive': 'id > 0' } } })
      yield { id: -1 }
    }
    await expect(table.append(rows())).rejects.toMatchObject(
      naming('UNSUPPORTED_FEATURE', 'checkConstraints'),
    )
    expect(filesUnder(home).filter((path) => !path.endsWith('.json'))).toEqual([])
    await table.updateProperties({ remove: ['delta.constraints.positive'] })
    expect(await table.append([{ id: -1 }])).toMatchObject({ committed: true })
  })

  test.each([
    [{ properties: { 'delta.enableChangeDataFeed': 'true' } }, 'UNSUPPORTED_FEATURE', 'changeDataFeed'],
    [{ properties: { 'delta.constraints.c': 'id > 0' } }, 'UNSUPPORTED_FEATURE', 'checkConstraints'],
    [{ properties: { 'delta.feature.rowTracking': 'supported' } }, 'UNSUPPORTED_FEATURE', 'rowTracking'],
    [{ properties: { 'delta.logRetentionDuration': '1 month' } }, 'INVALID_ARGUMENT', 'interval 7 days'],
    [{ properties: { 'delta.checkpointInterval': '0' } }, 'INVALID_ARGUMENT', 'delta.checkpointInterval'],
    [{ schema: { id: 'uuid' } }, 'UNSUPPORTED_FEATURE', 'uuid, which only Iceberg'],
    [{ schema: { id: { list: 'time' } } }, 'UNSUPPORTED_FEATURE', 'time, which only Iceberg'],
    [{ schema: { id: 'int', ID: 'int' } }, 'INVALID_SCHEMA', 'letter case'],
    [
      { schema: { id: 'int', ts: 'timestamptz' }, partitionBy: ['day(ts)'] },
      'UNSUPPORTED_FEATURE',
      'day(ts) exists only for Iceberg',
    ],
    [{ partitionBy: ['id'] }, 'INVALID_PARTITION_SPEC', 'at least one column'],
    [{ sortBy: ['id'] }, 'UNSUPPORTED_FEATURE', 'only for Iceberg'],
  ])('no table is created with %j', async (definition, code, words) => {
    const { catalog, folder } = await deltaTable()
    const before = filesUnder(folder)
    const creating = catalog.createTable('db.u', { format: 'delta', schema: { id: 'int' }, ...definition })
    await expect(creating).rejects.toMatchObject(naming(code, words))
    expect([filesUnder(folder), await catalog.listTables()]).toEqual([before, ['db.t']])
  })

  test('a call that exists only for Iceberg says so', async () => {
    const { table, catalog, log } = await deltaTable({}, [{ id: 1 }])
    await catalog.createTable('db.iceberg', { schema: { id: 'int' } })
    const calls = {
      rollbackToSnapshot: [1],
      rollbackToTimestamp: [new Date()],
      setCurrentSnapshot: [1],
      cherryPick: [1],
      fastForward: ['main', 'b'],
      createTag: ['t'],
      createBranch: ['b'],
      dropTag: ['t'],
      dropBranch: ['b'],
      addFiles: [['a.parquet']],
      addPartitionField: ['id'],
      dropPartitionField: ['id'],
      replacePartitionField: ['id', 'id'],
      setSortOrder: [['id']],
      upgradeFormatVersion: [3],
      rewriteManifests: [],
      expireSnapshots: [],
      removeOrphanFiles: [],
    }
    for (const [method, args] of Object.entries(calls))
      await expect(table[method](...args)).rejects.toMatchObject(
        naming('UNSUPPORTED_FEATURE', `${method} exists only for Iceberg`),
      )
    for (const call of [
      ...['snapshots', 'history', 'refs', 'manifests'].map((method) => () => table.inspect[method]()),
      () => idsIn(table, { snapshotId: 1n }),
      () => idsIn(table, { ref: 'audit' }),
      () => table.append([{ id: 2 }], { branch: 'audit' }),
      () => catalog.transaction([table, 'db.iceberg'], () => {}),
    ])
      await expect(call()).rejects.toMatchObject(naming('UNSUPPORTED_FEATURE', 'only for Iceberg'))
    expect(log.commits()).toEqual([0, 1])
  })
})

test('an append-only table takes inserts and compaction, and no other change', async () => {
  const { table, home, log } = await deltaTable(
    { properties: { 'delta.appendOnly': 'true' } },
    [{ id: 1 }],
    [{ id: 2 }],
  )
  const before = filesUnder(home)
  for (const change of [
    () => table.delete('id = 1'),
    () => table.update({ set: { id: 5 }, where: 'id = 1' }),
    () => table.overwrite([{ id: 5 }]),
    () => table.restore({ version: 1 }),
    () => table.transaction((draft) => draft.delete('true')),
  ])
    await expect(change()).rejects.toMatchObject(naming('APPEND_ONLY', 'delta.appendOnly'))
  expect(filesUnder(home)).toEqual(before)

  await table.upsert([{ id: 3 }], { on: ['id'] })
  const { version } = await table.optimize()
  const actions = [...log.actions(version, 'remove'), ...log.actions(version, 'add')]
  expect(actions.map(({ dataChange }) => dataChange)).toEqual([false, false, false, false])
  expect(await idsIn(table)).toEqual([1, 2, 3])
})

test.each([
  [{}, { minReaderVersion: 1, minWriterVersion: 2 }],
  [{ properties: { 'delta.columnMapping.mode': 'id' } }, { minReaderVersion: 2, minWriterVersion: 5 }],
  [{ schema: { id: 'timestamp' } }, listing(['appendOnly', 'invariants', 'timestampNtz'], ['timestampNtz'])],
  [
    { properties: { 'delta.enableInCommitTimestamps': 'true' } },
    listing(['appendOnly', 'invariants', 'inCommitTimestamp']),
  ],
])('the protocol is the lowest that %j allows', async (definition, protocol) => {
  expect((await deltaTable(definition)).log.actions(0, 'protocol')).toEqual([protocol])
})

test('a byte column takes only what fits in a byte, until it is widened', async () => {
  const { table, log, reopen } = await deltaTable({ properties: { 'delta.enableTypeWidening': 'true' } })
  const [metaData] = log.actions(0, 'metaData')
  log.append({ metaData: { ...metaData, schemaString: metaData.schemaString.replace('integer', 'byte') } })
  await table.append([{ id: -128 }, { id: 127 }])
  await expect(table.append([{ id: 128 }])).rejects.toMatchObject(
    naming('VALUE_OUT_OF_RANGE', 'from -128 to 127'),
  )
  await table.widenColumn('id', 'int')
  await table.append([{ id: 128 }])
  const [{ type, metadata }] = JSON.parse(log.actions(3, 'metaData')[0].schemaString).fields
  expect([type, metadata]).toEqual([
    'integer',
    { 'delta.typeChanges': [{ fromType: 'byte', toType: 'integer' }] },
  ])
  expect(await idsIn(await reopen())).toEqual([-128, 127, 128])
})

test('a property in the wrong letter case is refused, since it would be ignored', async () => {
  const { table } = await deltaTable()
  await expect(table.updateProperties({ set: { 'delta.appendonly': 'true' } })).rejects.toMatchObject(
    naming('INVALID_ARGUMENT', 'is spelled delta.appendOnly'),
  )
})

describe('under column mapping', () => {
  const mapped = { 'delta.columnMapping.mode': 'name' }

  test('the last column that is no partition column cannot be dropped', async () => {
    const { table } = await deltaTable({
      schema: { id: 'int', p: 'int' },
      partitionBy: ['p'],
      properties: mapped,
    })
    await expect(table.dropColumn('id')).rejects.toThrow('a column that the table is not partitioned by')
  })

  test('the list of statistics columns follows renames and drops', async () => {
    const key = 'delta.dataSkippingStatsColumns'
    const { table } = await deltaTable({
      schema: { id: 'int', a: 'int', s: { struct: { x: 'int' } } },
      properties: { ...mapped, [key]: 'ID, a, s.x' },
    })
    await table.renameColumn('s', 'my, s')
    await table.renameColumn('a', 'z')
    await table.dropColumn('id')
    expect((await table.describe()).properties[key]).toBe('z,`my, s`.x')
    await table.append([{ z: 1, 'my, s': { x: 1 } }])
    for (const where of ['z = 2', '"my, s".x = 2']) expect(await table.scan({ where }).plan()).toEqual([])
  })
})
