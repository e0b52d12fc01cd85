import { join } from 'node:path'
import { importFiles } from 'firnlake'
import { expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const catalog = await open()
// Enough for several LZ4 blocks in a column, which refer back to each other.
const COUNT = 30_000

await pyiceberg(
  folder,
  `
  import pyarrow.feather as feather
  ids = range(args["count"])
  table = pa.table({
      "id": pa.array(ids, pa.int32()),
      "note": [None if id % 7 == 0 else f"note {id % 1000}" for id in ids],
      "kind": pa.array(["ab"[id % 2] for id in ids]).dictionary_encode(),
      "ratio": [id / 8 for id in ids],
  })
  for codec in ["lz4", "zstd"]:
      feather.write_feather(table, f"{args['folder']}/{codec}.feather", compression=codec)`,
  { count: COUNT, folder },
)

test.each(['lz4', 'zstd'])('a Feather file that pyarrow compressed with %s is imported', async (codec) => {
  const { table } = await importFiles(catalog, `db.${codec}`, [join(folder, `${codec}.feather`)])
  expect(await readRows(table)).toEqual(
    range(0, COUNT).map((id) => ({
      id,
      note: id % 7 === 0 ? null : `note ${id % 1000}`,
      kind: 'ab'[id % 2],
      ratio: id / 8,
    })),
  )
})
