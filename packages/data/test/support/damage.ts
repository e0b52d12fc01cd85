import { readFileSync } from 'node:fs'
import { crc32 } from 'node:zlib'
import { bindFilter } from '@firnlake/format'
import { storageOf } from '../../../format/test/support/fuzz.js'
import { DataFileReader, toRowObjects } from '../../src/index.js'
import { decodeFooter, encodeFooter, footerLength } from '../../src/parquet/footer.js'
import { writeFiles } from './files.js'

/** Reads bytes as a data file of a table. */
export async function readAs(schema, file, bytes, where) {
  const predicate = bindFilter(where, schema)
  const reader = new DataFileReader({ storage: storageOf(bytes), schema, output: schema.fields, predicate })
  let rows = []
  for await (const batch of reader.read({ file, deletes: [], allRowsMatch: false }))
    rows = rows.concat(toRowObjects(batch, schema.fields, 'string'))
  return rows
}

/** A Parquet file's pages and footer, and `join`, which makes a file of them with either replaced. */
export function parquetParts(bytes) {
  const parts = { pages: bytes.subarray(0, -8 - footerLength(bytes)), footer: decodeFooter(bytes) }
  const join = ({ pages = parts.pages, footer = parts.footer }) =>
    Buffer.concat([pages, ...encodeFooter(footer)])
  return { ...parts, join }
}

/** Writes rows as one Parquet file, and takes it apart. */
export async function parquetOf(columns, rows, codec = 'uncompressed') {
  const { file, schema } = await writeFiles(columns, rows, {
    properties: { 'write.parquet.compression-codec': codec },
  })
  const bytes = readFileSync(file.path)
  return { ...parquetParts(bytes), bytes, read: (changed, where) => readAs(schema, file, changed, where) }
}

/** A deletion vector's blob with the right length and checksum, so that its bitmap is reached. */
export function sealedVector(content) {
  const blob = Buffer.concat([Buffer.alloc(4), content, Buffer.alloc(4)])
  blob.writeUInt32BE(content.length)
  blob.writeUInt32BE(crc32(content), blob.length - 4)
  return blob
}

/** What a manifest says of a deletion vector that is all of its file. */
export const vectorFile = (blob, recordCount) => ({
  path: '/v.puffin',
  contentOffset: 0,
  contentSizeInBytes: blob.length,
  recordCount,
})
