import { crc32, deflateRawSync } from 'node:zlib'
import { partitioningOf, readManifest, readManifestList } from '@firnlake/format'
import { storageOf, zigzag } from '@firnlake/testkit/faults/fuzz'
import { avroFile, record, snappyBlock, zstdBlock, zstdFrame } from '@firnlake/testkit/fixtures/avro-files'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { newTable } from '@firnlake/testkit/fixtures/metadata'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'
import { readAvroRows } from '../src/avro/avro-rows.js'
import { blockDecompressor } from '../src/avro/block-codecs.js'
import { columnMetrics } from '../src/files/lazy-metrics.js'

const MAX_BYTES = 256 * 2 ** 20

/** Runs of zeros that add up to `size`. */
function zeroRuns(size) {
  const count = Math.ceil(size / 2 ** 17)
  return Array.from({ length: count }, (_, i) =>
    zstdBlock(1, Math.min(2 ** 17, size - i * 2 ** 17), [0], i === count - 1),
  )
}

async function decompress(codec, bytes) {
  return (await blockDecompressor(codec, '/f.avro', [{ bytes }]))(bytes)
}

/** A frame that states its content's size, and has a window of 128 KiB. */
function sizedFrame(size) {
  const header = Buffer.from('28b52ffd803800000000', 'hex')
  header.writeUInt32LE(size, 6)
  return Buffer.concat([header, ...zeroRuns(size)])
}

describe("a block's size", () => {
  const zeros = Buffer.alloc(MAX_BYTES + 1)
  // Without a last block, deflated pieces can follow each other.
  const deflatedMebibyte = deflateRawSync(zeros.subarray(0, 2 ** 20), { finishFlush: 2 })

  sampled(test, ['snappy']).each([
    ['null', 'as it is', (size) => zeros.subarray(0, size)],
    [
      'deflate',
      'in pieces',
      (size) =>
        Buffer.concat([
          ...Array(256).fill(deflatedMebibyte),
          deflateRawSync(zeros.subarray(MAX_BYTES, size)),
        ]),
    ],
    [
      'snappy',
      'as copies',
      (size) => {
        const literal = Buffer.of(
          63 << 2,
          ...Buffer.of(size - MAX_BYTES + 63, 0, 0, 0),
          ...zeros.subarray(MAX_BYTES - 64, size),
        )
        const copies = Buffer.alloc((MAX_BYTES / 64 - 1) * 3, Buffer.of((63 << 2) | 2, 1, 0))
        return snappyBlock(size, [literal, copies], crc32(zeros.subarray(0, size)))
      },
    ],
    ['zstandard', 'with its size stated', sizedFrame],
    ['zstandard', 'with no size stated', (size) => zstdFrame({}, zeroRuns(size))],
  ])('may be 256 MiB and no more, for %s %s', async (codec, _, encode) => {
    expect((await decompress(codec, encode(MAX_BYTES))).length).toBe(MAX_BYTES)
    await expect(decompress(codec, encode(MAX_BYTES + 1))).rejects.toMatchObject({
      ...naming('UNSUPPORTED_FEATURE', 'limit of 256 MiB'),
      details: { file: '/f.avro' },
    })
  })
})

test('Zstandard frames follow each other, and may ask for any window', async () => {
  const frame = (header, text) => zstdFrame(header, [zstdBlock(0, text.length, text)])
  const skippable = Buffer.of(0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9)
  const block = Buffer.concat([
    frame({ size: 2 }, 'ab'),
    skippable,
    frame({ size: 0 }, ''),
    frame({ windowLog: 40 }, 'c'),
  ])
  expect(String(await decompress('zstandard', block))).toBe('abc')
})

const array = (items) => ({ type: 'array', items })
const row = (type) => record('row', { c: type })
const doubling = Array.from({ length: 40 }).reduce(
  (inner, _, i) => record(`d${i + 1}`, { a: inner, b: `d${i}` }),
  record('d0', { a: 'null' }),
)

test.each([
  ['a list of a billion longs', { schema: row(array('long')), block: zigzag(1e9) }, 'ends inside a list'],
  [
    'a map of a billion longs',
    { schema: row({ type: 'map', values: 'long' }), block: zigzag(1e9) },
    'ends inside',
  ],
  [
    'a list of a billion nulls',
    { schema: row(array('null')), block: [...zigzag(1e9), 0] },
    'ends inside a list',
  ],
  [
    'lists of empty records',
    { schema: row(array(array(record('e', {})))), block: [2, 4, 0, 0] },
    'take no bytes',
  ],
  ['a billion empty records', { schema: row('null'), count: 1e9, block: [] }, 'take no bytes'],
  ['a recursive schema', { schema: row(['null', 'row']), block: [0] }, 'nests too deeply'],
  ['a schema that doubles 40 times', { schema: doubling, block: [] }, 'repeats its named types'],
  ['a type that it never defines', { schema: row('t0'), block: [] }, 'unknown type "t0"'],
  [
    'a Snappy literal of 2^32 - 5 bytes',
    { codec: 'snappy', block: snappyBlock(1, [Buffer.of(0xfc, 0xfa, 0xff, 0xff, 0xff)]) },
    'corrupt input',
  ],
  [
    'a Snappy size that is not its own',
    { codec: 'snappy', block: snappyBlock(2e8, [Buffer.of(0, 0)]) },
    'less than it claims',
  ],
  [
    'a Zstandard size that is not its own',
    { codec: 'zstandard', block: zstdFrame({ size: 2e9 }, zeroRuns(1)) },
    'less than it claims',
  ],
  [
    'a huge Zstandard window and many blocks',
    { codec: 'zstandard', block: zstdFrame({ windowLog: 30 }, zeroRuns(MAX_BYTES)) },
    'window',
  ],
  [
    'a Zstandard block of 64 GiB',
    { codec: 'zstandard', block: zstdFrame({}, zeroRuns(2 ** 36)) },
    'limit of 256 MiB',
  ],
])('a file with %s is refused', async (_, parts, words) => {
  const read = async () => [...(await readAvroRows(avroFile({ schema: row('long'), ...parts }), '/f')).rows]
  await expect(read()).rejects.toThrow(words)
})

