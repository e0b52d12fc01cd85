import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { columnMetrics } from '@firnlake/model/files/lazy-metrics'
import { storageOf } from '@firnlake/testkit/faults/fuzz'
import { dataFile, newTable } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { SWEEP } from '@firnlake/testkit/sweep'
import avro from 'avsc'
import { describe, expect, test } from 'vitest'
import { currentSchema, LocalStorage, partitioningOf, readManifest, readManifestList } from '../src/index.js'
import { encodeManifestList } from '../src/manifest/manifest-list.js'
import { atSequenceNumber, encodeManifest } from '../src/manifest/manifest-writer.js'

const ID = 5184430069070270604n
const storage = new LocalStorage({ durable: false })
const sync = Buffer.alloc(16, 7)
const added = (file) => ({ status: 'added', snapshotId: ID, file })
const inPartitions = (...tuples) => tuples.map((partition, i) => added(dataFile(`/f${i}`, { partition })))

function withPlainMetrics({ file, ...entry }) {
  const metrics = Object.keys(dataFile('').metrics).map((name) => [name, file.metrics[name]])
  return { ...entry, file: { ...file, metrics: Object.fromEntries(metrics) } }
}

/** Writes a manifest of a table that is partitioned by each of its columns, at sequence number 5. */
async function write(columns, entries, formatVersion = 2) {
  const { metadata } = newTable(columns, { partitionBy: Object.keys(columns) })
  const [schema, partitioning] = [currentSchema(metadata), partitioningOf(metadata)]
  const path = join(tempFolder(), 'm.avro')
  const header = { path, formatVersion, schema, partitioning, content: 'data', snapshotId: ID, sync }
  const encoded = await encodeManifest(header, entries)
  writeFileSync(path, encoded.bytes)
  const manifest = atSequenceNumber(encoded.manifest, formatVersion === 1 ? 0 : 5)
  return {
    path,
    manifest,
    partitioning,
    read: async (changes) =>
      (await readManifest(storage, { ...manifest, ...changes }, partitioning)).map(withPlainMetrics),
  }
}

async function writeList(manifests, formatVersion = 2) {
  const manifestList = join(tempFolder(), 'snap.avro')
  const snapshot = { snapshotId: ID, sequenceNumber: 5, firstRowId: 0n, manifestList }
  writeFileSync(manifestList, await encodeManifestList({ ...snapshot, formatVersion, sync }, manifests))
  return { ...snapshot, summary: { 'total-data-files': '1' } }
}

function headerOf(path) {
  const { meta } = avro.extractFileHeader(path, { decode: false })
  return Object.fromEntries(Object.entries(meta).map(([key, value]) => [key, String(value)]))
}

/** Each field's id, and each list's element id, by dotted name. */
function idsOf(type, prefix = '') {
  if (Array.isArray(type)) return idsOf(type[1], prefix)
  if (type.type === 'array')
    return type.logicalType === 'map'
      ? idsOf(type.items, prefix)
      : { [`${prefix}element`]: type['element-id'], ...idsOf(type.items, prefix) }
  const each = ({ name, ...field }) =>
    Object.entries({ [prefix + name]: field['field-id'], ...idsOf(field.type, `${prefix}${name}.`) })
  return Object.fromEntries((type.fields ?? []).flatMap(each))
}

