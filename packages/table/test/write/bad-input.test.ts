import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { FirnlakeError } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { casesFor, EVOLVING_FORMATS, FORMATS, inFormat, writesOf } from '@firnlake/testkit/fixtures/formats'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog, tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const open = () => openTestCatalog()

/** `refused` returns a write's error, having checked that the write left no trace. */
async function setUp(schema, options) {
  const { catalog, folder } = await open()
  const table = await catalog.createTable('db.t', inFormat({ schema, ...options }))
  const before = tableFiles(folder)
  async function refused(data, writeOptions) {
    const error = await table.append(data, writeOptions).catch((thrown) => thrown)
    expect(await writesOf(table)).toEqual([])
    expect(tableFiles(folder)).toEqual(before)
    return error
  }
  return { catalog, folder, table, refused }
}

describe.each(EVOLVING_FORMATS)('on %s, a bad value names its row and column', (_, properties) => {
  const [WRONG, RANGE, NULL] = ['INVALID_VALUE', 'VALUE_OUT_OF_RANGE', 'NULL_IN_REQUIRED_COLUMN']
  sampled(test, { oneIn: 4 }).each(
    casesFor(properties, [
      ['boolean', 1, WRONG],
      ['int', '1', WRONG],
      ['int', 1.5, WRONG],
      ['int', Number.NaN, WRONG],
      ['int', 2 ** 31, RANGE],
      ['long', 2n ** 63n, RANGE],
      ['long', 2 ** 53, RANGE],
      ['float', 1e39, RANGE],
      ['decimal(4,2)', '100', RANGE],
      ['decimal(4,2)', '1.005', WRONG],
      ['decimal(4,2)', '', WRONG],
      ['date', '2023-02-29', WRONG],
      ['date', new Date(1), WRONG],
      ['time', '24:00', WRONG],
      ['timestamptz', new Date(Number.NaN), WRONG],
      ['timestamptz', 1700000000, WRONG],
      ['timestamp', '2024-01-01T00:00:00.0000001', WRONG],
      ['string', Symbol('s'), WRONG],
      ['string', '\ud800', WRONG],
      ['uuid', 'f79c3e09', WRONG],
      ['fixed[2]', Uint8Array.of(1), WRONG],
      ['binary', 'text', WRONG],
      [{ list: 'string' }, 'abc', WRONG],
      [{ list: 'int not null' }, [1, null], NULL, 'c.element'],
      [{ struct: { a: 'int' } }, [1], WRONG],
      [{ struct: { a: 'int not null' } }, {}, NULL, 'c.a'],
      [{ struct: { a: 'int' } }, { b: 1 }, 'UNKNOWN_COLUMN', 'c.b'],
      [{ map: ['int', 'int'] }, [[null, 1]], NULL, 'c.key'],
      [{ map: ['long', 'int'] }, new Map().set(1, 1).set(1n, 2), WRONG],
      [{ map: ['string', { list: 'int' }] }, { a: ['x'] }, WRONG, 'c.value.element'],
    ]),
  )('%j: %s', async (type, value, code, column = 'c') => {
    const { refused } = await setUp({ c: type }, { properties })
    const error = await refused([{}, { c: value }])
    expect(error).toBeInstanceOf(FirnlakeError)
    expect(error).toMatchObject({ code, details: { table: 'db.t', row: 1, column } })
    expect(error.message).toContain(`row 1, column "${column}"`)
  })

  sampled(test, { oneIn: 3 }).each([
    [{ id: null }, NULL, 'id'],
    [{}, NULL, 'id'],
    [{ id: 1, ID: 2 }, 'UNKNOWN_COLUMN', 'ID'],
    [JSON.parse('{"id":1,"__proto__":2}'), 'UNKNOWN_COLUMN', '__proto__'],
    [null, WRONG, undefined],
    [[1], WRONG, undefined],
    [Promise.resolve({ id: 1 }), WRONG, undefined],
  ])('the row %j', async (row, code, column) => {
    const { refused } = await setUp({ id: 'int not null' }, { properties })
    expect(await refused([{ id: 0 }, row])).toMatchObject({ code, details: { row: 1, column } })
  })
})

