import { readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { readParquet } from 'firnlake'
import { expect, test } from 'vitest'
import { sharedDuckDb } from './support/duckdb.js'
import { pyiceberg } from './support/pyiceberg.js'
import { range, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const duckDb = sharedDuckDb()
const CODECS = ['zstd', 'snappy', 'gzip', 'lz4', 'uncompressed']
const ROWS = range(0, 300).map((id) => ({ id, kind: 'ab'[id % 2], sizes: [id, id % 3] }))

async function ourFile(name, codec) {
  const table = await (await open()).createTable(`db.${name}_${codec}`, {
    schema: { id: 'int', kind: 'string', sizes: { list: 'int' } },
    properties: { 'write.parquet.compression-codec': codec },
    data: ROWS,
  })
  return fileURLToPath((await table.scan().plan())[0].path)
}

/** Python for `damaged(path)`: a copy of a file for each column, with a bit flipped in that column's last page. */
const DAMAGED = `
    import pyarrow.parquet as pq
    def damaged(path):
        group = pq.read_metadata(path).row_group(0)
        for index in range(group.num_columns):
            chunk = group.column(index)
            content = bytearray(open(path, "rb").read())
            content[(chunk.dictionary_page_offset or chunk.data_page_offset) + chunk.total_compressed_size - 6] ^= 1
            open(f"{path}.{index}", "wb").write(content)
            yield f"{path}.{index}"`

test('pyarrow accepts the checksums of our flat and nested pages, and finds damage by them', async () => {
  const paths = []
  for (const codec of CODECS) paths.push(await ourFile('pyarrow', codec))
  const seen = await pyiceberg(
    folder,
    `${DAMAGED}
    def read(path):
        try:
            return pq.read_table(path, page_checksum_verification=True).to_pylist()
        except OSError as error:
            return "CRC" in str(error)
    return [[read(each) for each in [path, *damaged(path)]] for path in args["paths"]]`,
    { paths },
  )
  expect(seen).toEqual(CODECS.map(() => [ROWS, true, true, true]))
})

test("DuckDB, which ignores those, finds damage by Zstandard's own", async () => {
  const path = await ourFile('duckdb', 'zstd')
  expect(await duckDb.query(`FROM read_parquet('${path}')`)).toEqual(ROWS.map(Object.values))
  const copies = await pyiceberg(folder, `${DAMAGED}\n    return list(damaged(args["path"]))`, { path })
  expect(copies).toHaveLength(3)
  for (const copy of copies)
    await expect(duckDb.query(`FROM read_parquet('${copy}')`)).rejects.toThrow(/ZSTD/i)
})

async function idsIn(path) {
  const ids = []
  for await (const batch of await readParquet(path)) ids.push(...batch.getChild('id'))
  return ids
}

test("pyarrow's checksums are checked, in pages of either version, and ours are not carried into its files", async () => {
  const files = await pyiceberg(
    folder,
    `${DAMAGED}
    table, files = pq.read_table(args["path"]), []
    for version in ["1.0", "2.0"]:
        for codec in ["none", "snappy"]:
            path = f"{args['folder']}/{codec}-{version}.parquet"
            pq.write_table(table, path, compression=codec, data_page_version=version, write_page_checksum=True)
            files.append([path, *damaged(path)])
    return files`,
    { folder, path: await ourFile('source', 'zstd') },
  )
  expect(files.flat()).toHaveLength(16)
  for (const [sound, ...copies] of files) {
    expect(await idsIn(sound)).toEqual(range(0, 300))
    for (const copy of copies) await expect(idsIn(copy)).rejects.toThrow('fails its checksum')
  }
})

test("a query checks pyarrow's checksums in an added file", async () => {
  const path = `${folder}/added.parquet`
  await pyiceberg(
    folder,
    `
    import pyarrow.parquet as pq
    pq.write_table(pa.table({"word": ["lake"]}), args["path"], compression="none", write_statistics=False, write_page_checksum=True)`,
    { path },
  )
  const catalog = await open()
  await (await catalog.createTable('db.added', { schema: { word: 'string' } })).addFiles([path])
  const bytes = readFileSync(path)
  writeFileSync(path, bytes.fill('m', bytes.indexOf('lake'), bytes.indexOf('lake') + 1))
  await expect(catalog.sql('FROM db.added')).rejects.toMatchObject({ code: 'CORRUPT_DATA_FILE' })
})
