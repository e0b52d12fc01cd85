import { readFileSync } from 'node:fs'
import { crc32 } from 'node:zlib'
import { bindFilter } from '@firnlake/format'
import { storageOf } from '@firnlake/testkit/faults/fuzz'
import { toRowObjects } from '../../src/arrow/row-reader.js'
import {
  chunkRange,
  decodeFooter,
  encodeFooter,
  MAGIC,
  placeRowGroup,
} from '../../src/parquet/metadata/footer.js'
import { encodePageHeader, splitPages } from '../../src/parquet/pages/page-headers.js'
import { DataFileReader } from '../../src/read/read-data-file.js'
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

/**
 * A Parquet file's pages and footer, and `join`, which makes a file of them with either replaced. The seal and
 * the pages' checksums are left out, as most writers leave them, so that damage reaches the decoders.
 */
export function parquetParts(bytes) {
  const footer = decodeFooter(bytes)
  let pages = Buffer.from(MAGIC)
  const withoutChecksums = ({ chunk }) => {
    const { offset, length } = chunkRange(chunk)
    const stored = splitPages(bytes.subarray(offset, offset + length), chunk).map(({ header, body }) =>
      Buffer.concat([encodePageHeader({ ...header, crc: undefined }), body]),
    )
    const compressedSize = Buffer.concat(stored).length
    pages = Buffer.concat([pages, ...stored])
    return {
      ...chunk,
      compressedSize,
      dataPageOffset: offset + (chunk.dictionaryPageOffset ? stored[0].length : 0),
    }
  }
  footer.rowGroups = footer.rowGroups.map(({ columns, rowCount }) => {
    const start = pages.length
    return placeRowGroup(columns.map(withoutChecksums), rowCount, start)
  })
  const parts = { pages, footer }
  const join = ({ pages = parts.pages, footer = parts.footer }) =>
    Buffer.concat([pages, ...encodeFooter(footer)])
  return { ...parts, join, bytes: join({}) }
}

/** Writes rows as one Parquet file, and takes it apart. */
export async function parquetOf(columns, rows, codec = 'uncompressed') {
  const { file, schema } = await writeFiles(columns, rows, {
    properties: { 'write.parquet.compression-codec': codec },
  })
  return {
    ...parquetParts(readFileSync(file.path)),
    read: (changed, where) => readAs(schema, file, changed, where),
  }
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
