import { statSync } from 'node:fs'
import { parquetReadObjects } from 'hyparquet'
import { expect, test } from 'vitest'
import { bufferOf, footerOf, times, writeFiles } from './support/files.js'

const NESTED = {
  s: { type: 'struct', fields: [{ id: 10, name: 'a b', required: true, type: 'int' }] },
  l: { type: 'list', 'element-id': 11, 'element-required': false, element: 'long' },
  m: { type: 'map', 'key-id': 12, key: 'string', 'value-id': 13, 'value-required': false, value: 'double' },
}

test.each([
  ['boolean', { type: 'BOOLEAN' }],
  ['int', { type: 'INT32' }],
  ['long', { type: 'INT64' }],
  ['float', { type: 'FLOAT' }],
  ['decimal(1,0)', { type: 'INT32', logical_type: { type: 'DECIMAL', precision: 1, scale: 0 } }],
  ['decimal(9,2)', { type: 'INT32', precision: 9, scale: 2 }],
  ['decimal(18,2)', { type: 'INT64' }],
  ['decimal(19,2)', { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 9 }],
  ['decimal(38,2)', { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 }],
  ['date', { type: 'INT32', logical_type: { type: 'DATE' } }],
  ['time', { type: 'INT64', logical_type: { type: 'TIME', unit: 'MICROS', isAdjustedToUTC: false } }],
  ['timestamp', { logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: false } }],
  ['timestamptz', { logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true } }],
  ['string', { type: 'BYTE_ARRAY', logical_type: { type: 'STRING' } }],
  ['uuid', { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } }],
  ['fixed[3]', { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 3 }],
])('%s is stored as the spec says', async (type, element) => {
  const footer = footerOf((await writeFiles({ c: type }, [{}])).file)
  expect(footer.schema[1]).toMatchObject({ name: 'c', field_id: 1, ...element })
  expect(footer.row_groups[0].columns[0].meta_data.type).toBe(footer.schema[1].type)
})

test('every field, element, key and value has its id', async () => {
  const { schema } = footerOf((await writeFiles(NESTED, [{}])).file)
  expect(
    schema.slice(1).map(({ name, field_id, repetition_type }) => [name, field_id, repetition_type]),
  ).toEqual([
    ['s', 1, 'OPTIONAL'],
    ['a b', 4, 'REQUIRED'],
    ['l', 2, 'OPTIONAL'],
    ['list', undefined, 'REPEATED'],
    ['element', 5, 'OPTIONAL'],
    ['m', 3, 'OPTIONAL'],
    ['key_value', undefined, 'REPEATED'],
    ['key', 6, 'REQUIRED'],
    ['value', 7, 'OPTIONAL'],
  ])
})

test('another library reads a file of several row groups, with dictionaries', async () => {
  const rows = times(700, (i) => ({ s: { 'a b': i }, l: [BigInt(i), null], m: { [`k${i % 3}`]: i / 2 } }))
  const properties = { 'write.parquet.compression-codec': 'snappy', 'write.parquet.row-group-limit': '300' }
  const { file } = await writeFiles(NESTED, rows, { properties })
  expect(await parquetReadObjects({ file: bufferOf(file) })).toEqual(rows)
  const groups = footerOf(file).row_groups
  expect(groups.map((group) => group.num_rows)).toEqual([300n, 300n, 100n])
  const starts = groups.map(
    ({ columns: [{ meta_data }] }) => meta_data.dictionary_page_offset ?? meta_data.data_page_offset,
  )
  expect(file).toMatchObject({
    recordCount: 700,
    sizeInBytes: statSync(file.path).size,
    splitOffsets: starts.map(Number),
  })
})

test.each([
  [undefined, 'ZSTD'],
  ['zstd', 'ZSTD'],
  ['SNAPPY', 'SNAPPY'],
  ['gzip', 'GZIP'],
  ['LZ4_RAW', 'LZ4_RAW'],
  ['lz4', 'LZ4_RAW'],
  ['uncompressed', 'UNCOMPRESSED'],
])('the codec property %s writes %s', async (codec, expected) => {
  const rows = times(300, (i) => ({ c: `row ${i}` }))
  const properties = codec && { 'write.parquet.compression-codec': codec }
  const { file, read } = await writeFiles({ c: 'string' }, rows, { properties })
  expect(footerOf(file).row_groups[0].columns[0].meta_data.codec).toBe(expected)
  expect((await read()).rows).toEqual(rows)
})
