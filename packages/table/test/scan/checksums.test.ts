import { randomBytes } from 'node:crypto'
import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { chunkRange, decodeFooter } from '@firnlake/data/parquet/metadata/footer'
import { importFiles, readParquet } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { FORMATS, inFormat } from '@firnlake/testkit/fixtures/formats'
import { sqlWarehouse } from '@firnlake/testkit/fixtures/sql'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const seed = Number(process.env.FIRNLAKE_SEED ?? 1)
const SCHEMA = { id: 'int', amount: 'double', tags: { list: 'string' } }
const rowsFrom = (first, length = 40) =>
  Array.from({ length }, (_, index) => ({ id: first + index, amount: index / 7, tags: [`t${index}`] }))
// No codec stands between the damage and the values.
const UNCOMPRESSED = { 'write.parquet.compression-codec': 'uncompressed' }

/** Flips a bit, and leaves the time of modification as it was. A second call puts it back. */
function flip(path, at) {
  const [bytes, { atime, mtime }] = [readFileSync(path), statSync(path)]
  bytes[at] ^= 1 << (Math.imul(at + seed, 0x9e3779b1) >>> 29)
  writeFileSync(path, bytes)
  utimesSync(path, atime, mtime)
}

/** Damages the last value of a leaf column, and returns what the error must match. */
function damageColumn(location, leaf) {
  const path = localPath(location)
  const { offset, length } = chunkRange(decodeFooter(readFileSync(path)).rowGroups[0].columns[leaf].chunk)
  flip(path, offset + length - 1)
  return { code: 'CORRUPT_DATA_FILE', message: expect.stringContaining(`${path} is damaged`) }
}

async function tableOfTwoFiles(properties) {
  const warehouse = await sqlWarehouse()
  const definition = inFormat({ schema: SCHEMA, properties: { ...properties, ...UNCOMPRESSED } })
  const table = await warehouse.catalog.createTable('t', { ...definition, data: rowsFrom(0) })
  const [{ path }] = await table.scan().plan()
  await table.append(rowsFrom(40))
  return { ...warehouse, table, path }
}

describe.each(FORMATS)('%s', (_, properties) => {
  test('whatever reads a damaged value refuses it, and none of it reaches a new file', async () => {
    const { catalog, folder, table, path, rows } = await tableOfTwoFiles(properties)
    const copy = await catalog.createTable('copy', { schema: SCHEMA })
    const before = tableFiles(folder)
    const refusal = damageColumn(path, 1)
    const calls = {
      scan: () => table.scan().toArray(),
      optimize: () => table.optimize(),
      update: () => table.update({ set: { id: 99 }, where: 'id = 3' }),
      delete: () => table.delete('amount > 5'),
      select: () => rows('SELECT sum(amount) FROM t'),
      filter: () => rows('SELECT id FROM t WHERE amount + 1 > 2'),
      order: () => rows('SELECT id FROM t ORDER BY amount LIMIT 1'),
      insert: () => rows('INSERT INTO copy FROM t'),
      readParquet: async () => copy.append(await readParquet(path)),
      import: () => importFiles(catalog, 'copy', [localPath(path)]),
    }
    for (const [name, call] of Object.entries(calls))
      await expect(call(), name).rejects.toMatchObject(refusal)
    expect(tableFiles(folder)).toEqual(before)
    expect((await table.verify({ deep: true })).problems).toMatchObject([
      { file: path, message: refusal.message },
    ])
  })

  test('the sound columns of a damaged file can still be read', async () => {
    const { table, path, tuples } = await tableOfTwoFiles(properties)
    const refusal = damageColumn(path, 2)
    expect(await table.scan({ select: ['id'] }).toArray()).toHaveLength(80)
    expect(await tuples('SELECT count(*), max(id) FROM t')).toEqual([[80n, 79]])
    await expect(tuples('SELECT max(tags) FROM t')).rejects.toMatchObject(refusal)
  })

  test('verify finds a damaged footer without reading the pages', async () => {
    const { table, path } = await tableOfTwoFiles(properties)
    flip(localPath(path), statSync(localPath(path)).size - 20)
    expect((await table.verify()).problems).toMatchObject([{ file: path }])
  })
})

test(
  'a query gives the right rows or names the file, wherever a bit flips after an earlier query',
  SWEEP,
  async () => {
    const { path, rows } = await tableOfTwoFiles({})
    const query = () => rows('FROM t WHERE id >= 0 ORDER BY id')
    const wrong = []
    for (let at = seed % 23; at < statSync(localPath(path)).size; at += 23) {
      expect(await query()).toEqual(rowsFrom(0, 40).concat(rowsFrom(40)))
      flip(localPath(path), at)
      const isRight = await query().then(
        (found) => isDeepStrictEqual(found, rowsFrom(0, 40).concat(rowsFrom(40))),
        (error) => error.code === 'CORRUPT_DATA_FILE' && error.details.file === path,
      )
      if (!isRight) wrong.push(at)
      flip(localPath(path), at)
    }
    expect(wrong).toEqual([])
  },
)

test('a damaged file is not added to a table', async () => {
  const { catalog, path } = await tableOfTwoFiles({})
  const outside = join(tempFolder(), 'outside.parquet')
  writeFileSync(outside, readFileSync(localPath(path)))
  const refusal = damageColumn(outside, 1)
  const other = await catalog.createTable('other', { schema: SCHEMA })
  await expect(other.addFiles([outside])).rejects.toMatchObject(refusal)
})

test('a damaged delete file deletes no other row', async () => {
  const { table, rows } = await tableOfTwoFiles({ 'write.delete.mode': 'merge-on-read' })
  await table.delete('id = 3')
  const { path } = (await table.inspect.files()).find(({ content }) => content !== 'data')
  const refusal = damageColumn(path, 1)
  await expect(table.scan().toArray()).rejects.toMatchObject(refusal)
  await expect(rows('SELECT id FROM t')).rejects.toMatchObject(refusal)
})

test('a plain LIMIT checks only as many files as it needs for its rows', async () => {
  const { catalog, column } = await sqlWarehouse()
  const table = await catalog.createTable('t', { schema: { id: 'int', noise: 'binary' } })
  for (const id of [0, 1, 2]) await table.append({ id, noise: randomBytes(2 ** 20) })
  const ids = await column('SELECT id FROM t')
  expect(await column('SELECT id FROM t LIMIT 2 OFFSET 1')).toEqual(ids.slice(1))
  expect(await column('SELECT id FROM t LIMIT 9')).toEqual(ids)
  expect(await column('SELECT sum(id) FROM t LIMIT 1')).toEqual(await column('SELECT sum(id) FROM t'))
  for (const id of ids) {
    expect(await column(`SELECT id FROM t WHERE id % 3 = ${id} LIMIT 1`)).toEqual([id])
    expect(await column(`SELECT id FROM t ORDER BY id != ${id} LIMIT 1`)).toEqual([id])
  }

  const refusal = damageColumn((await table.scan().plan()).at(-1).path, 0)
  expect(await column('SELECT id FROM t LIMIT 1')).toEqual([ids[0]])
  await expect(column('SELECT id FROM t LIMIT 3')).rejects.toMatchObject(refusal)
})
