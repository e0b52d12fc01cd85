import { beforeAll, describe, expect, test } from 'vitest'
import { hex, rawId, readRawFiles } from './support/raw-files.js'
import { range, sharedWarehouse } from './support/warehouse.js'

const SCHEMA = { id: 'int not null', ts: 'timestamptz', score: 'double', note: 'string' }
const COMMITS = [
  [
    { id: 0, ts: '1969-12-31T23:00:00Z', score: -0.5, note: 'pear' },
    { id: 1, ts: '1969-12-31T01:00:00Z', score: -0.5, note: 'peach' },
    { id: 2, ts: '1970-01-03T00:00:00Z', score: NaN, note: null },
    { id: 3, ts: '1970-01-02T00:00:00Z', score: 0.1, note: 'apple' },
  ],
  [{ id: 4, ts: null, score: null, note: 'fig' }],
]

// Field ids from the Iceberg specification. Avro holds a map with integer keys as an array of pairs.
const pairs = (name, id, key) => ({ [name]: id, [`${name}.key`]: key, [`${name}.value`]: key + 1 })
const LIST_IDS = {
  manifest_path: 500,
  manifest_length: 501,
  partition_spec_id: 502,
  added_snapshot_id: 503,
  added_files_count: 504,
  existing_files_count: 505,
  deleted_files_count: 506,
  partitions: 507,
  'partitions.element': 508,
  'partitions.contains_null': 509,
  'partitions.lower_bound': 510,
  'partitions.upper_bound': 511,
  'partitions.contains_nan': 518,
  added_rows_count: 512,
  existing_rows_count: 513,
  deleted_rows_count: 514,
}
const DATA_FILE_IDS = {
  file_path: 100,
  file_format: 101,
  partition: 102,
  'partition.ts_day': 1000,
  'partition.score': 1001,
  'partition.note_trunc': 1002,
  record_count: 103,
  file_size_in_bytes: 104,
  ...pairs('column_sizes', 108, 117),
  ...pairs('value_counts', 109, 119),
  ...pairs('null_value_counts', 110, 121),
  ...pairs('nan_value_counts', 137, 138),
  ...pairs('lower_bounds', 125, 126),
  ...pairs('upper_bounds', 128, 129),
  split_offsets: 132,
  'split_offsets.element': 133,
  sort_order_id: 140,
}
const SPEC_FIELDS = [
  { 'source-id': 2, 'field-id': 1000, name: 'ts_day', transform: 'day' },
  { 'source-id': 3, 'field-id': 1001, name: 'score', transform: 'identity' },
  { 'source-id': 4, 'field-id': 1002, name: 'note_trunc', transform: 'truncate[2]' },
]

/** By dotted path, the id of each field and list element of an Avro schema; `undefined` where it has none. */
function avroIds(type, prefix = '') {
  if (Array.isArray(type)) return avroIds(type.at(-1), prefix)
  if (type.type === 'array') {
    const element = type.logicalType === 'map' ? {} : { [`${prefix}element`]: type['element-id'] }
    return { ...element, ...avroIds(type.items, prefix) }
  }
  const fields = (type.fields ?? []).map((field) => ({
    [prefix + field.name]: field['field-id'],
    ...avroIds(field.type, `${prefix}${field.name}.`),
  }))
  return Object.assign({}, ...fields)
}
const fieldType = (record, name) => record.fields.find((field) => field.name === name).type

const { folder, open } = sharedWarehouse()
const snapshotIds = {}
let tables = {}

beforeAll(async () => {
  const catalog = await open()
  async function write(name, options, commits) {
    const table = await catalog.createTable(name, options)
    snapshotIds[name] = []
    for (const rows of commits) {
      snapshotIds[name].push(rawId((await table.append(rows, { summary: { job: 'nightly' } })).snapshotId))
    }
  }
  for (const version of ['1', '2', '3']) {
    const partitionBy = ['day(ts)', 'score', 'truncate(2, note)']
    const properties = { 'format-version': version }
    await write(`db.v${version}`, { schema: SCHEMA, partitionBy, properties }, COMMITS)
  }
  await write(
    'db.merged',
    { schema: { id: 'int' }, properties: { 'commit.manifest.min-count-to-merge': '3' } },
    range(0, 6).map((id) => [{ id }]),
  )
  const typed = { price: 'decimal(9,2)', key: 'uuid', clock: 'time', ts: 'timestamp', tstz: 'timestamptz' }
  await write('db.typed', { schema: typed, partitionBy: Object.keys(typed) }, [[{ price: '-1.28' }]])
  tables = await readRawFiles(folder, catalog)
})