describe.each([1, 2, 3])('version %d', (version) => {
  const metrics = {
    columnSizes: { 1: 2 ** 40 },
    valueCounts: { 1: 3 },
    nullCounts: { 1: 0 },
    nanCounts: { 1: 1 },
    lowerBounds: { 1: Buffer.of(1) },
    upperBounds: { 1: Buffer.of(2) },
  }
  const file = dataFile('/é.parquet', { partition: [7], metrics, splitOffsets: [4, 2 ** 33] })

  test('an added entry inherits its sequence numbers, and keeps the rest', async () => {
    const sequenceNumber = version === 1 ? 0 : 5
    expect(await (await write({ p: 'int' }, [added(file)], version)).read()).toEqual([
      {
        status: 'added',
        snapshotId: ID,
        sequenceNumber,
        fileSequenceNumber: sequenceNumber,
        file,
        manifestPath: expect.any(String),
      },
    ])
  })

  test("a manifest's header has the table's schema, and the spec's field ids", async () => {
    const header = headerOf((await write({ p: 'int' }, [added(file)], version)).path)
    expect(header).toMatchObject({ 'format-version': String(version), 'partition-spec-id': '0' })
    expect(header.content).toBe(version === 1 ? undefined : 'data')
    expect(JSON.parse(header.schema).fields).toEqual([{ id: 1, name: 'p', required: false, type: 'int' }])
    const ids = idsOf(JSON.parse(header['avro.schema']))
    expect(Object.keys(ids).filter((name) => !Number.isInteger(ids[name]))).toEqual([])
    expect(ids).toMatchObject({
      status: 0,
      snapshot_id: 1,
      'data_file.file_path': 100,
      'data_file.partition.p': 1000,
      'data_file.record_count': 103,
      'data_file.lower_bounds.key': 126,
      'data_file.lower_bounds.value': 127,
      'data_file.split_offsets.element': 133,
    })
    expect([
      ids['data_file.block_size_in_bytes'],
      ids.sequence_number,
      ids['data_file.first_row_id'],
    ]).toEqual(
      { 1: [105, undefined, undefined], 2: [undefined, 3, undefined], 3: [undefined, 3, 142] }[version],
    )
  })

  test('a manifest list keeps its manifests, and has field ids', async () => {
    const { manifest } = await write({ p: 'int' }, inPartitions([1], [null]), version)
    const snapshot = await writeList([manifest], version)
    expect(await readManifestList(storage, snapshot)).toEqual([manifest])
    const header = headerOf(snapshot.manifestList)
    expect(header['snapshot-id']).toBe('5184430069070270604')
    const ids = idsOf(JSON.parse(header['avro.schema']))
    expect(Object.keys(ids).filter((name) => !Number.isInteger(ids[name]))).toEqual([])
    expect(ids).toMatchObject({
      manifest_path: 500,
      'partitions.element': 508,
      'partitions.lower_bound': 510,
    })
  })
})

test('the snapshot id is a plain Avro long', async () => {
  let zigzag = ID << 1n
  const varint = []
  for (; zigzag > 127n; zigzag >>= 7n) varint.push(Number(zigzag & 127n) | 128)
  const { path } = await write({ p: 'int' }, inPartitions([1]))
  expect(readFileSync(path).includes(Buffer.of(...varint, Number(zigzag)))).toBe(true)
})

test('existing entries keep their own sequence numbers, and only live ones set the minimum', async () => {
  const [a, b, c] = inPartitions([1], [2], [3])
  const { manifest, read } = await write({ p: 'int' }, [
    a,
    { ...b, status: 'existing', snapshotId: 9n, sequenceNumber: 2, fileSequenceNumber: 3 },
    { ...c, status: 'deleted', sequenceNumber: 1, fileSequenceNumber: 1 },
  ])
  expect(manifest.minSequenceNumber).toBe(2)
  expect(manifest.counts).toMatchObject({ addedFiles: 1, existingRows: 3, deletedFiles: 1 })
  expect(await read()).toMatchObject([
    { sequenceNumber: 5, fileSequenceNumber: 5 },
    { snapshotId: 9n, sequenceNumber: 2, fileSequenceNumber: 3 },
    { status: 'deleted', sequenceNumber: 1 },
  ])
})

test("version 3 files inherit row ids from the manifest's first", async () => {
  const entries = await (await write({ p: 'int' }, inPartitions([1], [2]), 3)).read({ firstRowId: 100n })
  expect(entries.map(({ file }) => file.firstRowId)).toEqual([100n, 103n])
})

test.each([
  ['int', [3, -1, 2], [false, false, 'ffffffff', '03000000']],
  ['int', [null], [true, false, undefined, undefined]],
  ['float', [Number.NaN, 0, -0, null], [true, true, '00000080', '00000000']],
  ['string', ['💰', '\uffff'], [false, false, 'efbfbf', 'f09f92b0']],
])('the summary of %s %j', async (type, values, expected) => {
  const [summary] = (await write({ p: type }, inPartitions(...values.map((value) => [value])))).manifest
    .partitions
  const bounds = [summary.lowerBound, summary.upperBound].map((bound) => bound?.toString('hex'))
  expect([summary.containsNull, summary.containsNaN, ...bounds]).toEqual(expected)
})

