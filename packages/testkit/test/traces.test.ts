import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { compressZstd } from '@firnlake/model/compression/zstd'
import { expect, test } from 'vitest'
import { tempFolder } from '../fixtures/temp-folder.js'
import { tracesOf } from '../fixtures/traces.js'
import { openTestCatalog } from '../fixtures/warehouse.js'

const [TEXT, NUMBER] = ['zelda@hyrule.example', 7_340_112_998_123n]
/** Compression turns the value into references to its neighbours, so that its bytes are nowhere to be seen. */
const AROUND = ['zelda@hyrule.', 'zz', '@hyrule.example', TEXT, 'a'].map((text) => `a${text}`.repeat(9))

test('a value is found in pages, bounds, manifests, metadata and the catalog', async () => {
  const { catalog, folder } = await openTestCatalog()
  const table = await catalog.createTable('db.t', { schema: { id: 'long', text: 'string' } })
  await table.append([{ id: 1n, text: 'other' }])
  expect([await tracesOf(TEXT, folder), await tracesOf(NUMBER, folder)]).toEqual([[], []])

  await table.append([{ id: NUMBER, text: TEXT }], { summary: { ticket: TEXT } })
  const endings = async (value) =>
    (await tracesOf(value, folder)).map((path) => path.split('.').at(-1)).sort()
  expect(await endings(TEXT)).toEqual(['avro', 'db-wal', 'json', 'parquet'])
  expect(await endings(NUMBER)).toEqual(['avro', 'parquet'])
})

test('a value is found under compression, in an unfinished file, and in the name of an empty folder', async () => {
  const { catalog } = await openTestCatalog()
  const table = await catalog.createTable('db.t', { schema: { tags: { list: 'string' } } })
  await table.append([{ tags: AROUND }])
  const [{ path }] = await table.inspect.files()
  const [parquet, text] = [readFileSync(new URL(path)), Buffer.from(AROUND.join())]
  const planted = {
    'a.parquet': parquet,
    'b.parquet': parquet.subarray(0, -8),
    'c.json.gz': gzipSync(text),
    'd.stats': Buffer.concat([Buffer.from('PFA1'), await compressZstd(text), Buffer.from('PFA1')]),
  }
  const folder = tempFolder()
  for (const [name, bytes] of Object.entries(planted)) {
    expect(bytes.includes(TEXT.slice(0, 16))).toBe(false)
    writeFileSync(join(folder, name), bytes)
  }
  const partition = `email=${encodeURIComponent(TEXT)}`
  mkdirSync(join(folder, partition))
  expect(await tracesOf(TEXT, folder)).toEqual([...Object.keys(planted), partition])
})
