import { invalidArgument, show } from '@firnlake/model/errors'
import { Catalog } from '@firnlake/table/catalog'
import type { ImportInput } from './input-file.js'
import type { ImportOptions } from './options.js'
import type { ImportResult } from './run-import.js'

/**
 * Imports CSV, TSV, JSON, JSON Lines, Parquet and Arrow files in one commit, and creates the table if need be.
 *
 * @example await importFiles(catalog, 'db.orders', ['orders.csv'], { mode: 'upsert', key: ['id'] })
 */
export async function importFiles(
  catalog: Catalog,
  table: string,
  files: readonly ImportInput[],
  options: ImportOptions = {},
): Promise<ImportResult> {
  if (!(catalog instanceof Catalog))
    throw invalidArgument(`importFiles takes a catalog first, but got ${show(catalog)}.`)
  const { runImport } = await import('./run-import.js')
  return runImport(async () => catalog, table, files, options)
}