test('partition values of every type survive', async () => {
  const cases = [
    ['boolean', false],
    ['int', 0],
    ['long', -(2n ** 63n)],
    ['float', 1.5],
    ['double', Number.NaN],
    ['decimal(38,2)', 1n - 10n ** 38n],
    ['decimal(9,2)', -1n],
    ['date', -1],
    ['time', 86_399_999_999n],
    ['timestamp', 2n ** 60n + 1n],
    ['timestamptz', -1n],
    ['string', ''],
    ['uuid', Buffer.alloc(16, 255)],
    ['fixed[16]', Buffer.alloc(16, 1)],
    ['fixed[16]', Buffer.alloc(16, 2)],
    ['binary', Buffer.alloc(0)],
  ]
  const columns = Object.fromEntries(cases.map(([type], i) => [`c${i}`, type]))
  const tuples = [cases.map(([, value]) => value), cases.map(() => null)]
  const entries = await (await write(columns, inPartitions(...tuples))).read()
  expect(entries.map(({ file }) => file.partition)).toEqual(tuples)
})

test('odd partition names become legal Avro names', async () => {
  const names = ['a b', 'a.b', '💰', '1st', 'é', '__proto__']
  const values = names.map((_, i) => i)
  const { path, read } = await write(
    Object.fromEntries(names.map((name) => [name, 'int'])),
    inPartitions(values),
  )
  const written = Object.keys(idsOf(JSON.parse(headerOf(path)['avro.schema'])))
  expect(written.filter((name) => /^data_file\.partition\.[A-Za-z_]\w*$/.test(name))).toHaveLength(6)
  expect((await read())[0].file.partition).toEqual(values)
})

test('a manifest large enough to be compressed reads back', async () => {
  const tuples = Array.from({ length: 4000 }, (_, i) => [`${i}`.padEnd(300, 'x')])
  const { path, read } = await write({ p: 'string' }, inPartitions(...tuples))
  expect(headerOf(path)['avro.codec']).toBe('deflate')
  expect((await read()).map(({ file }) => file.partition)).toEqual(tuples)
})

test('a version 1 snapshot may name its manifests directly', async () => {
  const { path } = await write({ p: 'int' }, inPartitions([1]), 1)
  expect(await readManifestList(storage, { snapshotId: 7n, manifests: [path] })).toMatchObject([
    { path, specId: 0, sequenceNumber: 0, addedSnapshotId: 7n },
  ])
})

describe.each([
  ['to nothing', () => 0],
  ['inside its header', () => 50],
  ['at the end of its header', (bytes) => bytes.indexOf(bytes.subarray(-16)) + 16],
  ['inside a record', (bytes) => bytes.length - 20],
  ['by one byte', (bytes) => bytes.length - 1],
])('cut %s', (_, lengthOf) => {
  const cut = (file) => {
    writeFileSync(file, readFileSync(file).subarray(0, lengthOf(readFileSync(file))))
    return { code: 'CORRUPT_MANIFEST', details: { file }, message: expect.stringContaining(file) }
  }

  test('a manifest is called damaged', async () => {
    const { path, read } = await write({ p: 'int' }, inPartitions([1]))
    const expected = cut(path)
    await expect(read()).rejects.toMatchObject(expected)
  })

  test('a manifest list is called damaged', async () => {
    const snapshot = await writeList([(await write({ p: 'int' }, inPartitions([1]))).manifest])
    const expected = cut(snapshot.manifestList)
    await expect(readManifestList(storage, snapshot)).rejects.toMatchObject(expected)
  })
})

