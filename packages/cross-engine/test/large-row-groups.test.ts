import { readParquet } from 'firnlake'
import { beforeAll, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { sharedWarehouse } from './support/warehouse.js'

// Each file is small, and has one row group that is far larger once decoded.

const { folder } = sharedWarehouse()
const MIB = 2 ** 20
const NESTED_ROWS = 6000
/** Row `id` of the nested files has `id % 4` texts of this many bytes, or null if it is a seventh. */
const textBytes = (id) => 40_000 + (id % 5)

beforeAll(() =>
  pyiceberg(
    folder,
    `
    import pyarrow.parquet as pq
    def write(name, columns, **options):
        options = {"compression": "zstd", "store_schema": False, "write_statistics": False, **options}
        pq.write_table(pa.table(columns), f"{args['folder']}/{name}.parquet", row_group_size=2**40, **options)
    def zeros(count):
        return pa.repeat(pa.scalar(0, pa.int32()), count)
    def lists(offsets, items, **options):
        return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items, **options)

    shared = pa.DictionaryArray.from_arrays(zeros(10**6), ["x" * 100_000])
    for codec in ["zstd", "gzip", "brotli", "lz4"]:
        write(codec, {"text": shared, "n": zeros(10**6)}, compression=codec)
    write("struct", {"text": pa.StructArray.from_arrays([shared], ["text"])})
    write("one row", {"texts": lists([0] + [10**6] * 1000, shared)})

    ids = range(args["rows"])
    counts = [0 if id % 7 == 0 else id % 4 for id in ids]
    offsets = [0]
    for count in counts:
        offsets.append(offsets[-1] + count)
    kinds = pa.array([id % 5 for id in ids for _ in range(counts[id])], pa.int32())
    texts = pa.DictionaryArray.from_arrays(kinds, ["x" * (40_000 + kind) for kind in range(5)])
    def nested(items):
        texts = lists(offsets, items, mask=pa.array([id % 7 == 0 for id in ids]))
        numbers = pa.array(ids, pa.int32())
        return {"id": numbers, "texts": texts, "same": pa.StructArray.from_arrays([numbers], ["id"])}
    # Small pages, which end at other rows in each leaf.
    small = {"data_page_size": 300, "write_batch_size": 70}
    write("version 1", nested(texts), **small)
    write("version 2", nested(texts), data_page_version="2.0", compression="gzip", **small)
    write("prefixes", nested(texts.dictionary_decode()), use_dictionary=False, column_encoding={"texts.list.element": "DELTA_BYTE_ARRAY"})`,
    { folder, rows: NESTED_ROWS },
  ),
)

test.each(['zstd', 'gzip', 'brotli', 'lz4', 'struct'])(
  '100 GB of one text come in small batches: %s',
  async (name) => {
    const batches = (await readParquet(`${folder}/${name}.parquet`))[Symbol.asyncIterator]()
    for (const _ of ['first', 'second']) {
      const { value: batch } = await batches.next()
      expect(batch.data.byteLength).toBeLessThan(130 * MIB)
      const { text } = batch.get(batch.numRows - 1)
      expect(text.text ?? text).toBe('x'.repeat(100_000))
    }
    await batches.return()
  },
)

test.each(['version 1', 'version 2', 'prefixes'])(
  'nested columns stay in step across batches: %s',
  async (name) => {
    let id = 0
    const wrong = []
    for await (const batch of await readParquet(`${folder}/${name}.parquet`)) {
      expect(batch.data.byteLength).toBeLessThan(130 * MIB)
      const [ids, texts, same] = ['id', 'texts', 'same'].map((column) => batch.getChild(column))
      for (let row = 0; row < batch.numRows; row++, id++) {
        const list = texts.get(row)
        const offsets = list?.data[0]?.valueOffsets
        const found = [
          ids.get(row),
          same.get(row).id,
          list?.length,
          list?.length ? offsets[1] - offsets[0] : 0,
        ]
        const expected = id % 7 === 0 ? [id, id, undefined, 0] : [id, id, id % 4, id % 4 && textBytes(id)]
        if (String(found) !== String(expected)) wrong.push(id)
      }
    }
    expect([id, wrong]).toEqual([NESTED_ROWS, []])
  },
)

test('a single row of 100 GB is refused', async () => {
  const path = `${folder}/one row.parquet`
  await expect((await readParquet(path))[Symbol.asyncIterator]().next()).rejects.toMatchObject({
    code: 'UNSUPPORTED_FEATURE',
    message: expect.stringContaining('a row larger, decoded, than the limit of 1024 MiB'),
    details: { file: path },
  })
})
