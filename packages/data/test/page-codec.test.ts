import { readFileSync } from 'node:fs'
import { storageOf } from '@firnlake/testkit/faults/fuzz'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import fc from 'fast-check'
import * as wasm from 'parquet-wasm/node'
import { describe, expect, test } from 'vitest'
import { concat, take } from '../src/arrow/kernels.js'
import { sameRows } from '../src/arrow/row-identity.js'
import { chunkRange } from '../src/parquet/metadata/footer.js'
import { Encoding, splitPages } from '../src/parquet/pages/page-headers.js'
import { encodeRuns, RunReader } from '../src/parquet/pages/runs.js'
import { ParquetFile } from '../src/parquet/parquet-file.js'
import { parquetParts } from './support/damage.js'
import { times, writeFiles } from './support/files.js'

// Our own page codec is held against parquet-wasm, which shares no code with it.

const seed = Number(process.env.FIRNLAKE_SEED ?? 1)
const scatter = (i) => Math.imul(i + seed, 0x9e3779b1) >> 1
const digits = (i, count) =>
  `${scatter(i) < 0 ? '-' : ''}${String(Math.abs(scatter(i)))
    .repeat(6)
    .slice(0, count)}`

const VALUES = {
  boolean: (i) => scatter(i) % 3 === 0,
  int: scatter,
  long: (i) => BigInt(scatter(i) % 3) * 2n ** 32n + BigInt(scatter(i + 1) * 4),
  float: (i) => Math.fround(scatter(i) / 8),
  double: (i) => scatter(i) / 3,
  date: (i) => new Date((scatter(i) % 40_000) * 86_400_000).toISOString().slice(0, 10),
  time: (i) => new Date(Math.abs(scatter(i)) % 86_400_000).toISOString().slice(11, 23),
  timestamptz: (i) => new Date(scatter(i) * 1000),
  'decimal(9,0)': (i) => digits(i, 9),
  'decimal(18,0)': (i) => digits(i, 18),
  'decimal(21,0)': (i) => digits(i, 21),
  'decimal(38,0)': (i) => digits(i, 38),
  string: (i) => `ü${scatter(i)}`.repeat(i % 97 === 0 ? 12 : 1).slice(0, i % 5 === 0 ? i % 4 : 200),
  binary: (i) => Uint8Array.from({ length: i % 7 }, (_, at) => scatter(i + at)),
  'fixed[3]': (i) => Uint8Array.of(scatter(i), scatter(i) >> 8, scatter(i) >> 16),
}
const COLUMNS = Object.fromEntries(Object.keys(VALUES).map((type, index) => [`c${index}`, type]))

/** Which of the values each row has, or null. */
const PATTERNS = {
  'distinct values': (row) => row,
  'few values': (row) => Math.abs(scatter(row)) % 300,
  'long runs, and nulls between': (row) => (row % 100 < 30 ? null : Math.floor(row / 41) % 9),
  'scattered nulls': (row) => (scatter(row) % 4 === 0 ? null : row),
  'only nulls': () => null,
}

function rowsOf(length, pattern, columns = COLUMNS) {
  return times(length, (row) => {
    const i = pattern(row)
    return Object.fromEntries(
      Object.entries(columns).map(([name, type]) => [name, i === null ? null : VALUES[type](i)]),
    )
  })
}

async function bytesOf(columns, rows, codec) {
  const { file } = await writeFiles(columns, rows, {
    properties: { 'write.parquet.compression-codec': codec },
  })
  return readFileSync(file.path)
}

async function oursOf(bytes, limit) {
  const file = await ParquetFile.open(storageOf(bytes), '/f')
  const pieces = []
  for await (const piece of file.readRowGroup(file.footer.rowGroups[0], { columns: file.columns, limit }))
    pieces.push(piece)
  return concat(pieces)
}

function librarysOf(bytes) {
  const { batches } = arrow.tableFromIPC(wasm.readParquet(bytes, { batchSize: 50_000 }).intoIPCStream())
  return concat(batches.map(({ data }) => data))
}