describe('a flipped bit', () => {
  async function expectEachRefused(path, read, step = 1) {
    const whole = readFileSync(path)
    for (let at = 0; at < whole.length; at += step) {
      const damaged = Buffer.from(whole)
      damaged[at] ^= 1 << (at % 8)
      const error = await read(storageOf(damaged)).catch((thrown) => thrown)
      expect([at, error.code, error.details?.file]).toEqual([at, 'CORRUPT_MANIFEST', path])
    }
  }

  test.each([
    ['plain', 1, 1],
    ['compressed', 4000, 211],
  ])('is refused anywhere in a %s manifest', async (_, count, step) => {
    const tuples = Array.from({ length: count }, (_, i) => [`${i}`.padEnd(300, 'x')])
    const { path, manifest, partitioning } = await write({ p: 'string' }, inPartitions(...tuples))
    await expectEachRefused(path, (damaged) => readManifest(damaged, manifest, partitioning), step)
  })

  test('is refused anywhere in a manifest list', async () => {
    const snapshot = await writeList([(await write({ p: 'int' }, inPartitions([1]))).manifest])
    await expectEachRefused(snapshot.manifestList, (damaged) => readManifestList(damaged, snapshot))
  })
})

test(
  'entries that were read are written back as they were, and each column reads as its maps do',
  SWEEP,
  async () => {
    const edges = [
      0,
      63,
      64,
      -1,
      -64,
      -65,
      2 ** 31,
      -(2 ** 31) - 1,
      Number.MAX_SAFE_INTEGER,
      Number.MIN_SAFE_INTEGER,
    ]
    const long = (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer)
    const files = Array.from({ length: 3000 }, (_, i) => {
      const [id, edge] = [1 + (i % 300), edges[i % edges.length]]
      const metrics = {
        valueCounts: { 1: 3, [id]: edge },
        lowerBounds: { [id]: long(edge), 999: Buffer.alloc(i % 900) },
      }
      const optional = i % 2 && {
        keyMetadata: Buffer.of(i),
        equalityIds: [1, id],
        sortOrderId: i,
        firstRowId: -(2n ** 63n),
      }
      const vector = i % 3 === 0 && {
        referencedDataFile: `/é${i}`,
        contentOffset: 4,
        contentSizeInBytes: 2 ** 40,
      }
      return dataFile(`/f${i}`, { partition: [i >> 2], metrics, ...optional, ...vector })
    })
    const first = await write({ p: 'int' }, files.map(added), 3)
    const entries = await readManifest(storage, first.manifest, first.partitioning)
    expect(
      entries.map(({ file }, i) => columnMetrics(file.metrics, 1 + (i % 300), { kind: 'long' })),
    ).toEqual(files.map(({ metrics }, i) => columnMetrics(metrics, 1 + (i % 300), { kind: 'long' })))
    const second = await write(
      { p: 'int' },
      entries.map(({ file }) => added(file)),
      3,
    )
    expect(readFileSync(second.path).equals(readFileSync(first.path))).toBe(true)
    const byEntry = ({ file }) => file.path.endsWith('7')
    const few = await readManifest(storage, second.manifest, second.partitioning, { byEntry })
    expect(few.map((entry) => withPlainMetrics(entry).file)).toEqual(
      files.filter((file) => byEntry({ file })),
    )
  },
)

test('every column of a wide file can be asked for, in any order', async () => {
  const ids = Array.from({ length: 100 }, (_, i) => 100 - i)
  const byId = (value) => Object.fromEntries(ids.filter((id) => id % 7).map((id) => [id, value(id)]))
  const files = [0, 1].map((n) => {
    const metrics = {
      nullCounts: byId((id) => id * 99 + n),
      upperBounds: byId((id) => Buffer.from('x'.repeat(id + n))),
    }
    return dataFile(`/f${n}`, { partition: [1], metrics })
  })
  const { manifest, partitioning } = await write({ p: 'int' }, files.map(added))
  const read = (await readManifest(storage, manifest, partitioning)).map(({ file }) => file)
  const columnsOf = (some) =>
    ids.map((id) => some.map(({ metrics }) => columnMetrics(metrics, id, { kind: 'string' })))
  expect(columnsOf(read)).toEqual(columnsOf(files))
})

test('entries that are passed over still use up their row ids', async () => {
  const { manifest, partitioning } = await write({ p: 'int' }, inPartitions([1], [2]), 3)
  const byOutline = ({ partition }) => partition[0] === 2
  const entries = await readManifest(storage, { ...manifest, firstRowId: 100n }, partitioning, { byOutline })
  expect(entries.map(({ file }) => file.firstRowId)).toEqual([103n])
})
