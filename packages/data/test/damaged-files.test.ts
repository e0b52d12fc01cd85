import { storageOf, zigzag } from '@firnlake/testkit/faults/fuzz'
import { avroFile, record } from '@firnlake/testkit/fixtures/avro-files'
import { dataFile, schemaOf } from '@firnlake/testkit/fixtures/metadata'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { Codec, MAGIC } from '../src/parquet/metadata/footer.js'
import { encodePageHeader } from '../src/parquet/pages/page-headers.js'
import { encodeDeletionVector, readDeletionVector } from '../src/puffin/deletion-vector.js'
import { openPlainParquet } from '../src/read/plain-parquet.js'
import { readPositionDeletes } from '../src/read/position-deletes.js'
import { DataFileReader } from '../src/read/read-data-file.js'
import { parquetOf, readAs, sealedVector, vectorFile } from './support/damage.js'
import { times } from './support/files.js'

const naming = (words, code = 'CORRUPT_DATA_FILE') => ({ code, message: expect.stringContaining(words) })
const ROWS = times(300, (i) => ({ c: BigInt(i % 3) }))

// Places in the file of those rows, which has a dictionary page and then a data page.
const [DICTIONARY_SIZE, DICTIONARY_COUNT, DAMAGED_LEVELS] = [7, 12, 65]
const UINT_64 = 14

test('a sound file is still read after each time that the library panics', async () => {
  const { footer, join, read } = await parquetOf({ c: 'long' }, ROWS)
  // An annotation that only the library reads.
  footer.schema[1].convertedType = UINT_64
  const bytes = join({})
  const damaged = Buffer.from(bytes).fill(0xff, DAMAGED_LEVELS, DAMAGED_LEVELS + 1)
  for (let panics = 0; panics < 10; panics++) {
    await expect(read(damaged)).rejects.toMatchObject({
      ...naming('unreachable'),
      cause: { name: 'RuntimeError' },
    })
    expect(await read(bytes)).toEqual(ROWS)
  }
})

test('a sound file is still read after one has overflowed the stack of the library', async () => {
  const { bytes, footer, join, read } = await parquetOf({ c: 'long' }, ROWS)
  const [root, leaf] = footer.schema
  const groups = times(290, () => ({ name: 'c', fieldId: 1, repetition: 1, childCount: 1 }))
  const deep = join({ footer: { ...footer, schema: [root, ...groups, leaf] } })
  await expect(openPlainParquet(storageOf(deep), '/f')).rejects.toMatchObject({
    cause: { name: 'RuntimeError' },
  })
  expect(await read(bytes)).toEqual(ROWS)
})

test.each([
  ['a page', DICTIONARY_SIZE, 'claims to hold 1500000000'],
  ['a dictionary', DICTIONARY_COUNT, 'claims 1500000000 values'],
])('%s that claims gigabytes is refused', async (_, at, words) => {
  const { pages, footer, join, read } = await parquetOf({ c: 'long' }, ROWS, 'snappy')
  const claim = zigzag(1.5e9)
  const { chunk } = footer.rowGroups[0].columns[0]
  chunk.compressedSize += claim.length - 1
  chunk.uncompressedSize = 2e9
  const damaged = join({ pages: Buffer.concat([pages.subarray(0, at), claim, pages.subarray(at + 1)]) })
  await expect(read(damaged)).rejects.toMatchObject(naming(words))
})

sampled(test, { oneIn: 3 }).each(['zstd', 'gzip', 'snappy', 'lz4'])(
  'a page that %s shrinks as far as it can is read',
  async (codec) => {
    const { bytes, read } = await parquetOf({ c: 'string' }, [{ c: 'x'.repeat(5e6) }], codec)
    expect((await read(bytes))[0].c.length).toBe(5e6)
  },
)

test('columns that each claim most of the file are refused', async () => {
  const { footer, bytes, join, read } = await parquetOf({ a: 'int', b: 'int' }, [{}])
  for (const { chunk } of footer.rowGroups[0].columns) chunk.compressedSize = bytes.length - 50
  await expect(read(join({}))).rejects.toMatchObject(naming('longer than the file'))
})

test('nulls that claim to be 200 MB wide are refused', async () => {
  const { footer, join, read } = await parquetOf({ c: 'fixed[2]' }, [{}, {}])
  footer.schema[1].typeLength = 2e8
  await expect(read(join({}))).rejects.toMatchObject(naming('limit of 65536 bytes', 'UNSUPPORTED_FEATURE'))
})

