import { beforeAll, describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const [EXISTING, ADDED, DELETED] = [0, 1, 2]
const [PATH_ID, POS_ID] = [2147483546, 2147483545]
// A run, a dense stretch and a lone position: each is a different kind of Roaring container.
const ROWS = 140_000
const FIRST = [...range(10, 5000), ...range(35_000, 45_000).map((half) => half * 2), 139_999]
const raw = {}

beforeAll(async () => {
  const catalog = await open()
  const locations = {}
  for (const version of ['2', '3']) {
    const table = await catalog.createTable(`db.v${version}`, {
      schema: { id: 'int', part: 'string' },
      partitionBy: ['part'],
      properties: { 'format-version': version, 'write.delete.mode': 'merge-on-read' },
    })
    const small = [-1, -2, -3].map((id) => ({ id, part: 'b' }))
    await table.append([...range(0, ROWS).map((id) => ({ id, part: 'a' })), ...small])
    await table.delete(
      'id IN (-2, 139999) OR id BETWEEN 10 AND 4999 OR (id BETWEEN 70000 AND 89999 AND id % 2 = 0)',
    )
    await table.replacePartitionField('part', 'bucket(4, id)')
    await table.delete('id = -1')
    if (version === '2') await table.upgradeFormatVersion(3)
    await table.delete(version === '2' ? 'id = 0' : "part = 'b'")
    locations[`v${version}`] = (await table.describe()).metadataLocation
  }
  const code = `
    from delete_files import read_snapshots
    found = {name: read_snapshots(location) for name, location in args.items()}
    return found | {"upgradedRows": catalog.load_table("db.v2").scan().to_arrow().num_rows}`
  Object.assign(raw, await pyiceberg(folder, code, locations))
})

const manifestsOf = (snapshot, content) => snapshot.manifests.filter((each) => each.content === content)
const entriesOf = (snapshot, content) => manifestsOf(snapshot, content).flatMap(({ records }) => records)
const fileIn = (snapshot, content, part) =>
  entriesOf(snapshot, content).find(
    ({ status, data_file }) => status !== DELETED && data_file.partition.part === part,
  ).data_file
const statuses = (snapshot) =>
  entriesOf(snapshot, 1).map(({ status, sequence_number, data_file: file }) => [
    file.partition.part,
    status,
    sequence_number,
    file.file_format,
  ])

describe.each([
  ['v2', 'PARQUET'],
  ['v3', 'PUFFIN'],
])('%s', (version, format) => {
  test('a delete manifest says what it is, in the list and in its header', () => {
    const snapshot = raw[version].snapshots[1]
    const [manifest] = manifestsOf(snapshot, 1)
    expect(manifest).toMatchObject({
      manifest_length: manifest.size,
      partition_spec_id: 0,
      sequence_number: 2,
      min_sequence_number: 2,
      added_snapshot_id: snapshot['snapshot-id'],
      added_files_count: 2,
      added_rows_count: FIRST.length + 1,
      header: { content: 'deletes', 'format-version': version[1], 'partition-spec-id': '0' },
    })
    expect(manifest.first_row_id ?? null).toBe(null)
    expect(snapshot.summary).toMatchObject({
      operation: 'delete',
      [version === 'v2' ? 'added-position-delete-files' : 'added-dvs']: '2',
      'added-delete-files': '2',
      'total-position-deletes': String(FIRST.length + 1),
      'total-records': String(ROWS + 3),
    })
  })

  test('an entry names its data file, and has no sort order or row id', () => {
    const snapshot = raw[version].snapshots[1]
    const file = fileIn(snapshot, 1, 'a')
    expect(file).toMatchObject({
      content: 1,
      file_format: format,
      record_count: FIRST.length,
      file_size_in_bytes: snapshot.deleteFiles[file.file_path].size,
      referenced_data_file: fileIn(snapshot, 0, 'a').file_path,
      sort_order_id: null,
      equality_ids: null,
    })
    expect(file.first_row_id ?? null).toBe(null)
  })

  test("a later delete takes the place of the first, under its data file's spec", () => {
    const snapshot = raw[version].snapshots[2]
    expect(statuses(snapshot)).toEqual([
      ['b', ADDED, null, format],
      ['a', EXISTING, 2, format],
      ['b', DELETED, 2, format],
    ])
    expect(manifestsOf(snapshot, 1).map((each) => each.partition_spec_id)).toEqual([0, 0])
    const content = snapshot.deleteFiles[fileIn(snapshot, 1, 'b').file_path]
    expect((content.vectors?.[0] ?? content).positions).toEqual([0, 1])
    expect(snapshot.summary['total-position-deletes']).toBe(String(FIRST.length + 2))
  })
})

test('a position delete file has the reserved ids, required columns, sorted rows and whole paths as bounds', () => {
  const snapshot = raw.v2.snapshots[1]
  const [file, { file_path: target }] = [fileIn(snapshot, 1, 'a'), fileIn(snapshot, 0, 'a')]
  expect(snapshot.deleteFiles[file.file_path]).toMatchObject({
    fieldIds: { file_path: PATH_ID, pos: POS_ID },
    leaves: {
      file_path: { physical: 'BYTE_ARRAY', levels: [0, 0] },
      pos: { physical: 'INT64', levels: [0, 0] },
    },
    paths: [target],
    positions: FIRST,
  })
  for (const bounds of [file.lower_bounds, file.upper_bounds])
    expect(Buffer.from(bounds.find(({ key }) => key === PATH_ID).value).toString()).toBe(target)
})

test.each([
  ['a', FIRST],
  ['b', [1]],
])(
  'the Puffin file of %s is its magic, one vector, and a footer that agrees with the manifest',
  (part, positions) => {
    const snapshot = raw.v3.snapshots[1]
    const file = fileIn(snapshot, 1, part)
    const framing = { lengthFits: true, magic: 'd1d33964', checksumFits: true, bitmaps: 1, key: 0 }
    expect(file.content_offset).toBe(4)
    expect(snapshot.deleteFiles[file.file_path]).toEqual({
      size: file.file_size_in_bytes,
      magics: ['PFA1', 'PFA1', 'PFA1'],
      flags: 0,
      footerOffset: 4 + file.content_size_in_bytes,
      blobs: [
        {
          type: 'deletion-vector-v1',
          fields: [2147483645],
          'snapshot-id': -1,
          'sequence-number': -1,
          offset: 4,
          length: file.content_size_in_bytes,
          properties: {
            'referenced-data-file': file.referenced_data_file,
            cardinality: String(file.record_count),
          },
        },
      ],
      vectors: [{ framing, positions }],
    })
  },
)

test('after an upgrade, a vector takes over the positions of the file that it replaces', () => {
  const snapshot = raw.v2.snapshots[3]
  expect(statuses(snapshot).filter(([part]) => part === 'a')).toEqual([
    ['a', ADDED, null, 'PUFFIN'],
    ['a', DELETED, 2, 'PARQUET'],
  ])
  expect(snapshot.deleteFiles[fileIn(snapshot, 1, 'a').file_path].vectors[0].positions).toEqual([0, ...FIRST])
  expect(raw.upgradedRows).toBe(ROWS - FIRST.length)
})

test("a data file's vector goes with it, and rewritten entries have their row ids written out", () => {
  const snapshot = raw.v3.snapshots[3]
  expect(statuses(snapshot).filter(([part]) => part === 'b')).toContainEqual(['b', DELETED, 3, 'PUFFIN'])
  expect(snapshot.summary).toMatchObject({ 'removed-dvs': '1', 'total-delete-files': '1' })
  const rowIds = (each) => entriesOf(each, 0).map(({ status, data_file }) => [status, data_file.first_row_id])
  expect([rowIds(raw.v3.snapshots[0]), rowIds(snapshot)]).toEqual([
    [
      [ADDED, null],
      [ADDED, null],
    ],
    [
      [EXISTING, 0],
      [DELETED, ROWS],
    ],
  ])
})

test('each snapshot starts at the row id where the one before ended', () => {
  expect(raw.v3.snapshots.map((snapshot) => [snapshot['first-row-id'], snapshot['added-rows']])).toEqual([
    [0, ROWS + 3],
    [ROWS + 3, 0],
    [ROWS + 3, 0],
    [ROWS + 3, ROWS],
  ])
  expect(manifestsOf(raw.v3.snapshots[2], 0).map((each) => each.first_row_id)).toEqual([0])
  expect(raw.v3['next-row-id']).toBe(2 * ROWS + 3)
})
