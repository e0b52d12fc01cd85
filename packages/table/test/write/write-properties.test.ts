import { existsSync, readFileSync } from 'node:fs'
import { dirname, relative } from 'node:path'
import { Codec, decodeFooter } from '@firnlake/data/parquet/metadata/footer'
import { localPath } from '@firnlake/model/storage/location'
import { commitAsAnotherEngine } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { expectRefused, sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test } from 'vitest'

const SCHEMA = { id: 'int' }
const ROWS = [{ id: 1 }, { id: 2 }]
const CODEC = 'write.parquet.compression-codec'
const DELETE_CODEC = 'write.delete.parquet.compression-codec'
const MERGE_ON_READ = { 'write.delete.mode': 'merge-on-read' }
const KEY = { 'encryption.key-id': 'k' }

/** A table with two rows, which was then given properties that we might not have set. */
async function tableWith(properties, version = 2) {
  const shared = await sharedTable(SCHEMA, { version, data: ROWS })
  commitAsAnotherEngine(shared.folder, (json) => Object.assign(json.properties, properties))
  return shared
}
const pathsOf = async (table) => (await table.inspect.files()).map(({ path }) => localPath(path))
const codecOf = (path) => decodeFooter(readFileSync(path)).rowGroups[0].columns[0].chunk.codec

describe('codecs', () => {
  test.each([
    ['iceberg', CODEC, 'Brotli'],
    ['iceberg', DELETE_CODEC, 'lzo'],
    ['delta', CODEC, 'brotli'],
  ])('on %s, %s cannot become %s', async (format, key, codec) => {
    const { catalog } = await sharedTable(SCHEMA)
    const create = (properties) => catalog.createTable('db.u', { format, schema: SCHEMA, properties })
    await expect(create({ [key]: codec })).rejects.toThrow('Spark cannot read')
    await expect((await create()).updateProperties({ set: { [key]: codec } })).rejects.toThrow(
      'Spark cannot read',
    )
  })

  test('a table that asks for Brotli gets zstd', async () => {
    const { table } = await tableWith({ [CODEC]: 'brotli' })
    await table.updateProperties({ set: { other: 'x' } })
    await table.delete('id = 1')
    expect((await pathsOf(table)).map(codecOf)).toEqual([Codec.zstd])
  })

  test('delete files have a codec of their own', async () => {
    const { table } = await tableWith({ ...MERGE_ON_READ, [DELETE_CODEC]: 'LZ4_RAW' })
    await table.delete('id = 1')
    expect((await pathsOf(table)).map(codecOf).sort()).toEqual([Codec.zstd, Codec.lz4])
  })
})

test('each deletion vector has a Puffin file of its own', async () => {
  const data = Array.from({ length: 140 }, (_, id) => ({ id, part: id >> 1 }))
  const options = { version: 3, partitionBy: ['part'], properties: MERGE_ON_READ, data }
  const { table } = await sharedTable({ id: 'int', part: 'int' }, options)
  await table.delete('id % 2 = 0')
  expect(new Set((await pathsOf(table)).filter((path) => path.endsWith('.puffin'))).size).toBe(70)
  expect(await idsOf(table)).toEqual(data.map(({ id }) => id).filter((id) => id % 2))
})

describe('a relative folder', () => {
  const RELATIVE = { 'write.data.path': 'bulk/../rows/', 'write.metadata.path': './notes' }

  test.each([
    ['at creation', () => sharedTable(SCHEMA, { properties: RELATIVE })],
    ['by another engine', () => tableWith(RELATIVE)],
    [
      'later',
      async () => {
        const shared = await sharedTable(SCHEMA)
        await shared.table.updateProperties({ set: RELATIVE })
        return shared
      },
    ],
  ])("that is set %s lies in the table's, and is spelled out", async (_, make) => {
    const { table } = await make()
    await table.append([{ id: 3 }])
    const { location, metadataLocation, properties } = await table.describe()
    const [file] = await table.scan({ where: 'id = 3' }).plan()
    const folders = [`${location}/rows`, `${location}/notes`]
    expect([file.path, metadataLocation].map(dirname)).toEqual(folders)
    expect(Object.keys(RELATIVE).map((key) => properties[key])).toEqual(folders)
  })

  test('of a namespace lies in the warehouse', async () => {
    const { catalog, folder } = await sharedTable(SCHEMA)
    await catalog.createNamespace('cold', { properties: { location: 'archive' } })
    const table = await catalog.createTable('cold.t', { schema: SCHEMA })
    expect(dirname(localPath((await table.describe()).location))).toBe(`${folder}/archive`)
  })

  test("that is a table's location is not written to unless it leads to the table", async () => {
    const { table, folder } = await sharedTable(SCHEMA)
    const astray = relative('.', `${tempFolder()}/t`)
    commitAsAnotherEngine(folder, (json) => Object.assign(json, { location: astray }))
    await expect(table.append(ROWS)).rejects.toMatchObject({ code: 'WAREHOUSE_MOVED' })
    expect(existsSync(astray)).toBe(false)
  })
})

describe('a table with a key for encryption', () => {
  test.each([
    ['append', (table) => table.append(ROWS)],
    ['delete', (table) => table.delete('id > 0')],
    ['optimize', (table) => table.optimize({ sortBy: ['id'] })],
  ])('refuses %s', async (_, call) => {
    await expectRefused(await tableWith(KEY, 3), call, 'UNSUPPORTED_FEATURE', 'encryption.key-id')
  })

  test('is not created with rows, nor below format version 3, where Java could not load it', async () => {
    const shared = await sharedTable(SCHEMA)
    const create = (options) => () => shared.catalog.createTable('db.u', { schema: SCHEMA, ...options })
    const properties = { ...KEY, 'format-version': '3' }
    await expectRefused(shared, create({ properties, data: ROWS }), 'UNSUPPORTED_FEATURE', 'cannot encrypt')
    for (const call of [create({ properties: KEY }), (table) => table.updateProperties({ set: KEY })])
      await expectRefused(shared, call, 'INVALID_ARGUMENT', 'format version 3')
  })

  test('can lose the property only while nothing is encrypted', async () => {
    const remove = (table) => table.updateProperties({ remove: Object.keys(KEY) })
    const { table } = await tableWith(KEY)
    await remove(table)
    await table.append([{ id: 3 }])
    expect(await idsOf(table)).toEqual([1, 2, 3])

    const used = await tableWith(KEY, 3)
    commitAsAnotherEngine(used.folder, (json) => Object.assign(json.snapshots[0], { 'key-id': 'list' }))
    await expectRefused(used, remove, 'INVALID_ARGUMENT', 'encrypted snapshots')
  })
})
