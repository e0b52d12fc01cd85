import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { bindFilter, currentSchema, LocalStorage, partitioningOf, StagedFiles } from '@firnlake/format'
import { newTable } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { parquetMetadata } from 'hyparquet'
import { toRowObjects } from '../../src/arrow/row-reader.js'
import { DataFileReader } from '../../src/read/read-data-file.js'
import { inputBatches } from '../../src/write/input.js'
import { writeDataFiles } from '../../src/write/table-writer.js'

const disk = new LocalStorage({ durable: false })

/** Writes data files without a catalog. `read` reads them back, and counts the bytes that it takes. */
export async function writeFiles(columns, input, definition = {}) {
  const { metadata } = newTable(columns, definition)
  const [schema, partitioning] = [currentSchema(metadata), partitioningOf(metadata)]
  const files = await writeDataFiles(inputBatches(input, schema.fields, 't'), {
    files: new StagedFiles(disk),
    folder: tempFolder(),
    newFileName: randomUUID,
    partitioning,
    properties: metadata.properties,
  })

  async function read({ where, select, as = schema, from = files, layout = partitioning } = {}) {
    const result = { rows: [], bytes: 0 }
    const storage = {
      stat: (path) => disk.stat(path),
      async read(path, range) {
        const bytes = await disk.read(path, range)
        result.bytes += bytes.length
        return bytes
      },
    }
    const output = as.fields.filter(({ name }) => select?.includes(name) ?? true)
    const reader = new DataFileReader({ storage, schema: as, output, predicate: bindFilter(where, as) })
    for (const file of from) {
      for await (const batch of reader.read({ file, partitioning: layout, deletes: [], allRowsMatch: false }))
        result.rows = result.rows.concat(toRowObjects(batch, output, 'string'))
    }
    return result
  }
  return { files, file: files[0], schema, read }
}

/** A file's bytes, as hyparquet wants them. */
export const bufferOf = ({ path }) => new Uint8Array(readFileSync(path)).buffer

/** A file's footer, as another library reads it. */
export const footerOf = (file) => parquetMetadata(bufferOf(file))

export const times = (length, make) => Array.from({ length }, (_, i) => make(i))
