import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { storageOf } from '@firnlake/testkit/faults/fuzz'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { chunkRange, decodeFooter, encodeFooter, footerLength } from '../src/parquet/metadata/footer.js'
import { splitPages } from '../src/parquet/pages/page-headers.js'
import { ParquetFile } from '../src/parquet/parquet-file.js'
import { readAs } from './support/damage.js'
import { times, writeFiles } from './support/files.js'

const seed = Number(process.env.FIRNLAKE_SEED ?? 1)
const CODECS = ['zstd', 'snappy', 'gzip', 'lz4', 'uncompressed']
const COLUMNS = {
  id: 'int',
  kind: 'string',
  sizes: { type: 'list', 'element-id': 9, 'element-required': false, element: 'long' },
}
// The first row group is long enough to have dictionaries.
const ROWS = times(270, (id) => ({
  id: id % 90,
  kind: id % 7 ? `k${id % 3}` : null,
  sizes: [BigInt(id % 5)],
}))

async function written(codec) {
  const properties = { 'write.parquet.compression-codec': codec, 'write.parquet.row-group-limit': '260' }
  const { file, schema } = await writeFiles(COLUMNS, ROWS, { properties })
  // The filter makes the reader go by the footer's statistics.
  const read = (bytes) => readAs(schema, file, bytes, 'id >= 0 AND id < 90')
  return { path: file.path, bytes: readFileSync(file.path), read }
}

function flipped(bytes, at) {
  const copy = Buffer.from(bytes)
  copy[at] ^= 1 << (Math.imul(at + seed, 0x9e3779b1) >>> 29)
  return copy
}

sampled(test, ['lz4']).each(CODECS)(
  'a flipped bit in any byte of a %s file is refused, unless no value depends on it',
  async (codec) => {
    const { path, bytes, read } = await written(codec)
    const unnoticed = []
    for (let at = 0; at < bytes.length; at++) {
      const rows = await read(flipped(bytes, at)).catch((error) => {
        expect([at, error.code, error.details?.file]).toEqual([at, 'CORRUPT_DATA_FILE', path])
      })
      if (rows) unnoticed.push(isDeepStrictEqual(rows, ROWS) ? at : `other rows after a flip at ${at}`)
    }
    // These are the opening magic, and the length and mark by which the seal is found.
    const footerAt = bytes.length - 8 - footerLength(bytes)
    expect(unnoticed).toEqual([0, 1, 2, 3, ...times(12, (index) => footerAt - 12 + index)])
  },
)

sampled(test, { oneIn: 3 }).each(CODECS)(
  "without a seal, as from another writer, each %s page's own checksum is checked",
  async (codec) => {
    const { bytes, read } = await written(codec)
    const footer = decodeFooter(bytes)
    const { fileOffset, compressedSize } = footer.rowGroups.at(-1)
    const unsealed = Buffer.concat([bytes.subarray(0, fileOffset + compressedSize), ...encodeFooter(footer)])
    expect(await read(unsealed)).toEqual(ROWS)

    const refusal = { code: 'CORRUPT_DATA_FILE', message: expect.stringContaining('fails its checksum') }
    for (const { chunk } of footer.rowGroups.flatMap(({ columns }) => columns)) {
      const { offset, length } = chunkRange(chunk)
      for (const { body } of splitPages(unsealed.subarray(offset, offset + length), chunk)) {
        const damaged = flipped(unsealed, body.byteOffset - unsealed.byteOffset + body.length - 1)
        await expect(read(damaged)).rejects.toMatchObject(refusal)
        const file = await ParquetFile.open(storageOf(damaged), '/f')
        await expect(file.checkColumns(file.columns)).rejects.toMatchObject(refusal)
      }
    }
  },
)

test('a seal that starts before the first read of the footer is found', SWEEP, async () => {
  // The footers grow in steps smaller than their seals, from below the length of that read to above it.
  const footerBytes = []
  for (let groups = 850; groups <= 1000; groups += 50) {
    const rows = times(groups, (id) => ({ id }))
    const { file } = await writeFiles({ id: 'int' }, rows, {
      properties: { 'write.parquet.row-group-limit': '1' },
    })
    const bytes = readFileSync(file.path)
    footerBytes.push(footerLength(bytes))
    expect((await ParquetFile.open(storageOf(bytes), '/f')).rowCount).toBe(groups)
    await expect(ParquetFile.open(storageOf(flipped(bytes, bytes.length - 20)), '/f')).rejects.toThrow(
      'its footer fails its checksum',
    )
  }
  expect(footerBytes[0]).toBeLessThan(60 * 1024)
  expect(footerBytes.at(-1)).toBeGreaterThan(64 * 1024)
})