describe.each([1, 2, 3])('format version %i', (version) => {
  const name = `db.v${version}`
  const since = (least, members) => (version >= least ? members : {})

  /** What one commit added. */
  function added(commit) {
    const { list, manifests } = tables[name]
    const index = list.records.findIndex((each) => each.added_snapshot_id === snapshotIds[name][commit])
    return { listed: list.records[index], manifest: manifests[index] }
  }

  test("the manifest list's fields have the specification's ids", () => {
    const ids = avroIds(tables[name].list.schema)
    expect(Object.values(ids)).not.toContain(undefined)
    expect(ids).toMatchObject({
      ...LIST_IDS,
      ...since(2, { content: 517, sequence_number: 515, min_sequence_number: 516 }),
      ...since(3, { first_row_id: 520 }),
    })
  })

  test("a manifest's fields have the specification's ids", () => {
    const { schema } = added(0).manifest
    expect(Object.values(avroIds(schema))).not.toContain(undefined)
    expect(avroIds(schema)).toMatchObject({
      status: 0,
      snapshot_id: 1,
      data_file: 2,
      ...since(2, { sequence_number: 3, file_sequence_number: 4 }),
    })
    const ids = avroIds(fieldType(schema, 'data_file'))
    expect(ids).toMatchObject({
      ...DATA_FILE_IDS,
      ...since(2, { content: 134, equality_ids: 135, 'equality_ids.element': 136 }),
      ...since(3, { first_row_id: 142 }),
    })
    expect(ids.block_size_in_bytes).toBe(version === 1 ? 105 : undefined)
  })

  test("a manifest's header describes the schema and the partition spec", () => {
    const { header } = added(0).manifest
    expect(header).toMatchObject({
      'format-version': String(version),
      'partition-spec-id': '0',
      ...since(2, { 'schema-id': '0', content: 'data' }),
    })
    expect(JSON.parse(header['partition-spec'])).toEqual(SPEC_FIELDS)
    expect(JSON.parse(header.schema).fields).toEqual([
      { id: 1, name: 'id', required: true, type: 'int' },
      { id: 2, name: 'ts', required: false, type: 'timestamptz' },
      { id: 3, name: 'score', required: false, type: 'double' },
      { id: 4, name: 'note', required: false, type: 'string' },
    ])
  })

  test('the manifest list counts files and rows, and holds the sequence numbers', () => {
    expect(tables[name].list.records).toHaveLength(2)
    for (const [commit, files] of [3, 1].entries()) {
      const { listed, manifest } = added(commit)
      expect(listed).toMatchObject({
        manifest_length: manifest.size,
        partition_spec_id: 0,
        added_files_count: files,
        added_rows_count: COMMITS[commit].length,
        existing_files_count: 0,
        deleted_files_count: 0,
        ...since(2, { content: 0, sequence_number: commit + 1, min_sequence_number: commit + 1 }),
        ...since(3, { first_row_id: commit * 4 }),
      })
    }
  })

  test('new entries leave their sequence numbers to be inherited', () => {
    const entry = { status: 1, ...since(2, { sequence_number: null, file_sequence_number: null }) }
    expect(added(0).manifest.records).toMatchObject([entry, entry, entry])
  })

  test('entries hold their partition values', () => {
    const files = added(0).manifest.records.map(({ data_file }) => data_file)
    const partitions = Object.fromEntries(files.map(({ partition }) => [partition.ts_day, partition]))
    expect(partitions).toEqual({
      '1969-12-31': { ts_day: '1969-12-31', score: -0.5, note_trunc: 'pe' },
      '1970-01-02': { ts_day: '1970-01-02', score: 0.1, note_trunc: 'ap' },
      '1970-01-03': { ts_day: '1970-01-03', score: NaN, note_trunc: null },
    })
  })

  test('partition summaries have the bounds, and tell of nulls and NaN', () => {
    const summaries = (commit) =>
      added(commit).listed.partitions.map((field) => [
        hex(field.lower_bound),
        hex(field.upper_bound),
        { null: field.contains_null, nan: field.contains_nan },
      ])
    expect(summaries(0)).toEqual([
      ['ffffffff', '02000000', { null: false, nan: false }],
      ['000000000000e0bf', '9a9999999999b93f', { null: false, nan: true }],
      ['6170', '7065', { null: true, nan: false }],
    ])
    expect(summaries(1)).toEqual([
      [null, null, { null: true, nan: false }],
      [null, null, { null: true, nan: false }],
      ['6669', '6669', { null: false, nan: false }],
    ])
  })

  test('snapshot summaries add up', () => {
    const { metadata, parquet } = tables[name]
    const size = (commit) =>
      added(commit).manifest.records.reduce((sum, entry) => sum + parquet[entry.data_file.file_path].size, 0)
    expect(metadata.snapshots.map(({ summary }) => summary)).toMatchObject([
      { 'added-data-files': '3', 'added-records': '4', 'changed-partition-count': '3', 'total-records': '4' },
      {
        operation: 'append',
        job: 'nightly',
        'added-data-files': '1',
        'added-records': '1',
        'added-files-size': String(size(1)),
        'changed-partition-count': '1',
        'total-data-files': '4',
        'total-records': '5',
        'total-files-size': String(size(0) + size(1)),
        'total-delete-files': '0',
      },
    ])
  })

  test('the metadata file has the members that its version requires', () => {
    const { metadata } = tables[name]
    const [first, second] = snapshotIds[name]
    expect(metadata).toMatchObject({
      'format-version': version,
      'last-column-id': 4,
      'last-partition-id': 1002,
      'current-schema-id': 0,
      'default-spec-id': 0,
      'partition-specs': [{ 'spec-id': 0, fields: SPEC_FIELDS }],
      'default-sort-order-id': 0,
      'sort-orders': [{ 'order-id': 0, fields: [] }],
      'current-snapshot-id': second,
      refs: { main: { 'snapshot-id': second, type: 'branch' } },
      'snapshot-log': [{ 'snapshot-id': first }, { 'snapshot-id': second }],
      snapshots: [
        { 'snapshot-id': first, ...since(2, { 'sequence-number': 1 }) },
        { 'parent-snapshot-id': first, ...since(3, { 'first-row-id': 4, 'added-rows': 1 }) },
      ],
      ...(version === 1 && { schema: metadata.schemas[0], 'partition-spec': SPEC_FIELDS }),
      ...since(2, { 'last-sequence-number': 2 }),
      ...since(3, { 'next-row-id': 5 }),
    })
  })
})

