import { gzipSync } from 'node:zlib'
import { newTable, thrownBy } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test } from 'vitest'
import {
  encodeMetadataFile,
  LocalStorage,
  memoryHistory,
  nextMetadataFile,
  parseMetadataFile,
  TableDraft,
} from '../src/index.js'
import { readMetadataSections } from '../src/metadata/metadata-sections.js'
import { moveBranch } from '../src/update/operation.js'

const PATH = '/t/metadata/00002-a.metadata.json'

// Long numbers are marked text on this side, so that the built-in JSON is an exact reference.
const toBytes = (json) => Buffer.from(JSON.stringify(json).replace(/"#(-?\d+)"/g, '$1'))
const bytesOf = (file) => Buffer.concat(encodeMetadataFile(file).chunks)
const toJson = (file) => JSON.parse(String(bytesOf(file)).replace(/(?<=[:,[])(-?\d{16,})/g, '"#$1"'))
const parse = (json) => parseMetadataFile(toBytes(json), PATH)

const [FIRST, SECOND] = ['#5184430069070270604', '#9223372036854775807']
const unknown = { 'x-unknown': { id: '#-9223372036854775807', list: [1.5, null, 'é'] } }
const field = (id, name, type) => ({ id, name, required: false, type, ...unknown })
const snapshot = (id, number) => ({
  'snapshot-id': id,
  'sequence-number': number,
  'timestamp-ms': 1000 * number,
  'manifest-list': `/t/snap-${number}.avro`,
  summary: { operation: 'append', mine: 'kept' },
  'schema-id': 0,
  ...unknown,
})
const mapType = { 'key-id': 7, key: 'string', 'value-id': 8, 'value-required': false, value: 'variant' }
const sortField = { transform: 'identity', 'source-id': 1, direction: 'desc', 'null-order': 'nulls-last' }

const V2 = {
  'format-version': 2,
  'table-uuid': '9c12d441-03fe-4693-9a96-a0705ddf69c1',
  location: '/t',
  'last-sequence-number': 2,
  'last-updated-ms': 2000,
  'last-column-id': 8,
  'current-schema-id': 0,
  schemas: [
    {
      type: 'struct',
      'schema-id': 0,
      fields: [
        { ...field(1, 'id', 'long'), doc: 'the key', 'write-default': FIRST },
        field(2, 's', { type: 'struct', fields: [field(5, 'a', 'geometry(srid:4326)')], ...unknown }),
        field(3, 'l', {
          type: 'list',
          'element-id': 6,
          'element-required': true,
          element: 'int',
          ...unknown,
        }),
        field(4, 'm', { type: 'map', ...mapType, ...unknown }),
      ],
      ...unknown,
    },
  ],
  'default-spec-id': 0,
  'partition-specs': [
    {
      'spec-id': 0,
      fields: [{ name: 'z', transform: 'zOrder[3]', 'source-id': 1, 'field-id': 1000, ...unknown }],
      ...unknown,
    },
  ],
  'last-partition-id': 1000,
  'default-sort-order-id': 1,
  'sort-orders': [{ 'order-id': 1, fields: [{ ...sortField, ...unknown }], ...unknown }],
  properties: { owner: 'me' },
  'current-snapshot-id': SECOND,
  refs: {
    main: { 'snapshot-id': SECOND, type: 'branch', 'min-snapshots-to-keep': 3, ...unknown },
    v1: { 'snapshot-id': FIRST, type: 'tag', 'max-ref-age-ms': SECOND, ...unknown },
  },
  snapshots: [snapshot(FIRST, 1), { ...snapshot(SECOND, 2), 'parent-snapshot-id': FIRST }],
  'snapshot-log': [{ 'snapshot-id': SECOND, 'timestamp-ms': 2000, ...unknown }],
  'metadata-log': [{ 'metadata-file': '/t/old.json', 'timestamp-ms': 1000, ...unknown }],
  statistics: [{ 'snapshot-id': FIRST, 'statistics-path': '/t/s.puffin' }],
  ...unknown,
}

describe('a round trip', () => {
  test('keeps 64-bit ids, and unknown members at every level', () => {
    const parsed = parse(V2)
    expect(parsed.history.snapshots[1]).toMatchObject({
      snapshotId: 9223372036854775807n,
      parentId: 5184430069070270604n,
    })
    expect(toJson(parsed.toFile())).toEqual(V2)
  })

  test('keeps them through a later commit', async () => {
    const { metadata, history, toFile } = parse(V2)
    const base = { name: 't', metadataLocation: PATH, metadata, history: memoryHistory(history) }
    const draft = await TableDraft.of(base, 3000).apply(await moveBranch(base, 'main', 5184430069070270604n))
    expect(toJson(nextMetadataFile(toFile(), draft).file)).toEqual({
      ...V2,
      'last-updated-ms': 3000,
      'current-snapshot-id': FIRST,
      refs: { ...V2.refs, main: { ...V2.refs.main, 'snapshot-id': FIRST } },
      'snapshot-log': [...V2['snapshot-log'], { 'snapshot-id': FIRST, 'timestamp-ms': 3000 }],
      'metadata-log': [...V2['metadata-log'], { 'metadata-file': PATH, 'timestamp-ms': 2000 }],
    })
  })

  test('keeps them through the short cut for our own files', async () => {
    const { chunks, sections } = encodeMetadataFile(parse(V2).toFile())
    const [storage, path] = [new LocalStorage(), `${tempFolder()}/v2.metadata.json`]
    await storage.write(path, chunks)
    expect(toJson(await readMetadataSections(storage, path, sections))).toEqual(V2)
  })

  test.each(['__proto__', 'constructor', 'toJSON', 'isLosslessNumber'])(
    'keeps a property named %s',
    (name) => {
      const written = toJson(parse({ ...V2, properties: { [name]: 'yes' } }).toFile())
      expect(Object.entries(written.properties)).toEqual([[name, 'yes']])
    },
  )

  test('reads gzip', () => {
    expect(toJson(parseMetadataFile(gzipSync(toBytes(V2)), PATH).toFile())).toEqual(V2)
  })
})

test('version 1 may have one schema, one spec without ids, inline manifests and no refs', () => {
  const { metadata, history, toFile } = parse({
    'format-version': 1,
    location: '/t',
    'last-updated-ms': 1,
    'last-column-id': 1,
    schema: { type: 'struct', fields: [{ id: 1, name: 'id', required: true, type: 'long' }] },
    'partition-spec': [{ name: 'b', transform: 'bucket[4]', 'source-id': 1 }],
    'current-snapshot-id': 7,
    snapshots: [{ 'snapshot-id': 7, 'timestamp-ms': 1, manifests: ['/t/m.avro'] }],
  })
  expect(metadata).toMatchObject({ lastSequenceNumber: 0, currentSchemaId: 0, lastPartitionId: 1000 })
  expect(history.snapshots).toMatchObject([{ sequenceNumber: 0, manifests: ['/t/m.avro'] }])
  expect(history.refs.get('main')).toEqual({ snapshotId: 7n, type: 'branch' })
  const written = toJson(toFile())
  expect(written).toMatchObject({
    schema: { fields: [{ name: 'id' }] },
    'partition-spec': [{ name: 'b', 'field-id': 1000 }],
  })
  expect(written).not.toHaveProperty('last-sequence-number')
})

test.each([-1, null, undefined])('a current-snapshot-id of %s is no snapshot', (id) => {
  const { metadata, history } = parse({ ...V2, 'current-snapshot-id': id, refs: {} })
  expect(metadata.currentSnapshotId).toBeUndefined()
  expect(history.refs.size).toBe(0)
})

test('a new table has the members that version 2 requires', () => {
  expect(toJson(newTable({ ts: 'timestamp' }, { partitionBy: ['day(ts)'] }))).toMatchObject({
    'format-version': 2,
    'last-sequence-number': 0,
    'last-column-id': 1,
    'partition-specs': [
      { 'spec-id': 0, fields: [{ name: 'ts_day', transform: 'day', 'source-id': 1, 'field-id': 1000 }] },
    ],
    'last-partition-id': 1000,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    snapshots: [],
  })
})

test.each([
  ['empty', Buffer.alloc(0)],
  ['cut short', toBytes(V2).subarray(0, -1)],
  ['cut gzip', gzipSync(toBytes(V2)).subarray(0, 100)],
  ['not UTF-8', Buffer.from(String(toBytes(V2)), 'latin1')],
  ['a list', toBytes([])],
  ['without a location', toBytes({ ...V2, location: undefined })],
  ['without its current schema', toBytes({ ...V2, 'current-schema-id': 9 })],
  ['without its default spec', toBytes({ ...V2, 'default-spec-id': 9 })],
  ['without its current snapshot', toBytes({ ...V2, snapshots: [] })],
  ['at odds with its main branch', toBytes({ ...V2, 'current-snapshot-id': FIRST })],
  ['with an id beyond 64 bits', toBytes({ ...V2, snapshots: [...V2.snapshots, snapshot(`${SECOND}0`, 3)] })],
])('a file that is %s is called damaged, by name', (_, bytes) => {
  const error = thrownBy(() => parseMetadataFile(bytes, PATH))
  expect(error).toMatchObject({ code: 'CORRUPT_METADATA', details: { file: PATH } })
  expect(error.message).toContain(PATH)
})

test('version 4 is refused by name, whatever its shape', () => {
  const error = thrownBy(() => parse({ 'format-version': 4 }))
  expect(error).toMatchObject({ code: 'UNSUPPORTED_FEATURE', details: { file: PATH } })
  expect(error.message).toContain('version 4')
})