test('a header that claims a billion entries is refused', async () => {
  const bytes = Buffer.concat([Buffer.from('Obj\x01'), zigzag(1e9)])
  await expect(readManifestList(storageOf(bytes), { manifestList: '/l' })).rejects.toMatchObject(
    naming('CORRUPT_MANIFEST', 'ends inside'),
  )
})

test('a map keeps the key __proto__', async () => {
  const block = [2, 18, ...Buffer.from('__proto__'), 14, 0]
  const { rows } = await readAvroRows(avroFile({ schema: row({ type: 'map', values: 'int' }), block }), '/f')
  expect([...rows]).toEqual([{ c: [['__proto__', 7]] }])
})

test.each([
  { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 999_999_999 },
  { type: 'fixed', name: 'f', size: 2e9 },
])('the oversized type %j is taken as bytes', async (type) => {
  const { fields } = await readAvroRows(avroFile({ schema: row(['null', type]), block: [0] }), '/f')
  expect(fields[0].type).toEqual({ kind: 'binary' })
})

describe('a manifest entry', () => {
  const named = (name, types) => ({
    type: 'record',
    name,
    fields: Object.entries(types).map(([field, type]) => ({ name: field, type })),
  })
  /** Every value is a zero byte: 0, empty or null. The bytes of any further field follow. */
  function read(columnType, { p = 'long', ...changes }, more = []) {
    const file = {
      file_path: 'string',
      file_format: 'string',
      record_count: 'long',
      file_size_in_bytes: 'long',
    }
    const dataFile = named('f', { ...file, partition: named('r', { p }), ...changes })
    const bytes = avroFile({
      schema: named('e', { status: 'int', data_file: dataFile }),
      block: [...Buffer.alloc(6), ...more],
    })
    const { metadata } = newTable({ p: columnType }, { partitionBy: ['p'] })
    return readManifest(
      storageOf(bytes),
      { path: '/m', sequenceNumber: 0, counts: {} },
      partitioningOf(metadata),
    )
  }

  test('may have numbers of another width', async () => {
    expect((await read('int', { record_count: 'int' }))[0].file).toMatchObject({
      partition: [0],
      recordCount: 0,
    })
  })

  const pairs = (value, keyFirst = true) =>
    array(named('kv', keyFirst ? { key: 'int', value } : { value, key: 'int' }))

  test.each([
    ['in runs with sizes', pairs('long'), [1, 4, 4, 18, 2, 2, 14, 0]],
    ['that may be null', pairs(['null', 'long']), [4, 4, 0, 2, 2, 14, 0]],
    ['before their keys', pairs('long', false), [2, 14, 2, 0]],
    ['with null as the second branch', [pairs('int'), 'null'], [0, 2, 2, 14, 0]],
  ])('may have counts %s', async (_, type, bytes) => {
    const [{ file }] = await read('int', { value_counts: type }, bytes)
    expect(file.metrics.valueCounts.get(1)).toBe(7)
    expect(columnMetrics(file.metrics, 1, { kind: 'int' }).values).toBe(7)
  })

  test.each([
    ['a billion counts', { value_counts: pairs('long') }, zigzag(1e9)],
    ['a bound of a billion bytes', { lower_bounds: pairs('bytes') }, [2, 2, ...zigzag(1e9), 0]],
    ['a bound of negative length', { lower_bounds: pairs('bytes') }, [2, 2, 5, 0]],
    ['a number without an end', { value_counts: pairs('long') }, [2, 2, 255, 255]],
    ['a third branch of a union of two', { value_counts: ['null', pairs('long')] }, [4]],
  ])('may not have %s', async (_, changes, bytes) => {
    await expect(read('int', changes, bytes)).rejects.toMatchObject({ code: 'CORRUPT_MANIFEST' })
  })

  test.each([
    ['long', { record_count: 'string' }, 'record_count has the type string'],
    ['long', { record_count: ['null', 'long'] }, 'does not describe a file'],
    ['long', { p: 'string' }, 'in place of a value of type long'],
    ['uuid', { p: 'string' }, 'in place of a value of type uuid'],
    ['binary', { p: array('int') }, 'in place of a value of type binary'],
  ])('of a table partitioned by %s may not have %j', async (type, changes, words) => {
    await expect(read(type, changes)).rejects.toMatchObject(naming('CORRUPT_MANIFEST', words))
  })
})

test('the checksum of a Zstandard frame is checked', async () => {
  // From `printf lake | zstd --check`.
  const frame = Buffer.from('28b52ffd04582100006c616b65b7afc036', 'hex')
  expect(String(await decompress('zstandard', Buffer.concat([frame, frame])))).toBe('lakelake')
  frame[frame.indexOf('lake')] ^= 1
  await expect(decompress('zstandard', frame)).rejects.toThrow('checksum')
})