describe.each(FORMATS)('on %s, a write that fails late removes the files that it has written', (_, base) => {
  const controller = new AbortController()
  const broken = new Error('the source broke')
  const fail = () => {
    throw broken
  }
  sampled(test, { oneIn: 3 }).each([
    ['a bad row', () => ({ id: 'x' }), { code: 'INVALID_VALUE', details: { row: 70_000, column: 'id' } }],
    ["the source's own error", fail, { message: 'the source broke' }],
    ['an abort', () => controller.abort() ?? { id: 1 }, { code: 'ABORTED' }, controller.signal],
  ])('%s', async (_, last, expected, signal) => {
    const properties = { ...base, 'write.target-file-size-bytes': '50000' }
    const { folder, refused } = await setUp({ id: 'int', p: 'int' }, { partitionBy: ['p'], properties })
    let written = []
    function* rows() {
      for (let id = 0; id < 70_000; id++) yield { id, p: id % 2 }
      written = tableFiles(folder).filter((path) => path.endsWith('.parquet'))
      yield last()
    }
    expect(await refused(rows(), { signal })).toMatchObject(expected)
    expect(written.length).toBeGreaterThan(1)
  })
})

describe.each(FORMATS)('on %s, an abort', (_, properties) => {
  test('before the write commits nothing', async () => {
    const { refused } = await setUp({ id: 'int' }, { properties })
    const signal = AbortSignal.abort('why')
    expect(await refused([{ id: 1 }], { signal })).toMatchObject({ code: 'ABORTED', cause: 'why' })
  })

  test('after the last data file commits nothing', async () => {
    const { refused } = await setUp({ id: 'int' }, { properties })
    const controller = new AbortController()
    const onProgress = ({ bytes }) => bytes > 0 && controller.abort()
    expect(await refused([{ id: 1 }], { signal: controller.signal, onProgress })).toMatchObject({
      code: 'ABORTED',
    })
  })

  test('stops a stream of rows without waiting for a full batch', async () => {
    const { refused } = await setUp({ id: 'int' }, { properties })
    const controller = new AbortController()
    let pulled = 0
    async function* rows() {
      for (;;) {
        if (++pulled === 10) controller.abort()
        yield { id: 1 }
      }
    }
    expect(await refused(rows(), { signal: controller.signal })).toMatchObject({ code: 'ABORTED' })
    expect(pulled).toBeLessThan(100)
  })
})

test.each([
  ['no data', undefined, {}],
  ['text', 'id', {}],
  ['a promise', Promise.resolve([]), {}],
  ['a misspelt option', [{ id: 1 }], { sumary: {} }],
  ['a number in the summary', [{ id: 1 }], { summary: { job: 1 } }],
  ['text for the summary', [{ id: 1 }], { summary: 'nightly' }],
  ['a controller for the signal', [{ id: 1 }], { signal: new AbortController() }],
  ['true for onProgress', [{ id: 1 }], { onProgress: true }],
])('append refuses %s', async (_, data, options) => {
  const { refused } = await setUp({ id: 'int' })
  expect(await refused(data, options)).toMatchObject({ code: 'INVALID_ARGUMENT' })
})

// The options, the code, and Delta Lake's code where it differs.
sampled(test, { oneIn: 4 }).each([
  [{ schema: undefined }, 'INVALID_SCHEMA'],
  [{ schema: {} }, 'INVALID_SCHEMA'],
  [{ schema: { c: 'varchar' } }, 'INVALID_SCHEMA'],
  [{ schema: { c: 'decimal(39,0)' } }, 'INVALID_SCHEMA'],
  [{ schema: { c: 'fixed[0]' } }, 'INVALID_SCHEMA'],
  [{ schema: { c: 'timestamp_ns' } }, 'INVALID_SCHEMA', 'UNSUPPORTED_FEATURE'],
  [{ schema: { '': 'int' } }, 'INVALID_SCHEMA'],
  [{ schema: { c: { struct: {} } } }, 'INVALID_SCHEMA'],
  [{ schema: { c: { map: ['int'] } } }, 'INVALID_SCHEMA'],
  [{ schema: { 'a.b': 'int', a: { struct: { b: 'int' } } } }, 'INVALID_SCHEMA'],
  [{ schema: { type: 'struct', fields: [{ name: 'c' }] } }, 'INVALID_SCHEMA'],
  [
    { schema: { type: 'struct', fields: [{ id: 1, name: 'c', required: false, type: 'strnig' }] } },
    'INVALID_SCHEMA',
  ],
  [{ partitionBy: ['nope'] }, 'UNKNOWN_COLUMN'],
  [{ partitionBy: ['hour(d)'] }, 'INVALID_PARTITION_SPEC'],
  [{ partitionBy: ['week(d)'] }, 'INVALID_PARTITION_SPEC'],
  [{ partitionBy: ['bucket(0, id)'] }, 'INVALID_PARTITION_SPEC'],
  [{ partitionBy: ['bucket(id)'] }, 'INVALID_PARTITION_SPEC'],
  [{ partitionBy: ['day(d)', 'day(d)'] }, 'INVALID_PARTITION_SPEC', 'UNSUPPORTED_FEATURE'],
  [{ partitionBy: ['id', 'id'] }, 'INVALID_PARTITION_SPEC'],
  [{ partitionBy: ['tags.element'] }, 'INVALID_PARTITION_SPEC'],
  [{ partitionBy: 'id' }, 'INVALID_ARGUMENT'],
  [{ partitionedBy: ['id'] }, 'INVALID_ARGUMENT'],
  [{ properties: { 'write.parquet.compression-codec': 'rar' } }, 'INVALID_ARGUMENT'],
  [{ properties: { 'write.target-file-size-bytes': '1MB' } }, 'INVALID_ARGUMENT'],
  [{ properties: { 'write.metadata.metrics.column.id': 'truncate(0)' } }, 'INVALID_ARGUMENT'],
  [{ properties: { owner: 1 } }, 'INVALID_ARGUMENT'],
  [{ properties: 'owner=me' }, 'INVALID_ARGUMENT'],
  [{ properties: { 'format-version': '4' } }, 'UNSUPPORTED_FEATURE'],
])('createTable refuses %j', async (options, code, onDelta = code) => {
  const { catalog, folder } = await open()
  const schema = { id: 'int', d: 'date', tags: { list: 'int' } }
  await expect(catalog.createTable('db.t', { schema, ...options })).rejects.toMatchObject({ code })
  await expect(catalog.createTable('db.t', { format: 'delta', schema, ...options })).rejects.toMatchObject({
    code: onDelta,
  })
  expect([await catalog.listTables(), await catalog.listNamespaces(), tableFiles(folder)]).toEqual([
    [],
    [],
    [],
  ])
})