function expectSame(ours, theirs) {
  expect([ours.length, ...ours.children.map(({ type }) => String(type))]).toEqual([
    theirs.length,
    ...theirs.children.map(({ type }) => String(type)),
  ])
  const same = sameRows(ours, theirs)
  expect(times(ours.length, (row) => row).find((row) => !same(row, row))).toBeUndefined()
}

const statisticsOf = (bytes) =>
  parquetParts(bytes).footer.rowGroups[0].columns.map(({ chunk: { statistics } }) => [
    statistics.nullCount,
    statistics.min?.subarray(0, 60),
    statistics.max?.subarray(0, 60),
  ])

sampled(describe, ['few values', 'scattered nulls']).each(Object.entries(PATTERNS))(
  'with %s',
  (_, pattern) => {
    test.each([1, 9, 2500])(
      '%i rows of every flat type are the same whoever writes or reads them',
      async (length) => {
        const rows = rowsOf(length, pattern)
        // Only the library writes gzip.
        const byLibrary = await bytesOf(COLUMNS, rows, 'gzip')
        const wanted = librarysOf(byLibrary)
        expectSame(await oursOf(byLibrary), wanted)
        for (const codec of ['zstd', 'snappy', 'uncompressed']) {
          const bytes = await bytesOf(COLUMNS, rows, codec)
          expectSame(librarysOf(bytes), wanted)
          expectSame(await oursOf(bytes), wanted)
          expect(statisticsOf(bytes)).toEqual(statisticsOf(byLibrary))
        }
      },
    )

    test('pages of any size and version make whole batches', async () => {
      const columns = { a: 'long', b: 'string', c: 'boolean' }
      const ours = await bytesOf(columns, rowsOf(70_000, pattern, columns), 'zstd')
      const wanted = librarysOf(ours)
      expectSame(await oursOf(ours), wanted)
      for (const version of [wasm.WriterVersion.V1, wasm.WriterVersion.V2]) {
        // The dictionary fills up, so that plain pages follow those that use it.
        const properties = new wasm.WriterPropertiesBuilder()
          .setWriterVersion(version)
          .setCompression(wasm.Compression.SNAPPY)
          .setDataPageSizeLimit(9000)
          .setDictionaryPageSizeLimit(20_000)
          .build()
        const theirs = wasm.writeParquet(wasm.readParquet(ours), properties)
        expectSame(await oursOf(theirs), wanted)
        expectSame(await oursOf(theirs, 66_000), wanted.slice(0, 66_000))
      }
    })
  },
)

test('a column gets a dictionary only if its values repeat', async () => {
  const rows = times(10_000, (i) => ({ id: i, country: `c${scatter(i) % 8}`, rare: scatter(i) % 100_000 }))
  const { footer } = parquetParts(await bytesOf({ id: 'long', country: 'string', rare: 'int' }, rows, 'zstd'))
  expect(
    footer.rowGroups[0].columns.map(({ chunk }) => chunk.encodings.includes(Encoding.dictionary)),
  ).toEqual([false, true, false])
})

test('large nested columns, which a worker encodes and decodes, keep their place among flat ones', async () => {
  const list = { type: 'list', 'element-id': 8, element: 'string', 'element-required': false }
  const struct = { type: 'struct', fields: [{ id: 9, name: 'e', required: false, type: 'int' }] }
  const rows = times(3000, (i) => ({ a: i, b: [`${i}`.repeat(300), null], c: `${i}`, d: { e: i } }))
  const { read } = await writeFiles({ a: 'int', b: list, c: 'string', d: struct }, rows)
  expect((await Promise.all([read(), read(), read()])).map((result) => result.rows)).toEqual([
    rows,
    rows,
    rows,
  ])
})

const STRUCT = { type: 'struct', fields: [{ id: 9, name: 'e', required: false, type: 'string' }] }
const LIST = { type: 'list', 'element-id': 8, element: 'string', 'element-required': false }

test.each([
  ['uncompressed', 'the worker'],
  ['gzip', 'the codec'],
])('damage to a large nested column (%s) is reported by %s, and a sound file is read next', async (codec) => {
  const rows = times(3000, (i) => ({ c: { e: `${i}`.repeat(300) } }))
  const bytes = await bytesOf({ c: STRUCT }, rows, codec)
  await expect(oursOf(parquetParts(bytes).bytes.fill(0xff, 200, 400))).rejects.toMatchObject({
    code: 'CORRUPT_DATA_FILE',
  })
  expect((await oursOf(bytes)).length).toBe(3000)
})

