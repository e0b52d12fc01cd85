import { openPlainParquet, type PlainParquet } from '@firnlake/data'
import { LocalStorage, show } from '@firnlake/format'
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
  return openPlainParquet(new LocalStorage(), path)
}