describe('a feature of another engine is refused by name', () => {
  /** A table with one row, whose metadata then has `from` replaced by `to`. */
  async function foreignTable(from, to) {
    const { table } = await setUp({ id: 'int', v: 'binary' }, { partitionBy: ['bucket(4, id)'] })
    await table.append([{ id: 1 }])
    const text = readFileSync(fileURLToPath((await table.describe()).metadataLocation), 'utf8')
    const path = `${tempFolder()}/00001-a.metadata.json`
    writeFileSync(path, text.replace(from, to))
    return (await open()).catalog.registerTable('db.foreign', path)
  }
  const unsupported = (name) => ({ code: 'UNSUPPORTED_FEATURE', message: expect.stringContaining(name) })

  test('a variant column, only when it is used', async () => {
    const table = await foreignTable('"binary"', '"variant"')
    expect(await table.scan({ select: ['id'] }).toArray()).toEqual([{ id: 1 }])
    expect(await table.scan().count()).toBe(1)
    await expect(table.scan().toArray()).rejects.toMatchObject(unsupported('variant'))
    await expect(table.scan({ where: 'v IS NULL' }).count()).rejects.toMatchObject(unsupported('variant'))
    await expect(table.append([{ id: 2 }])).rejects.toMatchObject(unsupported('variant'))
  })

  test('an unknown transform, only on a write', async () => {
    const table = await foreignTable('bucket[4]', 'zorder')
    expect(await table.scan({ where: 'id = 1' }).toArray()).toEqual([{ id: 1, v: null }])
    await expect(table.append([{ id: 2 }])).rejects.toMatchObject(unsupported('zorder'))
  })
})

const overwrite = (from, to) => (path) => writeFileSync(path, readFileSync(path).fill(0xff, from, to))

describe.each(FORMATS)('%s', (_, properties) => {
  sampled(test, { oneIn: 3 }).each([
    ['missing', rmSync, 'FILE_NOT_FOUND'],
    ['empty', (path) => truncateSync(path, 0), 'CORRUPT_DATA_FILE'],
    ['cut short', (path) => truncateSync(path, 60), 'CORRUPT_DATA_FILE'],
    ['overwritten in its pages', overwrite(4, 30), 'CORRUPT_DATA_FILE'],
  ])('a data file that is %s is named, and others still read', async (_, damage, code) => {
    const { table } = await setUp({ id: 'int' }, { properties })
    await table.append([{ id: 1 }])
    await table.append([{ id: 2 }])
    const [{ path: file }] = await table.scan().plan()
    damage(localPath(file))
    await expect(table.scan().toArray()).rejects.toMatchObject({
      code,
      details: { file },
      message: expect.stringContaining(file),
    })
    expect(await table.scan({ where: 'id = 2' }).toArray()).toEqual([{ id: 2 }])
  })
})