test('merging writes out the snapshot id and sequence numbers that entries had inherited', () => {
  const { list, manifests } = tables['db.merged']
  const entries = manifests.flatMap(({ records }, index) =>
    records.map((entry) => ({ ...entry, listed: list.records[index] })),
  )
  const existing = entries.filter(({ status }) => status === 0)
  expect(entries).toHaveLength(6)
  expect(existing.length).toBeGreaterThanOrEqual(3)
  for (const { listed, ...entry } of existing) {
    // Commit number n wrote the single id n.
    const commit = entry.data_file.lower_bounds[0].value[0]
    expect(entry).toMatchObject({
      snapshot_id: snapshotIds['db.merged'][commit],
      sequence_number: commit + 1,
      file_sequence_number: commit + 1,
    })
    expect(listed.min_sequence_number).toBeLessThanOrEqual(commit + 1)
  }
  expect(list.records.reduce((sum, each) => sum + each.existing_rows_count, 0)).toBe(existing.length)
})

test('partition fields have the Avro types of the specification', () => {
  const [{ schema, records }] = tables['db.typed'].manifests
  const { fields } = fieldType(fieldType(schema, 'data_file'), 'partition')
  expect(fields.map(({ type }) => type)).toMatchObject([
    ['null', { type: 'fixed', size: 4, logicalType: 'decimal', precision: 9, scale: 2 }],
    ['null', { type: 'fixed', size: 16, logicalType: 'uuid' }],
    ['null', { type: 'long', logicalType: 'time-micros' }],
    ['null', { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': false }],
    ['null', { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': true }],
  ])
  expect(records[0].data_file.partition.price).toBe('-1.28')
})
