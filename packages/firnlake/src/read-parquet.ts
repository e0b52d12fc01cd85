import { openPlainParquet, type PlainParquet } from '@firnlake/data'
import { FirnlakeError, LocalStorage, show } from '@firnlake/format'
import { invalidArgument } from './arguments.js'

/** A Parquet file's Arrow schema and row count, and its rows as a stream of Arrow batches. */
export type ParquetSource = PlainParquet

/**
 * Opens a Parquet file that belongs to no table, to create a table from its schema or append its rows.
 *
 * @example await table.append(await readParquet('flights.parquet'))
 */
export async function readParquet(path: string): Promise<ParquetSource> {
  if (typeof path !== 'string')
    throw invalidArgument(`readParquet takes a file's path, but got ${show(path)}.`)
  const storage = new LocalStorage()
  const start = Buffer.from(await storage.read(path, { offset: 0, length: 3 }))
  if (start.toString() !== 'PAR') {
    throw new FirnlakeError(
      'CORRUPT_DATA_FILE',
      `${path} is not a Parquet file. Convert it to Parquet first, or append its rows.`,
      { file: path },
    )
  }
  return openPlainParquet(storage, path)
}