test('a negative position does not wrap around to a live row', async () => {
  const schema = record('row', { file_path: 'string', pos: 'long' })
  for (const field of schema.fields) delete field['field-id']
  const bytes = avroFile({ schema, block: [0, ...zigzag(5 - 2 ** 32)] })
  await expect(
    readPositionDeletes(storageOf(bytes), dataFile('/d', { format: 'avro', recordCount: 1 })),
  ).rejects.toMatchObject(naming('the position -4294967291'))
})

test('a deletion vector whose positions are out of order is refused', async () => {
  const content = (await encodeDeletionVector(Int32Array.of(1, 5))).subarray(4, -4)
  const blob = sealedVector(Buffer.concat([content.subarray(0, -4), Buffer.of(5, 0, 5, 0)]))
  await expect(readDeletionVector(storageOf(blob), vectorFile(blob, 2))).rejects.toMatchObject(
    naming('2 positions'),
  )
})

test('a deletion vector of more rows than its data file has is not read', async () => {
  const reader = new DataFileReader({ storage: {}, output: [] })
  const file = dataFile('/v', { content: 'position-deletes', format: 'puffin', recordCount: 2 ** 32 })
  await expect(reader.deletedPositions({ file: dataFile('/f'), deletes: [{ file }] })).rejects.toMatchObject(
    naming('more rows than /f has'),
  )
})

test('a default that does not fit its column is damage to the metadata', async () => {
  const { bytes } = await parquetOf({ c: 'long' }, [{}])
  const { fields } = schemaOf({ c: 'long', added: 'long' })
  const schema = { fields: [fields[0], { ...fields[1], initialDefault: true }] }
  await expect(readAs(schema, dataFile('/f', { recordCount: 1 }), bytes)).rejects.toMatchObject({
    code: 'CORRUPT_METADATA',
    details: { column: 'added' },
  })
})

/** A file of one column, whose one page holds runs that stand for `count` nulls. */
async function fileOfNulls(type, count) {
  const { footer, join } = await parquetOf({ c: type }, [{}])
  const [group] = footer.rowGroups
  // A run's header is twice its length, as a varint.
  const run = Buffer.concat([zigzag(count), Buffer.of(0)])
  const body = Buffer.concat([Buffer.of(run.length, 0, 0, 0), run])
  const data = { count, encoding: 0, definitionEncoding: 3, repetitionEncoding: 3 }
  const header = encodePageHeader({ type: 0, size: body.length, compressedSize: body.length, data })
  group.rowCount = footer.rowCount = count
  Object.assign(group.columns[0].chunk, { valueCount: count, compressedSize: header.length + body.length })
  return openPlainParquet(storageOf(join({ pages: Buffer.concat([MAGIC, header, body]) })), '/f')
}

const firstBatch = async (file) => (await file[Symbol.asyncIterator]().next()).value

test.each(['long', 'fixed[65536]'])(
  'a page of two billion nulls of type %s comes a batch at a time',
  async (type) => {
    const batch = await firstBatch(await fileOfNulls(type, 2e9))
    expect(batch.getChild('c').nullCount).toBe(batch.numRows)
    expect(batch.data.byteLength).toBeLessThan(65 * 2 ** 20)
  },
)

test('two billion nested values in a few bytes are refused', async () => {
  const struct = { type: 'struct', fields: [{ id: 9, name: 'e', required: false, type: 'int' }] }
  await expect(firstBatch(await fileOfNulls(struct, 2e9))).rejects.toMatchObject(
    naming('limit of 536870912', 'UNSUPPORTED_FEATURE'),
  )
})

test('pages that together expand to gigabytes are refused before any is decompressed', async () => {
  const { footer, join, read } = await parquetOf({ a: 'int', b: 'int' }, [{}])
  const data = { count: 1, encoding: 0, definitionEncoding: 3, repetitionEncoding: 3 }
  const page = Buffer.concat([
    encodePageHeader({ type: 0, size: 6e8, compressedSize: 1, data }),
    Buffer.of(0),
  ])
  for (const [index, { chunk }] of footer.rowGroups[0].columns.entries())
    Object.assign(chunk, {
      codec: Codec.brotli,
      dataPageOffset: 4 + index * page.length,
      compressedSize: page.length,
      uncompressedSize: 7e8,
    })
  await expect(read(join({ pages: Buffer.concat([MAGIC, page, page]) }))).rejects.toMatchObject(
    naming('limit of 1024 MiB', 'UNSUPPORTED_FEATURE'),
  )
})
