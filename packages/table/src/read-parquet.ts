import { openPlainParquet, type PlainParquet } from '@firnlake/data'
import { FirnlakeError } from '@firnlake/format'
import { show } from '@firnlake/format/internal'
import { checkOptions, invalidArgument } from './arguments.js'
import { givenLocation } from './file-urls.js'
import type { OpenTableOptions } from './open-table.js'
import { openStorage } from './storage.js'

/** A Parquet file's Arrow schema and row count, and its rows as a stream of Arrow batches. */
export type ParquetSource = PlainParquet

/**
 * Opens a Parquet file that belongs to no table, to create a table from its schema or append its rows.
 *
 * @example await table.append(await readParquet('flights.parquet'))
 */
export async function readParquet(
  path: string,
  options: Pick<OpenTableOptions, 'properties'> = {},
): Promise<ParquetSource> {
  if (typeof path !== 'string')
    throw invalidArgument(`readParquet takes a file's path, but got ${show(path)}.`)
  // As the callback of `map`, this gets an index.
  if (typeof options !== 'number') checkOptions('readParquet', options, ['properties'])
  const storage = openStorage({ properties: options.properties })
  const location = givenLocation(path)
  const start = Buffer.from(await storage.read(location, { offset: 0, length: 3 }))
  if (start.toString() !== 'PAR') {
    throw new FirnlakeError(
      'CORRUPT_DATA_FILE',
      `${path} is not a Parquet file. Convert it to Parquet first, or append its rows.`,
      { file: path },
    )
  }
  return openPlainParquet(storage, location)
}