describe.each(['V1', 'V2'])('nested columns in pages of %s', (version) => {
  const rows = times(5000, (i) => ({
    s: i % 7 === 0 ? null : { e: `${scatter(i)}` },
    l: i % 11 === 0 ? null : times(i % 5, (at) => (at === 3 ? null : `${scatter(i + at)}`)),
  }))
  const rewritten = async (codec) => {
    const properties = new wasm.WriterPropertiesBuilder()
      .setWriterVersion(wasm.WriterVersion[version])
      .setCompression(wasm.Compression[codec])
      .setDataPageSizeLimit(2000)
      .setWriteBatchSize(100)
      .setDictionaryPageSizeLimit(4000)
      .build()
    const plain = await bytesOf({ s: STRUCT, l: LIST }, rows, 'uncompressed')
    return Buffer.from(wasm.writeParquet(wasm.readParquet(plain), properties))
  }

  test.each(['ZSTD', 'SNAPPY', 'GZIP', 'BROTLI', 'LZ4', 'LZ4_RAW'])(
    'are read from %s, up to any row',
    async (codec) => {
      const bytes = await rewritten(codec)
      const wanted = librarysOf(bytes)
      for (const limit of [undefined, 1, 99, 100, 101, 200, 2501, 4999, 5000, 6000])
        expectSame(await oursOf(bytes, limit), wanted.slice(0, Math.min(limit ?? 5000, 5000)))
    },
  )

  test('are decompressed only as far as a limit needs', async () => {
    const { bytes, footer } = parquetParts(await rewritten('SNAPPY'))
    for (const { chunk } of footer.rowGroups[0].columns) {
      const { offset, length } = chunkRange(chunk)
      splitPages(bytes.subarray(offset, offset + length), chunk)
        .at(-1)
        .body.fill(0xff)
    }
    expect((await oursOf(bytes, 10)).length).toBe(10)
    await expect(oursOf(bytes)).rejects.toMatchObject({ code: 'CORRUPT_DATA_FILE' })
  })
})

test('runs of any width come back as they were, however many are read at a time', SWEEP, () => {
  const runs = fc.array(
    fc.tuple(fc.nat(2 ** 24 - 1), fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 200 }))),
    { size: 'large' },
  )
  const property = fc.property(
    fc.integer({ min: 1, max: 24 }),
    runs,
    fc.integer({ min: 1, max: 300 }),
    (bitWidth, pairs, step) => {
      const values = Int32Array.from(
        pairs.flatMap(([value, count]) => times(count, () => value % 2 ** bitWidth)),
      )
      const reader = new RunReader(encodeRuns(values, bitWidth), bitWidth, 2 ** bitWidth)
      const read = []
      while (read.length < values.length)
        read.push(...reader.read(Math.min(step, values.length - read.length)))
      return read.join() === values.join()
    },
  )
  fc.assert(property, { seed })
})

test.each([25, 31, 32])('runs of %i bits are read', (bitWidth) => {
  const values = times(8, (i) => 2 ** 24 + i * 1001)
  const packed = values.reduceRight((all, value) => (all << BigInt(bitWidth)) | BigInt(value), 0n)
  const group = times(bitWidth, (i) => Number((packed >> BigInt(8 * i)) & 255n))
  const reader = new RunReader(Uint8Array.of(3, ...group, 4, 5, 0, 0, 1), bitWidth, 2 ** 25)
  expect([...reader.read(3), ...reader.read(7)]).toEqual([...values, 2 ** 24 + 5, 2 ** 24 + 5])
})

test('a dictionary that stands for more than 2 GiB is refused, and its offsets never wrap', () => {
  const entry = arrow.vectorFromArray(['x'.repeat(2 ** 16)], new arrow.Utf8()).data[0]
  expect(() => take(entry, new Int32Array(2 ** 16 + 1))).toThrow('more than 2 GiB')
})
