import { encrypted, FirnlakeError } from '@firnlake/model/errors'
import { readAvroBatches } from './avro-reader.js'
import type { FileRequest, PositionedBatch } from './file-request.js'
import { readParquetBatches } from './parquet-reader.js'

/** Reads a file of rows or deletes in whichever format it has. */
export function readFile(request: FileRequest): AsyncGenerator<PositionedBatch> {
  const { path, format, keyMetadata } = request.file
  if (keyMetadata?.length) throw encrypted(path)
  if (format === 'parquet') return readParquetBatches(request)
  if (format === 'avro') return readAvroBatches(request)
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `${path} is in ${format.toUpperCase()} format, which firnlake cannot read. Rewrite the table's files as Parquet.`,
    { file: path },
  )
}
